//! A measure that relates only the waves of one SIMD, and so can be split into a share for each.

use att_stream::{Dispatch, OtherSimd, Sink, StreamInfo, StreamSummary, Wants, WavePiece};

use super::resources::SIMDS_PER_CU;
use crate::Analysis;

/// Copies of a measure that take the waves of different SIMDs. It is empty if the measure is not wanted, or is away.
#[derive(Clone, Debug)]
pub(crate) struct BySimd<A> {
    /// Each with its SIMD, or with none if it takes all.
    copies: Vec<(Option<u8>, A)>,
    /// Once it has had a wave, it cannot be split any more.
    has_begun: bool,
    /// From gfx10 on, only one SIMD is traced.
    has_several_simds: bool,
}

impl<A> Default for BySimd<A> {
    fn default() -> Self {
        Self { copies: Vec::new(), has_begun: false, has_several_simds: false }
    }
}

impl<A: Analysis + Clone> BySimd<A> {
    pub(crate) fn new(measure: Option<A>) -> Self {
        Self { copies: Vec::from_iter(measure.map(|measure| (None, measure))), ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    pub(crate) fn each(&mut self) -> impl Iterator<Item = &mut A> {
        self.copies.iter_mut().map(|(_, measure)| measure)
    }

    /// Takes out the shares of all SIMDs but the first.
    pub(crate) fn split_off(&mut self) -> Vec<Self> {
        if let [(None, whole)] = &self.copies[..]
            && self.has_several_simds
            && !self.has_begun
        {
            self.copies = (0..SIMDS_PER_CU as u8).map(|simd| (Some(simd), whole.clone())).collect();
        }
        let others = self.copies.split_off(self.copies.len().min(1));
        others.into_iter().map(|copy| Self { copies: vec![copy], ..*self }).collect()
    }

    pub(crate) fn rejoin(&mut self, other: Self) {
        self.copies.extend(other.copies);
        self.has_begun |= other.has_begun;
        self.has_several_simds |= other.has_several_simds;
    }

    /// All copies as one. Their streams must have ended.
    pub(crate) fn joined(self) -> Option<A> {
        self.copies.into_iter().map(|(_, measure)| measure).reduce(|mut all, other| {
            all.merge(other);
            all
        })
    }

    /// Adds what `other` has taken from streams that have ended.
    pub(crate) fn merge(&mut self, other: Self) {
        if let Some((own, other)) = self.each().next().zip(other.joined()) {
            own.merge(other);
        }
    }

    /// The copy that takes `piece`, if it is here.
    pub(crate) fn taker_of(&mut self, piece: &WavePiece<'_>) -> Option<&mut A> {
        self.has_begun = true;
        let simd = piece.info().simd % SIMDS_PER_CU as u8;
        let copy = self.copies.iter_mut().find(|(own, _)| own.is_none_or(|own| own == simd));
        copy.map(|(_, measure)| measure)
    }
}

impl<A: Analysis + Clone> Sink for BySimd<A> {
    fn wants(&self) -> Wants {
        self.copies.first().map_or(Wants::NOTHING, |(_, measure)| measure.wants())
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.has_several_simds = stream.traced_simd.is_none();
        self.each().for_each(|measure| measure.begin(stream));
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.each().for_each(|measure| measure.dispatch(dispatch));
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if let Some(measure) = self.taker_of(piece) {
            measure.wave(piece);
        }
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        self.has_begun = true;
        self.each().for_each(|measure| measure.other_simd(batch));
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.each().for_each(|measure| measure.end(summary));
    }
}
