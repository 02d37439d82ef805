//! The header of a trace of any generation.

use crate::{Generation, HeaderError, gfx9, rdna};

/// The size of a header in every generation.
pub(crate) const HEADER_BYTES: usize = 8;

/// The settings at the start of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Header {
    /// Those of a gfx9 trace.
    Gfx9(gfx9::Header),
    /// Those of gfx10 and later.
    Rdna(rdna::Header),
}

impl Header {
    /// Reads the header at the start of a trace.
    ///
    /// # Errors
    ///
    /// Fails if `trace` has fewer than eight bytes or starts with no known header.
    pub fn parse(trace: &[u8]) -> Result<Self, HeaderError> {
        match Generation::detect(trace)? {
            Generation::Gfx9 => gfx9::Header::parse(trace).map(Self::Gfx9),
            _ => rdna::Header::parse(trace).map(Self::Rdna),
        }
    }
}

impl From<gfx9::Header> for Header {
    fn from(header: gfx9::Header) -> Self {
        Self::Gfx9(header)
    }
}

impl From<rdna::Header> for Header {
    fn from(header: rdna::Header) -> Self {
        Self::Rdna(header)
    }
}
