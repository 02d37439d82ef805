//! What the decoder's stages pass to each other. Not a stable interface.

use std::ops::Range;

pub use crate::kept::{KeptPiece, Lender, StitchedPiece};
use crate::{
    Category, Diagnostic, DiagnosticKind, Distrust, Generation, Instruction, Pc, RawPiece, Site,
    StateSpan, StreamInfo, Wants, WaveInfo, WavePiece, WaveState,
};

/// What every way to ask for traced waves has in common.
pub const ANY_WAVES: Wants = Wants(crate::wants::WAVES);

/// Has the wave machines send all batches at the end of each section, where an index has its checkpoints.
pub const SECTION_BATCHES: Wants = Wants(crate::wants::SECTION_BATCHES);

/// `wants` without those that `unwanted` has.
pub const fn without(wants: Wants, unwanted: Wants) -> Wants {
    Wants(wants.0 & !unwanted.0)
}

/// An executed instruction without its place. Unless it is long, it is laid out as the head of the C
/// interface's record, whose stall has 24 bits: 8 ms at 2 GHz.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Timing {
    /// The category and the flags in the low byte, and the stall above it.
    category_and_stall: u32,
    duration: i32,
    pub time: i64,
}

const _: () = assert!(size_of::<Timing>() == 16);

const CATEGORY_MASK: u32 = 0x0f;
const STALL_SHIFT: u32 = 8;
const MAX_SHORT_STALL: i64 = (1 << 24) - 1;

/// The stall does not fit, so its field holds the duration less the stall, with a sign.
const LONG_STALL: u32 = 0x80;
const MAX_AFTER_LONG_STALL: i64 = (1 << 23) - 1;

/// The true stall or duration is longer than what is kept.
const SATURATED: u32 = 0x40;

impl Timing {
    #[inline(always)]
    pub fn new(category: Category, time: i64, duration: i64, stall: i64) -> Self {
        // One comparison catches both numbers, and negative ones too.
        if (duration | stall) as u64 > MAX_SHORT_STALL as u64 {
            return Self::from_words(Self::long_words(category, duration, stall), time);
        }
        Self::brief(category, time, duration, stall)
    }

    /// The same for cycles that are known to be neither negative nor above 2²⁴.
    #[inline(always)]
    pub fn brief(category: Category, time: i64, duration: i64, stall: i64) -> Self {
        debug_assert!((duration | stall) as u64 <= MAX_SHORT_STALL as u64);
        let category_and_stall = category as u32 | (stall as u32) << STALL_SHIFT;
        Self { category_and_stall, duration: duration as i32, time }
    }

    /// All but its time, as two numbers that are mostly small.
    pub const fn words(&self) -> [u32; 2] {
        [self.category_and_stall, self.duration as u32]
    }

    #[inline(always)]
    pub const fn from_words([category_and_stall, duration]: [u32; 2], time: i64) -> Self {
        Self { category_and_stall, duration: duration as i32, time }
    }

    /// It returns words, which fit a register. A whole record would come back through the stack, and
    /// force the usual case to go that way too.
    #[cold]
    #[inline(never)]
    fn long_words(category: Category, duration: i64, stall: i64) -> [u32; 2] {
        let kept = duration.clamp(i32::MIN.into(), i32::MAX.into());
        let mut is_saturated = kept != duration;
        let (flag, field) = if stall <= MAX_SHORT_STALL {
            (0, stall.max(0))
        } else {
            let after_stall = duration.saturating_sub(stall);
            is_saturated |= after_stall.unsigned_abs() > MAX_AFTER_LONG_STALL as u64;
            (LONG_STALL, after_stall.clamp(-MAX_AFTER_LONG_STALL, MAX_AFTER_LONG_STALL))
        };
        let flags = flag | if is_saturated { SATURATED } else { 0 };
        let category_and_stall = category as u32 | flags | (field as u32) << STALL_SHIFT;
        [category_and_stall, kept as u32]
    }

    /// The same instruction with other cycles.
    #[inline(always)]
    pub fn set_cycles(&mut self, duration: i64, stall: i64) {
        let saturated = self.category_and_stall & SATURATED;
        *self = Self::new(self.category(), self.time, duration, stall);
        self.category_and_stall |= saturated;
    }

    /// The same with its stall as it is.
    #[inline(always)]
    pub fn set_duration(&mut self, duration: i64) {
        self.set_cycles(duration, self.stall().into());
    }

