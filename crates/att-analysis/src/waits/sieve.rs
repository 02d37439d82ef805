//! Accounting for ordinary instructions, and picking out those that need more.

use att_stream::{Category, Instruction, Site};

use super::roles::Role;

/// A shorter delay does not count toward the costliest instructions of a single wave.
pub(super) const LONG_CYCLES: i64 = 128;

/// An instruction in the course of its wave.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// The latest end of the instructions before it.
    pub(crate) before: i64,
    pub(crate) time: i64,
    pub(crate) duration: i32,
    pub(crate) stall: u32,
    pub(crate) site: Site,
    pub(crate) category: Category,
}

impl Step {
    #[inline(always)]
    pub(crate) fn of(instruction: &Instruction, before: i64) -> Self {
        let Instruction { time, duration, stall, site, category, .. } = *instruction;
        Self { before, time, duration, stall, site, category }
    }

    /// Where instructions overlap, the earlier has the cycle.
    #[inline(always)]
    pub(crate) fn start(&self) -> i64 {
        self.time.max(self.before)
    }

    #[inline(always)]
    pub(crate) fn end(&self) -> i64 {
        (self.time + i64::from(self.duration)).max(self.start())
    }

    #[inline(always)]
    pub(crate) fn issue(&self) -> i64 {
        self.time + i64::from(self.stall)
    }

    /// The cycles of its stall that are its own.
    #[inline(always)]
    pub(crate) fn own_stall(&self) -> i64 {
        self.issue().max(self.before).min(self.end()) - self.start()
    }
}

/// Sums over all instructions, whatever their role.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sieve {
    /// The latest end.
    pub(super) end: i64,
    pub(super) idle: i64,
    pub(super) stalled: i64,
}

impl Sieve {
    /// Takes instructions up to one that is long or has a role, and returns that. The loop makes no
    /// call, so its sums stay in registers.
    #[inline(always)]
    pub(super) fn sift(
        &mut self,
        instructions: &mut impl Iterator<Item = Instruction>,
        roles: &[Role],
    ) -> Option<Step> {
        loop {
            let step = Step::of(&instructions.next()?, self.end);
            self.end = step.end();
            self.idle += step.start() - step.before;
            self.stalled += step.own_stall();
            if !matches!(roles[step.site.index()], Role::Plain)
                || self.end - step.before >= LONG_CYCLES
            {
                return Some(step);
            }
        }
    }
}
