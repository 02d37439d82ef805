//! Stitched pieces that own their records, and keeping one after a sink's call. Not a stable interface.

use std::sync::{Arc, Mutex, PoisonError};

use crate::raw::{Buffers, PieceParts};
use crate::{Pc, WaveInfo, WavePiece};

/// A [`WavePiece`] with its records, but without the table of sites.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct StitchedPiece {
    pub info: WaveInfo,
    pub first: bool,
    pub last: bool,
    pub first_index: u64,
    pub horizon: i64,
    pub buffers: Buffers,
    /// How many sites the stream had when it was stitched.
    pub site_count: usize,
}

impl StitchedPiece {
    /// `pcs` is the stream's table of sites, then or later.
    pub fn parts<'a>(&'a self, pcs: &'a [Pc]) -> PieceParts<'a> {
        PieceParts {
            info: &self.info,
            first: self.first,
            last: self.last,
            first_index: self.first_index,
            horizon: self.horizon,
            timings: &self.buffers.timings,
            sites: &self.buffers.sites,
            pcs: &pcs[..self.site_count],
            timeline: &self.buffers.timeline,
        }
    }
}

/// How many dropped pieces' buffers wait for the decoder to take them back.
const MAX_RETURNS: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct SharedPiece {
    piece: StitchedPiece,
    pcs: Arc<Vec<Pc>>,
    returns: Arc<Mutex<Vec<Buffers>>>,
}

impl Drop for SharedPiece {
    fn drop(&mut self) {
        let mut returns = self.returns.lock().unwrap_or_else(PoisonError::into_inner);
        if returns.len() < MAX_RETURNS {
            returns.push(std::mem::take(&mut self.piece.buffers));
        }
    }
}

/// A wave piece that outlives the sink's call, and can go to other threads. Clones share the records,
/// whose memory goes back to the decoder when the last is dropped.
#[derive(Clone, Debug)]
pub struct KeptPiece(Arc<SharedPiece>);

impl KeptPiece {
    /// Keeps `piece`. If it comes straight from a decoder, nothing is copied.
    pub fn of(piece: &WavePiece<'_>) -> Self {
        if let Some(shared) = piece.owner {
            return Self(shared.clone());
        }
        let PieceParts { info, first, last, first_index, horizon, pcs, .. } = piece.parts;
        let buffers = Buffers {
            timings: piece.parts.timings.to_vec(),
            sites: piece.parts.sites.to_vec(),
            timeline: piece.parts.timeline.to_vec(),
            anchors: Vec::new(),
        };
        let site_count = pcs.len();
        let piece =
            StitchedPiece { info: *info, first, last, first_index, horizon, buffers, site_count };
        Self(Arc::new(SharedPiece { piece, pcs: Arc::new(pcs.to_vec()), returns: Arc::default() }))
    }

    /// The piece as the sink got it.
    pub fn piece(&self) -> WavePiece<'_> {
        WavePiece { parts: self.0.piece.parts(&self.0.pcs), owner: Some(&self.0) }
    }
}

/// Lends the pieces of one stream to a sink, in such a way that it can [keep](KeptPiece) them.
#[derive(Debug, Default)]
pub struct Lender {
    /// Nobody else has it between calls.
    shared: Arc<SharedPiece>,
}

impl Lender {
    /// A lender for a stream whose table of sites is complete.
    pub fn with_sites(pcs: Arc<Vec<Pc>>) -> Self {
        let shared = SharedPiece { piece: StitchedPiece::default(), pcs, returns: Arc::default() };
        Self { shared: Arc::new(shared) }
    }

    /// Adds to the table of sites. That copies it if a kept piece still refers to it.
    pub fn add_sites(&mut self, pcs: &[Pc]) {
        Arc::make_mut(&mut self.own().pcs).extend_from_slice(pcs);
    }

    /// Shows `piece` to `take`, and returns its buffers unless it has been kept.
    pub fn lend(
        &mut self,
        piece: StitchedPiece,
        take: impl FnOnce(&WavePiece<'_>),
    ) -> Option<Buffers> {
        self.own().piece = piece;
        let shared = &self.shared;
        take(&WavePiece { parts: shared.piece.parts(&shared.pcs), owner: Some(shared) });
        let buffers =
            Arc::get_mut(&mut self.shared).map(|own| std::mem::take(&mut own.piece.buffers));
        self.own();
        buffers
    }

    /// The buffers of the kept pieces that have been dropped since the last call.
    pub fn take_returns(&self) -> Vec<Buffers> {
        std::mem::take(&mut self.shared.returns.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Lets go of what a sink has kept.
    fn own(&mut self) -> &mut SharedPiece {
        if Arc::strong_count(&self.shared) > 1 {
            let SharedPiece { pcs, returns, .. } = &*self.shared;
            let piece = StitchedPiece::default();
            self.shared =
                Arc::new(SharedPiece { piece, pcs: pcs.clone(), returns: returns.clone() });
        }
        Arc::get_mut(&mut self.shared).expect("only a kept piece can be cloned")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Category;
    use crate::raw::Timing;

    fn piece(time: i64) -> StitchedPiece {
        let timings = vec![Timing::new(Category::Valu, time, 4, 0)];
        let buffers = Buffers { timings, sites: vec![1], ..Buffers::default() };
        StitchedPiece { buffers, site_count: 2, ..StitchedPiece::default() }
    }

    #[test]
    fn a_kept_piece_shares_its_records_and_gives_them_back() {
        let mut lender = Lender::default();
        lender.add_sites(&[Pc::NULL, Pc::new(1, 0x100)]);
        let first = piece(7);
        let address = first.buffers.timings.as_ptr();
        let mut kept = None;
        assert!(lender.lend(first, |piece| kept = Some(KeptPiece::of(piece))).is_none());
        lender.add_sites(&[Pc::new(1, 0x104)]);
        assert!(lender.lend(piece(8), |_| {}).is_some());

        let kept = kept.unwrap();
        let instruction = kept.piece().instructions().next().unwrap();
        assert_eq!((instruction.time, instruction.pc), (7, Pc::new(1, 0x100)));
        assert!(lender.take_returns().is_empty());
        drop(kept);
        assert_eq!(lender.take_returns()[0].timings.as_ptr(), address);
    }
}
