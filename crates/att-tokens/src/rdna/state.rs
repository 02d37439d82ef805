//! What the meaning of a token depends on besides its own bits.

use super::encoding::{EXTENSION, by_key};
use super::{Inst, Kind, Payload, Timestamp, ValuInst};
use crate::Generation;
use crate::layout::{Bits, Encoding};

/// The clock stops here, centuries in, so that arithmetic on times cannot overflow.
pub(crate) const LAST_STEP: i64 = 1 << 61;

/// The ops of the INST tokens that make their slot a recent one: the short vector instructions.
const VALU_OPS: core::ops::RangeInclusive<u8> = 10..=14;

/// The five slots that a gfx1250 VALU_INST can name, the most recently active first.
#[derive(Clone, Copy, Debug)]
pub struct RecentSlots([u8; Self::COUNT]);

impl Default for RecentSlots {
    fn default() -> Self {
        Self::NONE
    }
}

impl RecentSlots {
    const COUNT: usize = 5;

    /// Reads as slot 31, but is not taken for it.
    const EMPTY: u8 = 0xff;

    const NONE: Self = Self([Self::EMPTY; Self::COUNT]);

    /// Takes a token whose slot a lexer has spelled out.
    pub fn follow(&mut self, payload: &Payload) {
        match payload {
            Payload::ValuInst(inst) => self.touch(inst.slot),
            Payload::Inst(inst) => self.follow_inst(inst),
            _ => {}
        }
    }

    /// The tokens that bring a lexer at the start of a trace into this state.
    pub fn recreating_tokens(self) -> impl Iterator<Item = Inst> {
        let valu = Inst::default().op((*VALU_OPS.start()).into());
        let slots = self.0.into_iter().rev().filter(|&slot| slot != Self::EMPTY);
        slots.map(move |slot| valu.slot(slot))
    }

    #[inline]
    fn follow_inst(&mut self, inst: &Inst) {
        if VALU_OPS.contains(&(inst.op as u8)) {
            self.touch(inst.slot);
        }
    }

    /// The position in the list and the time delta that a token's high half byte stands for.
    #[inline]
    pub(crate) const fn choice(code: u8) -> (usize, u8) {
        // The three most recent slots have four deltas each, and the other two have two.
        match code {
            0..12 => (code as usize / 4, code % 4 + 1),
            _ => (code as usize / 2 - 3, code % 2 + 1),
        }
    }

    #[inline]
    fn touch(&mut self, slot: u8) {
        if self.0[0] != slot {
            // A slot that is not listed pushes out the last.
            let listed = self.0.iter().rposition(|&recent| recent == slot);
            let position = listed.unwrap_or(Self::COUNT - 1);
            self.0.copy_within(..position, 1);
            self.0[0] = slot;
        }
    }
}

/// Whether a token that the end of the trace cuts off is completed with zeros, rather than dropped.
/// Real buffers end inside TIMESTAMP tokens. Any other would make something up.
#[inline(always)]
pub(crate) fn survives_cut(kind: Kind, generation: Generation) -> bool {
    kind == Kind::Timestamp && generation != Generation::Gfx12
}

/// The state that passes from token to token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    pub(crate) time: i64,
    /// Whether bytes with bit 0 set extend a WAVE_START_EXT.
    pub(crate) extending: bool,
    recent: RecentSlots,
}

impl State {
    pub(crate) const START: Self = Self { time: 0, extending: false, recent: RecentSlots::NONE };

    /// The encoding of the token that starts with `key`.
    #[inline]
    pub(crate) fn encoding(&self, key: u8, generation: Generation) -> Encoding<Kind> {
        if self.extending && key & 1 == 1 { EXTENSION } else { by_key(generation)[key as usize] }
    }

    /// Takes in a token, and returns the bits to read its fields from.
    #[inline(always)]
    pub(crate) fn advance(
        &mut self,
        encoding: Encoding<Kind>,
        bits: u128,
        generation: Generation,
    ) -> u128 {
        // Every delta lies within the first 16 bits, which spares wide shifts.
        let Bits { low, width } = encoding.delta;
        let delta = (bits as u32).wrapping_shr(low.into()) & !u32::MAX.wrapping_shl(width.into());
        self.time += i64::from(delta) + i64::from(encoding.delta_bias);
        self.extending = match encoding.kind {
            Kind::WaveStartExt => generation >= Generation::Gfx12,
            Kind::Nop | Kind::Extension => self.extending,
            _ => false,
        };
        match encoding.kind {
            Kind::Timestamp => {
                let cycles = Timestamp::read(bits, generation).cycles(generation) as i64;
                self.time = self.time.max((self.time + cycles).min(LAST_STEP));
                bits
            }
            kind if generation == Generation::Gfx1250 => self.follow_slots(kind, bits),
            _ => bits,
        }
    }

    /// Keeps gfx1250's recent slots, and spells out the one that a VALU_INST names.
    #[inline]
    pub(crate) fn follow_slots(&mut self, kind: Kind, bits: u128) -> u128 {
        if kind == Kind::ValuInst {
            let (position, delta) = RecentSlots::choice(bits as u8 >> 4);
            let slot = self.recent.0[position];
            self.recent.touch(slot);
            self.time += i64::from(delta);
            let prefix = by_key(Generation::Gfx1250)[usize::from(bits as u8)].prefix;
            return u128::from(prefix) | ValuInst::default().slot(slot).place(Generation::Gfx1250);
        }
        if kind == Kind::Inst {
            self.recent.follow_inst(&Inst::read(bits, Generation::Gfx1250));
        }
        bits
    }
}
