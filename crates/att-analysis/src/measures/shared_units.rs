//! When the units that all SIMDs of a compute unit share are in use.

use std::ops::Range;

use att_stream::Instruction;
use att_stream::isa::Unit;

use super::busy::{Busy, PageCursor};

/// The path to vector memory, and LDS. Each is in use whenever any wave issues to it, or stalls to do so.
#[derive(Clone, Debug, Default)]
pub struct SharedUnits {
    memory: Busy<1>,
    lds: Busy<1>,
}

/// Cycles in which each of the [`SharedUnits`] was in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct SharedCycles {
    pub memory: i64,
    pub lds: i64,
}

impl SharedUnits {
    /// Takes an instruction that was issued to `unit`. Instructions can come in any order.
    #[inline(always)]
    pub fn add(&mut self, instruction: &Instruction, unit: Option<Unit>) {
        match unit {
            Some(Unit::Lds) => self.lds.add(instruction.time, instruction.end()),
            Some(Unit::VectorMemory) => self.memory.add(instruction.time, instruction.end()),
            _ => {}
        }
    }

    /// Their use within `times`, by the instructions so far.
    pub fn within(&mut self, times: Range<i64>) -> SharedCycles {
        let cycles = |busy: &mut Busy<1>| {
            busy.count_until(times.end);
            busy.within(0, times.start, times.end, &mut PageCursor::default())
        };
        SharedCycles { memory: cycles(&mut self.memory), lds: cycles(&mut self.lds) }
    }

    /// Frees what only a question about cycles before `time` would need.
    pub fn forget_before(&mut self, time: i64) {
        self.memory.forget_before(time);
        self.lds.forget_before(time);
    }

    pub(super) fn total(self) -> SharedCycles {
        SharedCycles { memory: self.memory.total(), lds: self.lds.total() }
    }
}
