//! The gfx9 block scanner.

pub(super) mod recorded;
mod sort;

use super::tape::{Extent, Tape};
use super::{BLOCK_BYTES, Block, Blocks, Cpu, Scratch};
use crate::Generation::Gfx9;
use crate::gfx9::clock::Resets;
use crate::gfx9::{Kind, Misc, Payload, TICK, Timestamp};
use crate::header::HEADER_BYTES;
use crate::token::load;
pub use recorded::{
    Entry, Queues, Recorded, SLOT_INDICES, SLOT_INDICES_PER_SIMD, Status, slot_index,
};
use sort::SPARE_LANES;
pub(super) use sort::Workspace;

/// The largest value that a TIMESTAMP can hold.
const MAX_TIMESTAMP: u64 = Timestamp::FIELDS[0].bits(Gfx9).max();

/// How far before a block a guess at its first token starts. Real traces need up to 228 bytes.
const RUN_UP_BYTES: usize = 1024;

/// Tokens are made of 16-bit units.
pub(super) const BLOCK_UNITS: usize = BLOCK_BYTES / 2;

/// A hit's place has its token's unit in the low bits, and above them the ticks since the block began.
pub(super) const HIT_UNIT_BITS: u32 = BLOCK_UNITS.ilog2();
const _: () =
    assert!((BLOCK_UNITS as u64 * Kind::Misc.delta().max()) << HIT_UNIT_BITS <= u32::MAX as u64);

/// The wanted tokens of a block.
#[derive(Debug)]
pub(super) struct Hits {
    pub(super) count: usize,
    pub(super) places: [u32; BLOCK_UNITS + SPARE_LANES],
    /// Their first 32 bits. Only a timed search fills these.
    pub(super) bits: [u32; BLOCK_UNITS + SPARE_LANES],
}

impl Default for Hits {
    fn default() -> Self {
        Self { count: 0, places: [0; _], bits: [0; _] }
    }
}

impl Hits {
    fn push(&mut self, place: u32, bits: u32) {
        self.places[self.count] = place;
        self.bits[self.count] = bits;
        self.count += 1;
    }
}

