//! What is known about a stream as a whole.

use crate::{Generation, coded_enum};

/// What a stream's header says. A stream is the trace of one shader engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StreamInfo {
    /// The token format.
    pub generation: Generation,
    /// The number of its shader engine: what the decoder was told, or else what a gfx9 header says.
    #[cfg_attr(feature = "serde", serde(default))]
    pub engine: Option<u32>,
    /// The compute unit whose instructions are traced, numbered as in
    /// [`WaveInfo::cu`](crate::WaveInfo::cu).
    pub traced_cu: u8,
    /// Whether `traced_cu` and `traced_simd` mean nothing, as for a viewer's folder without a wave.
    #[cfg_attr(feature = "serde", serde(default))]
    pub is_traced_unit_unknown: bool,
    /// The SIMD whose instructions are traced. gfx9 has `None` and can trace all four.
    pub traced_simd: Option<u8>,
    /// Whether the capture rotated between buffers.
    pub double_buffered: bool,
}

/// Totals of a stream that has been decoded to its end.
///
/// Waves and instructions are counted only as far as the sink [wants](crate::Wants) them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StreamSummary {
    /// The stream's length.
    pub bytes: u64,
    /// The clock after the last token.
    pub end_time: i64,
    /// Dispatches.
    pub dispatches: u64,
    /// Waves launched on any compute unit.
    pub launches: u64,
    /// Waves on the traced compute unit.
    pub waves: u64,
    /// Those of them whose end the stream lacks.
    pub unfinished_waves: u64,
    /// Their instruction records, other than those of [`Category::Context`](crate::Category).
    pub instructions: u64,
    /// Those instruction records that have a program counter.
    pub placed_instructions: u64,
    /// How often the hardware reported lost packets, or the decoder was told of a gap.
    pub packet_losses: u64,
    /// Diagnostics that were left out because many of their kind came before.
    pub omitted_diagnostics: u64,
    /// Whether the sink [had enough](crate::Stop::Enough) before the end. Then `bytes` says how far the
    /// stream was read, and the other totals are 0.
    pub is_partial: bool,
}

coded_enum! {
    /// The coarse warnings of the C interface. A [`Diagnostic`](crate::Diagnostic) says more.
    Notice {
        /// No warning.
        #[default]
        None = 0 "none",
        /// The hardware dropped part of the stream.
        DataLost = 1 "data_lost",
        /// Some wave could not be followed through its code to the end.
        StitchIncomplete = 2 "stitch_incomplete",
        /// Some wave has no end.
        WaveIncomplete = 3 "wave_incomplete",
    }
}
