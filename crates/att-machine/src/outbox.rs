//! A machine's output, on its way to stitching and the sink.

use att_records::{
    CounterSample, Diagnostic, Dispatch, Event, Notice, Occupancy, OtherSimd, RawPiece, Realtime,
    ShaderData,
};

use crate::Spares;

/// How many records of one kind go out together.
pub const BATCH: usize = 1 << 16;

/// How many diagnostics of one kind a stream delivers, besides the first of each dispatch. The rest
/// are only counted.
pub const MAX_DIAGNOSTICS_PER_KIND: u64 = 100;

/// One call of a sink.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Item {
    Dispatch(Dispatch),
    DispatchEnd(u32),
    Event(Event),
    Wave(RawPiece),
    Occupancy(Vec<Occupancy>),
    Counters(Vec<CounterSample>),
    ShaderData(Vec<ShaderData>),
    OtherSimd(Vec<OtherSimd>),
    Realtime(Vec<Realtime>),
    RealtimeFrequency(u64),
    Notice(Notice),
    Diagnostic(Diagnostic),
}

/// Items going out, and the emptied buffers of waves coming back.
#[derive(Debug, Default)]
pub struct Outbox {
    /// In order of delivery.
    pub items: Vec<Item>,
    /// Empty, but with room.
    pub spare: Spares,
}

/// A copy of a machine starts with an empty one.
impl Clone for Outbox {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Outbox {
    /// Sends the records of `batch` as one item, unless there are none.
    pub fn flush<T>(&mut self, batch: &mut Vec<T>, item: fn(Vec<T>) -> Item) {
        if !batch.is_empty() {
            self.items.push(item(std::mem::take(batch)));
        }
    }

    /// Adds `record` to `batch`, and sends that once it is full.
    #[inline]
    pub fn gather<T>(&mut self, batch: &mut Vec<T>, record: T, item: fn(Vec<T>) -> Item) {
        // A batch that has come this far is likely to fill, and growing it step by step costs more.
        const LIKELY_TO_FILL: usize = BATCH / 64;
        if batch.len() == LIKELY_TO_FILL {
            batch.reserve_exact(BATCH - batch.len());
        }
        batch.push(record);
        if batch.len() >= BATCH {
            self.flush(batch, item);
        }
    }
}
