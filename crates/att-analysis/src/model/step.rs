//! The times of one instruction, among those of its wave.

use att_stream::{Category, Instruction, Site};

/// An instruction in the course of its wave.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The latest end of the instructions before it.
    pub before: i64,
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

    /// When its own cycles begin. Where instructions overlap, the earlier has the cycle.
    #[inline(always)]
    pub fn start(&self) -> i64 {
        self.time.max(self.before)
    }

    /// When it is over, and no earlier than its start.
    #[inline(always)]
    pub fn end(&self) -> i64 {
        (self.time + i64::from(self.duration)).max(self.start())
    }

    /// When it was issued, after its stall.
    #[inline(always)]
    pub fn issue(&self) -> i64 {
        self.time + i64::from(self.stall)
    }

    /// The cycles of its record after the issue.
    #[inline(always)]
    pub(crate) fn working_cycles(&self) -> u32 {
        (self.duration.max(0) as u32).saturating_sub(self.stall)
    }

    /// The cycles of its stall that are its own.
    #[inline(always)]
    pub fn own_stall(&self) -> i64 {
        self.issue().max(self.before).min(self.end()) - self.start()
    }
}
