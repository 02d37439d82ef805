//! The stalls of a wave that no instruction has taken yet.

use att_records::Category;
use att_records::raw::Timing;

use crate::ops::ROUND;

/// Only the last stall before an issue counts, so older ones can be dropped.
const MAX_STALLS: usize = 15;

const RING: usize = MAX_STALLS.next_power_of_two();

/// A queue of the times at which stalls began.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stalls {
    taken: usize,
    added: usize,
    ring: [i64; RING],
}

impl Stalls {
    pub(crate) fn is_empty(&self) -> bool {
        self.added == self.taken
    }

    /// Whether one more would push out the oldest.
    pub(crate) fn is_nearly_full(&self) -> bool {
        self.added - self.taken == MAX_STALLS
    }

    /// The oldest first.
    pub(crate) fn pending(&self) -> impl Iterator<Item = i64> {
        (self.taken..self.added).map(|index| self.ring[index % RING])
    }

    pub(crate) fn add(&mut self, time: i64) {
        self.taken += usize::from(self.is_nearly_full());
        self.ring[self.added % RING] = time;
        self.added += 1;
    }

    /// Times an instruction, which began with the last stall before its issue if there was one.
    pub(crate) fn take(
        &mut self,
        category: Category,
        issued: i64,
        end: i64,
        previous_end: i64,
    ) -> Timing {
        let mut begin = issued;
        while !self.is_empty() && self.ring[self.taken % RING] < issued {
            begin = self.ring[self.taken % RING].max(previous_end);
            self.taken += 1;
        }
        Timing::new(category, begin, (end - begin).max(ROUND), (issued - begin).max(0))
    }
}
