//! How far ahead of their use a wave issues its loads from memory.
//!
//! A wave alternates between a *burst*, which is loads with no wait for loads between them, and the waits
//! up to its next load. A wait is judged by which burst it waits for, and by how much work the wave did
//! before that burst and after it.

use std::ops::AddAssign;

use att_stream::Pc;

use crate::Distribution;
use crate::model::{Executed, Step};

/// With no more work than this between a burst and a wait, the wait follows at once.
const AT_ONCE_CYCLES: i64 = 32;

/// So it does if the wave worked this many times as long before the burst's last load as after it.
const AT_ONCE_RATIO: i64 = 4;

/// Neither holds if more instructions than this, apart from loads, came after the latest load that it waits for.
const AT_ONCE_INSTRUCTIONS: u64 = 48;

/// A burst is late if it begins so many cycles and instructions after the wait that emptied the queue.
/// Less than that is what a barrier and setting up a descriptor take.
const LATE_CYCLES: i64 = 100;
const LATE_INSTRUCTIONS: u64 = 8;

/// A wait that stalls for less did not really have to wait.
const BINDING_CYCLES: i64 = 32;

/// Executions of a wait, and the cycles that they stalled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaitStalls {
    /// How many there were.
    pub executions: u64,
    /// Their cycles.
    pub cycles: i64,
}

impl AddAssign for WaitStalls {
    fn add_assign(&mut self, other: Self) {
        self.executions += other.executions;
        self.cycles = self.cycles.saturating_add(other.cycles);
    }
}

/// Totals of one wait for loads. An execution that waits for any load is in one of the first four.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadWait {
    /// It waited for the wave's first burst, which nothing can come before.
    pub first: WaitStalls,
    /// It waited for the latest burst, with next to no work since.
    pub at_once: WaitStalls,
    /// It waited for the latest burst, after work that covered part of the latency.
    pub shallow: WaitStalls,
    /// It waited for older loads, while the latest burst stayed in flight.
    pub pipelined: WaitStalls,
    /// The cycles of `shallow` by which the burst was late.
    pub late_cycles: i64,
    /// It emptied the queue, although an earlier wait since the latest burst had left loads in flight.
    pub drains: WaitStalls,
    /// That earlier wait.
    pub earlier_wait: Pc,
    /// The accesses that its executions left in flight, added up.
    pub left_in_flight: u64,
    /// Where it emptied the queue and the next burst was late: the cycles until that began.
    pub late_refills: Distribution,
    /// The instructions in those cycles, added up.
    pub late_instructions: u64,
    /// Cycles of work before it that only shortened its stall. Doing that work faster gains nothing.
    pub covered_cycles: i64,
}

impl AddAssign for LoadWait {
    fn add_assign(&mut self, other: Self) {
        self.first += other.first;
        self.at_once += other.at_once;
        self.shallow += other.shallow;
        self.pipelined += other.pipelined;
        self.late_cycles = self.late_cycles.saturating_add(other.late_cycles);
        self.drains += other.drains;
        self.earlier_wait = self.earlier_wait.max(other.earlier_wait);
        self.left_in_flight += other.left_in_flight;
        self.late_refills.merge(other.late_refills);
        self.late_instructions += other.late_instructions;
        self.covered_cycles = self.covered_cycles.saturating_add(other.covered_cycles);
    }
}

/// The latest wait at which a load completed.
#[derive(Clone, Copy, Debug)]
struct Completion {
    site: usize,
    /// Its place among the wave's instructions.
    index: u64,
    end: i64,
    has_emptied: bool,
}

