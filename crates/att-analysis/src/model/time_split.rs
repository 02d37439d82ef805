//! Where a wave's time goes.

use std::ops::{AddAssign, Index, IndexMut};

/// What a wave spends a cycle on. Each cycle of its life has exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum TimeClass {
    /// An instruction is being issued.
    Issuing,
    /// An instruction is ready, but its unit or operand is not.
    Stalled,
    /// It waits for vector or scalar memory.
    Memory,
    /// It waits for the local data share alone.
    Lds,
    /// It waits at a barrier.
    Barrier,
    /// It sleeps, ends, is in a trap, or waits for something that is not known.
    OtherWait,
    /// It is between instructions.
    Idle,
}

impl TimeClass {
    /// Every class.
    pub const ALL: &[Self] = &[
        Self::Issuing,
        Self::Stalled,
        Self::Memory,
        Self::Lds,
        Self::Barrier,
        Self::OtherWait,
        Self::Idle,
    ];

    /// A short name in snake case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Issuing => "issuing",
            Self::Stalled => "stalled",
            Self::Memory => "memory",
            Self::Lds => "lds",
            Self::Barrier => "barrier",
            Self::OtherWait => "other_wait",
            Self::Idle => "idle",
        }
    }
}

/// Cycles by [`TimeClass`], which is its index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "std::collections::BTreeMap<String, i64>")
)]
pub struct TimeSplit([i64; TimeClass::ALL.len()]);

impl TimeSplit {
    /// The cycles of all classes.
    pub fn total(&self) -> i64 {
        self.0.iter().fold(0, |total, &cycles| total.saturating_add(cycles))
    }

    /// One class as a fraction of the total, or 0 if there is no time at all.
    pub fn share(&self, class: TimeClass) -> f64 {
        self[class] as f64 / self.total().max(1) as f64
    }
}

impl Index<TimeClass> for TimeSplit {
    type Output = i64;

    #[inline]
    fn index(&self, class: TimeClass) -> &i64 {
        &self.0[class as usize]
    }
}

impl IndexMut<TimeClass> for TimeSplit {
    #[inline]
    fn index_mut(&mut self, class: TimeClass) -> &mut i64 {
        &mut self.0[class as usize]
    }
}

impl AddAssign for TimeSplit {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = own.saturating_add(other));
    }
}

/// Cycles by the name of their class.
impl serde::Serialize for TimeSplit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(TimeClass::ALL.iter().map(|&class| (class.name(), self[class])))
    }
}
