//! Decodes AMD GPU thread traces into waves, occupancy, events and instruction timings.

mod collect;

pub use att_records::{
    Category, CounterSample, Diagnostic, DiagnosticKind, Dispatch, Distrust, Event, EventKind,
    Generation, Instruction, Limit, Notice, Occupancy, OtherSimd, Pc, Realtime, Severity,
    ShaderData, Sink, Site, StateSpan, StreamInfo, StreamSummary, Wants, WaveInfo, WavePiece,
    WaveState,
};
pub use att_stitch::{InstructionSource, Line, LineClass, NoCode};
pub use att_tokens as tokens;
pub use collect::{Records, Wave};
