//! One gfx9 block as a tape has it.
//!
//! A gfx9 instruction is a status in an ISSUE token, and a little later an INST token. Which of the
//! two comes next in the stream, and how many statuses an ISSUE token has, is nearly random, so a
//! loop over the tokens spends its time on mispredicted branches. Here the statuses are sorted into
//! a queue for each slot. The wave machine goes over the other tokens alone, and finds the status
//! that belongs to an INST token at the head of a queue.

use super::{BLOCK_UNITS, HIT_UNIT_BITS, Lexed, elapsed, position};
use crate::Generation::Gfx9;
use crate::bulk::tape::{Extent, Stretch};
use crate::gfx9::{Inst, Kind, TICK};

/// How many values a [`slot_index`] can have. Only ten slots of each SIMD exist.
pub const SLOT_INDICES: usize = 64;

/// How many of them belong to each SIMD.
pub const SLOT_INDICES_PER_SIMD: usize = 16;

/// The slot's number within the compute unit, as an INST token has it.
#[inline(always)]
pub fn slot_index(simd: u8, slot: u8) -> usize {
    ((usize::from(simd) * SLOT_INDICES_PER_SIMD) | usize::from(slot)) % SLOT_INDICES
}

/// A token other than ISSUE: its place above its first 32 bits.
#[derive(Clone, Copy, Debug)]
pub struct Entry(u64);

impl Entry {
    #[inline(always)]
    pub(super) fn pack(place: u32, bits: u32) -> u64 {
        u64::from(place) << 32 | u64::from(bits)
    }

    /// Any other token is listed aside.
    #[inline(always)]
    pub fn is_inst(self) -> bool {
        Kind::of(self.0) == Kind::Inst
    }

    /// The fields of an INST token.
    #[inline(always)]
    pub fn inst(self) -> Inst {
        Inst::read(self.0.into(), Gfx9)
    }

    #[inline(always)]
    pub fn slot_index(self) -> usize {
        slot_index(self.inst().simd, self.inst().slot)
    }

    #[inline(always)]
    fn place(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The cycles since the block began.
    #[inline(always)]
    pub fn elapsed(self) -> i64 {
        elapsed(self.place())
    }

    /// The bytes since the block began.
    pub fn position(self) -> usize {
        position(self.place())
    }
}

/// What an ISSUE token says of one slot: the token's place above the two bits of the status.
///
/// The place has lost its top bits. That matters only in a block that is not [brief](Recorded::is_brief).
#[derive(Clone, Copy, Debug)]
pub struct Status(u32);

pub(in crate::bulk) const STATUS_WIDTH: u32 = 2;

/// After so many ticks the place of a [`Status`] wraps around.
pub(super) const LAP_TICKS: u32 = 1 << (u32::BITS - HIT_UNIT_BITS - STATUS_WIDTH);

/// How often that can happen in one block.
pub(super) const MAX_LAPS: usize = (1 << STATUS_WIDTH) - 1;

/// Follows each queue. In a brief block it comes after every token.
pub(super) const END_OF_QUEUE: u32 = u32::MAX;

/// How many statuses can be looked at from any place in a queue.
pub(super) const WINDOW: usize = 4;

impl Status {
    /// One of the constants of [`Issue`](crate::gfx9::Issue).
    #[inline(always)]
    pub fn value(self) -> u32 {
        self.0 % (1 << STATUS_WIDTH)
    }

    /// Whether it comes before `entry`, in a brief block.
    #[inline(always)]
    pub fn precedes(self, entry: Entry) -> bool {
        self.0 >> STATUS_WIDTH < entry.place()
    }

    /// The cycles since a brief block began.
    #[inline(always)]
    pub fn elapsed(self) -> i64 {
        elapsed(self.0 >> STATUS_WIDTH)
    }

    /// The bytes since the block began.
    #[inline(always)]
    pub fn position(self) -> usize {
        position(self.0 >> STATUS_WIDTH)
    }
}

/// Where each slot's queue lies among the statuses of a block.
#[derive(Clone, Copy, Debug)]
pub struct Queues {
    pub starts: [u16; SLOT_INDICES],
    pub ends: [u16; SLOT_INDICES],
    /// The position of the first token of each further lap, or else one past the block.
    pub(super) laps: [u16; MAX_LAPS],
    pub(super) is_brief: bool,
}

const _: () = assert!(2 * BLOCK_UNITS <= u16::MAX as usize);

/// A block that a gfx9 scanner has recorded.
#[derive(Clone, Copy, Debug)]
pub struct Recorded<'a> {
    pub extent: Extent,
    /// The tokens whose entries are not INST, in order.
    pub aside: &'a [Lexed],
    pub queues: &'a Queues,
    entries: &'a [u64],
    statuses: &'a [u32],
}

impl<'a> Recorded<'a> {
    pub(in crate::bulk) fn new(
        tokens: &Stretch<'a, u64, Lexed>,
        statuses: &Stretch<'a, u32, Queues>,
    ) -> Self {
        Self {
            extent: tokens.extent,
            aside: tokens.aside,
            queues: &statuses.aside[0],
            entries: tokens.entries,
            statuses: statuses.entries,
        }
    }

    /// Whether it lasts less than a million cycles, as every block of a busy GPU does.
    pub fn is_brief(&self) -> bool {
        self.queues.is_brief
    }

    #[inline(always)]
    pub fn entry(&self, index: usize) -> Option<Entry> {
        self.entries.get(index).copied().map(Entry)
    }

    /// The status at `cursor`, and the next. What follows the end of a queue means nothing.
    #[inline(always)]
    pub fn window(&self, cursor: u16) -> Option<[Status; WINDOW]> {
        let start = usize::from(cursor);
        let &[first, second, third, fourth] = self.statuses.get(start..start + WINDOW)? else {
            return None;
        };
        Some([Status(first), Status(second), Status(third), Status(fourth)])
    }

    /// The cycles from the start of the block to `status`, however long the block lasts.
    #[inline(always)]
    pub fn elapsed(&self, status: Status) -> i64 {
        if self.is_brief() {
            return status.elapsed();
        }
        let laps = self.queues.laps.iter().filter(|&&lap| status.position() >= lap.into()).count();
        status.elapsed() + TICK * i64::from(LAP_TICKS) * laps as i64
    }
}
