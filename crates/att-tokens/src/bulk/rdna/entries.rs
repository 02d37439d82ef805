//! Tokens of gfx10 to gfx1250 on a tape.

use crate::Generation;
use crate::bulk::tape::{Aside, Stretch};
use crate::rdna::Kind;
use crate::rdna::encoding::by_key;

/// A wanted token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexed {
    /// Its bits, and some that follow.
    pub window: u64,
    pub time: i64,
    /// The rest of a NEW_PC.
    pub(super) high: u8,
    pub(super) nibble: u64,
}

impl Lexed {
    #[inline(always)]
    pub fn kind(&self, generation: Generation) -> Kind {
        by_key(generation)[usize::from(self.window as u8)].kind
    }

    /// The bits to read its fields from.
    #[inline(always)]
    pub fn bits(&self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.window)
    }

    /// Where it starts. Only an [exact](super::Scanner::exact) scanner knows that of instruction
    /// tokens.
    pub fn bit_offset(&self) -> u64 {
        self.nibble * 4
    }
}

/// An instruction token, or the place of one that is listed aside.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
pub struct Entry {
    /// The token's first bits. For a listed one, its index above the byte of a TIMESTAMP if it is
    /// one, and otherwise of a NOP.
    pub bits: u32,
    pub time: i64,
}

const TIMESTAMP_KEY: u8 = 1;

impl Entry {
    #[inline(always)]
    pub(super) fn listing(token: Lexed, aside: &mut Aside<'_, Lexed>) -> Self {
        let is_timestamp = token.window as u8 & 0x7f == TIMESTAMP_KEY;
        Self { bits: (aside.push(token) as u32) << 8 | u32::from(is_timestamp), time: token.time }
    }

    /// The kind of an instruction token.
    #[inline(always)]
    pub fn kind(self, generation: Generation) -> Kind {
        by_key(generation)[usize::from(self.bits as u8)].kind
    }

    #[inline(always)]
    pub(super) fn listed(self, aside: &[Lexed]) -> Option<&Lexed> {
        aside.get(self.bits as usize >> 8).filter(|_| self.bits as u8 <= TIMESTAMP_KEY)
    }

    #[inline(always)]
    pub(super) fn is_timestamp(self) -> bool {
        self.bits as u8 == TIMESTAMP_KEY
    }
}

impl<'a> Stretch<'a, Entry, Lexed> {
    #[inline(always)]
    pub fn entries(&self) -> &'a [Entry] {
        self.entries
    }

    /// The token whose place `entry` marks, unless it is an instruction token itself.
    #[inline(always)]
    pub fn listed(&self, entry: Entry) -> Option<&'a Lexed> {
        entry.listed(self.aside)
    }

    /// All tokens in full.
    pub fn tokens(self) -> impl Iterator<Item = Lexed> {
        self.entries.iter().map(move |&entry| {
            let short = Lexed { window: entry.bits.into(), time: entry.time, high: 0, nibble: 0 };
            self.listed(entry).copied().unwrap_or(short)
        })
    }
}
