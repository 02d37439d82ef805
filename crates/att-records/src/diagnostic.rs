//! What went wrong, or deserves a remark, in a stream.

use std::fmt;
use std::ops::Range;

use crate::{Category, Generation, Pc};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Severity {
    /// Ordinary captures have these.
    Note,
    /// The stream is sound, but part of the result is missing.
    Warning,
    /// Part of the result is lost or cannot be trusted.
    Damage,
}

impl Severity {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Damage => "damage",
        }
    }
}

/// Why some instructions of a wave cannot be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Distrust {
    /// Packets were lost while the wave ran, or a gap in the stream took its launch.
    PacketLoss,
    /// The code stopped matching the trace.
    Mismatch,
    /// The wave jumped to a place that the trace or the code does not give.
    LostJump,
}

/// A cap on something that input can grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Limit {
    /// Instructions of one gfx9 wave that wait for their type.
    UntypedInstructions,
    /// Unfinished waves that were replaced in one slot.
    WavesPerSlot,
    /// Instructions of one wave that is delivered whole.
    InstructionsPerWave,
    /// Code objects loaded at once.
    CodeObjects,
    /// Records held back until the profiler's channel is known to be on.
    UnprovenRecords,
    /// Counter samples held back for gap filling.
    CounterSamples,
    /// Distinct instructions looked up in the code.
    Sites,
    /// Cycles of one instruction or one span of a timeline, which have 31 bits.
    Cycles,
    /// The time for which a flush waits for tokens of a wave that has ended. Only a damaged stream has later ones.
    LateTokens,
}

/// What a [`Diagnostic`] reports. `wave` is a [`WaveInfo::id`](crate::WaveInfo::id).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// The stream has no bytes, or a gfx9 header and nothing else.
    Empty,
    /// Every byte of the stream is zero, apart from its header.
    AllZero,
    /// The stream does not start with a known header.
    NotATrace,
    /// The stream ends inside a token.
    PartialToken,
    /// A token cannot have come from the hardware, and was passed over.
    InvalidToken,
    /// The hardware dropped part of the stream.
    #[non_exhaustive]
    PacketLoss {
        /// When.
        time: i64,
    },
    /// No wave ran on the traced compute unit.
    #[non_exhaustive]
    NoTracedWaves {
        /// The compute unit that was traced.
        traced_cu: u8,
        /// The compute units that did run waves, in order. It holds `traced_cu` if waves ran only
        /// on SIMDs or a shader array that were not traced.
        active_cus: Vec<u8>,
    },
    /// The stream ends while traced waves are running: its buffer filled up, or it was cut.
    #[non_exhaustive]
    UnfinishedWaves {
        /// How many.
        count: u64,
        /// When the stream ends.
        time: i64,
    },
    /// A wave was launched into, or jumped to, code that is not at hand. Reported once for each
    /// code object in each dispatch.
    #[non_exhaustive]
    MissingCode {
        /// The first such place.
        pc: Pc,
    },
    /// The code does not match the trace. Reported at the first mismatch of a wave.
    #[non_exhaustive]
    Mismatch {
        /// The wave.
        wave: u64,
        /// The index of the instruction record within the wave.
        index: u64,
        /// The instruction that the code has there.
        pc: Pc,
        /// What the trace has there.
        category: Category,
    },
    /// The program counters of some of a wave's instructions are guesses.
    #[non_exhaustive]
    Untrusted {
        /// The wave.
        wave: u64,
        /// The indices of those instruction records within the wave.
        instructions: Range<u64>,
        /// Why.
        cause: Distrust,
    },
    /// A cap was reached, and what lay beyond it was dropped or delivered early.
    LimitReached(Limit),
    /// A wave passed an instruction whose opcode is not known. Reported once for each place.
    #[non_exhaustive]
    UnknownInstruction {
        /// Where it is.
        pc: Pc,
        /// Its first word.
        word: u32,
        /// Whether its format is known, which gives its length and class. Otherwise it is taken to be
        /// one word that leaves no record.
        has_format: bool,
    },
    /// The file holds records that rocprofv2 has already decoded, and no tokens.
    DecodedRecords,
    /// The decoder was told that part of the stream is missing here.
    #[non_exhaustive]
    Gap {
        /// When the last token before it came. The clock goes on from there.
        time: i64,
    },
    /// A stitcher was given a wave of another generation than its own, and has not placed it.
    #[non_exhaustive]
    OtherGeneration {
        /// The wave.
        wave: u64,
        /// Its generation.
        generation: Generation,
    },
}

/// A finding about a stream, delivered beside whatever could be decoded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Diagnostic {
    /// What was found.
    pub kind: DiagnosticKind,
    /// The byte of the stream where it was found. For a wave, that is where it was launched.
    pub byte_offset: u64,
    /// The [`index`](crate::Dispatch::index) of the dispatch that it is about: that of its wave, or else
    /// the latest. `None` if it is about the stream as a whole, or from before any dispatch.
    pub dispatch: Option<u32>,
}

