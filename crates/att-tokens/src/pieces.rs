//! The lexer of a trace that comes in pieces.

use core::fmt;
use core::iter::FusedIterator;

use crate::gfx9::LOOK_AHEAD_BYTES;
use crate::header::HEADER_BYTES;
use crate::lexer::Cursor;
use crate::token::Ending;
use crate::{Generation, Header, HeaderError, Payload, Token};

/// The most that one token can depend on: gfx9's look-ahead, and the TIMESTAMP at its very end.
const WINDOW_BYTES: usize = LOOK_AHEAD_BYTES + 16;

/// Lexes a trace of any generation from pieces of any size, and gives the same tokens as
/// [`Lexer`](crate::Lexer).
///
/// It holds back a token that is not complete yet, and on gfx9 a TIME_RESET and what follows until
/// its TIMESTAMP has come. The room for that is part of this value, which is therefore 64 KiB large.
///
/// ```
/// # let trace = [0x91, 1, 0x90, 0x68, 0, 0, 0, 0, 0x51, 0x26, 0, 9, 2, 0, 0xc2, 0, 0, 1, 0x40];
/// let mut lexer = att_tokens::PieceLexer::new();
/// let mut names = Vec::new();
/// for piece in trace.chunks(3) {
///     names.extend(lexer.push(piece)?.map(|token| token.payload.name()));
/// }
/// names.extend(lexer.finish()?.map(|token| token.payload.name()));
/// assert_eq!(names, ["MISC", "REG"]);
/// # Ok::<(), att_tokens::HeaderError>(())
/// ```
#[derive(Clone)]
pub struct PieceLexer {
    first_bytes: [u8; HEADER_BYTES],
    first_bytes_filled: usize,
    /// `None` until a header has been read.
    cursor: Option<Cursor>,
    /// The trace from byte `window_start` on.
    window: [u8; WINDOW_BYTES],
    window_start: u64,
    window_filled: usize,
}

impl PieceLexer {
    /// A lexer at the start of a trace.
    pub const fn new() -> Self {
        Self {
            first_bytes: [0; HEADER_BYTES],
            first_bytes_filled: 0,
            cursor: None,
            window: [0; WINDOW_BYTES],
            window_start: HEADER_BYTES as u64,
            window_filled: 0,
        }
    }

    /// The trace's header, once its first eight bytes have come.
    pub fn header(&self) -> Option<Header> {
        Header::parse(&self.first_bytes[..self.first_bytes_filled]).ok()
    }

    /// The generation that the header names, once it has come.
    pub fn generation(&self) -> Option<Generation> {
        self.detect().ok()
    }

    fn detect(&self) -> Result<Generation, HeaderError> {
        Generation::detect(&self.first_bytes[..self.first_bytes_filled])
    }

    /// Takes the next piece, and returns the tokens that are complete with it.
    ///
    /// # Errors
    ///
    /// Fails, from then on, if the trace's first eight bytes are no known header.
    pub fn push<'a>(&'a mut self, mut piece: &'a [u8]) -> Result<PieceTokens<'a>, HeaderError> {
        if self.cursor.is_none() {
            let room = &mut self.first_bytes[self.first_bytes_filled..];
            self.first_bytes_filled += take_into(room, &mut piece);
            if self.first_bytes_filled == HEADER_BYTES {
                self.cursor = Some(Cursor::after_header(self.detect()?));
            }
        }
        Ok(PieceTokens { lexer: self, piece })
    }

    /// Ends the trace, and returns the tokens that were held back.
    ///
    /// # Errors
    ///
    /// Fails if the trace had fewer than eight bytes or no known header.
    pub fn finish(mut self) -> Result<impl Iterator<Item = Token<Payload>>, HeaderError> {
        self.detect()?;
        Ok(core::iter::from_fn(move || self.next_in_window(Ending::Final)))
    }

    #[inline]
    fn next_in_window(&mut self, ending: Ending) -> Option<Token<Payload>> {
        self.cursor.as_mut()?.next(&self.window[..self.window_filled], self.window_start, ending)
    }

    /// Moves as much of `piece` into the window as fits.
    fn refill(&mut self, piece: &mut &[u8]) {
        // Waiting until the window is full keeps tiny pieces from moving the same bytes each time.
        if let (WINDOW_BYTES, Some(cursor)) = (self.window_filled, &self.cursor) {
            let lexed = (cursor.bit_offset() / 8 - self.window_start) as usize;
            self.window.copy_within(lexed.., 0);
            self.window_start += lexed as u64;
            self.window_filled -= lexed;
        }
        self.window_filled += take_into(&mut self.window[self.window_filled..], piece);
    }
}

/// Moves bytes from the front of `piece` into `room`, and returns how many.
fn take_into(room: &mut [u8], piece: &mut &[u8]) -> usize {
    let (taken, rest) = piece.split_at(piece.len().min(room.len()));
    room[..taken.len()].copy_from_slice(taken);
    *piece = rest;
    taken.len()
}

impl Default for PieceLexer {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for PieceLexer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PieceLexer").field("cursor", &self.cursor).finish_non_exhaustive()
    }
}

/// The tokens that one [`PieceLexer::push`] completes. Dropping it skips those that are left.
#[derive(Debug)]
#[must_use = "the piece's tokens are skipped unless they are iterated over"]
pub struct PieceTokens<'a> {
    lexer: &'a mut PieceLexer,
    piece: &'a [u8],
}

impl Iterator for PieceTokens<'_> {
    type Item = Token<Payload>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let token = self.lexer.next_in_window(Ending::Open);
            if token.is_some() || self.piece.is_empty() {
                return token;
            }
            self.lexer.refill(&mut self.piece);
        }
    }
}

impl FusedIterator for PieceTokens<'_> {}

impl Drop for PieceTokens<'_> {
    /// Later tokens' times depend on every byte of this piece.
    fn drop(&mut self) {
        self.for_each(drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GFX11_HEADER: [u8; 8] = [0x91, 1, 0, 0, 0, 0, 0, 0];
    /// A TIME token of five cycles.
    const TIME: u8 = 0x18;

    #[test]
    fn the_header_is_judged_at_its_last_byte() {
        let mut lexer = PieceLexer::new();
        assert_eq!(lexer.push(b"no head").unwrap().count(), 0);
        assert_eq!(lexer.header(), None);
        assert_eq!(lexer.clone().finish().err(), Some(HeaderError::TooShort));
        assert_eq!(lexer.push(b"er").err(), Some(HeaderError::Unrecognized));
        assert_eq!(lexer.push(&GFX11_HEADER).err(), Some(HeaderError::Unrecognized));
    }

    #[test]
    fn skipped_tokens_still_advance_the_clock() {
        let mut lexer = PieceLexer::new();
        drop(lexer.push(&GFX11_HEADER).unwrap());
        assert_eq!(lexer.generation(), Some(Generation::Gfx11));
        drop(lexer.push(&[TIME; 2 * WINDOW_BYTES]).unwrap());
        let last = lexer.push(&[TIME]).unwrap().next().unwrap();
        assert_eq!(last.time, 5 * (2 * WINDOW_BYTES as i64 + 1));
    }
}
