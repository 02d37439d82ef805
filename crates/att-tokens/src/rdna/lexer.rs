//! The plain lexer of gfx10 to gfx1250, which is also the reference for the block scanner.

use core::iter::FusedIterator;

use super::state::{State, survives_cut};
use super::{Header, Kind, Payload};
use crate::token::load;
use crate::{Generation, HeaderError, Token};

/// Iterates over the tokens of a gfx10, gfx11, gfx12 or gfx1250 trace, leaving out padding.
///
/// Tokens come in the order of the trace, the header first, and their times never decrease. A last
/// token that is cut off is dropped, except that a TIMESTAMP is completed with zeros unless on gfx12.
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    trace: &'a [u8],
    generation: Generation,
    bit_offset: u64,
    state: State,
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
        Ok(Self { trace, generation, bit_offset: 0, state: State::START })
    }

    /// The generation that the header names.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Where the next token starts. Once the tokens have run out, any value but the trace's length
    /// means that it ends inside a token.
    pub fn bit_offset(&self) -> u64 {
        self.bit_offset
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token<Payload>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let end = self.trace.len() as u64 * 8;
        while self.bit_offset < end {
            let bit_offset = self.bit_offset;
            let bits = load(self.trace, (bit_offset / 8) as usize) >> (bit_offset % 8);
            let encoding = self.state.encoding(bits as u8, self.generation);
            let next = bit_offset + u64::from(encoding.length);
            if next > end && !survives_cut(encoding.kind, self.generation) {
                return None;
            }
            self.bit_offset = next;
            let bits = self.state.advance(encoding, bits, self.generation);
            if encoding.kind != Kind::Nop {
                let payload = Payload::read(encoding.kind, bits, self.generation);
                let (bit_length, time) = (encoding.length, self.state.time);
                return Some(Token { bit_offset, bit_length, time, payload });
            }
        }
        None
    }
}

impl FusedIterator for Lexer<'_> {}
