//! The gfx9 block scanner.

pub(super) mod entries;

use std::boxed::Box;
use std::vec::Vec;

use super::{BLOCK_BYTES, Block, Engine};
use crate::Generation::Gfx9;
use crate::gfx9::clock::Resets;
use crate::gfx9::{Kind, Misc, TICK};
use crate::token::load;
pub use entries::{Entry, Player, play};

/// Tokens are made of 16-bit units.
pub(super) const BLOCK_UNITS: usize = BLOCK_BYTES / 2;

/// A hit's place has its token's unit in the low bits, and above them the ticks since the block began.
pub(super) const HIT_UNIT_BITS: u32 = BLOCK_UNITS.ilog2();
const _: () = assert!((BLOCK_UNITS as u64 * 255) << HIT_UNIT_BITS <= u32::MAX as u64);

/// The wanted tokens of a block. The spare entries let vector code write eight at once.
#[derive(Debug)]
pub(super) struct Hits {
    pub(super) places: [u32; BLOCK_UNITS + 8],
    /// Their first 32 bits. Only a timed search fills these.
    pub(super) bits: [u32; BLOCK_UNITS + 8],
}

/// What a search of one block found.
#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
    pub(super) hits: usize,
    pub(super) ticks: u32,
    /// The unit at which the first token after the block starts, or one that is cut off.
    pub(super) next: usize,
}

/// A wanted token.
#[derive(Clone, Copy, Debug)]
pub struct Lexed {
    /// Its bits, and above them those that follow it.
    pub bits: u64,
    pub time: i64,
    pub byte_offset: u64,
    /// The TIMESTAMP value that stands for time 0, or 0 before the first.
    base: i64,
}

impl Lexed {
    /// What a TIMESTAMP just before it would say, once the stream has had one.
    pub fn timestamp_before(&self) -> Option<u64> {
        let delta = TICK * Kind::of(self.bits).delta().read(self.bits.into()) as i64;
        u64::try_from(self.base + self.time - delta)
            .ok()
            .filter(|&value| self.base != 0 && value >> 48 == 0)
    }
}

/// The cycles from the start of a block to a place in it.
#[inline(always)]
fn elapsed(place: u32) -> i64 {
    TICK * i64::from(place >> HIT_UNIT_BITS)
}

/// The bytes from the start of a block to a place in it.
#[inline(always)]
fn position(place: u32) -> usize {
    place as usize % BLOCK_UNITS * 2
}

/// Finds the tokens of some kinds, block by block. MISC tokens that only carry time are never found.
#[derive(Debug)]
pub struct Scanner {
    engine: Engine,
    wanted: u16,
    timed: bool,
    /// The offset of the next token.
    next: u64,
    time: i64,
    resets: Resets,
    hits: Box<Hits>,
    /// Room for the places of the hits that a tape lists aside.
    rare: Vec<u32>,
}

impl Scanner {
    /// A scanner that keeps the clock, and so also finds MISC and TIMESTAMP tokens. Its blocks need
    /// a look-ahead of [`LOOK_AHEAD_BYTES`](crate::gfx9::LOOK_AHEAD_BYTES).
    pub fn timed(engine: Engine, wanted: u32) -> Self {
        let wanted = wanted | Kind::set(&[Kind::Misc, Kind::Timestamp]);
        Self { timed: true, ..Self::untimed(engine, wanted, 8) }
    }

    /// A scanner whose first token is at byte `start`, and which gives every token the time 0.
    pub fn untimed(engine: Engine, wanted: u32, start: u64) -> Self {
        let (wanted, hits) = (wanted as u16, Box::new(Hits { places: [0; _], bits: [0; _] }));
        let (resets, rare) = Default::default();
        Self { engine, wanted, timed: false, next: start, time: 0, resets, hits, rare }
    }

    /// The clock after the blocks so far.
    pub fn time(&self) -> i64 {
        self.time
    }

    /// Where the next token starts. After the last block, that is a token that is cut off, if any.
    pub fn byte_offset(&self) -> u64 {
        self.next
    }

    #[inline(always)]
    pub fn scan(&mut self, block: Block<'_>, mut visit: impl FnMut(Lexed)) {
        let Some(found) = self.find(block) else { return };
        (0..found.hits).for_each(|index| visit(self.lex(block, self.hits.places[index])));
        self.pass(block, found);
    }

    /// Reads a hit. A reset of the clock moves the time at which the block is taken to begin.
    #[inline(always)]
    fn lex(&mut self, block: Block<'_>, place: u32) -> Lexed {
        let position = position(place);
        let (bits, byte_offset) =
            (load(block.padded, position) as u64, block.offset + position as u64);
        let mut time = self.time + elapsed(place);
        if matches!(Kind::of(bits), Kind::Misc | Kind::Timestamp) && self.timed {
            time = self.resets.correct(time, byte_offset, &block.rest[position..]);
            self.time = time - elapsed(place);
        }
        Lexed { bits, time, byte_offset, base: self.resets.base }
    }

    /// Moves on to the end of a block whose hits have been read.
    fn pass(&mut self, block: Block<'_>, found: Found) {
        self.time += TICK * i64::from(found.ticks);
        self.next = block.offset + 2 * found.next as u64;
    }

    /// Finds nothing after a token that is cut off.
    #[inline(never)]
    fn find(&mut self, block: Block<'_>) -> Option<Found> {
        let start = self.next.checked_sub(block.offset)? as usize / 2;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = super::avx2::Avx2::of(self.engine)
            && !block.is_near_end()
        {
            let Self { wanted, timed, .. } = *self;
            return Some(avx2.find_gfx9(block.padded, start, wanted, timed, &mut self.hits));
        }
        let mut found = Found { hits: 0, ticks: 0, next: start };
        while found.next < BLOCK_UNITS {
            let position = 2 * found.next;
            let bits = load(block.padded, position) as u32;
            let kind = Kind::of(bits.into());
            if position + kind.size() > block.rest.len() {
                break;
            }
            found.ticks += kind.delta().read(bits.into()) as u32 * u32::from(self.timed);
            let only_time =
                (kind == Kind::Misc) & (Misc::read(bits.into(), Gfx9).kind == Misc::TIME);
            self.hits.bits[found.hits] = bits;
            self.hits.places[found.hits] = found.ticks << HIT_UNIT_BITS | found.next as u32;
            found.hits += usize::from((self.wanted >> kind as u8 & 1 == 1) & !only_time);
            found.next += kind.size() / 2;
        }
        Some(found)
    }
}