/// One wave's loads.
#[derive(Clone, Debug, Default)]
pub(super) struct Loads {
    /// The number of the latest burst, from 1, and the position of its first load.
    burst: u64,
    burst_position: u64,
    /// The latest completion, if it came after the latest load.
    completion: Option<Completion>,
    /// The latest wait that left loads in flight, if it came after the latest load.
    partial_wait: Option<Pc>,
    /// When the work before the latest burst began, and when that burst's last load was issued.
    work_began: i64,
    last_issue: i64,
    /// The cycles of waits for loads since then.
    waited: i64,
    /// If the burst is late: how many loads it has, and by how many cycles they are late together.
    late: Option<(i64, i64)>,
    /// The cycles that its loads have taken to issue, which no order of instructions would save.
    issuing: i64,
    /// When the wave last had to wait for a load.
    last_bound: i64,
}

impl Loads {
    /// `sums` are by site.
    pub(super) fn load(&mut self, load: &Executed<'_>, sums: &mut super::SiteSums) {
        let step = &load.step;
        if self.burst == 0 || self.completion.is_some() {
            self.begin_burst(step, load.position, sums);
        }
        if let Some((loads, cycles)) = &mut self.late {
            *loads += 1;
            *cycles += step.start() - self.work_began - self.issuing;
        }
        self.issuing += step.end() - step.start();
        self.last_issue = step.issue();
        self.waited = 0;
        self.partial_wait = None;
    }

    fn begin_burst(&mut self, step: &Step, index: u64, sums: &mut super::SiteSums) {
        self.burst += 1;
        self.burst_position = index;
        self.issuing = 0;
        self.late = None;
        let Some(wait) = self.completion.take() else { return };
        self.work_began = wait.end;
        let cycles = step.start() - wait.end;
        let instructions = index - wait.index - 1;
        if wait.has_emptied && cycles >= LATE_CYCLES && instructions >= LATE_INSTRUCTIONS {
            self.late = Some((0, 0));
            let sums = sums[wait.site].get().loads.get_or_insert_default();
            sums.late_refills.add(cycles);
            sums.late_instructions += instructions;
        }
    }

    /// Takes a wait that names the counter of loads.
    pub(super) fn wait(&mut self, wait: &Executed<'_>, sums: &mut super::SiteDelays) {
        let step = &wait.step;
        let pc = wait.instruction.pc;
        let youngest =
            wait.awaited.iter().filter(|access| access.is_load()).max_by_key(|load| load.position);
        let has_emptied = !wait.counters.has_load();
        if !has_emptied {
            self.partial_wait = Some(pc);
        }
        let Some(youngest) = youngest else { return };
        let sums = sums.loads.get_or_insert_default();
        let stall = step.own_stall();
        let stalls = WaitStalls { executions: 1, cycles: stall };
        let work_before = self.last_issue - self.work_began;
        let work_after = step.start() - self.last_issue - self.waited;
        let other_instructions =
            (wait.position - youngest.position).saturating_sub(wait.counters.load_count() as u64);
        if youngest.position < self.burst_position {
            sums.pipelined += stalls;
        } else if self.burst == 1 {
            sums.first += stalls;
        } else if work_after <= AT_ONCE_CYCLES.max(work_before / AT_ONCE_RATIO)
            && other_instructions <= AT_ONCE_INSTRUCTIONS
        {
            sums.at_once += stalls;
        } else {
            sums.shallow += stalls;
            if let Some((loads, cycles)) = &mut self.late {
                // The mean load could have been issued this much earlier.
                let saved = stall.min(*cycles / *loads).max(0);
                *cycles -= saved * *loads;
                sums.late_cycles += saved;
            }
        }

        if has_emptied && let Some(earlier) = self.partial_wait {
            sums.drains += stalls;
            sums.earlier_wait = sums.earlier_wait.max(earlier);
        }
        if stall >= BINDING_CYCLES {
            sums.covered_cycles += (step.start() - youngest.issued.max(self.last_bound)).max(0);
            self.last_bound = step.end();
        }
        sums.left_in_flight += wait.counters.load_count() as u64;
        self.waited += stall;
        let site = step.site.index();
        self.completion =
            Some(Completion { site, index: wait.position, end: step.end(), has_emptied });
    }
}
