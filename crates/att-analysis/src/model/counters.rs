//! One wave's wait counters: the memory instructions that it has issued and not yet waited for.

use att_stream::Site;
use att_stream::isa::Counter;

use super::roles::{COUNTERS, Limits, Raise, index};
use super::time_split::TimeClass;

/// No counter counts further. The hardware holds an instruction back until an older one completes.
const MAX_OUTSTANDING: usize = 64;

/// A busy LDS answers within so many cycles, and so many more for each access that is ahead in its queue.
const LDS_REACH_CYCLES: i64 = 256;
const LDS_CYCLES_PER_ACCESS: i64 = 16;

/// An execution of a memory instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outstanding {
    /// When it was issued.
    pub issued: i64,
    /// Its place among the instructions of its wave.
    pub position: u64,
    /// The instruction.
    pub site: Site,
    /// These two are 1 or 0. A `bool` would leave padding, which is copied byte by byte.
    lds: u16,
    load: u16,
}

impl Outstanding {
    /// Whether it is a load from vector memory.
    pub fn is_load(&self) -> bool {
        self.load != 0
    }
}

/// The latest accesses, of which those from `completed` to `raised` are outstanding.
#[derive(Clone, Debug, Default)]
struct AccessQueue {
    /// Most counters are never used.
    ring: Option<Box<[Outstanding; MAX_OUTSTANDING]>>,
    raised: usize,
    completed: usize,
}

impl AccessQueue {
    #[inline(always)]
    fn push(&mut self, access: Outstanding) {
        self.ring.get_or_insert_with(empty_ring)[self.raised % MAX_OUTSTANDING] = access;
        self.raised += 1;
    }

    #[inline(always)]
    fn oldest(&self) -> usize {
        self.completed.max(self.raised.saturating_sub(MAX_OUTSTANDING))
    }

    /// Passes on all but the latest `limit` accesses.
    #[inline(always)]
    fn complete(&mut self, limit: usize, mut take: impl FnMut(Outstanding)) {
        let Some(ring) = &self.ring else { return };
        let first = self.oldest();
        self.completed = first.max(self.raised.saturating_sub(limit));
        (first..self.completed).for_each(|index| take(ring[index % MAX_OUTSTANDING]));
    }

    fn has_load(&self) -> bool {
        let Some(ring) = &self.ring else { return false };
        (self.oldest()..self.raised).any(|index| ring[index % MAX_OUTSTANDING].is_load())
    }
}

#[cold]
fn empty_ring() -> Box<[Outstanding; MAX_OUTSTANDING]> {
    Box::new([Outstanding::default(); _])
}

/// For a wait that names both LDS and memory, keeps the accesses of the kind that ended it. That is memory, which
/// takes many times longer, unless its accesses are old and the wait is over within the reach of LDS.
#[inline(never)]
fn blame_one_kind(awaited: &mut Vec<Outstanding>, over: i64) -> TimeClass {
    let ages = |lds: u16| {
        awaited.iter().filter(move |access| access.lds == lds).map(|access| over - access.issued)
    };
    let reach = LDS_REACH_CYCLES + LDS_CYCLES_PER_ACCESS * ages(1).count() as i64;
    let is_of_lds = ages(1).any(|age| age <= reach) && ages(0).all(|age| age > reach);
    awaited.retain(|access| access.lds == u16::from(is_of_lds));
    if is_of_lds { TimeClass::Lds } else { TimeClass::Memory }
}

/// For each counter, the accesses that complete in order and those that need not.
#[derive(Clone, Debug, Default)]
pub(crate) struct WaitCounters([[AccessQueue; 2]; COUNTERS]);

impl WaitCounters {
    #[inline(always)]
    pub(super) fn raise(&mut self, raise: Raise, site: Site, issued: i64, position: u64) {
        let access = Outstanding {
            issued,
            position,
            site,
            lds: raise.is_lds.into(),
            load: raise.is_load.into(),
        };
        let mut counters = raise.counters;
        while counters != 0 {
            self.0[counters.trailing_zeros() as usize][usize::from(raise.is_unordered)]
                .push(access);
            counters &= counters - 1;
        }
    }

    /// Takes out what must have completed once the wait is over, and puts those that are to blame in
    /// `awaited`. Returns the class of the wait, which is `over` at that time.
    #[inline(never)]
    pub(super) fn wait(
        &mut self,
        limits: &Limits,
        over: i64,
        awaited: &mut Vec<Outstanding>,
    ) -> TimeClass {
        awaited.clear();
        for &(counter, limit) in &limits.counts {
            let [ordered, unordered] = &mut self.0[counter];
            ordered.complete(limit, |access| awaited.push(access));
            // Only zero says anything about an access that can overtake.
            if limit == 0 {
                unordered.complete(0, |access| {
                    // A flat access stands in two queues.
                    if !awaited.contains(&access) {
                        awaited.push(access);
                    }
                });
            }
        }
        match awaited.iter().map(|access| usize::from(access.lds)).sum() {
            _ if awaited.is_empty() => limits.class,
            0 => TimeClass::Memory,
            all if all == awaited.len() => TimeClass::Lds,
            _ => blame_one_kind(awaited, over),
        }
    }

    /// Whether any load from vector memory is still in flight.
    pub(crate) fn has_load(&self) -> bool {
        self.0[index(Counter::Load)].iter().any(AccessQueue::has_load)
    }

    /// What the counter of loads stands at.
    pub(crate) fn load_count(&self) -> usize {
        self.0[index(Counter::Load)].iter().map(|queue| queue.raised - queue.oldest()).sum()
    }

    pub(super) fn clear(&mut self) {
        self.0.iter_mut().flatten().for_each(|queue| queue.completed = queue.raised);
    }
}
