//! Which waves meet at a barrier, and which comes last.
//!
//! A *meeting* is the k-th barrier of the waves of one workgroup. They need not be at the same
//! instruction: in a ping-pong kernel, half of the waves wait at one barrier and half at another.

use std::collections::BTreeMap;

use att_stream::Pc;

use super::workgroups::Workgroup;
use crate::Distribution;

/// Passages are sorted into meetings once this many are waiting.
const PASSAGES_PER_BATCH: usize = 1 << 12;

/// With this many waiting, meetings are closed although more of their waves might still be delivered.
const MAX_PASSAGES: usize = 1 << 18;

/// The waves of one meeting are released within this many cycles of each other.
const RELEASE_SPREAD_CYCLES: i64 = 4096;

/// Totals of one barrier instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BarrierSums {
    /// Executions, by all waves.
    pub executions: u64,
    /// The cycles that they waited.
    pub cycles: i64,
    /// For each meeting of two or more traced waves, the cycles from the first arrival to the last. A
    /// meeting counts once for each barrier instruction at which one of its waves waited.
    pub skew: Distribution,
    /// How often the wave in each SIMD and slot was the last to arrive at those meetings.
    pub last_arrivals: BTreeMap<(u8, u8), u64>,
}

impl BarrierSums {
    fn merge(&mut self, other: Self) {
        self.executions += other.executions;
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.skew.merge(other.skew);
        for (slot, count) in other.last_arrivals {
            *self.last_arrivals.entry(slot).or_default() += count;
        }
    }
}

/// One wave's way through one barrier of its workgroup.
#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    pub(super) workgroup: Workgroup,
    /// How many barriers the wave has passed before.
    pub(super) ordinal: u64,
    pub(super) wave_begin: i64,
    pub(super) arrival: i64,
    pub(super) release: i64,
    pub(super) simd: u8,
    pub(super) slot: u8,
    /// What [`Barriers::count`] gave for the instruction.
    pub(super) barrier: usize,
}

impl Passage {
    /// The hardware gives a workgroup's number to another once it has ended. No wave of that later
    /// one was running yet when `first` was released.
    fn meets(&self, first: &Self) -> bool {
        self.workgroup == first.workgroup
            && self.ordinal == first.ordinal
            && self.wave_begin <= first.release
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Barriers {
    /// The passages whose meetings may still lack waves.
    pending: Vec<Passage>,
    /// How many of them were left over the last time that meetings were closed.
    left_over: usize,
    /// Whether meetings were closed although more of their waves might still have come.
    pub(super) was_hurried: bool,
    indices: BTreeMap<Pc, usize>,
    sums: Vec<BarrierSums>,
}

impl Barriers {
    fn index(&mut self, pc: Pc) -> usize {
        *self.indices.entry(pc).or_insert_with(|| {
            self.sums.push(BarrierSums { skew: Distribution::coarse(), ..BarrierSums::default() });
            self.sums.len() - 1
        })
    }

    /// Counts one execution of the barrier at `pc`, and returns a number that stands for it.
    pub(super) fn count(&mut self, pc: Pc, cycles: i64) -> usize {
        let index = self.index(pc);
        self.sums[index].executions += 1;
        self.sums[index].cycles += cycles;
        index
    }

    pub(super) fn add(&mut self, passage: Passage) {
        self.pending.push(passage);
    }

    /// Closes meetings if enough passages have gathered. No instruction is to come before `horizon`.
    pub(super) fn close_some(&mut self, horizon: i64) {
        if self.pending.len() >= MAX_PASSAGES {
            self.was_hurried = true;
            self.close_all();
        } else if self.pending.len() >= PASSAGES_PER_BATCH.max(2 * self.left_over) {
            self.close_until(horizon.saturating_sub(RELEASE_SPREAD_CYCLES));
        }
    }

    pub(super) fn close_all(&mut self) {
        self.close_until(i64::MAX);
    }

    fn close_until(&mut self, last_release: i64) {
        let mut passages = std::mem::take(&mut self.pending);
        passages.sort_unstable_by_key(|passage| {
            (passage.workgroup, passage.ordinal, passage.arrival, passage.simd, passage.slot)
        });
        let mut rest = &passages[..];
        while let [first, others @ ..] = rest {
            let size = 1 + others.iter().take_while(|other| other.meets(first)).count();
            let (meeting, after) = rest.split_at(size);
            if first.release > last_release {
                self.pending.extend(meeting);
            } else {
                self.close(meeting);
            }
            rest = after;
        }
        self.left_over = self.pending.len();
    }

    /// `meeting` is in order of arrival.
    fn close(&mut self, meeting: &[Passage]) {
        let [first, .., last] = meeting else { return };
        let mut barriers: Vec<usize> = meeting.iter().map(|passage| passage.barrier).collect();
        barriers.sort_unstable();
        barriers.dedup();
        for barrier in barriers {
            let sums = &mut self.sums[barrier];
            sums.skew.add(last.arrival - first.arrival);
            *sums.last_arrivals.entry((last.simd, last.slot)).or_default() += 1;
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.was_hurried |= other.was_hurried;
        for (pc, sums) in other.finish() {
            let index = self.index(pc);
            self.sums[index].merge(sums);
        }
    }

    pub(super) fn finish(mut self) -> BTreeMap<Pc, BarrierSums> {
        self.close_all();
        let with_sums = |(pc, index): (Pc, usize)| (pc, std::mem::take(&mut self.sums[index]));
        self.indices.into_iter().map(with_sums).collect()
    }
}
