//! The stalls of a wave that no instruction has taken yet.

use att_records::Category;
use att_records::raw::Timing;

use crate::ops::ROUND;

pub(crate) const NEVER: i64 = i64::MAX;

/// Only the last stall before an issue counts, so older ones can be overwritten.
const RING: usize = 16;

/// A queue of the times at which stalls began.
#[derive(Debug)]
pub(crate) struct Stalls {
    /// The oldest, or [`NEVER`].
    pub(crate) next: i64,
    /// The entry after the last holds [`NEVER`].
    ring: [i64; RING],
    taken: usize,
    added: usize,
}

impl Default for Stalls {
    fn default() -> Self {
        Self { next: NEVER, ring: [NEVER; RING], taken: 0, added: 0 }
    }
}

impl Stalls {
    #[inline(always)]
    pub(crate) fn add(&mut self, time: i64) {
        self.ring[self.added % RING] = time;
        self.added += 1;
        self.ring[self.added % RING] = NEVER;
        self.taken += usize::from(self.added - self.taken == RING);
        self.next = self.ring[self.taken % RING];
    }

    /// Times an instruction, which began with the last stall before its issue if there was one.
    #[inline(always)]
    pub(crate) fn take(
        &mut self,
        category: Category,
        issued: i64,
        end: i64,
        previous_end: i64,
    ) -> Timing {
        let mut begin = issued;
        while self.next < issued {
            begin = self.next.max(previous_end);
            self.taken += 1;
            self.next = self.ring[self.taken % RING];
        }
        Timing::new(category, begin, (end - begin).max(ROUND), (issued - begin).max(0))
    }
}
