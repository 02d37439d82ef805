//! What the decoder's stages pass to each other. Not a stable interface.

use std::ops::Range;

use crate::{
    Category, Diagnostic, DiagnosticKind, Distrust, Generation, Pc, StateSpan, StreamInfo, Wants,
    WaveInfo, WavePiece, WaveState,
};

/// What every way to ask for traced waves has in common.
pub const ANY_WAVES: Wants = Wants(2);

/// An executed instruction without its place, laid out as the head of the C interface's record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Timing {
    /// The category in the low byte, and the stall above it.
    pub category_and_stall: u32,
    pub duration: i32,
    pub time: i64,
}

const _: () = assert!(size_of::<Timing>() == 16);

impl Timing {
    /// Keeps the low 32 bits of `duration` and the low 24 of `stall`.
    #[inline(always)]
    pub const fn new(category: Category, time: i64, duration: i64, stall: i64) -> Self {
        let category_and_stall = category as u32 | (stall as u32) << 8;
        Self { category_and_stall, duration: duration as i32, time }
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
        self.category_and_stall & 15
    }

    #[inline(always)]
    pub const fn is(&self, category: Category) -> bool {
        self.category_and_stall as u8 == category as u8
    }

    #[inline(always)]
    pub const fn stall(&self) -> u32 {
        self.category_and_stall >> 8
    }

    #[inline(always)]
    pub const fn set_stall(&mut self, stall: i64) {
        self.category_and_stall = self.category_and_stall & 0xff | (stall as u32) << 8;
    }

    #[inline(always)]
    pub const fn end(&self) -> i64 {
        self.time + self.duration as i64
    }
}

/// A span that keeps the low 32 bits of `duration`.
#[inline(always)]
pub const fn span(state: WaveState, duration: i64) -> StateSpan {
    StateSpan { state, duration: duration as i32 }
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
}

impl Buffers {
    pub fn clear(&mut self) {
        self.timings.clear();
        self.timeline.clear();
        self.anchors.clear();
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
}

/// A run of a wave that its machine will not touch again.
#[derive(Clone, Debug, Default)]
pub struct RawPiece {
    pub info: WaveInfo,
    pub circumstances: Circumstances,
    pub buffers: Buffers,
    pub last: bool,
    /// No instruction that the machine has yet to deliver, this piece's included, begins earlier.
    pub horizon: i64,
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

    pub fn into_piece(self) -> WavePiece<'a> {
        WavePiece { parts: self }
    }
}

pub fn stream_info(generation: Generation) -> StreamInfo {
    StreamInfo { generation, traced_cu: 0, traced_simd: None, double_buffered: false }
}

pub fn diagnostic(kind: DiagnosticKind, byte_offset: u64) -> Diagnostic {
    Diagnostic { kind, byte_offset }
}

pub fn packet_loss(time: i64) -> DiagnosticKind {
    DiagnosticKind::PacketLoss { time }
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
