//! The graph of executed instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;

use att_stream::Pc;
use att_stream::isa::Effects;
use smallvec::SmallVec;

use super::Loop;
use crate::measures::site_table::{Sparse, add_all};
use crate::{Distribution, Shortfalls};

/// How an instruction was reached from one other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Arrivals {
    pub(super) count: u64,
    pub(super) returns: Sparse<Returns>,
}

/// The arrivals of waves that had been at the instruction before.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Returns {
    /// The cycles since the wave was last here.
    pub(super) periods: Distribution,
    /// The cycles in which a SIMD had any wave in one of those periods.
    pub(super) simd_cycles: i64,
    /// The cycles of the matrix instructions in those periods.
    pub(super) matrix_cycles: u64,
}

impl AddAssign for Returns {
    fn add_assign(&mut self, other: Self) {
        self.periods.merge(other.periods);
        self.simd_cycles = self.simd_cycles.saturating_add(other.simd_cycles);
        self.matrix_cycles += other.matrix_cycles;
    }
}

/// Totals of one executed instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlowNode {
    /// Executions, by all waves. A gfx9 barrier counts once.
    pub executions: u64,
    /// For a branch, how many of them took it.
    pub taken: u64,
    /// The cycles from each to the wave's next instruction.
    pub cycles: i64,
    /// The waves that executed it.
    pub waves: u64,
    /// Their lifetimes, and the part before their first execution of it.
    pub(super) wave_cycles: i64,
    pub(super) cycles_before: i64,
    pub(super) callee_cycles: i64,
    /// For a matrix instruction whose cycles no table has, those of its records.
    pub(super) recorded_matrix_cycles: Option<u64>,
    /// By predecessor. [`Pc::NULL`] stands for the start of a wave or function.
    ///
    /// In order of address. Nearly always there is one.
    pub(super) arrivals: SmallVec<[(Pc, Arrivals); 1]>,
}

impl FlowNode {
    /// For how long all its executions held the matrix unit, if the instruction has these `effects`.
    pub(crate) fn matrix_cycles(&self, effects: &Effects) -> Option<u64> {
        self.recorded_matrix_cycles
            .or_else(|| Some(self.executions * u64::from(effects.matrix_cycles?)))
    }

    pub(super) fn arrive(&mut self, from: Pc, arrivals: Arrivals) {
        let place =
            self.arrivals.binary_search_by_key(&from, |&(own, _)| own).unwrap_or_else(|place| {
                self.arrivals.insert(place, (from, Arrivals::default()));
                place
            });
        let (_, known) = &mut self.arrivals[place];
        known.count += arrivals.count;
        known.returns += arrivals.returns;
    }

    pub(super) fn predecessors(&self) -> impl Iterator<Item = &Pc> {
        self.arrivals.iter().map(|(from, _)| from)
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.executions += other.executions;
        self.taken += other.taken;
        self.waves += other.waves;
        if let Some(cycles) = other.recorded_matrix_cycles {
            *self.recorded_matrix_cycles.get_or_insert(0) += cycles;
        }
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.wave_cycles = self.wave_cycles.saturating_add(other.wave_cycles);
        self.cycles_before = self.cycles_before.saturating_add(other.cycles_before);
        self.callee_cycles = self.callee_cycles.saturating_add(other.callee_cycles);
        other.arrivals.into_iter().for_each(|(from, arrivals)| self.arrive(from, arrivals));
    }
}

/// The result of [`Flow`](crate::Flow).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlowGraph {
    /// The waves that have instruction records.
    pub waves: u64,
    /// Their lifetimes.
    pub cycles: i64,
    /// The part of those in which their place in the code is known. Loops have their shares of this.
    pub placed_cycles: i64,
    pub(crate) shortfalls: Shortfalls,
    /// The instructions that they executed.
    pub nodes: BTreeMap<Pc, FlowNode>,
    /// The loops, each followed by those within it. Siblings are in order of address.
    pub loops: Vec<Loop>,
}

impl FlowGraph {
    pub(super) fn merge(&mut self, other: Self) {
        self.waves += other.waves;
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.placed_cycles = self.placed_cycles.saturating_add(other.placed_cycles);
        self.shortfalls.extend(other.shortfalls);
        add_all(&mut self.nodes, other.nodes, FlowNode::merge);
    }

    /// The first instruction of each basic block: a run that every wave executed whole or not at all.
    pub fn block_starts(&self) -> BTreeSet<Pc> {
        let mut starts = BTreeSet::new();
        let mut previous: Option<(Pc, &FlowNode)> = None;
        for (&pc, node) in &self.nodes {
            let goes_on = previous.is_some_and(|(from, before)| {
                before.taken == 0
                    && before.executions == node.executions
                    && node.predecessors().eq([&from])
            });
            if !goes_on {
                starts.insert(pc);
            }
            previous = Some((pc, node));
        }
        starts
    }

    /// The loop that has the most cycles outside the loops within it.
    pub fn hottest_loop(&self) -> Option<&Loop> {
        self.loops.iter().rev().max_by_key(|found| found.self_cycles)
    }
}
