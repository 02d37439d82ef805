//! Which dispatches, kernels and engines a request is about.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// One number or several in a row. It is written `3`, `0-3` or `0..3`, all of which include their ends.
/// An end that is left out is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumberRange {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

impl NumberRange {
    /// The numbers from `first` to `last`, both included.
    pub const fn new(first: u64, last: u64) -> Self {
        Self { first, last }
    }

    pub(crate) const ALL: Self = Self::new(0, u64::MAX);

    pub(crate) fn contains(self, number: u64) -> bool {
        (self.first..=self.last).contains(&number)
    }
}

impl From<u64> for NumberRange {
    fn from(number: u64) -> Self {
        Self::new(number, number)
    }
}

impl FromStr for NumberRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |text: &str| {
            // Figures get copied from the text of a report, which groups their digits.
            let parsed = text.trim().replace([',', '_'], "").parse::<u64>();
            parsed.map_err(|_| Error::wrong("expected a number, or a range such as 0-3"))
        };
        let end = |text: &str, open: u64| if text.is_empty() { Ok(open) } else { number(text) };
        let ends = text.split_once("..=").or(text.split_once("..")).or(text.split_once('-'));
        match ends {
            None => Ok(number(text)?.into()),
            // That is a negative number.
            Some(("", _)) if text.starts_with('-') => number(text).map(Self::from),
            Some((first, last)) => match Self::new(end(first, 0)?, end(last, u64::MAX)?) {
                range if range.first <= range.last => Ok(range),
                _ => Err(Error::wrong("the range ends before it begins")),
            },
        }
    }
}

impl fmt::Display for NumberRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            last if last == self.first => write!(f, "{last}"),
            u64::MAX => write!(f, "{}..", self.first),
            last => write!(f, "{}..{last}", self.first),
        }
    }
}

/// Dispatches, as reports name them: by the number in the file's name, by the position in the file, or as
/// `NUMBER.POSITION`. Positions count from 1. The last part can be a [range](NumberRange).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DispatchChoice {
    pub(crate) numbers: NumberRange,
    pub(crate) positions: Option<NumberRange>,
}

impl From<u64> for DispatchChoice {
    fn from(number: u64) -> Self {
        NumberRange::from(number).into()
    }
}

impl From<NumberRange> for DispatchChoice {
    fn from(numbers: NumberRange) -> Self {
        Self { numbers, positions: None }
    }
}

impl FromStr for DispatchChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.split_once('.').filter(|(_, rest)| !rest.starts_with('.')) {
            Some((number, positions)) => {
                Ok(Self { numbers: number.parse()?, positions: Some(positions.parse()?) })
            }
            None => text.parse::<NumberRange>().map(Self::from),
        }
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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Selection {
    pub(crate) dispatches: Vec<DispatchChoice>,
    pub(crate) kernels: Vec<String>,
    pub(crate) engines: Vec<NumberRange>,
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
        !self.dispatches.is_empty() || !self.kernels.is_empty()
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
