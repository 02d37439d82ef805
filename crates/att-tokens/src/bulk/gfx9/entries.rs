//! gfx9 tokens on a tape, where each entry is about one wave.
//!
//! An ISSUE token has a status for each of ten slots, and how many are set is hard to guess. Taking
//! it apart without branches spares the wave machine those guesses. An entry has a hit's place in its
//! high half, and the bits of an [`Entry`] in its low half.

use std::vec::Vec;

use super::{BLOCK_UNITS, Hits, Lexed, Scanner, elapsed, position};
use crate::Generation::Gfx9;
use crate::bulk::tape::{Extent, Recorder, Stretch, Tape};
use crate::bulk::{Block, Engine};
use crate::gfx9::{Issue, Kind};

/// The code of a token that is listed aside. No wave has its slot.
pub(in crate::bulk) const ASIDE: u32 = 15 << 5;

/// The low bit of each status.
pub(in crate::bulk) const STATUS_BITS: u32 = 0x5_5555;

/// The most that a block makes: one INST token, and then ISSUE tokens with all ten statuses.
const MAX_ENTRIES: usize = 1 + BLOCK_UNITS / 2 * 10;

/// An INST token, or a status of an ISSUE token in the same layout.
#[derive(Clone, Copy, Debug)]
pub struct Entry(u32);

impl Entry {
    /// The SIMD times 16, plus the slot.
    #[inline(always)]
    pub fn slot_index(self) -> usize {
        self.0 as usize >> 5 & 63
    }

    #[inline(always)]
    pub fn simd(self) -> u8 {
        (self.0 >> 9 & 3) as u8
    }

    #[inline(always)]
    pub fn is_inst(self) -> bool {
        self.0 & 1 == Kind::Inst as u32 & 1
    }

    /// The op of an INST token, or else the status.
    #[inline(always)]
    pub fn value(self) -> u8 {
        (self.0 >> 11 & 31) as u8
    }
}

/// Takes the tokens of a tape.
pub trait Player {
    /// Takes an entry if its slot has a wave, and otherwise returns false.
    fn take_entry(&mut self, entry: Entry, time: i64) -> bool;

    /// Takes a token other than ISSUE and INST, or an INST token that was refused.
    fn take_token(&mut self, token: Lexed);
}

/// Plays a block that a gfx9 scanner has recorded.
#[inline(always)]
pub fn play(stretch: &Stretch<'_, u64, Lexed>, engine: Engine, player: &mut impl Player) {
    let (mut origin, mut aside, mut rest) =
        (stretch.extent.begin, stretch.aside.iter(), stretch.entries);
    loop {
        let offered = &mut *player;
        rest = engine.run(
            #[inline(always)]
            move || offer(rest, origin, offered),
        );
        let Some(&refused) = rest.split_off_first() else { return };
        let (code, place) = (refused as u32, (refused >> 32) as u32);
        if code == ASIDE {
            let Some(&token) = aside.next() else { return };
            origin = token.time - elapsed(place);
            player.take_token(token);
        } else if Entry(code).is_inst() {
            let byte_offset = stretch.extent.byte_offset + position(place) as u64;
            let time = origin + elapsed(place);
            player.take_token(Lexed { bits: code.into(), time, byte_offset, base: 0 });
        }
    }
}

/// Offers entries until one is refused, and returns the rest from there.
#[inline(always)]
fn offer<'a>(mut entries: &'a [u64], origin: i64, player: &mut impl Player) -> &'a [u64] {
    while let [entry, rest @ ..] = entries
        && player.take_entry(Entry(*entry as u32), origin + elapsed((entry >> 32) as u32))
    {
        entries = rest;
    }
    entries
}

impl Recorder for Scanner {
    /// The scanner must be [timed](Scanner::timed).
    fn record(&mut self, block: Block<'_>, tape: &mut Tape) {
        let Some(found) = self.find(block) else { return };
        let (begin, mut rare) = (self.time, std::mem::take(&mut self.rare));
        let (entries, mut aside) = tape.gfx9.open(MAX_ENTRIES.min(10 * found.hits));
        let mut spread = Spread { entries, written: 0, rare: &mut rare };
        #[allow(unused_mut)]
        let mut done = 0;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = crate::bulk::avx2::Avx2::of(self.engine) {
            done = avx2.spread_gfx9(&self.hits, found.hits, &mut spread);
        }
        (done..found.hits).for_each(|index| spread.add(&self.hits, index));
        let written = spread.written;
        for place in rare.drain(..) {
            aside.push(self.lex(block, place));
        }
        self.rare = rare;
        self.pass(block, found);
        let extent = Extent { byte_offset: block.offset, begin, settled_time: self.time };
        tape.gfx9.close(written, extent);
    }
}

/// The entries of a block, while they are written.
pub(in crate::bulk) struct Spread<'a> {
    pub(in crate::bulk) entries: &'a mut [u64],
    pub(in crate::bulk) written: usize,
    /// The places of the tokens to list aside.
    pub(in crate::bulk) rare: &'a mut Vec<u32>,
}

impl Spread<'_> {
    /// Adds the entries of one hit.
    #[inline(always)]
    pub(in crate::bulk) fn add(&mut self, hits: &Hits, index: usize) {
        let (bits, place) = (hits.bits[index], hits.places[index]);
        match Kind::of(bits.into()) {
            Kind::Inst => self.push(bits & 0xffff, place),
            Kind::Issue => {
                let Issue { simd, statuses, .. } = Issue::read(bits.into(), Gfx9);
                let mut set = (statuses | statuses >> 1) & STATUS_BITS;
                while set != 0 {
                    let shift = set.trailing_zeros();
                    let wave = u32::from(simd) << 9 | shift << 4;
                    self.push((statuses >> shift & 3) << 11 | wave | Kind::Issue as u32, place);
                    set &= set - 1;
                }
            }
            _ => {
                self.rare.push(place);
                self.push(ASIDE, place);
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, code: u32, place: u32) {
        self.entries[self.written] = u64::from(place) << 32 | u64::from(code);
        self.written += 1;
    }
}
