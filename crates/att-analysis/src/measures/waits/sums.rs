//! Charging a wait to what it waited for.

use std::ops::AddAssign;

use att_stream::Pc;

use crate::model::Outstanding;
use crate::{Distribution, TimeClass};

/// How many memory instructions one wait tells apart. Those at higher addresses count for the last of these.
pub(super) const MAX_SOURCES: usize = 512;

/// A memory instruction that a wait waited for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// Where it is.
    pub pc: Pc,
    /// Its part of the wait's cycles. A wait's stall is split evenly among the accesses that it waited
    /// for.
    pub cycles: i64,
    /// For each execution, the cycles from its issue to the end of the wait. That bounds its latency
    /// from above, and equals it where it was the last to complete.
    pub latency: Distribution,
    /// For each execution, the cycles from its issue to the start of the wait.
    pub distance: Distribution,
}

impl Source {
    fn absorb(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.latency.merge(other.latency);
        self.distance.merge(other.distance);
    }
}

/// Totals of one wait instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitSums {
    /// Executions, by all waves.
    pub executions: u64,
    /// The cycles that they stalled.
    pub cycles: i64,
    /// Those of them in which the local data share was to blame.
    pub lds_cycles: i64,
    /// What it waited for, costliest first. Cycles with nothing known to be outstanding are in none.
    pub sources: Vec<Source>,
}

impl WaitSums {
    /// Loops repeat their order, so the search begins at `guess`.
    #[inline(always)]
    fn find(&mut self, pc: Pc, guess: usize) -> usize {
        if self.sources.get(guess).is_some_and(|source| source.pc == pc) {
            return guess;
        }
        self.sources
            .iter()
            .position(|source| source.pc == pc)
            .unwrap_or_else(|| self.add_source(pc))
    }

    /// Which sources stay apart does not depend on the order in which they come, and so not on the threads.
    #[cold]
    fn add_source(&mut self, pc: Pc) -> usize {
        let new = Source {
            pc,
            cycles: 0,
            latency: Distribution::coarse(),
            distance: Distribution::coarse(),
        };
        if self.sources.len() < MAX_SOURCES {
            // Most waits have a few sources, and an unrolled kernel has very many waits.
            self.sources.reserve_exact(1);
            self.sources.push(new);
            return self.sources.len() - 1;
        }
        let highest = |sources: &[Source]| {
            (0..sources.len()).max_by_key(|&index| sources[index].pc).unwrap_or(0)
        };
        let index = highest(&self.sources);
        if pc < self.sources[index].pc {
            let displaced = std::mem::replace(&mut self.sources[index], new);
            let last = highest(&self.sources);
            self.sources[last].absorb(displaced);
        }
        index
    }

    /// Takes an execution that waited from `start` on.
    #[inline(always)]
    pub(super) fn charge(
        &mut self,
        start: i64,
        stall_cycles: u32,
        class: TimeClass,
        awaited: &[Outstanding],
        pcs: &[Pc],
    ) {
        let stall = i64::from(stall_cycles);
        self.executions += 1;
        self.cycles += stall;
        if class == TimeClass::Lds {
            self.lds_cycles += stall;
        }
        let Some(each) = stall_cycles.checked_div(awaited.len() as u32) else { return };
        let mut next = 0;
        for access in awaited {
            next = self.find(pcs[access.site.index()], next) + 1;
            let source = &mut self.sources[next - 1];
            source.cycles += i64::from(each);
            source.latency.add(start + stall - access.issued);
            source.distance.add(start - access.issued);
        }
        // The last one takes what does not divide.
        self.sources[next - 1].cycles += stall - i64::from(each) * awaited.len() as i64;
    }
}

impl AddAssign for WaitSums {
    fn add_assign(&mut self, other: Self) {
        self.executions += other.executions;
        self.cycles += other.cycles;
        self.lds_cycles += other.lds_cycles;
        for (guess, source) in other.sources.into_iter().enumerate() {
            let index = self.find(source.pc, guess);
            self.sources[index].absorb(source);
        }
    }
}
