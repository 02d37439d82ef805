//! The lexer of a whole trace of any generation.

use core::iter::FusedIterator;

use crate::header::HEADER_BYTES;
use crate::token::Ending;
use crate::{Generation, Header, HeaderError, Payload, Token, gfx9, rdna};

/// A lexer without its input: where it is, and all that it remembers.
#[derive(Clone, Debug)]
pub(crate) enum Cursor {
    Gfx9(gfx9::lexer::Cursor),
    Rdna(rdna::lexer::Cursor),
}

impl Cursor {
    pub(crate) fn after_header(generation: Generation) -> Self {
        match generation {
            Generation::Gfx9 => Self::Gfx9(gfx9::lexer::Cursor::new()),
            _ => Self::Rdna(rdna::lexer::Cursor::new(generation, HEADER_BYTES as u64 * 8)),
        }
    }

    pub(crate) fn bit_offset(&self) -> u64 {
        match self {
            Self::Gfx9(cursor) => cursor.offset * 8,
            Self::Rdna(cursor) => cursor.bit_offset,
        }
    }

    /// The next token of `window`, which holds the trace from byte `start` on.
    #[inline]
    pub(crate) fn next(
        &mut self,
        window: &[u8],
        start: u64,
        ending: Ending,
    ) -> Option<Token<Payload>> {
        match self {
            Self::Gfx9(cursor) => Some(cursor.next(window, start, ending)?.widen()),
            Self::Rdna(cursor) => Some(cursor.next(window, start, ending)?.widen()),
        }
    }
}

/// Iterates over the tokens of a whole trace of any generation, leaving out its header and padding.
///
/// On gfx9, times can step backwards at a TIME_RESET. For a trace that comes in pieces, there is
/// [`PieceLexer`](crate::PieceLexer).
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    trace: &'a [u8],
    header: Header,
    generation: Generation,
    cursor: Cursor,
}

impl<'a> Lexer<'a> {
    /// Starts after the header of `trace`.
    ///
    /// # Errors
    ///
    /// Fails if `trace` has fewer than eight bytes or starts with no known header.
    pub fn new(trace: &'a [u8]) -> Result<Self, HeaderError> {
        let header = Header::parse(trace)?;
        let generation = Generation::detect(trace)?;
        Ok(Self { trace, header, generation, cursor: Cursor::after_header(generation) })
    }

    /// The trace's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// The generation that the header names.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Where the next token starts. Once the tokens have run out, any value but the trace's length
    /// in bits means that it ends inside a token.
    pub fn bit_offset(&self) -> u64 {
        self.cursor.bit_offset()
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
