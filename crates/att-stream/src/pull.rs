//! Records that the caller pulls from an iterator.

use std::collections::VecDeque;
use std::fmt;
use std::io::Read;
use std::iter::FusedIterator;
use std::path::PathBuf;

use crate::collect::Assembly;
use crate::{
    Code, CounterSample, Decoder, Diagnostic, Dispatch, Error, Event, InstructionSource, Notice,
    Occupancy, OtherSimd, Realtime, ShaderData, Sink, StreamInfo, StreamSummary, Threads, Wants,
    Wave, WavePiece,
};

/// How much of the stream is decoded whenever the records run out.
const REFILL_BYTES: u64 = 256 << 10;

/// One owned record. Each kind stands for the method of [`Sink`] that has the same name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Record {
    /// The stream begins.
    Begin(StreamInfo),
    /// A kernel was launched.
    Dispatch(Dispatch),
    /// The dispatch with this index has had all its waves and occupancy.
    DispatchEnd(u32),
    /// Something happened to the shader engine.
    Event(Event),
    /// A traced wave, whole.
    Wave(Wave),
    /// A wave took or left its slot.
    Occupancy(Occupancy),
    /// Performance counters were sampled.
    Counters(CounterSample),
    /// A wave wrote a value into the trace.
    ShaderData(ShaderData),
    /// The neighbouring SIMD issued a memory instruction.
    OtherSimd(OtherSimd),
    /// The constant-rate clock was read.
    Realtime(Realtime),
    /// The rate of that clock in hertz.
    RealtimeFrequency(u64),
    /// A warning of the C interface.
    Notice(Notice),
    /// Something is wrong or deserves a remark.
    Diagnostic(Diagnostic),
    /// The stream has ended.
    End(StreamSummary),
}

struct RecordQueue {
    wants: Wants,
    records: VecDeque<Record>,
    assembly: Assembly,
}

macro_rules! queue {
    ($($single:ident($type:ty) => $variant:ident,)* ; $($batch:ident($element:ty) => $each:ident,)*) => {
        $(fn $single(&mut self, record: $type) {
            self.records.push_back(Record::$variant(record.to_owned()));
        })*
        $(fn $batch(&mut self, batch: &[$element]) {
            self.records.extend(batch.iter().copied().map(Record::$each));
        })*
    };
}

impl Sink for RecordQueue {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.records.extend(self.assembly.add(piece).map(Record::Wave));
    }

    queue! {
        begin(&StreamInfo) => Begin,
        dispatch(&Dispatch) => Dispatch,
        dispatch_end(u32) => DispatchEnd,
        event(&Event) => Event,
        realtime_frequency(u64) => RealtimeFrequency,
        notice(Notice) => Notice,
        diagnostic(&Diagnostic) => Diagnostic,
        end(&StreamSummary) => End,
        ;
        occupancy(Occupancy) => Occupancy,
        counters(CounterSample) => Counters,
        shader_data(ShaderData) => ShaderData,
        other_simd(OtherSimd) => OtherSimd,
        realtime(Realtime) => Realtime,
    }
}

/// The records of one stream, decoded as they are asked for. An error comes last, after all that could
/// be decoded.
///
/// It is simpler than a [`Sink`], but slower, and holds the waves in flight whole.
///
/// ```
/// use att_decoder::{Capture, Record, Wants};
///
/// # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
/// for record in Capture::open(folder)?.traces()[0].records(Wants::WAVES)? {
///     if let Record::Wave(wave) = record? {
///         println!("the first wave to end has {} instructions", wave.instructions.len());
///         break;
///     }
/// }
/// # Ok::<(), att_decoder::Error>(())
/// ```
pub struct RecordIter<R, S = Code> {
    decoder: Decoder<S>,
    /// Gone once the stream has ended.
    reader: Option<R>,
    queue: RecordQueue,
    error: Option<Error>,
    /// The file that errors name.
    path: Option<PathBuf>,
}

impl<S: InstructionSource> Decoder<S> {
    /// The records of the stream that `reader` holds. Any stream under way is abandoned.
    pub fn records<R: Read>(mut self, reader: R, wants: Wants) -> RecordIter<R, S> {
        self.reset();
        let queue = RecordQueue { wants, records: VecDeque::new(), assembly: Assembly::default() };
        RecordIter { decoder: self, reader: Some(reader), queue, error: None, path: None }
    }
}

impl<R: Read, S: InstructionSource> Iterator for RecordIter<R, S> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.queue.records.is_empty()
            && let Some(reader) = &mut self.reader
        {
            let mut part = reader.take(REFILL_BYTES);
            let pushed = self.decoder.push_from(&mut part, Threads::One, &mut self.queue);
            if pushed.is_err() || part.limit() > 0 {
                self.reader = None;
                let finished = self.decoder.finish(&mut self.queue);
                self.error = pushed.and(finished).err();
            }
        }
        if let Some(record) = self.queue.records.pop_front() {
            return Some(Ok(record));
        }
        let error = self.error.take()?;
        Some(Err(self.path.iter().fold(error, Error::with_path)))
    }
}

impl<R: Read, S: InstructionSource> FusedIterator for RecordIter<R, S> {}

impl<R, S> fmt::Debug for RecordIter<R, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordIter").field("path", &self.path).finish_non_exhaustive()
    }
}

impl<R, S> RecordIter<R, S> {
    /// Has its errors name the file at `path`.
    #[must_use]
    pub fn with_path(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..self }
    }
}
