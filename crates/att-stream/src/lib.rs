//! Decodes one stream of a thread trace from its bytes. It knows no file.
//!
//! `att-decoder` re-exports what programs need of this crate, beside the means to open captures. The rest is
//! for those who build such means: code that is read when it is first needed, and work that a sink shares
//! with the decoder's threads.

mod bounds;
mod clock;
mod code;
mod collect;
pub mod disassembly;
mod error;
mod index;
pub mod limits;
mod live;
mod pull;
mod recording;
mod scan;
mod stream;

pub use att_codeobj::{
    CodeObject, CodeSection, Error as CodeObjectError, Kernel, SourceFrame, Symbol,
};
pub use att_isa as isa;
pub use att_records::raw::KeptPiece;
pub use att_records::{
    Cancellation, Category, CounterSample, Diagnostic, DiagnosticKind, Dispatch, Distrust, Event,
    EventKind, Generation, Instruction, Limit, Notice, Occupancy, OtherSimd, Pc, Realtime,
    Severity, ShaderData, Sink, Site, StateSpan, Stop, StreamInfo, StreamSummary, Wants, WaveInfo,
    WavePiece, WaveState,
};
pub use att_stitch::{InstructionSource, Line, LineClass, NoCode, Snapshot, chip};
pub use att_tokens as tokens;
pub use clock::{ClockCurve, ClockReadings};
pub use code::{
    Code, CodeFile, Declarations, Declared, FunctionExtent, LazyObject, ListedInstruction, Listing,
    ListingBuilder, Placement, SpareListing,
};
pub use collect::{RecordedStream, Records, Wave};
pub use error::{BadCompression, Error, ErrorKind};
pub use index::{Index, IndexPart};
pub use live::ChunkDecoder;
pub use pull::{Record, RecordIter};
pub use recording::Recording;
pub use scan::{ChunkError, ChunkScanner, Continuity, Cut, Scanner};
pub use stream::{ChunkReport, Decoder, Errand, Stage, Threads, Tuning};
