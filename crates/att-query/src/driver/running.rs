//! One dispatch's analysis in one stream, which runs on the sink's thread or as errands on all of them.
//!
//! The analyses of different dispatches are independent, and so are the shares into which one can be split.
//! The errands of each run in order, so it gets the same calls in the same order as it would on one thread.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};

use att_analysis::measures::OwnSites;
use att_analysis::window::Counting;
use att_stream::{Errand, KeptPiece, Occupancy, OtherSimd, StreamSummary, WavePiece};

use att_analysis::boxed::BoxedAnalysis;

/// The threads that the analyses share their work with.
#[derive(Clone)]
pub(super) struct Crew {
    pub(super) errands: Sender<Errand<'static>>,
    /// Whether they are enough for an analysis to be split twice over. Each share takes memory, and reads the records anew.
    pub(super) is_large: bool,
}

/// An analysis, or a share of one, and the numbers that it knows sites by.
struct Share {
    analysis: BoxedAnalysis,
    own_sites: Option<OwnSites>,
}

/// A call that has been put off.
enum Call {
    Wave(KeptPiece),
    Occupancy(Vec<Occupancy>),
    OtherSimd(Vec<OtherSimd>),
    Compact,
    End(StreamSummary),
}

impl Share {
    fn take_piece(&mut self, counting: Counting, piece: &WavePiece<'_>) {
        let renumbered = self.own_sites.as_mut().map(|sites| sites.renumber(piece));
        let piece = renumbered.as_ref().unwrap_or(piece);
        match counting {
            Counting::Before => self.analysis.prime(piece),
            Counting::Within => self.analysis.wave(piece),
        }
    }

    fn take(&mut self, call: &Call) {
        match call {
            Call::Wave(kept) => self.take_piece(Counting::Within, &kept.piece()),
            Call::Occupancy(batch) => self.analysis.occupancy(batch),
            Call::OtherSimd(batch) => self.analysis.other_simd(batch),
            Call::Compact => self.analysis.compact(),
            Call::End(summary) => {
                self.analysis.end(summary);
                self.analysis.compact();
                self.own_sites = None;
            }
        }
    }
}

pub(super) struct Running {
    /// `None` while it is `away`.
    here: Option<Share>,
    /// Its shares, while errands may be working on them.
    away: Vec<Arc<Mutex<Share>>>,
    /// The calls for its next errands. `None` if calls are made at once.
    put_off: Option<Vec<Call>>,
}

impl Running {
    /// For a dispatch before which its stream has had so many sites.
    pub(super) fn new(analysis: BoxedAnalysis, earlier_sites: usize) -> Self {
        let share = Share { analysis, own_sites: OwnSites::after(earlier_sites) };
        Self { here: Some(share), away: Vec::new(), put_off: None }
    }

    /// Puts all calls off until they are [sent](Self::send). They must not come from a window.
    pub(super) fn start_putting_off(&mut self) {
        self.put_off.get_or_insert_default();
    }

    /// The share to call now, unless calls are put off.
    fn at_hand(&mut self) -> Option<&mut Share> {
        self.here.as_mut().filter(|_| self.put_off.is_none())
    }

    fn put_off(&mut self, call: Call) {
        self.put_off.get_or_insert_default().push(call);
    }

    pub(super) fn piece(&mut self, counting: Counting, piece: &WavePiece<'_>) {
        match self.at_hand() {
            Some(share) => share.take_piece(counting, piece),
            None => self.put_off(Call::Wave(KeptPiece::of(piece))),
        }
    }

    pub(super) fn occupancy(&mut self, batch: &[Occupancy]) {
        match self.at_hand() {
            Some(share) => share.analysis.occupancy(batch),
            None => self.put_off(Call::Occupancy(batch.to_vec())),
        }
    }

    pub(super) fn other_simd(&mut self, batch: &[OtherSimd]) {
        match self.at_hand() {
            Some(share) => share.analysis.other_simd(batch),
            None => self.put_off(Call::OtherSimd(batch.to_vec())),
        }
    }

    pub(super) fn compact(&mut self) {
        self.call(Call::Compact);
    }

    pub(super) fn end(&mut self, summary: &StreamSummary) {
        self.call(Call::End(*summary));
    }

    fn call(&mut self, call: Call) {
        match self.at_hand() {
            Some(share) => share.take(&call),
            None => self.put_off(call),
        }
    }

    /// Sends the calls that have been put off, as one errand for each share.
    pub(super) fn send(&mut self, crew: &Crew) {
        let Some(calls) = self.put_off.as_mut().filter(|calls| !calls.is_empty()) else { return };
        let calls = Arc::new(std::mem::take(calls));
        if let Some(mut first) = self.here.take() {
            // A dispatch that is over within one chunk is not worth splitting.
            let is_over = matches!(calls.last(), Some(Call::End(_)));
            let mut others = if is_over { Vec::new() } else { first.analysis.split_off() };
            if crew.is_large && !is_over {
                let all = others.iter_mut().chain([&mut first.analysis]);
                let finer = Vec::from_iter(all.flat_map(|share| share.split_off()));
                others.extend(finer);
            }
            let like_first = |analysis| Share { analysis, own_sites: first.own_sites.clone() };
            let others = Vec::from_iter(others.into_iter().map(like_first));
            let shares = [first].into_iter().chain(others);
            self.away = shares.map(|share| Arc::new(Mutex::new(share))).collect();
        }
        for share in &self.away {
            let strand = Arc::as_ptr(share).addr();
            let share = share.clone();
            let calls = calls.clone();
            let work = Box::new(move || {
                let mut share = share.lock().unwrap_or_else(PoisonError::into_inner);
                calls.iter().for_each(|call| share.take(call));
            });
            crew.errands.send(Errand { strand, work }).expect("the stream keeps the receiver");
        }
    }

    /// Takes its shares back, and makes calls at once again. Every errand must have been run.
    pub(super) fn take_back(&mut self) {
        let mut shares = self.away.drain(..).map(|share| {
            let share = Arc::into_inner(share).expect("no errand is left");
            share.into_inner().unwrap_or_else(PoisonError::into_inner)
        });
        if let Some(mut first) = shares.next() {
            shares.by_ref().for_each(|other| first.analysis.rejoin(other.analysis));
            self.here = Some(first);
        }
        drop(shares);
        self.put_off.take().into_iter().flatten().for_each(|call| self.call(call));
    }

    pub(super) fn into_analysis(mut self) -> Option<BoxedAnalysis> {
        self.take_back();
        self.here.map(|share| share.analysis)
    }
}
