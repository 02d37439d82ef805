//! The plain gfx9 lexer, which is also the reference for the block scanner.

use core::iter::FusedIterator;

use super::clock::Resets;
use super::tokens::TICK;
use super::{Header, Kind, Payload};
use crate::token::load;
use crate::{Generation, HeaderError, Token};

/// Iterates over the tokens of a gfx9 trace, leaving out padding.
///
/// A TIME_RESET takes effect where it stands, so the lexer looks ahead for its TIMESTAMP. Times can
/// step backwards there.
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    trace: &'a [u8],
    header: Header,
    offset: usize,
    time: i64,
    resets: Resets,
}

impl<'a> Lexer<'a> {
    /// Starts after the header of `trace`.
    ///
    /// # Errors
    ///
    /// Fails if `trace` does not start with a gfx9 header.
    pub fn new(trace: &'a [u8]) -> Result<Self, HeaderError> {
        let header = Header::parse(trace)?;
        Ok(Self { trace, header, offset: 8, time: 0, resets: Resets::default() })
    }

    /// The trace's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Where the next token starts. Once the tokens have run out, a value below the trace's length
    /// means that it ends inside a token.
    pub fn bit_offset(&self) -> u64 {
        self.offset as u64 * 8
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token<Payload>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        while self.trace[self.offset..].starts_with(&[0, 0]) {
            self.offset += 2;
        }
        let rest = &self.trace[self.offset..];
        let bits = load(rest, 0);
        let kind = Kind::of(bits as u64);
        if kind.size() > rest.len() {
            return None;
        }
        self.time += TICK * kind.delta().read(bits) as i64;
        if matches!(kind, Kind::Misc | Kind::Timestamp) {
            self.time = self.resets.correct(self.time, self.offset as u64, rest);
        }
        let token = Token {
            bit_offset: self.bit_offset(),
            bit_length: kind.size() as u8 * 8,
            time: self.time,
            payload: Payload::read(kind, bits, Generation::Gfx9),
        };
        self.offset += kind.size();
        Some(token)
    }
}

impl FusedIterator for Lexer<'_> {}
