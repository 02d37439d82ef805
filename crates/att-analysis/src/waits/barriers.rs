//! Which waves meet at a barrier, and which comes last.

use std::collections::BTreeMap;

use att_decoder::{Pc, WaveInfo};

use crate::Distribution;

/// Passages are grouped once this many are waiting, and regardless of the horizon at the second.
const PENDING: [usize; 2] = [1 << 12, 1 << 18];

/// Totals of one barrier instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BarrierSums {
    /// Executions, by all waves.
    pub executions: u64,
    /// The cycles that they waited.
    pub cycles: i64,
    /// For each meeting of two or more traced waves, the cycles from the first arrival to the last.
    pub skew: Distribution,
    /// How often the wave in each SIMD and slot was the last to arrive.
    pub last_arrivals: BTreeMap<(u8, u8), u64>,
}

impl BarrierSums {
    fn merge(&mut self, other: Self) {
        self.executions += other.executions;
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.skew.merge(other.skew);
        for (seat, count) in other.last_arrivals {
            *self.last_arrivals.entry(seat).or_default() += count;
        }
    }
}

/// One wave's way through one barrier.
#[derive(Clone, Copy, Debug)]
struct Passage {
    release: i64,
    arrival: i64,
    /// Stands for the barrier and the workgroup.
    group: u32,
    seat: (u8, u8),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Barriers {
    pending: Vec<Passage>,
    /// How many were left over the last time.
    unsettled: usize,
    indices: BTreeMap<Pc, usize>,
    sums: Vec<BarrierSums>,
}

const WORKGROUP_BITS: u32 = 8;

impl Barriers {
    fn index(&mut self, pc: Pc) -> usize {
        *self.indices.entry(pc).or_insert_with(|| {
            self.sums.push(BarrierSums { skew: Distribution::coarse(), ..BarrierSums::default() });
            self.sums.len() - 1
        })
    }

    #[inline(never)]
    pub(super) fn pass(&mut self, wave: &WaveInfo, pc: Pc, arrival: i64, cycles: i64) {
        let index = self.index(pc);
        self.sums[index].executions += 1;
        self.sums[index].cycles += cycles;
        let group = (index as u32) << WORKGROUP_BITS | u32::from(wave.workgroup.unwrap_or(u8::MAX));
        self.pending.push(Passage {
            release: arrival + cycles,
            arrival,
            group,
            seat: (wave.simd, wave.slot),
        });
    }

    pub(super) fn offer(&mut self, horizon: i64) {
        if self.pending.len() >= PENDING[1] {
            self.settle(i64::MAX);
        } else if self.pending.len() >= PENDING[0].max(2 * self.unsettled) {
            self.settle(horizon);
        }
    }

    /// Waves meet if all of them arrive before any is released.
    pub(super) fn settle(&mut self, horizon: i64) {
        let mut pending = std::mem::take(&mut self.pending);
        // Each wave's passages are in order already, which a merge sort profits from.
        pending.sort_by_key(|passage| (passage.group, passage.arrival));
        let mut rest = &pending[..];
        while let Some(first) = rest.first() {
            let mut release = first.release;
            let meets = |passage: &&Passage| {
                let meets = passage.group == first.group && passage.arrival < release;
                release = if meets { release.min(passage.release) } else { release };
                meets
            };
            let (meeting, after) = rest.split_at(1 + rest[1..].iter().take_while(meets).count());
            if release > horizon {
                self.pending.extend(meeting);
            } else if let [_, .., last] = meeting {
                let sums = &mut self.sums[(first.group >> WORKGROUP_BITS) as usize];
                sums.skew.add(last.arrival - first.arrival);
                *sums.last_arrivals.entry(last.seat).or_default() += 1;
            }
            rest = after;
        }
        self.unsettled = self.pending.len();
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (pc, sums) in other.finish() {
            let index = self.index(pc);
            self.sums[index].merge(sums);
        }
    }

    pub(super) fn finish(mut self) -> BTreeMap<Pc, BarrierSums> {
        self.settle(i64::MAX);
        self.indices
            .into_iter()
            .map(|(pc, index)| (pc, std::mem::take(&mut self.sums[index])))
            .collect()
    }
}
