//! One wave's outstanding memory instructions.

use att_stream::Site;

use super::roles::{COUNTERS, Limits, Raise};
use crate::TimeClass;

/// No counter counts further. The hardware holds an instruction back until an older one completes.
const MAX_OUTSTANDING: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Access<M = ()> {
    pub(super) issued: i64,
    pub(super) site: Site,
    /// 1 or 0. A `bool` would leave padding, which is copied byte by byte.
    lds: u32,
    /// What the caller wants to know it by.
    pub(super) mark: M,
}

/// The latest accesses, of which those from `completed` to `raised` are outstanding.
#[derive(Clone, Debug, Default)]
struct Queue<M> {
    /// Most counters are never used.
    ring: Option<Box<[Access<M>; MAX_OUTSTANDING]>>,
    raised: usize,
    completed: usize,
}

impl<M: Copy + Default> Queue<M> {
    #[inline(always)]
    fn push(&mut self, access: Access<M>) {
        self.ring.get_or_insert_with(empty_ring)[self.raised % MAX_OUTSTANDING] = access;
        self.raised += 1;
    }

    /// Passes on all but the latest `limit` accesses.
    #[inline(always)]
    fn complete(&mut self, limit: usize, mut take: impl FnMut(Access<M>)) {
        let Some(ring) = &self.ring else { return };
        let first = self.completed.max(self.raised.saturating_sub(MAX_OUTSTANDING));
        self.completed = first.max(self.raised.saturating_sub(limit));
        (first..self.completed).for_each(|index| take(ring[index % MAX_OUTSTANDING]));
    }
}

#[cold]
fn empty_ring<M: Copy + Default>() -> Box<[Access<M>; MAX_OUTSTANDING]> {
    Box::new([Access::default(); _])
}

/// For each counter, the accesses that complete in order and those that need not.
#[derive(Clone, Debug, Default)]
pub(super) struct Queues<M = ()>([[Queue<M>; 2]; COUNTERS]);

impl<M: Copy + Default> Queues<M> {
    #[inline(always)]
    pub(super) fn raise(&mut self, raise: Raise, site: Site, issued: i64, mark: M) {
        let access = Access { issued, site, lds: raise.is_lds.into(), mark };
        let mut counters = raise.counters;
        while counters != 0 {
            self.0[counters.trailing_zeros() as usize][usize::from(raise.is_unordered)]
                .push(access);
            counters &= counters - 1;
        }
    }

    /// Takes out what must have completed once the wait is over, and puts those that are to blame in
    /// `released`. Returns the class of the wait.
    #[inline(never)]
    pub(super) fn wait(&mut self, limits: &Limits, released: &mut Vec<Access<M>>) -> TimeClass {
        released.clear();
        for &(counter, limit) in &limits.counts {
            let [ordered, unordered] = &mut self.0[counter];
            ordered.complete(limit, |access| released.push(access));
            // Only zero says anything about an access that can overtake.
            if limit == 0 {
                unordered.complete(0, |access| {
                    // A flat access stands in two queues.
                    let is_same = |known: &Access<M>| {
                        known.issued == access.issued && known.site == access.site
                    };
                    if !released.iter().any(is_same) {
                        released.push(access);
                    }
                });
            }
        }
        match released.iter().map(|access| access.lds as usize).sum() {
            _ if released.is_empty() => limits.class,
            0 => TimeClass::Memory,
            all if all == released.len() => TimeClass::Lds,
            // LDS answers many times sooner than memory, so beside that it is not to blame.
            _ => {
                released.retain(|access| access.lds == 0);
                TimeClass::Memory
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.iter_mut().flatten().for_each(|queue| queue.completed = queue.raised);
    }
}
