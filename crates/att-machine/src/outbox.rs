//! A machine's output, on its way to stitching and the sink.

use att_records::{
    CounterSample, Diagnostic, Dispatch, Event, Notice, Occupancy, OtherSimd, RawPiece, Realtime,
    ShaderData, Sink,
};

use crate::{Batched, Spares};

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

impl Item {
    /// Gives it to `sink`, and its memory to `spares`. A wave is passed over: it has to be stitched first.
    #[inline]
    pub fn deliver(&mut self, spares: &mut Spares, sink: &mut dyn Sink) {
        macro_rules! batch {
            ($method:ident, $batch:ident) => {{
                sink.$method($batch);
                spares.give_batch($batch);
            }};
        }
        match self {
            Self::Wave(_) => {}
            Self::Diagnostic(diagnostic) => sink.diagnostic(diagnostic),
            Self::Dispatch(dispatch) => sink.dispatch(dispatch),
            Self::DispatchEnd(index) => sink.dispatch_end(*index),
            Self::Event(event) => sink.event(event),
            Self::Occupancy(batch) => batch!(occupancy, batch),
            Self::Counters(batch) => batch!(counters, batch),
            Self::ShaderData(batch) => batch!(shader_data, batch),
            Self::OtherSimd(batch) => batch!(other_simd, batch),
            Self::Realtime(batch) => batch!(realtime, batch),
            Self::RealtimeFrequency(hertz) => sink.realtime_frequency(*hertz),
            Self::Notice(notice) => sink.notice(*notice),
        }
    }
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
    pub fn flush<T: Batched>(&mut self, batch: &mut Vec<T>) {
        if !batch.is_empty() {
            self.items.push(T::item(std::mem::take(batch)));
        }
    }

    /// Adds `record` to `batch`, and sends that once it is full.
    #[inline]
    pub fn gather<T: Batched>(&mut self, batch: &mut Vec<T>, record: T) {
        self.spare.equip(batch);
        // A batch that has come this far is likely to fill, and growing it step by step costs more.
        const LIKELY_TO_FILL: usize = BATCH / 64;
        if batch.len() == LIKELY_TO_FILL {
            batch.reserve_exact(BATCH - batch.len());
        }
        batch.push(record);
        if batch.len() >= BATCH {
            self.flush(batch);
        }
    }
}
