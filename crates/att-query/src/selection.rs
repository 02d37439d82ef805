//! Which dispatches, kernels and engines a request is about.

use std::str::FromStr;
use std::{fmt, ops};

use att_analysis::window::{NumberRange, RangeError};
use serde::{Deserialize, Serialize};

use crate::info::DispatchInfo;

/// Dispatches, as reports name them: by the number in the file's name, by the position in the file, or as
/// `NUMBER.POSITION`. Positions count from 1. The last part can be a [range](NumberRange).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct DispatchChoice {
    pub(crate) numbers: NumberRange,
    pub(crate) positions: Option<NumberRange>,
}

macro_rules! from_numbers {
    ($($numbers:ty),*) => {$(
        impl From<$numbers> for DispatchChoice {
            fn from(numbers: $numbers) -> Self {
                Self { numbers: numbers.into(), positions: None }
            }
        }
    )*};
}

from_numbers!(
    u64,
    NumberRange,
    ops::Range<u64>,
    ops::RangeInclusive<u64>,
    ops::RangeFrom<u64>,
    ops::RangeTo<u64>,
    ops::RangeToInclusive<u64>,
    ops::RangeFull
);

impl FromStr for DispatchChoice {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        match text.split_once('.').filter(|(_, rest)| !rest.starts_with('.')) {
            Some((number, positions)) => {
                Ok(Self { numbers: number.parse()?, positions: Some(positions.parse()?) })
            }
            None => text.parse::<NumberRange>().map(Self::from),
        }
    }
}

impl TryFrom<String> for DispatchChoice {
    type Error = RangeError;

    fn try_from(text: String) -> Result<Self, RangeError> {
        text.parse()
    }
}

impl From<DispatchChoice> for String {
    fn from(value: DispatchChoice) -> Self {
        value.to_string()
    }
}

impl fmt::Display for DispatchChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.positions {
            Some(positions) => write!(f, "{}.{positions}", self.numbers),
            None => self.numbers.fmt(f),
        }
    }
}

/// What a request is about. Choices of one kind add up, and different kinds narrow each other. A dispatch
/// has the same name and the same figures whichever others are selected.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Selection {
    pub(crate) dispatches: Vec<DispatchChoice>,
    pub(crate) kernels: Vec<String>,
    pub(crate) engines: Vec<NumberRange>,
    /// Dispatches that a report has named, each as its traces and its position in them.
    pub(crate) reported: Vec<(Vec<String>, u64)>,
}

impl Selection {
    /// Everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds dispatches.
    pub fn dispatch(mut self, choice: impl Into<DispatchChoice>) -> Self {
        self.dispatches.push(choice.into());
        self
    }

    /// Adds the very dispatch that a report has, even where several runs have one of its name.
    pub fn reported(self, info: &DispatchInfo) -> Self {
        self.position_in(info.traces.clone(), info.position)
    }

    /// The same, given its [`traces`](DispatchInfo::traces) and its [`position`](DispatchInfo::position).
    pub fn position_in(mut self, traces: Vec<String>, position: u64) -> Self {
        self.reported.push((traces, position));
        self
    }

    /// Whether it names any dispatches.
    pub(crate) fn has_dispatches(&self) -> bool {
        !self.dispatches.is_empty() || !self.reported.is_empty()
    }

    /// Adds the kernels whose name contains `text`, mangled or not.
    pub fn kernel(mut self, text: impl Into<String>) -> Self {
        self.kernels.push(text.into());
        self
    }

    /// Adds shader engines.
    pub fn engine(mut self, engines: impl Into<NumberRange>) -> Self {
        self.engines.push(engines.into());
        self
    }

    /// Whether it picks among the dispatches of the traces that it admits.
    pub(crate) fn picks_dispatches(&self) -> bool {
        self.has_dispatches() || !self.kernels.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_are_read_as_people_type_them() {
        let read =
            |text: &str| text.parse::<DispatchChoice>().map(|choice| choice.to_string()).ok();
        let typed = ["7", "1-30", "1..30", "1..=30", "5..", "20.2", "20.2-4", "1,000"];
        let meant = ["7", "1..30", "1..30", "1..30", "5..", "20.2", "20.2..4", "1000"];
        assert_eq!(typed.map(read), meant.map(|text| Some(text.to_owned())));
        assert_eq!(["", "x", "-1", "3-1"].map(read), [None, None, None, None]);
    }
}