    /// The same with a few cycles more.
    #[inline(always)]
    pub fn lengthen(&mut self, cycles: i64) {
        let duration = i64::from(self.duration) + cycles;
        match i32::try_from(duration) {
            // A short stall is kept apart from the duration.
            Ok(duration) if self.flags() == 0 => self.duration = duration,
            _ => {
                std::hint::cold_path();
                self.set_duration(duration);
            }
        }
    }

    /// 0 if it is as the C interface has it.
    #[inline(always)]
    pub const fn flags(&self) -> u32 {
        self.category_and_stall & (LONG_STALL | SATURATED)
    }

    /// As the C interface has it: without flags, and with a stall that saturates.
    #[inline(always)]
    pub fn for_c(self) -> Self {
        if self.flags() == 0 {
            return self;
        }
        std::hint::cold_path();
        let stall = self.stall().min(MAX_SHORT_STALL as u32);
        Self { category_and_stall: self.category_code() | stall << STALL_SHIFT, ..self }
    }

    /// The record for a sink, with no place.
    #[inline(always)]
    pub fn unplaced(&self) -> Instruction {
        Instruction {
            time: self.time,
            duration: self.duration(),
            stall: self.stall(),
            category: self.category(),
            site: Site::UNPLACED,
            pc: Pc::NULL,
        }
    }

    /// Whether the true stall or duration is longer than what it gives.
    pub const fn is_saturated(&self) -> bool {
        self.category_and_stall & SATURATED != 0
    }

    #[inline(always)]
    pub const fn category(&self) -> Category {
        const BY_CODE: [Category; 16] = {
            let mut table = [Category::None; 16];
            let mut index = 0;
            while index < Category::ALL.len() {
                table[Category::ALL[index] as usize] = Category::ALL[index];
                index += 1;
            }
            table
        };
        BY_CODE[self.category_code() as usize]
    }

    #[inline(always)]
    pub const fn category_code(&self) -> u32 {
        self.category_and_stall & CATEGORY_MASK
    }

    #[inline(always)]
    pub const fn is(&self, category: Category) -> bool {
        self.category_code() == category as u32
    }

    #[inline(always)]
    pub const fn stall(&self) -> u32 {
        if self.category_and_stall & LONG_STALL == 0 {
            return self.category_and_stall >> STALL_SHIFT;
        }
        std::hint::cold_path();
        let after_stall = self.category_and_stall as i32 >> STALL_SHIFT;
        let stall = self.duration as i64 - after_stall as i64;
        if stall < 0 { 0 } else { stall as u32 }
    }

    #[inline(always)]
    pub const fn duration(&self) -> i32 {
        self.duration
    }

    #[inline(always)]
    pub const fn end(&self) -> i64 {
        self.time + self.duration as i64
    }
}

/// A span whose duration saturates.
#[inline(always)]
pub fn span(state: WaveState, duration: i64) -> StateSpan {
    StateSpan { state, duration: duration.clamp(i32::MIN.into(), i32::MAX.into()) as i32 }
}

/// Says that a wave's instruction with this index ran at `pc`. A null `pc` is a blank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub index: u64,
    pub pc: Pc,
}

/// The growing parts of a wave. They are recycled from wave to wave.
#[derive(Clone, Debug, Default)]
pub struct Buffers {
    pub timings: Vec<Timing>,
    pub timeline: Vec<StateSpan>,
    pub anchors: Vec<Anchor>,
    /// Once the wave is stitched, the site of each timing.
    pub sites: Vec<u32>,
}

impl Buffers {
    pub fn clear(&mut self) {
        self.timings.clear();
        self.timeline.clear();
        self.anchors.clear();
        self.sites.clear();
    }
}

/// What stitching needs to know about a wave besides its [`WaveInfo`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances {
    /// Where the wave's first token is in the stream.
    pub byte_offset: u64,
    /// A gfx9 wave entered a trap or was saved.
    pub trapped: bool,
    /// The gfx12 hardware may have left out barrier waits.
    pub barrier_waits_excluded: bool,
    /// How many instructions the wave had when packets were first lost.
    pub lost_from: Option<u64>,
    /// A gap in the stream may have swallowed the register writes that say where the wave begins.
    pub follows_gap: bool,
    /// That of the machine that made the wave, if one did.
    pub generation: Option<Generation>,
}

/// A piece as a wave machine sends it.
pub fn piece(
    info: WaveInfo,
    circumstances: Circumstances,
    buffers: Buffers,
    last: bool,
    horizon: i64,
) -> RawPiece {
    RawPiece { info, circumstances, buffers, last, horizon }
}

