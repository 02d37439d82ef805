//! Ranges of numbers, as people type them.

use std::fmt;
use std::ops::{self, Bound, RangeBounds};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Why a text is no [`NumberRange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RangeError(&'static str);

/// One number or several in a row. It is written `3`, `0-3` or `0..3`, all of which include their ends.
/// An end that is left out is open. One that is made from a range of Rust's has the same numbers as that, so `0..3`
/// in code is `0-2` in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct NumberRange {
    first: u64,
    pub(super) last: u64,
}

impl NumberRange {
    /// The numbers from `first` to `last`, both included.
    pub const fn new(first: u64, last: u64) -> Self {
        Self { first, last }
    }

    /// The numbers of any range of Rust's.
    pub fn of(range: impl RangeBounds<u64>) -> Self {
        const EMPTY: NumberRange = NumberRange::new(1, 0);
        let first = match range.start_bound() {
            Bound::Included(&first) => Some(first),
            Bound::Excluded(before) => before.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let last = match range.end_bound() {
            Bound::Included(&last) => Some(last),
            Bound::Excluded(after) => after.checked_sub(1),
            Bound::Unbounded => Some(u64::MAX),
        };
        first.zip(last).map_or(EMPTY, |(first, last)| Self::new(first, last))
    }

    /// Reads a range whose ends `number` reads.
    fn parse(
        text: &str,
        number: impl Fn(&str) -> Result<u64, RangeError>,
    ) -> Result<Self, RangeError> {
        let end = |text: &str, open: u64| if text.is_empty() { Ok(open) } else { number(text) };
        let ends = text.split_once("..=").or(text.split_once("..")).or(text.split_once('-'));
        match ends {
            None => Ok(number(text)?.into()),
            // That is a negative number.
            Some(("", _)) if text.starts_with('-') => number(text).map(Self::from),
            Some((first, last)) => match Self::new(end(first, 0)?, end(last, u64::MAX)?) {
                range if range.first <= range.last => Ok(range),
                _ => Err(RangeError("the range ends before it begins")),
            },
        }
    }

    /// Every number.
    pub const ALL: Self = Self::new(0, u64::MAX);

    /// The least number in it.
    pub const fn first(self) -> u64 {
        self.first
    }

    /// Whether `number` is in it.
    pub fn contains(self, number: u64) -> bool {
        (self.first..=self.last).contains(&number)
    }
}

impl From<u64> for NumberRange {
    fn from(number: u64) -> Self {
        Self::new(number, number)
    }
}

impl RangeBounds<u64> for NumberRange {
    fn start_bound(&self) -> Bound<&u64> {
        Bound::Included(&self.first)
    }

    fn end_bound(&self) -> Bound<&u64> {
        Bound::Included(&self.last)
    }
}

/// One implementation for all `RangeBounds` would rule out that for a single number.
macro_rules! from_ranges {
    ($($range:ty),*) => {$(
        impl From<$range> for NumberRange {
            fn from(range: $range) -> Self {
                Self::of(range)
            }
        }
    )*};
}

from_ranges!(
    ops::Range<u64>,
    ops::RangeInclusive<u64>,
    ops::RangeFrom<u64>,
    ops::RangeTo<u64>,
    ops::RangeToInclusive<u64>,
    ops::RangeFull,
    (Bound<u64>, Bound<u64>)
);

impl FromStr for NumberRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let number = |text: &str| {
            // Figures get copied from the text of a report, which groups their digits.
            let parsed = text.trim().replace([',', '_'], "").parse::<u64>();
            parsed.map_err(|_| RangeError("expected a number, or a range such as 0-3"))
        };
        Self::parse(text, number)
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

impl TryFrom<String> for NumberRange {
    type Error = RangeError;

    fn try_from(text: String) -> Result<Self, RangeError> {
        text.parse()
    }
}

impl From<NumberRange> for String {
    fn from(value: NumberRange) -> Self {
        value.to_string()
    }
}

/// Addresses of instructions in a row. It is written in hexadecimal as reports print addresses, such as `20f0..2440`,
/// and includes both its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct AddressRange(NumberRange);

impl AddressRange {
    /// Whether `address` is in it.
    pub fn contains(self, address: u64) -> bool {
        self.0.contains(address)
    }
}

impl<T: Into<NumberRange>> From<T> for AddressRange {
    fn from(range: T) -> Self {
        Self(range.into())
    }
}

impl FromStr for AddressRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let address = |text: &str| {
            let parsed = u64::from_str_radix(text.trim().trim_start_matches("0x"), 16);
            parsed.map_err(|_| {
                RangeError("expected an address in hexadecimal, or a range such as 20f0..2440")
            })
        };
        NumberRange::parse(&text.replace(" to ", ".."), address).map(Self)
    }
}

impl fmt::Display for AddressRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}..{:x}", self.0.first, self.0.last)
    }
}

impl TryFrom<String> for AddressRange {
    type Error = RangeError;

    fn try_from(text: String) -> Result<Self, RangeError> {
        text.parse()
    }
}

impl From<AddressRange> for String {
    fn from(value: AddressRange) -> Self {
        value.to_string()
    }
}
