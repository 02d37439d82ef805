//! Which records a sink asks for.

use std::ops::BitOr;

const OCCUPANCY: u16 = 1;
/// Traced waves and the timings of their instructions.
pub(crate) const WAVES: u16 = 1 << 1;
const PROGRAM_COUNTERS: u16 = 1 << 2;
const COUNTERS: u16 = 1 << 3;
const SHADER_DATA: u16 = 1 << 4;
const OTHER_SIMD: u16 = 1 << 5;
const REALTIME: u16 = 1 << 6;
const TIMELINES: u16 = 1 << 7;
pub(crate) const SECTION_BATCHES: u16 = 1 << 13;
const DISPATCH_ENDS: u16 = 1 << 14;
const WHOLE_WAVES: u16 = 1 << 15;

/// The records that a [`Sink`](crate::Sink) asks for. The decoder skips the work behind the others.
///
/// Dispatches, events and diagnostics are always delivered. Combine values with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wants(pub(crate) u16);

impl Wants {
    /// Only what is always delivered.
    pub const NOTHING: Self = Self(0);
    /// Starts and ends of waves on every compute unit.
    pub const OCCUPANCY: Self = Self(OCCUPANCY);
    /// Traced waves with their instructions and timelines, but with no instruction placed. No code
    /// is read, so the few timings that depend on it are left as the hardware gave them.
    pub const TIMINGS: Self = Self(WAVES | TIMELINES);
    /// Traced waves whose instructions have program counters. It includes [`Wants::TIMINGS`].
    pub const WAVES: Self = Self(WAVES | PROGRAM_COUNTERS | TIMELINES);
    /// The same without timelines, which is faster.
    /// [`WavePiece::timeline`](crate::WavePiece::timeline) may then be empty.
    pub const INSTRUCTIONS: Self = Self(WAVES | PROGRAM_COUNTERS);
    /// Streamed performance counters.
    pub const COUNTERS: Self = Self(COUNTERS);
    /// Values written by `s_ttracedata`.
    pub const SHADER_DATA: Self = Self(SHADER_DATA);
    /// Memory instructions of the neighbouring SIMD.
    pub const OTHER_SIMD: Self = Self(OTHER_SIMD);
    /// Readings of the constant-rate clock.
    pub const REALTIME: Self = Self(REALTIME);
    /// Every kind of record.
    pub const ALL: Self =
        Self(OCCUPANCY | Self::WAVES.0 | COUNTERS | SHADER_DATA | OTHER_SIMD | REALTIME);
    /// Asks for each wave in one piece, so that memory grows with the longest waves. It is not part
    /// of [`Wants::ALL`]. A wave of more than 2²⁶ instructions is still split.
    pub const WHOLE_WAVES: Self = Self(WHOLE_WAVES);
    /// Asks for [`Sink::dispatch_end`](crate::Sink::dispatch_end), so that a sink can let go of finished
    /// dispatches. It is not part of [`Wants::ALL`], since it makes batches of occupancy smaller.
    pub const DISPATCH_ENDS: Self = Self(DISPATCH_ENDS);

    /// Whether everything in `other` is asked for.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Wants {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
