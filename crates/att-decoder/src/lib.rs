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
//! |decode a folder, a trace file, an `.rgp` file, a viewer's folder or buffers in memory|[`Capture`]|
//! |decode bytes as they arrive|[`Decoder`]|
//! |decode numbered chunks that can be late or lost, while code comes and goes|[`ChunkDecoder`]|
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

#[cfg(feature = "capture")]
pub use att_capture::{
    Capture, Gpu, Group, Launch, OtherLaunches, PassedOver, Tool, Trace, listing,
};
pub use att_stream::{
    Cancellation, Category, ChunkDecoder, ChunkError, ChunkScanner, Code, CodeObject,
    CodeObjectError, CodeSection, Continuity, CounterSample, Cut, Decoder, Diagnostic,
    DiagnosticKind, Dispatch, Distrust, Error, ErrorKind, Event, EventKind, Generation, Index,
    IndexPart, Instruction, InstructionSource, Kernel, Limit, Line, LineClass, ListedInstruction,
    Listing, ListingBuilder, NoCode, Notice, Occupancy, OtherSimd, Pc, Placement, Realtime, Record,
    RecordIter, RecordedStream, Records, Scanner, Severity, ShaderData, Sink, Site, Snapshot,
    SourceFrame, StateSpan, Stop, StreamInfo, StreamSummary, Symbol, Threads, Wants, Wave,
    WaveInfo, WavePiece, WaveState, isa, tokens,
};

/// Caps on what an input can make the library hold or do. All lie well above real use, and a later release
/// may raise them.
pub mod limits {
    #[cfg(feature = "capture")]
    pub use att_capture::limits::*;
    pub use att_stream::limits::*;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
