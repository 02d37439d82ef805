//! What the two token families have in common.

use core::fmt;

use crate::Payload;

/// One token of a trace. `P` is [`Payload`], or that of one family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Token<P> {
    /// Where it starts, in bits from the start of the trace.
    pub bit_offset: u64,
    /// Its length in bits.
    pub bit_length: u8,
    /// The shader clock after its time delta, in cycles from the start of the trace.
    pub time: i64,
    /// Its kind and fields.
    pub payload: P,
}

impl<P: Into<Payload>> Token<P> {
    #[inline]
    pub(crate) fn widen(self) -> Token<Payload> {
        let Self { bit_offset, bit_length, time, payload } = self;
        Token { bit_offset, bit_length, time, payload: payload.into() }
    }
}

/// Whether the bytes at hand reach to the end of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// More may come, so a token that depends on later bytes has to wait.
    Open,
    Final,
}

/// Why a token was not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WriteError {
    /// The generation lacks this token, or a field has no room for its value.
    Payload,
    /// The token cannot carry this time delta, or the time lies in the past.
    Time,
    /// What was written before would make a lexer read the token as another.
    Context,
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Payload => "this generation cannot encode the token's fields",
            Self::Time => "the token cannot be given this time",
            Self::Context => "the token cannot follow those before it",
        })
    }
}

impl core::error::Error for WriteError {}

/// The 16 bytes at `offset`, with zeros past the end.
#[inline]
pub(crate) fn load(bytes: &[u8], offset: usize) -> u128 {
    let rest = bytes.get(offset..).unwrap_or_default();
    rest.first_chunk().map_or_else(
        || rest.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte)),
        |chunk| u128::from_le_bytes(*chunk),
    )
}
