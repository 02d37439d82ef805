//! Tokens of gfx10 to gfx1250 on a tape.

use crate::Generation;
use crate::bulk::tape::{Aside, Stretch};
use crate::layout::Encoding;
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Entry {
    /// The token's first bits. For a listed one, its index above the byte of a TIMESTAMP if it is
    /// one, and otherwise of a NOP.
    pub bits: u32,
    pub time: i64,
}

const TIMESTAMP: Encoding<Kind> = shared_encoding(Kind::Timestamp);

/// A token's first byte is its *key*, which is enough to tell its kind.
const KEY_BITS: u32 = u8::BITS;

/// The first byte of a listed token's entry. Neither begins an instruction token.
const TIMESTAMP_KEY: u8 = TIMESTAMP.prefix;
const OTHER_KEY: u8 = shared_encoding(Kind::Nop).prefix;
const _: () = assert!(OTHER_KEY == 0 && TIMESTAMP_KEY == 1);

/// The first bits that INST and VALU_INST tokens have in common, and the one that tells them apart.
const INST_PREFIX: u32 = shared_encoding(Kind::Inst).prefix as u32;
const VALU_PREFIX: u32 = shared_encoding(Kind::ValuInst).prefix as u32;
const VALU_BIT: u32 = INST_PREFIX ^ VALU_PREFIX;
const ISSUE_MASK: u32 = ((1 << shared_encoding(Kind::ValuInst).prefix_width) - 1) & !VALU_BIT;
const _: () = assert!(VALU_BIT == 1 && VALU_PREFIX & VALU_BIT != 0);

/// The encoding of a kind whose prefix gfx10 has declared and later generations keep.
pub(super) const fn shared_encoding(kind: Kind) -> Encoding<Kind> {
    let mut key = 0;
    while by_key(Generation::Gfx10)[key].kind as u8 != kind as u8 {
        key += 1;
    }
    let mut later = 0;
    while later < Generation::ALL.len() {
        assert!(by_key(Generation::ALL[later])[key].kind as u8 == kind as u8);
        later += 1;
    }
    by_key(Generation::Gfx10)[key]
}

/// Whether `bits` begin with the prefix of `encoding`.
#[inline(always)]
pub(super) const fn has_prefix(bits: u32, encoding: Encoding<Kind>) -> bool {
    bits % (1 << encoding.prefix_width) == encoding.prefix as u32
}

impl Entry {
    #[inline(always)]
    pub(super) fn listing(token: Lexed, aside: &mut Aside<'_, Lexed>) -> Self {
        let key =
            if has_prefix(token.window as u32, TIMESTAMP) { TIMESTAMP_KEY } else { OTHER_KEY };
        Self { bits: (aside.push(token) as u32) << KEY_BITS | u32::from(key), time: token.time }
    }

    /// Whether it is an INST or a VALU_INST token.
    #[inline(always)]
    pub fn is_issue(self) -> bool {
        self.bits & ISSUE_MASK == INST_PREFIX
    }

    /// Which of those two it is.
    #[inline(always)]
    pub fn is_valu(self) -> bool {
        self.bits & VALU_BIT != 0
    }

    /// The kind of an instruction token.
    #[inline(always)]
    pub fn kind(self, generation: Generation) -> Kind {
        by_key(generation)[usize::from(self.bits as u8)].kind
    }

    #[inline(always)]
    pub(super) fn listed(self, aside: &[Lexed]) -> Option<&Lexed> {
        let is_listed = self.bits as u8 <= TIMESTAMP_KEY;
        if is_listed { aside.get((self.bits >> KEY_BITS) as usize) } else { None }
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
