//! The plain lexer of gfx10 to gfx1250, which is also the reference for the block scanner.

use core::iter::FusedIterator;

use super::state::{State, survives_cut};
use super::{Header, Kind, Payload};
use crate::layout::Encoding;
use crate::token::{Ending, load};
use crate::{Generation, HeaderError, Token};

/// A lexer without its input.
#[derive(Clone, Debug)]
pub(crate) struct Cursor {
    generation: Generation,
    /// Where the next token starts, counted from the start of the trace.
    pub(crate) bit_offset: u64,
    state: State,
}

impl Cursor {
    /// At the header or right after it, which is all the same to the state.
    pub(crate) fn new(generation: Generation, bit_offset: u64) -> Self {
        Self { generation, bit_offset, state: State::START }
    }

    /// The next token of `window`, which holds the trace from byte `start` on.
    #[inline]
    pub(crate) fn next(
        &mut self,
        window: &[u8],
        start: u64,
        ending: Ending,
    ) -> Option<Token<Payload>> {
        let end = (start + window.len() as u64) * 8;
        while self.bit_offset < end {
            let bit_offset = self.bit_offset;
            let bits = load(window, (bit_offset / 8 - start) as usize) >> (bit_offset % 8);
            let encoding = self.state.encoding(bits as u8, self.generation);
            let next = bit_offset + u64::from(encoding.length);
            let is_complete = match ending {
                Ending::Open => bit_offset + bits_needed(encoding) <= end,
                Ending::Final => next <= end || survives_cut(encoding.kind, self.generation),
            };
            if !is_complete {
                return None;
            }
            self.bit_offset = next;
            let bits = self.state.advance(encoding, bits, self.generation);
            if encoding.kind != Kind::Nop {
                return Some(Token {
                    bit_offset,
                    bit_length: encoding.length,
                    time: self.state.time,
                    payload: Payload::read(encoding.kind, bits, self.generation),
                });
            }
        }
        None
    }
}

/// How many bits from its start decide how a token reads.
#[inline]
fn bits_needed(encoding: Encoding<Kind>) -> u64 {
    let length = u64::from(encoding.length);
    match encoding.kind {
        // In gfx11's shorter encodings, gfx12's fields reach half a byte into the next token.
        Kind::ShaderData | Kind::ShaderDataShort => length + 4,
        // The first eight bits tell the encoding, even of a token that has only four.
        _ => length.max(8),
    }
}

/// Iterates over the tokens of a gfx10, gfx11, gfx12 or gfx1250 trace, leaving out padding.
///
/// Tokens come in the order of the trace, the header first, and their times never decrease. A last
/// token that is cut off is dropped, except that a TIMESTAMP is completed with zeros unless on gfx12.
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    trace: &'a [u8],
    cursor: Cursor,
}

impl<'a> Lexer<'a> {
    /// Starts at the header of `trace`.
    ///
    /// # Errors
    ///
    /// Fails if `trace` does not start with a header of gfx10 or later.
    pub fn new(trace: &'a [u8]) -> Result<Self, HeaderError> {
        Header::parse(trace)?;
        let generation = Generation::detect(trace)?;
        Ok(Self { trace, cursor: Cursor::new(generation, 0) })
    }

    /// The generation that the header names.
    pub fn generation(&self) -> Generation {
        self.cursor.generation
    }

    /// Where the next token starts. Once the tokens have run out, any value but the trace's length
    /// means that it ends inside a token.
    pub fn bit_offset(&self) -> u64 {
        self.cursor.bit_offset
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token<Payload>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.cursor.next(self.trace, 0, Ending::Final)
    }
}

impl FusedIterator for Lexer<'_> {}
