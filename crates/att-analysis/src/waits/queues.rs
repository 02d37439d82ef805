//! One wave's outstanding memory instructions.

use std::collections::VecDeque;

use att_decoder::Site;

use super::roles::{COUNTERS, Limits, Raise};

/// No counter counts further. The hardware holds an instruction back until an older one completes.
const MAX_OUTSTANDING: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub(super) issued: i64,
    pub(super) site: Site,
    pub(super) is_lds: bool,
}

/// For each counter, the accesses that complete in order and those that need not.
#[derive(Clone, Debug, Default)]
pub(super) struct Queues([[VecDeque<Access>; 2]; COUNTERS]);

impl Queues {
    #[inline]
    pub(super) fn raise(&mut self, raise: Raise, site: Site, issued: i64) {
        let mut counters = raise.counters;
        while counters != 0 {
            let queue =
                &mut self.0[counters.trailing_zeros() as usize][usize::from(raise.is_unordered)];
            if queue.len() == MAX_OUTSTANDING {
                queue.pop_front();
            }
            queue.push_back(Access { issued, site, is_lds: raise.is_lds });
            counters &= counters - 1;
        }
    }

    /// Moves what must have completed once the wait is over to `released`.
    #[inline]
    pub(super) fn wait(&mut self, limits: &Limits, released: &mut Vec<Access>) {
        released.clear();
        for &(counter, limit) in &limits.counts {
            let [ordered, unordered] = &mut self.0[counter];
            while ordered.len() > limit {
                released.extend(ordered.pop_front());
            }
            // Only zero says anything about an access that can overtake.
            while let Some(access) = unordered.pop_front_if(|_| limit == 0) {
                // A flat access stands in two queues.
                let is_same =
                    |known: &Access| known.issued == access.issued && known.site == access.site;
                released.extend((!released.iter().any(is_same)).then_some(access));
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.iter_mut().flatten().for_each(VecDeque::clear);
    }
}