/// How far a search of one block came.
#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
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
    /// An INST token that a tape holds as an entry.
    pub fn of_inst(entry: Entry, time: i64, block: &Extent) -> Self {
        let byte_offset = block.byte_offset + entry.position() as u64;
        let bits = entry.inst().place(Gfx9) as u64 | Kind::Inst as u64;
        Self { bits, time, byte_offset, base: 0 }
    }

    /// Its fields.
    #[inline(always)]
    pub fn payload(&self) -> Payload {
        Payload::read(Kind::of(self.bits), self.bits.into(), Gfx9)
    }

    /// Whether the clock can step here by other than the token's delta.
    #[inline(always)]
    pub fn can_set_clock(&self) -> bool {
        matches!(Kind::of(self.bits), Kind::Misc | Kind::Timestamp)
    }

    /// What a TIMESTAMP just before it would say, once the stream has had one.
    pub fn timestamp_before(&self) -> Option<u64> {
        let delta = TICK * Kind::of(self.bits).delta().read(self.bits.into()) as i64;
        let value = u64::try_from(self.base + self.time - delta).ok()?;
        if self.base == 0 || value > MAX_TIMESTAMP { None } else { Some(value) }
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
#[derive(Clone, Debug)]
pub struct Scanner {
    cpu: Cpu,
    wanted: u16,
    /// Whether it adds up deltas, and whether it also applies resets of the clock.
    is_timed: bool,
    follows_resets: bool,
    /// The offset of the next token.
    next: u64,
    time: i64,
    resets: Resets,
    hits: Scratch<Hits>,
}

impl Scanner {
    /// A scanner that keeps the clock, and so also finds MISC and TIMESTAMP tokens. Its blocks need
    /// a look-ahead of [`LOOK_AHEAD_BYTES`](crate::gfx9::LOOK_AHEAD_BYTES).
    pub fn timed(cpu: Cpu, wanted: u32) -> Self {
        let wanted = wanted | Kind::set(&[Kind::Misc, Kind::Timestamp]);
        Self {
            is_timed: true,
            follows_resets: true,
            ..Self::untimed(cpu, wanted, HEADER_BYTES as u64)
        }
    }

    /// A scanner whose first token is at byte `start`, and which gives every token the time 0.
    pub fn untimed(cpu: Cpu, wanted: u32, start: u64) -> Self {
        Self {
            cpu,
            wanted: wanted as u16,
            is_timed: false,
            follows_resets: false,
            next: start,
            time: 0,
            resets: Resets::default(),
            hits: Scratch::default(),
        }
    }

    /// The clock after the blocks so far.
    pub fn time(&self) -> i64 {
        self.time
    }

    /// Where the next token starts. After the last block, that is a token that is cut off, if any.
    pub fn byte_offset(&self) -> u64 {
        self.next
    }

    /// How many of the `held` bytes, which start with the next block at `offset`, mean the same whatever follows.
    pub(super) fn settled_length(&self, offset: u64, held: &[u8]) -> usize {
        let first = (self.next.saturating_sub(offset) as usize).min(held.len());
        first + self.resets.settled_length(self.next, &held[first..])
    }

    /// Goes on with a token at `offset`. No TIMESTAMP after a gap is held against one from before it.
    pub(super) fn resume_at(&mut self, offset: u64) {
        self.next = offset;
        self.resets = Resets::default();
    }

    /// Hands the wanted tokens of the next block to `visit`.
    #[inline(always)]
    pub fn scan(&mut self, block: Block<'_>, mut visit: impl FnMut(Lexed)) {
        let mut hits = self.hits.take();
        if let Some(found) = self.find(block, &mut hits) {
            hits.places[..hits.count].iter().for_each(|&place| visit(self.lex(block, place)));
            self.pass(block, found);
        }
        self.hits.put_back(hits);
    }

    /// Adds the next block to `tape`. The scanner must be [timed](Self::timed).
    pub fn record(&mut self, block: Block<'_>, tape: &mut Tape) {
        let mut workspace = tape.gfx9_scratch.take();
        if let Some(found) = self.find(block, &mut workspace.hits) {
            let begin = self.time;
            let (entries, mut aside) = tape.gfx9.open(workspace.hits.count + SPARE_LANES);
            let written = workspace.take_out_entries(self.cpu, entries);
            for &place in workspace.rare_places() {
                aside.push(self.lex(block, place));
            }
            self.pass(block, found);
            let extent = Extent { byte_offset: block.offset, begin, settled_time: self.time };
            tape.gfx9.close(written, extent);
            workspace.write_queues(self.cpu, found, extent, &mut tape.gfx9_statuses);
        }
        tape.gfx9_scratch.put_back(workspace);
    }

    /// A scanner that stands at the likely first token after `block`. Its clock starts at 0 there, and
    /// passes over resets.
    pub(super) fn guess_after(&self, block: Block<'_>) -> Self {
        let mut position = BLOCK_BYTES - RUN_UP_BYTES;
        while position < BLOCK_BYTES {
            position += Kind::of(block.padded[position].into()).size();
        }
        Self {
            follows_resets: false,
            next: block.offset + position as u64,
            time: 0,
            ..self.clone()
        }
    }

    /// Takes over what a guessing scanner has recorded of `blocks`, if that began at the right token.
    pub(super) fn adopt(
        &mut self,
        start: &Self,
        end: &Self,
        mut blocks: Blocks<'_>,
        tape: &mut Tape,
    ) -> bool {
        if start.next != self.next {
            return false;
        }
        // Entries count their time from the token before them that is listed aside, so only those
        // tokens and the blocks need the true clock.
        let mut lag = self.time;
        tape.gfx9.edit(|extent, _, aside| {
            let rest = blocks.next().map_or(&[][..], |block| block.rest);
            extent.begin += lag;
            for token in aside {
                let mut time = token.time + lag;
                if token.can_set_clock() {
                    let position = (token.byte_offset - extent.byte_offset) as usize;
                    time = self.resets.correct(time, token.byte_offset, &rest[position..]);
                }
                lag = time - token.time;
                token.time = time;
                token.base = self.resets.base;
            }
            extent.settled_time += lag;
        });
        self.time = end.time + lag;
        self.next = end.next;
        true
    }

    /// Reads a hit. A reset of the clock moves the time at which the block is taken to begin.
    #[inline(always)]
    fn lex(&mut self, block: Block<'_>, place: u32) -> Lexed {
        let position = position(place);
        let mut token = Lexed {
            bits: load(block.padded, position) as u64,
            time: self.time + elapsed(place),
            byte_offset: block.offset + position as u64,
            base: self.resets.base,
        };
        if token.can_set_clock() && self.follows_resets {
            token.time =
                self.resets.correct(token.time, token.byte_offset, &block.rest[position..]);
            token.base = self.resets.base;
            self.time = token.time - elapsed(place);
        }
        token
    }

    /// Moves on to the end of a block whose hits have been read.
    fn pass(&mut self, block: Block<'_>, found: Found) {
        self.time += TICK * i64::from(found.ticks);
        self.next = block.offset + 2 * found.next as u64;
    }

    /// Finds nothing after a token that is cut off.
    #[inline(never)]
    fn find(&self, block: Block<'_>, hits: &mut Hits) -> Option<Found> {
        let start = self.next.checked_sub(block.offset)? as usize / 2;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = super::avx2::Avx2::of(self.cpu)
            && !block.is_near_end()
        {
            return Some(avx2.find_gfx9(block.padded, start, self.wanted, self.is_timed, hits));
        }
        let mut found = Found { ticks: 0, next: start };
        let mut count = 0;
        while found.next < BLOCK_UNITS {
            let position = 2 * found.next;
            let bits = load(block.padded, position) as u32;
            let kind = Kind::of(bits.into());
            if position + kind.size() > block.rest.len() {
                break;
            }
            found.ticks += kind.delta().read(bits.into()) as u32 * u32::from(self.is_timed);
            // Every token is written, and only the wanted ones are counted, which needs no branch.
            let only_time =
                (kind == Kind::Misc) & (Misc::read(bits.into(), Gfx9).kind == Misc::TIME);
            hits.bits[count] = bits;
            hits.places[count] = found.ticks << HIT_UNIT_BITS | found.next as u32;
            count += usize::from((self.wanted >> kind as u8 & 1 == 1) & !only_time);
            found.next += kind.size() / 2;
        }
        hits.count = count;
        Some(found)
    }
}
