//! Program counters.

use std::fmt;

/// A program counter: a place in a code object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pc {
    /// The id that the trace's load marker gave the code object, or 0 if none covers the address.
    pub code_object: u64,
    /// The ELF virtual address within the code object. With id 0 it is a GPU address.
    pub address: u64,
}

impl Pc {
    /// Stands for a place that is not known.
    pub const NULL: Self = Self::new(0, 0);

    /// The place at `address` in the code object with this id.
    pub const fn new(code_object: u64, address: u64) -> Self {
        Self { code_object, address }
    }

    /// Whether this is [`Pc::NULL`].
    pub const fn is_null(self) -> bool {
        self.code_object == 0 && self.address == 0
    }

    /// The better of two sightings of one kernel's entry point. A load marker can come after a dispatch,
    /// so its waves may know the code object where the dispatch itself did not.
    #[doc(hidden)]
    #[must_use]
    pub const fn or_better_entry(self, later: Self) -> Self {
        if self.is_null() || self.code_object == 0 && later.code_object != 0 { later } else { self }
    }

    /// The place `bytes` further on in the same code object.
    #[must_use]
    pub const fn offset(self, bytes: i64) -> Self {
        Self::new(self.code_object, self.address.wrapping_add_signed(bytes))
    }
}

impl fmt::Display for Pc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code_object {
            0 => write!(f, "{:#x}", self.address),
            id => write!(f, "{:#x} in code object {id}", self.address),
        }
    }
}