/// The contents of a [`WavePiece`].
#[derive(Clone, Copy, Debug)]
pub struct PieceParts<'a> {
    pub info: &'a WaveInfo,
    pub first: bool,
    pub last: bool,
    pub first_index: u64,
    pub horizon: i64,
    pub timings: &'a [Timing],
    /// One index into `pcs` for each timing.
    pub sites: &'a [u32],
    pub pcs: &'a [Pc],
    pub timeline: &'a [StateSpan],
}

impl<'a> PieceParts<'a> {
    pub fn of(piece: &WavePiece<'a>) -> Self {
        piece.parts
    }

    /// The instruction at `index`. It panics if there is none.
    #[inline(always)]
    pub fn instruction(&self, index: usize) -> Instruction {
        self.placed(&self.timings[index], self.sites[index])
    }

    /// The instructions at `indices`. It panics if there are not so many.
    #[inline(always)]
    pub fn instructions(
        self,
        indices: Range<usize>,
    ) -> impl ExactSizeIterator<Item = Instruction> + DoubleEndedIterator + Clone + use<'a> {
        let records = self.timings[indices.clone()].iter().zip(&self.sites[indices]);
        records.map(move |(timing, &site)| self.placed(timing, site))
    }

    #[inline(always)]
    fn placed(&self, timing: &Timing, site: u32) -> Instruction {
        let pc = self.pcs.get(site as usize).copied().unwrap_or_default();
        Instruction { site: Site(site), pc, ..timing.unplaced() }
    }

    pub fn into_piece(self) -> WavePiece<'a> {
        WavePiece { parts: self, owner: None }
    }
}

pub fn stream_info(generation: Generation) -> StreamInfo {
    StreamInfo {
        generation,
        engine: None,
        traced_cu: 0,
        is_traced_unit_unknown: false,
        traced_simd: None,
        double_buffered: false,
    }
}

pub fn diagnostic(kind: DiagnosticKind, byte_offset: u64) -> Diagnostic {
    Diagnostic { kind, byte_offset, dispatch: None }
}

pub fn packet_loss(time: i64) -> DiagnosticKind {
    DiagnosticKind::PacketLoss { time }
}

pub fn gap(time: i64) -> DiagnosticKind {
    DiagnosticKind::Gap { time }
}

pub fn other_generation(wave: u64, generation: Generation) -> DiagnosticKind {
    DiagnosticKind::OtherGeneration { wave, generation }
}

pub fn no_traced_waves(traced_cu: u8, active_cus: Vec<u8>) -> DiagnosticKind {
    DiagnosticKind::NoTracedWaves { traced_cu, active_cus }
}

pub fn unfinished_waves(count: u64, time: i64) -> DiagnosticKind {
    DiagnosticKind::UnfinishedWaves { count, time }
}

pub fn missing_code(pc: Pc) -> DiagnosticKind {
    DiagnosticKind::MissingCode { pc }
}

pub fn mismatch(wave: u64, index: u64, pc: Pc, category: Category) -> DiagnosticKind {
    DiagnosticKind::Mismatch { wave, index, pc, category }
}

pub fn untrusted(wave: u64, instructions: Range<u64>, cause: Distrust) -> DiagnosticKind {
    DiagnosticKind::Untrusted { wave, instructions, cause }
}

pub fn unknown_instruction(pc: Pc, word: u32, has_format: bool) -> DiagnosticKind {
    DiagnosticKind::UnknownInstruction { pc, word, has_format }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_stalls_are_kept_and_saturate_for_c() {
        for stall in [0, 5, (1 << 24) - 1, 1 << 24, 17_000_000, (1 << 31) - 9] {
            for after_stall in [0, 1, 8] {
                let timing = Timing::new(Category::Vmem, 7, stall + after_stall, stall);
                assert_eq!(i64::from(timing.stall()), stall);
                assert_eq!(timing.end(), 7 + stall + after_stall);
                assert!(timing.is(Category::Vmem) && !timing.is_saturated());
                let expected = Category::Vmem as u32 | (stall.min(0xff_ffff) as u32) << 8;
                assert_eq!(timing.for_c().category_and_stall, expected);
            }
        }
    }

    #[test]
    fn what_exceeds_31_bits_saturates_and_says_so() {
        let timing = Timing::new(Category::Immediate, 0, 1 << 33, 1 << 33);
        assert_eq!((timing.duration(), timing.stall()), (i32::MAX, i32::MAX as u32));
        assert!(timing.is_saturated());
        assert_eq!(timing.for_c().category_and_stall, 0xffff_ff00 | Category::Immediate as u32);
    }
}
