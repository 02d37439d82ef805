//! The plain gfx9 lexer, which is also the reference for the block scanner.

use core::iter::FusedIterator;

use super::clock::{LOOK_AHEAD_BYTES, Resets, is_cut_off, walk_to_partner};
use super::tokens::TICK;
use super::{Header, Kind, Payload};
use crate::header::HEADER_BYTES;
use crate::token::{Ending, load};
use crate::{Generation, HeaderError, Token};

const PADDING: [u8; 2] = [0, 0];

/// A lexer without its input.
#[derive(Clone, Debug)]
pub(crate) struct Cursor {
    /// Where the next token starts, in bytes from the start of the trace.
    pub(crate) offset: u64,
    time: i64,
    resets: Resets,
    /// If the next token is a TIME_RESET that waits for more input, how far it has looked.
    searched: usize,
}

impl Cursor {
    pub(crate) fn new() -> Self {
        Self { offset: HEADER_BYTES as u64, time: 0, resets: Resets::default(), searched: 0 }
    }

    /// The next token of `window`, which holds the trace from byte `start` on.
    #[inline]
    pub(crate) fn next(
        &mut self,
        window: &[u8],
        start: u64,
        ending: Ending,
    ) -> Option<Token<Payload>> {
        let mut rest = &window[(self.offset - start) as usize..];
        while let Some(after) = rest.strip_prefix(&PADDING) {
            rest = after;
            self.offset += PADDING.len() as u64;
        }
        let bits = load(rest, 0);
        let kind = Kind::of(bits as u64);
        if kind.size() > rest.len() {
            return None;
        }
        if ending == Ending::Open && self.resets.looks_ahead(bits, self.offset) {
            self.searched = walk_to_partner(rest, self.searched.max(kind.size()));
            if self.searched < LOOK_AHEAD_BYTES && is_cut_off(rest, self.searched) {
                return None;
            }
            self.searched = 0;
        }
        self.time += TICK * kind.delta().read(bits) as i64;
        if matches!(kind, Kind::Misc | Kind::Timestamp) {
            self.time = self.resets.correct(self.time, self.offset, rest);
        }
        let token = Token {
            bit_offset: self.offset * 8,
            bit_length: kind.size() as u8 * 8,
            time: self.time,
            payload: Payload::read(kind, bits, Generation::Gfx9),
        };
        self.offset += kind.size() as u64;
        Some(token)
    }
}

/// Iterates over the tokens of a gfx9 trace, leaving out padding.
///
/// A TIME_RESET takes effect where it stands, so the lexer looks ahead for its TIMESTAMP. Times can
/// step backwards there.
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    trace: &'a [u8],
    header: Header,
    cursor: Cursor,
}

impl<'a> Lexer<'a> {
    /// Starts after the header of `trace`.
    ///
    /// # Errors
    ///
    /// Fails if `trace` does not start with a gfx9 header.
    pub fn new(trace: &'a [u8]) -> Result<Self, HeaderError> {
        let header = Header::parse(trace)?;
        Ok(Self { trace, header, cursor: Cursor::new() })
    }

    /// The trace's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Where the next token starts. Once the tokens have run out, a value below the trace's length
    /// means that it ends inside a token.
    pub fn bit_offset(&self) -> u64 {
        self.cursor.offset * 8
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
