//! What the wave machines of all generations share: their output, and waves that leave in pieces.
//!
//! This crate is part of `att-decoder` and has no stable interface of its own.

mod occupancy;
mod outbox;
mod spares;
mod stream;
mod timeline;
mod track;

use att_records::{StreamInfo, StreamSummary};
use att_tokens::bulk::{Recorder, Tape};

pub use occupancy::{Location, LocationMap, Resident};
pub use outbox::{BATCH, Item, MAX_DIAGNOSTICS_PER_KIND, Outbox};
pub use spares::Spares;
pub use stream::Stream;
pub use timeline::OpenSpan;
pub use track::{HOLD_RECORDS, MARGIN_RECORDS, MAX_WHOLE_WAVE_RECORDS, PIECE_RECORDS, Track};

/// Turns the blocks of one stream into records and into waves without PCs.
pub trait Machine: Send {
    /// What the header says.
    fn info(&self) -> StreamInfo;

    /// How far past a block it must be able to read.
    fn look_ahead(&self) -> usize;

    /// The two steps that each block takes. They can run on different threads.
    fn halves(&mut self) -> (&mut dyn Recorder, &mut dyn Builder);

    /// Gives up everything that is still held, after the last block of a stream of `length` bytes.
    fn finish(&mut self, length: u64) -> StreamSummary;
}

/// The half of a machine that makes records and waves from tokens.
pub trait Builder: Send {
    /// Takes the next blocks from the other half.
    fn play(&mut self, tape: &Tape);

    /// What it has produced.
    fn outbox(&mut self) -> &mut Outbox;
}
