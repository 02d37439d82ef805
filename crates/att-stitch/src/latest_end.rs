//! Giving a wave whose end the trace lacks one that follows all its instructions.

use att_records::RawPiece;
use att_records::raw::Timing;

/// Such a wave is taken to last so many cycles past its last instruction.
const CYCLES_TO_END: i64 = 4;

/// When the last of some records ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LatestEnd(i64);

impl Default for LatestEnd {
    fn default() -> Self {
        Self(i64::MIN)
    }
}

impl LatestEnd {
    /// That of the records of `piece`, unless its wave is known to have an end of its own.
    pub(crate) fn of(piece: &RawPiece) -> Self {
        if piece.last && piece.info.complete {
            return Self::default();
        }
        // Several running maxima side by side, since each comparison of a single one waits for the last.
        let (groups, rest) = piece.buffers.timings.as_chunks::<4>();
        let mut latest = [i64::MIN; 4];
        for group in groups {
            latest = std::array::from_fn(|lane| latest[lane].max(group[lane].end()));
        }
        Self(latest.into_iter().chain(rest.iter().map(Timing::end)).fold(i64::MIN, i64::max))
    }

    #[inline(always)]
    pub(crate) fn note(&mut self, end: i64) {
        self.0 = self.0.max(end);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.note(other.0);
    }

    /// Moves the end of the wave, if `piece` is its last and the trace has no end for it.
    pub(crate) fn close(self, piece: &mut RawPiece) {
        if piece.last && !piece.info.complete {
            piece.info.end = piece.info.end.max(self.0 + CYCLES_TO_END);
        }
    }
}
