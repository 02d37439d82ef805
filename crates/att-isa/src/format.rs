//! What the first bits of an instruction settle for any opcode: its format, length and class.
//!
//! The tables know only the opcodes of one LLVM release. This keeps a reader in step over the others.

use crate::chips::InstructionSet as Set;
use crate::table::Words;
use crate::{Class, Target};

/// An encoding, by the name that AMD's manuals give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// A matrix instruction after the VOP3P instruction that loads its scales. They issue as one.
    ScaledMatrix,
    Vopd,
    Vopd3,
    Vintrp,
    Vinterp,
    LdsDirect,
    Ds,
    /// Flat, global and scratch memory.
    Flat,
    Buffer,
    /// Images, and on gfx1250 tensors.
    Image,
    Export,
}

// Values of a source field that ask for further words.
const DPP8: u32 = 0xe9;
const DPP8_INACTIVE: u32 = 0xea;
const SDWA: u32 = 0xf9;
const DPP16: u32 = 0xfa;
pub(crate) const LONG_LITERAL: u32 = 0xfe;
pub(crate) const LITERAL: u32 = 0xff;

/// `width` bits from bit `low`, counted over all words.
fn field(words: &Words, low: usize, width: u32) -> u32 {
    words[low / 32] >> (low % 32) & ((1 << width) - 1)
}

impl Format {
    /// The format of the instruction that `words` begin, if `target` has one with their prefix.
    pub(crate) fn of(words: &Words, target: Target) -> Option<Self> {
        let format = Self::of_word(words[0], target)?;
        // The prefix and the opcode of each `ld_scale` instruction.
        let loads_scales = matches!(
            (target.set, words[0] >> 16),
            (Set::Gfx950, 0xd3ac) | (Set::Gfx1250, 0xcc35 | 0xcc3a)
        );
        let is_pair = loads_scales && Self::of_word(words[2], target) == Some(Self::Vop3p);
        Some(if is_pair { Self::ScaledMatrix } else { format })
    }

    fn of_word(word: u32, target: Target) -> Option<Self> {
        // Formats are told by the top byte, and some by the bit below it too.
        let is_second_half = word >> 23 & 1 == 1;
        Some(match (word >> 24, target.major()) {
            (0x00..=0x7b, _) => Self::Vop2,
            (0x7c | 0x7d, _) => Self::Vopc,
            (0x7e | 0x7f, _) => Self::Vop1,
            (0x80..=0xaf, _) => Self::Sop2,
            (0xbe, _) if is_second_half => Self::Sop1,
            (0xb0..=0xbe, _) => Self::Sopk,
            (0xbf, _) if is_second_half => Self::Sopp,
            (0xbf, _) => Self::Sopc,
            (0xc0..=0xc3, 9) | (0xf4..=0xf7, 10..) => Self::Smem,
            (0xc4..=0xc7, 9) | (0xf8..=0xfb, 10..) => Self::Export,
            (0xd3, 9) if is_second_half => Self::Vop3p,
            (0xcc, 10..) => Self::Vop3p,
            (0xd0..=0xd3, 9) | (0xd4..=0xd7, 10..) => Self::Vop3,
            (0xd4..=0xd7, 9) | (0xc8..=0xcb, 10) => Self::Vintrp,
            (0xc8..=0xcb, 11..) => Self::Vopd,
            (0xcd, 11..) => Self::Vinterp,
            (0xce, 11..) => Self::LdsDirect,
            (0xcf, _) if target.set == Set::Gfx1250 => Self::Vopd3,
            (0xd8..=0xdb, _) => Self::Ds,
            (0xdc..=0xdf, ..=11) | (0xec..=0xef, 12) => Self::Flat,
            (0xe0..=0xe3 | 0xe8..=0xeb, ..=11) | (0xc4..=0xc7, 12) => Self::Buffer,
            (0xf0..=0xf3, ..=11) | (0xd0..=0xd3 | 0xe4..=0xe7, 12) => Self::Image,
            _ => return None,
        })
    }

    /// The length in words without a literal.
    pub(crate) fn plain_words(self, words: &Words, target: Target) -> usize {
        let major = target.major();
        let selects_lanes = |source: u32| match source {
            DPP16 => true,
            DPP8 | DPP8_INACTIVE => major >= 10,
            SDWA => major <= 10,
            _ => false,
        };
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopc | Self::Sopk | Self::Sopp => 1,
            Self::Vintrp | Self::LdsDirect => 1,
            Self::Vop1 | Self::Vop2 | Self::Vopc => {
                1 + usize::from(selects_lanes(field(words, 0, 9)))
            }
            Self::Vop3 | Self::Vop3p => {
                2 + usize::from(major >= 11 && selects_lanes(field(words, 32, 9)))
            }
            Self::ScaledMatrix => 4,
            Self::Vopd3 => 3,
            Self::Flat | Self::Buffer | Self::Image if major >= 12 => 3,
            // Addresses that are not in consecutive registers follow in further words.
            Self::Image if major == 10 => 2 + field(words, 1, 2) as usize,
            Self::Image if major == 11 => 2 + field(words, 0, 1) as usize,
            Self::Flat | Self::Buffer | Self::Image => 2,
            Self::Smem | Self::Vopd | Self::Vinterp | Self::Ds | Self::Export => 2,
        }
    }

    /// The words of the literal that follows, taking every source field to be in use.
    pub(crate) fn literal_words(self, words: &Words, target: Target) -> usize {
        // The lowest bit and the width of each field that can ask for one.
        let sources: &[(usize, u32)] = match self {
            Self::Sop1 => &[(0, 8)],
            Self::Sop2 | Self::Sopc => &[(0, 8), (8, 8)],
            Self::Vop1 | Self::Vop2 | Self::Vopc => &[(0, 9)],
            Self::Vop3 | Self::Vop3p if target.major() >= 10 => &[(32, 9), (41, 9), (50, 9)],
            Self::Vopd => &[(0, 9), (32, 9)],
            _ => &[],
        };
        let length = |&(low, width): &(usize, u32)| match field(words, low, width) {
            LITERAL => 1,
            LONG_LITERAL if target.set == Set::Gfx1250 => 2,
            _ => 0,
        };
        sources.iter().map(length).max().unwrap_or(0)
    }

    /// The class of nearly all its opcodes.
    pub(crate) fn class(self, words: &Words, target: Target) -> Class {
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopc | Self::Sopk => Class::Salu,
            Self::Sopp => Class::Immediate,
            Self::Smem => Class::Smem,
            Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p => Class::Valu,
            Self::ScaledMatrix | Self::Vopd | Self::Vopd3 => Class::Valu,
            Self::Vintrp | Self::Vinterp => Class::Valu,
            Self::LdsDirect | Self::Ds => Class::Lds,
            Self::Flat => {
                let segment_bit = match target.major() {
                    9 | 10 => 14,
                    11 => 16,
                    _ => 24,
                };
                // The other segments are scratch and global memory.
                if field(words, segment_bit, 2) == 0 { Class::Flat } else { Class::Vmem }
            }
            Self::Buffer | Self::Image => Class::Vmem,
            Self::Export => Class::Unknown,
        }
    }
}
