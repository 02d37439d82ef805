//! A number in the evidence of an item.

use serde::{Deserialize, Serialize};

/// A number that advice rests on. In JSON it is a plain number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Figure {
    /// A count, a number of cycles, an id or an address, with all its digits.
    Whole(u64),
    /// Any other, such as a share.
    Fraction(f64),
}

impl Figure {
    /// It for arithmetic.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Whole(number) => number as f64,
            Self::Fraction(number) => number,
        }
    }
}

impl From<u64> for Figure {
    fn from(number: u64) -> Self {
        Self::Whole(number)
    }
}

impl From<u32> for Figure {
    fn from(number: u32) -> Self {
        Self::Whole(number.into())
    }
}

impl From<f64> for Figure {
    fn from(number: f64) -> Self {
        let whole = number as u64;
        if whole as f64 == number { Self::Whole(whole) } else { Self::Fraction(number) }
    }
}

/// A list of named figures: `evidence![wait_cycles, share: claim.share]`.
macro_rules! evidence {
    ($($name:ident $(: $number:expr)?),* $(,)?) => {
        vec![$((stringify!($name), $crate::advice::Figure::from($crate::advice::figure::evidence!(@number $name $($number)?)))),*]
    };
    (@number $name:ident) => { $name };
    (@number $name:ident $number:expr) => { $number };
}

pub(super) use evidence;
