//! The scanner of either family, and scanning part of a stream before what precedes it is known.

use super::{Block, Blocks, Tape, gfx9, rdna};

/// Writes the wanted tokens of a stream's blocks on a tape.
#[derive(Clone, Debug)]
pub enum Recorder {
    Gfx9(gfx9::Scanner),
    Rdna(rdna::Scanner),
}

/// How a stream ends.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    /// Its length in bytes.
    pub length: u64,
    /// The clock after the last token.
    pub time: i64,
    /// The offset of the token that it ends in, if it does.
    pub cut_at: Option<u64>,
}

/// The states in which a scan began and ended that knew nothing of the blocks before it.
///
/// Lexers that start at different places fall into step within a few hundred bytes. So such a scan
/// starts a little early, and nearly always finds the true tokens. Only its clock is off.
#[derive(Debug)]
pub struct Guess {
    start: Recorder,
    end: Recorder,
}

impl Recorder {
    /// How far past a block it must be able to read.
    pub fn look_ahead(&self) -> usize {
        match self {
            Self::Gfx9(_) => crate::gfx9::LOOK_AHEAD_BYTES,
            Self::Rdna(_) => 0,
        }
    }

    /// Adds the next block to `tape`.
    pub fn record(&mut self, block: Block<'_>, tape: &mut Tape) {
        match self {
            Self::Gfx9(scanner) => scanner.record(block, tape),
            Self::Rdna(scanner) => scanner.record(block, tape),
        }
    }

    /// Records what was still held back after the last block of a stream of `length` bytes.
    pub fn finish(&mut self, length: u64, tape: &mut Tape) -> Ending {
        match self {
            Self::Gfx9(scanner) => {
                let next = scanner.byte_offset();
                Ending { length, time: scanner.time(), cut_at: (next < length).then_some(next) }
            }
            Self::Rdna(scanner) => {
                scanner.finish(tape);
                let is_cut = scanner.bit_offset() != length * 8;
                let cut_at = is_cut.then(|| scanner.last_bit_offset() / 8);
                Ending { length, time: scanner.time(), cut_at }
            }
        }
    }

    /// How many of the `held` bytes, which start with the next block at `offset`, can be taken as the end of the stream
    /// without giving any token another meaning.
    pub fn settled_length(&self, offset: u64, held: &[u8]) -> usize {
        match self {
            Self::Gfx9(scanner) => scanner.settled_length(offset, held),
            Self::Rdna(_) => held.len(),
        }
    }

    /// Goes on after a gap, with a token at the start of the block at `offset`. [`finish`](Self::finish) comes first.
    pub fn resume_at(&mut self, offset: u64) {
        match self {
            Self::Gfx9(scanner) => scanner.resume_at(offset),
            Self::Rdna(scanner) => scanner.resume_at(offset),
        }
    }

    /// Fills `tape` with the likely tokens of `blocks`, which follow the block `before`. It uses only
    /// this recorder's settings, and not its state.
    pub fn guess(&self, before: Block<'_>, blocks: Blocks<'_>, tape: &mut Tape) -> Guess {
        let start = match self {
            Self::Gfx9(scanner) => Self::Gfx9(scanner.guess_after(before)),
            Self::Rdna(scanner) => Self::Rdna(scanner.guess_after(before, tape)),
        };
        let mut end = start.clone();
        tape.clear();
        blocks.for_each(|block| end.record(block, tape));
        Guess { start, end }
    }

    /// Moves on past `blocks`, which must be the next. If the guess was right it only puts the times on
    /// `tape` right, and returns true. Otherwise it scans them again.
    ///
    /// [`Tape::catch_up`] must follow, which any thread can do.
    pub fn confirm(&mut self, guess: Option<Guess>, blocks: Blocks<'_>, tape: &mut Tape) -> bool {
        let was_right = match (&mut *self, guess) {
            (Self::Gfx9(own), Some(Guess { start: Self::Gfx9(start), end: Self::Gfx9(end) })) => {
                own.adopt(&start, &end, blocks.clone(), tape)
            }
            (Self::Rdna(own), Some(Guess { start: Self::Rdna(start), end: Self::Rdna(end) })) => {
                own.adopt(&start, end, tape)
            }
            _ => false,
        };
        if !was_right {
            tape.clear();
            blocks.for_each(|block| self.record(block, tape));
        }
        was_right
    }
}
