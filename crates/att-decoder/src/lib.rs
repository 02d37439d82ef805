//! Decodes AMD GPU thread traces (ATT, also called SQTT) into waves, occupancy, events and
//! per-instruction timings. It needs neither ROCm nor LLVM.
//!
//! ```
//! use att_decoder::{Capture, Sink, WavePiece};
//!
//! #[derive(Default)]
//! struct Stalls(u64);
//!
//! impl Sink for Stalls {
//!     fn wave(&mut self, piece: &WavePiece<'_>) {
//!         self.0 += piece.instructions().map(|inst| u64::from(inst.stall)).sum::<u64>();
//!     }
//! }
//!
//! # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
//! let mut stalls = Stalls::default();
//! for trace in Capture::open(folder)?.traces() {
//!     trace.decode(&mut stalls)?;
//! }
//! assert!(stalls.0 > 0);
//! # Ok::<(), att_decoder::Error>(())
//! ```
//!
//! |To|Use|
//! |---|---|
//! |decode a folder, a trace file, an `.rgp` file or buffers in memory|[`Capture`]|
//! |decode bytes as they arrive|[`Decoder`]|
//! |take records|[`Sink`]; [`Records`] to keep them all; [`Trace::records`] to pull them|
//! |show progress, or stop early|[`Sink::progress`], [`Sink::should_stop`], [`Cancellation`]|
//! |supply and read code|[`Code`], or an [`InstructionSource`] of your own|
//! |find dispatches without decoding waves|[`Scanner`], or [`ChunkScanner`] in a live profiler|
//! |decode any time window or wave again, without starting over|[`Index`]|
//! |keep only some dispatches|[`Cut`]|
//! |look at tokens|[`tokens`]|
//!
//! No input makes it panic, hang or grow without bound: see [`limits`]. Damage arrives as a
//! [`Diagnostic`], beside everything that could still be decoded.

mod capture;
mod code;
mod collect;
mod error;
mod index;
pub mod limits;
mod pull;
mod scan;
mod stream;
mod text;

pub use att_codeobj::{
    CodeObject, CodeSection, Error as CodeObjectError, Kernel, SourceFrame, Symbol,
};
pub use att_isa as isa;
#[doc(hidden)]
pub use att_records::raw::KeptPiece;
pub use att_records::{
    Cancellation, Category, CounterSample, Diagnostic, DiagnosticKind, Dispatch, Distrust, Event,
    EventKind, Generation, Instruction, Limit, Notice, Occupancy, OtherSimd, Pc, Realtime,
    Severity, ShaderData, Sink, Site, StateSpan, Stop, StreamInfo, StreamSummary, Wants, WaveInfo,
    WavePiece, WaveState,
};
pub use att_stitch::{InstructionSource, Line, LineClass, NoCode};
pub use att_tokens as tokens;
pub use capture::{Capture, PassedOver, Placement, Trace};
#[doc(hidden)]
pub use capture::{Plain, Replay, Replayed, StoredFile};
pub use code::{Code, Listing};
#[doc(hidden)]
pub use code::{FunctionExtent, ListedInstruction, ListingBuilder, SpareListing, chip};
pub use collect::{Records, Wave};
pub use error::{Error, ErrorKind};
pub use index::Index;
pub use pull::{Record, RecordIter};
pub use scan::{ChunkError, ChunkScanner, Continuity, Cut, Scanner};
#[doc(hidden)]
pub use stream::{ChunkReport, Errand, Stage, Tuning};
pub use stream::{Decoder, Threads};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
