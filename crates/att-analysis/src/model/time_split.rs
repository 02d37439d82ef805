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
    /// It sleeps, ends, is in a trap, or waits for something else.
    OtherWait,
    /// It is between instructions.
    Idle,
    /// It is in one of the four kinds of wait, and without its code there is no telling which.
    UnknownWait,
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
        Self::UnknownWait,
    ];

    /// The classes that only the code tells apart.
    pub const WAITS: [Self; 4] = [Self::Memory, Self::Lds, Self::Barrier, Self::OtherWait];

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
            Self::UnknownWait => "unknown_wait",
        }
    }
}

/// Cycles for each [class of time](TimeClass).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "std::collections::BTreeMap<String, Option<i64>>")
)]
pub struct TimeSplit([i64; TimeClass::ALL.len()]);

impl TimeSplit {
    /// The cycles of all classes.
    pub fn total(&self) -> i64 {
        self.0.iter().fold(0, |total, &cycles| total.saturating_add(cycles))
    }

    /// The cycles of one class, unless it is a kind of wait that could not be told from the others.
    pub fn known(&self, class: TimeClass) -> Option<i64> {
        let told_apart =
            [TimeClass::Memory, TimeClass::Lds, TimeClass::Barrier].map(|class| self[class]);
        let lacks_code = self[TimeClass::UnknownWait] > 0 && told_apart == [0; 3];
        let is_unknown = lacks_code && TimeClass::WAITS.contains(&class) && self[class] == 0;
        (!is_unknown).then_some(self[class])
    }

    /// One class as a fraction of the total, if it is known. The shares of all classes add up to 1: where only some
    /// waits are of an unknown kind, those are taken to be like the others.
    pub fn share(&self, class: TimeClass) -> Option<f64> {
        let cycles = self.known(class)? as f64;
        let total = self.total().max(1) as f64;
        if self.known(TimeClass::Memory).is_none() {
            return Some(cycles / total);
        }
        let known_waits: f64 = TimeClass::WAITS.iter().map(|&wait| self[wait] as f64).sum();
        let scale = match class {
            TimeClass::UnknownWait => 0.0,
            _ if TimeClass::WAITS.contains(&class) => {
                1.0 + self[TimeClass::UnknownWait] as f64 / known_waits.max(1.0)
            }
            _ => 1.0,
        };
        Some(scale * cycles / total)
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
        serializer
            .collect_map(TimeClass::ALL.iter().map(|&class| (class.name(), self.known(class))))
    }
}

impl<'de> serde::Deserialize<'de> for TimeSplit {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let cycles = std::collections::HashMap::<String, Option<i64>>::deserialize(deserializer)?;
        let mut split = Self::default();
        for &class in TimeClass::ALL {
            split[class] = cycles.get(class.name()).copied().flatten().unwrap_or(0);
        }
        Ok(split)
    }
}
