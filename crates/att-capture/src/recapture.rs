//! How to make a better capture, in the terms of the tool that made this one.

use att_stream::{DiagnosticKind, Distrust, Generation};

use crate::provenance::Tool;

/// Compute units from this number on are in the second shader array, which cannot be selected for tracing.
pub const SECOND_ARRAY: u8 = 0x80;

/// What to change for the next capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recapture {
    /// The buffer was full.
    LargerBuffer,
    /// The hardware could not write all that it had to.
    LessData,
    /// No wave ran where one could have been traced.
    MoreEngines,
    /// Waves ran on another compute unit or, from gfx10 on, another SIMD.
    OtherUnit {
        /// One that had waves.
        cu: u8,
        /// Its SIMD that had, where only one can be traced.
        simd: Option<u8>,
    },
    /// Only launches and ends were traced.
    Instructions,
    /// The hardware wrote nothing.
    Anything,
}

impl Recapture {
    /// The one that would avoid a diagnostic of this `kind`, if it takes another capture.
    pub fn for_diagnostic(kind: &DiagnosticKind) -> Option<Self> {
        match kind {
            DiagnosticKind::Empty | DiagnosticKind::AllZero => Some(Self::Anything),
            DiagnosticKind::PacketLoss { .. }
            | DiagnosticKind::Untrusted { cause: Distrust::PacketLoss, .. } => Some(Self::LessData),
            DiagnosticKind::UnfinishedWaves { .. } => Some(Self::LargerBuffer),
            _ => None,
        }
    }

    /// For traced waves that had little to do, given a compute unit that had more.
    pub fn for_work_on(unit: Option<u8>) -> Self {
        match unit {
            Some(cu) if cu < SECOND_ARRAY => Self::OtherUnit { cu, simd: None },
            _ => Self::MoreEngines,
        }
    }

    /// What to do, for one who uses `tool` on a GPU of this `generation`.
    pub fn in_words(self, tool: Tool, generation: Option<Generation>) -> String {
        let words = match (self, tool) {
            (Self::LargerBuffer, _) => {
                let setting = match tool {
                    Tool::Rocprofv3 => "rocprofv3's --att-buffer-size",
                    Tool::Tinygrad => "SQTT_BUFFER_SIZE",
                    _ => "the size of the trace buffer in the tool that captured it",
                };
                return format!(
                    "the buffer filled up or the file was cut: raise {setting}, trace less, or copy the file again"
                );
            }
            (Self::LessData, Tool::Rocprofv3) if generation == Some(Generation::Gfx9) => {
                "make the hardware write less: trace fewer SIMDs (--att-simd-select) or engines \
                 (--att-shader-engine-mask), or sample counters less often"
            }
            (Self::LessData, Tool::Rocprofv3) => {
                "make the hardware write less: trace fewer engines (--att-shader-engine-mask)"
            }
            (Self::LessData, Tool::Tinygrad) => {
                "make the hardware write less: trace fewer engines (SQTT_ITRACE_SE_MASK)"
            }
            (Self::LessData, _) => {
                "make the hardware write less: trace the instructions of fewer engines"
            }
            (Self::OtherUnit { cu, simd }, Tool::Rocprofv3) => {
                let select =
                    simd.map(|simd| format!(" --att-simd-select {simd}")).unwrap_or_default();
                let otherwise = Self::MoreEngines.in_words(tool, generation);
                return format!(
                    "trace a CU that has work with rocprofv3's --att-target-cu {cu}{select}, {otherwise}"
                );
            }
            (Self::MoreEngines, Tool::Rocprofv3) => {
                "trace more engines with --att-shader-engine-mask, or launch a larger grid"
            }
            (Self::MoreEngines | Self::OtherUnit { .. }, Tool::Tinygrad) => {
                "keep all waves on the traced engines with SQTT_LIMIT_SE=2, or launch a larger grid"
            }
            (Self::MoreEngines | Self::OtherUnit { .. }, _) => {
                "launch a larger grid, so that waves reach the traced unit"
            }
            (Self::Instructions, Tool::Rocprofv3) => {
                "enable instruction tracing on an engine and SIMD that run waves (--att-simd-select)"
            }
            (Self::Instructions, Tool::Tinygrad) => {
                "trace the instructions of an engine that runs waves (SQTT_ITRACE_SE_MASK)"
            }
            (Self::Instructions, _) => "turn instruction timing on in the tool that captured it",
            (Self::Anything, _) => {
                let filter = if tool == Tool::Rocprofv3 { " (--kernel-include-regex)" } else { "" };
                return format!(
                    "the hardware wrote nothing: capture again, and check that the kernel ran{filter}, that the GPU \
                     supports thread trace and that no other profiler holds it"
                );
            }
        };
        words.to_owned()
    }
}
