//! Telling the token format from a trace's first eight bytes.

use core::fmt;

use crate::{gfx9, rdna};

/// A family of GPUs that share one token format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Generation {
    /// Vega, and MI100 to MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// MI400.
    Gfx1250,
}

impl Generation {
    /// Every generation, oldest first.
    pub const ALL: &[Self] = &[Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12, Self::Gfx1250];

    /// Reads the generation from the start of a trace.
    ///
    /// # Errors
    ///
    /// Fails if `trace` has fewer than eight bytes or starts with no known header.
    pub fn detect(trace: &[u8]) -> Result<Self, HeaderError> {
        let first_bytes = trace.first_chunk().ok_or(HeaderError::TooShort)?;
        let word = u128::from(u64::from_le_bytes(*first_bytes));
        let header = gfx9::Header::read(word, Self::Gfx9);
        if matches!(header.legacy_version, 0 | 0x11) && matches!(header.version, 4..=6) {
            return Ok(Self::Gfx9);
        }
        // The prefix and the version of this token are the same in all later generations.
        if rdna::encoding::by_key(Self::Gfx10)[usize::from(trace[0])].kind != rdna::Kind::Header {
            return Err(HeaderError::Unrecognized);
        }
        rdna::Header::read(word, Self::Gfx10).named_generation().ok_or(HeaderError::Unrecognized)
    }

    /// The major version of the graphics IP: 9 to 12. gfx1250 counts as 12.
    pub const fn major(self) -> u8 {
        match self {
            Self::Gfx9 => 9,
            Self::Gfx10 => 10,
            Self::Gfx11 => 11,
            Self::Gfx12 | Self::Gfx1250 => 12,
        }
    }

    /// The name in lower case, such as `gfx11`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Gfx9 => "gfx9",
            Self::Gfx10 => "gfx10",
            Self::Gfx11 => "gfx11",
            Self::Gfx12 => "gfx12",
            Self::Gfx1250 => "gfx1250",
        }
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Why some bytes cannot be lexed as a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HeaderError {
    /// There are fewer than eight bytes.
    TooShort,
    /// The first eight bytes are no known header.
    Unrecognized,
    /// The trace is of this generation, which another lexer reads.
    OtherGeneration(Generation),
}

impl fmt::Display for HeaderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort => f.write_str("shorter than the 8-byte header of a thread trace"),
            Self::Unrecognized => f.write_str("no thread-trace header at byte 0"),
            Self::OtherGeneration(found) => write!(f, "a {found} trace needs the other lexer"),
        }
    }
}

impl core::error::Error for HeaderError {}
