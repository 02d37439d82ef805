//! Figures per instruction: dense while a stream runs, and by PC between streams.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use att_stream::{Pc, WavePiece};

#[derive(Clone, Debug, Default)]
pub(crate) struct SiteTable<T> {
    by_site: Vec<T>,
    pcs: Vec<Pc>,
    by_pc: BTreeMap<Pc, T>,
}

impl<T: AddAssign + Clone + Default + PartialEq> SiteTable<T> {
    /// One entry for each site that `piece` can name.
    pub(crate) fn for_piece(&mut self, piece: &WavePiece<'_>) -> &mut [T] {
        self.pcs.extend_from_slice(piece.pcs().get(self.pcs.len()..).unwrap_or_default());
        self.by_site.resize(self.pcs.len(), T::default());
        &mut self.by_site
    }

    /// The entries of the sites so far.
    pub(crate) fn current(&mut self) -> &mut [T] {
        &mut self.by_site
    }

    /// Forgets the stream's sites. What was put at the unplaced site is dropped.
    pub(crate) fn settle(&mut self) {
        let entries =
            std::mem::take(&mut self.pcs).into_iter().zip(std::mem::take(&mut self.by_site));
        for (pc, entry) in entries.skip(1).filter(|(_, entry)| *entry != T::default()) {
            *self.by_pc.entry(pc).or_default() += entry;
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other
            .finish()
            .into_iter()
            .for_each(|(pc, entry)| *self.by_pc.entry(pc).or_default() += entry);
    }

    pub(crate) fn finish(mut self) -> BTreeMap<Pc, T> {
        self.settle();
        self.by_pc
    }
}