impl Diagnostic {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        use DiagnosticKind::{MissingCode, NoTracedWaves, PartialToken, UnknownInstruction};
        match self.kind {
            PartialToken | NoTracedWaves { .. } => Severity::Note,
            UnknownInstruction { has_format: true, .. } => Severity::Note,
            MissingCode { .. } | UnknownInstruction { .. } => Severity::Warning,
            _ => Severity::Damage,
        }
    }

    /// A short name for the kind in snake case, such as `packet_loss`.
    pub fn name(&self) -> &'static str {
        match self.kind {
            DiagnosticKind::Empty => "empty",
            DiagnosticKind::AllZero => "all_zero",
            DiagnosticKind::NotATrace => "not_a_trace",
            DiagnosticKind::PartialToken => "partial_token",
            DiagnosticKind::InvalidToken => "invalid_token",
            DiagnosticKind::PacketLoss { .. } => "packet_loss",
            DiagnosticKind::NoTracedWaves { .. } => "no_traced_waves",
            DiagnosticKind::UnfinishedWaves { .. } => "unfinished_waves",
            DiagnosticKind::MissingCode { .. } => "missing_code",
            DiagnosticKind::Mismatch { .. } => "mismatch",
            DiagnosticKind::Untrusted { .. } => "untrusted",
            DiagnosticKind::LimitReached(_) => "limit_reached",
            DiagnosticKind::UnknownInstruction { .. } => "unknown_instruction",
            DiagnosticKind::DecodedRecords => "decoded_records",
            DiagnosticKind::Gap { .. } => "gap",
            DiagnosticKind::OtherGeneration { .. } => "other_generation",
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "byte {}: {}", self.byte_offset, self.kind)
    }
}

impl fmt::Display for DiagnosticKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("the trace is empty"),
            Self::AllZero => f.write_str("the trace buffer holds only zeros"),
            Self::NotATrace => f.write_str("not a thread trace: it has no known header"),
            Self::PartialToken => f.write_str("the trace ends inside a token"),
            Self::InvalidToken => f.write_str("a token that no hardware writes was passed over"),
            Self::PacketLoss { time } => write!(f, "packets were lost at cycle {time}"),
            Self::NoTracedWaves { traced_cu, active_cus } if active_cus.is_empty() => {
                write!(f, "no wave ran on the traced CU {traced_cu} or on any other")
            }
            Self::NoTracedWaves { traced_cu, active_cus } => {
                let traced = cu_name(*traced_cu);
                if active_cus.contains(traced_cu) {
                    return write!(f, "waves ran on CU {traced}, but not on its traced SIMDs");
                }
                let active = Vec::from_iter(active_cus.iter().map(|&cu| cu_name(cu))).join(", ");
                write!(f, "no wave was traced on CU {traced}; waves ran on CUs {active}")
            }
            Self::UnfinishedWaves { count, time } => {
                let plural = if *count == 1 { "" } else { "s" };
                write!(f, "the trace ends at cycle {time} with {count} unfinished wave{plural}")
            }
            Self::MissingCode { pc } if pc.code_object == 0 => {
                write!(f, "no code object covers address {pc}")
            }
            Self::MissingCode { pc } => write!(
                f,
                "code object {} is missing, or has no code at {:#x}",
                pc.code_object, pc.address
            ),
            Self::Mismatch { wave, index, pc, category } => write!(
                f,
                "wave {wave}: record {index} is {category}, which does not match the code at {pc}"
            ),
            Self::Untrusted { wave, instructions: Range { start, end }, cause } => {
                let last = end.saturating_sub(1);
                write!(f, "wave {wave}: records {start} to {last} cannot be trusted: {cause}")
            }
            Self::LimitReached(limit) => write!(f, "reached the limit on {limit}"),
            Self::UnknownInstruction { pc, word, has_format } => {
                let outcome = match has_format {
                    true => "its format gives its length and class, so only its text is missing",
                    false => "it is of no known format, so what follows it may be misplaced",
                };
                write!(f, "a wave passed the unknown instruction {word:#010x} at {pc}: {outcome}")
            }
            Self::Gap { time } => write!(f, "part of the stream is missing after cycle {time}"),
            Self::OtherGeneration { wave, generation } => write!(
                f,
                "wave {wave} is of {generation}, and the stitcher is for another generation"
            ),
            Self::DecodedRecords => f.write_str(
                "not a thread trace: it holds records that rocprofv2 has already decoded",
            ),
        }
    }
}

/// A compute unit's number in records, as profilers count: without the bit of its shader array.
fn cu_name(cu: u8) -> String {
    const SECOND_ARRAY: u8 = 0x80;
    match cu & SECOND_ARRAY {
        0 => cu.to_string(),
        _ => format!("{} of the second array", cu & !SECOND_ARRAY),
    }
}

impl fmt::Display for Distrust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PacketLoss => "packets were lost",
            Self::Mismatch => "the code does not match the trace",
            Self::LostJump => "the target of a jump is unknown",
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UntypedInstructions => "instructions that wait for their type",
            Self::WavesPerSlot => "unfinished waves in one slot",
            Self::InstructionsPerWave => "instructions in one whole wave",
            Self::CodeObjects => "loaded code objects",
            Self::UnprovenRecords => "records held until the profiler's channel is proven",
            Self::CounterSamples => "counter samples held for gap filling",
            Self::Sites => "distinct instructions",
            Self::Cycles => "the cycles of one instruction (2^31), so a longer one is cut short",
            Self::LateTokens => "tokens after a wave's end, so a wave that was flushed lacks them",
        })
    }
}
