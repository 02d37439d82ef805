//! Decoding one stream: a front that makes records from bytes, and a back that delivers them.

mod ahead;
mod back;
mod chunks;
mod control;
mod front;
mod header;
mod piece;
mod stitching;
mod versions;

use std::fmt;
use std::io::{self, Read};
use std::sync::mpsc::Receiver;

use att_machine::{Machine, Spares};
use att_stitch::Stitcher;

use crate::index::SectionEnd;
use crate::{Code, Error, Generation, InstructionSource, Sink, StreamSummary, Wants};
use back::Back;
use chunks::{ChunkJob, Parcel};
use front::{DecodeSettings, Destination, Front};

pub use chunks::{ChunkReport, Errand, Stage, Tuning};
pub(crate) use control::{Control, STEP_BYTES};
pub(crate) use header::{HEADER_BYTES, Opening};
pub(crate) use piece::read_pieces;

/// How many threads decode one stream. The records are the same for any number.
///
/// The caller's is one of them. It reads, looks up instructions and runs the sink, so none of these has
/// to be `Send`. The others last for one call, and each adds a few megabytes of memory. Where threads
/// cannot be started, as on WebAssembly, the caller's does all the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Threads {
    /// The caller's alone.
    #[default]
    One,
    /// Up to this many, and at least the caller's. Each needs 256 KiB of the stream to have work.
    Count(usize),
}

impl Threads {
    fn count(self) -> usize {
        match self {
            Self::One => 1,
            Self::Count(count) => count.max(1),
        }
    }
}

/// The stream that a decoder is in.
struct Stream {
    wants: Wants,
    opening: Opening,
    /// It exists once the header has come.
    front: Option<Front>,
    back: Back,
}

impl Stream {
    fn new(sink: &dyn Sink) -> Self {
        Self { wants: sink.wants(), opening: Opening::default(), front: None, back: Back::new() }
    }
}

/// What an index takes over from its first pass.
pub(crate) struct Surveyed {
    pub(crate) summary: StreamSummary,
    /// A machine for the same stream, at its start.
    pub(crate) fresh: Machine,
    pub(crate) stitcher: Stitcher,
}

/// Decodes streams that are pushed to it in pieces of any size. A stream is the trace of one shader
/// engine, such as an `.att` file holds.
///
/// Memory follows the waves in flight, and the records do not depend on how the bytes were split.
/// Give the same sink to every call for one stream.
///
/// ```
/// use att_decoder::{Decoder, NoCode, Records};
///
/// # let trace = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"),
/// #     "/../../samples/gemm/1_1_shader_engine_0_1.att"))?;
/// let mut decoder = Decoder::new(NoCode);
/// let mut records = Records::default();
/// for piece in trace.chunks(4096) {
///     decoder.push(piece, &mut records)?;
/// }
/// let summary = decoder.finish(&mut records)?;
/// assert_eq!(summary.waves, records.waves.len() as u64);
/// # Ok::<(), att_decoder::Error>(())
/// ```
pub struct Decoder<S = Code> {
    source: S,
    /// How often it has been changed.
    source_version: u32,
    engine: Option<u32>,
    stream: Option<Stream>,
    /// Memory that is kept from call to call and from stream to stream, to spare the allocator.
    spare: Spares,
    parcels: Vec<Parcel>,
    tuning: Tuning,
}

impl<S: InstructionSource> Decoder<S> {
    /// A decoder that looks instructions up in `source`.
    pub fn new(source: S) -> Self {
        Self {
            source,
            source_version: 0,
            engine: None,
            stream: None,
            spare: Spares::default(),
            parcels: Vec::new(),
            tuning: Tuning::default(),
        }
    }

    /// The size of chunks, and the times of their stages.
    #[cfg(feature = "tuning")]
    pub fn tuning(&mut self) -> &mut Tuning {
        &mut self.tuning
    }

    /// The source of instructions.
    pub fn source(&self) -> &S {
        &self.source
    }

    /// The source of instructions, to load or unload code.
    ///
    /// The change takes effect at this place in the stream: a wave whose launch has been pushed keeps the code that it
    /// had then, however late it is delivered. Each call begins a new [version](Self::source_version).
    pub fn source_mut(&mut self) -> &mut S {
        if let Some(Stream { front: Some(front), .. }) = &mut self.stream {
            front.keep_source(&self.source);
        }
        self.source_version = self.source_version.wrapping_add(1);
        &mut self.source
    }

    /// How often the source has been changed. It is the [`code_version`](crate::WaveInfo::code_version) of the waves
    /// that are launched from now on.
    pub fn source_version(&self) -> u32 {
        self.source_version
    }

    /// The same decoder, with the memory that it has warmed up, for another source.
    pub fn with_source<T: InstructionSource>(mut self, source: T) -> Decoder<T> {
        if self.stream.is_some() {
            self.source_mut();
        }
        let Self { source_version, engine, stream, spare, parcels, tuning, .. } = self;
        Decoder { source, source_version, engine, stream, spare, parcels, tuning }
    }

    /// Says which shader engine its streams are of, for [`StreamInfo`](crate::StreamInfo) and each wave.
    #[must_use]
    pub fn with_engine(self, engine: impl Into<Option<u32>>) -> Self {
        Self { engine: engine.into(), ..self }
    }

    /// Takes the next piece of a stream. Its records reach `sink` now or in a later call.
    ///
    /// # Errors
    ///
    /// Fails as soon as the stream is known to be no trace, or the sink has failed or been cancelled.
    /// [`finish`](Self::finish) or [`reset`](Self::reset) then readies the decoder for another.
    pub fn push(&mut self, piece: &[u8], sink: &mut dyn Sink) -> Result<(), Error> {
        let Stream { wants, opening, front, back } =
            self.stream.get_or_insert_with(|| Stream::new(sink));
        for mut step in piece.chunks(STEP_BYTES) {
            if back.control.is_stopped() {
                break;
            }
            let length = step.len();
            if front.is_none()
                && let Some((generation, header)) = opening.take(&mut step)
            {
                let settings =
                    DecodeSettings { generation, header, wants: *wants, engine: self.engine };
                let opened = Front::new(
                    settings,
                    &opening.taken(),
                    std::mem::take(&mut self.spare),
                    self.source_version,
                );
                back.begin(&opened.machine.info, sink);
                *front = Some(opened);
            }
            if let Some(front) = front {
                front.push(step, Destination { back, source: &mut self.source, sink });
            }
            back.control.advance(length, sink);
        }
        match opening.refusal() {
            Some(refusal) if !back.control.is_stopped() => Err(back.refuse(refusal, sink)),
            _ => back.control.check(),
        }
    }

    /// Takes all that `reader` has as the next pieces of a stream, without ending it.
    ///
    /// Threads run out of work at the end of each call, so give it at least a megabyte for each.
    ///
    /// # Errors
    ///
    /// As [`push`](Self::push), or if reading fails.
    pub fn push_from(
        &mut self,
        mut reader: impl Read,
        threads: Threads,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        self.read_to_end(&mut reader, threads, sink, None, None)?;
        self.push(&[], sink)
    }

    /// The same, and all threads share the errands that `sink` sends when it is told of progress. None is left
    /// afterwards, unless the sink has stopped the stream.
    pub fn push_with_errands(
        &mut self,
        reader: &mut dyn Read,
        threads: Threads,
        sink: &mut dyn Sink,
        errands: &Receiver<Errand<'_>>,
    ) -> Result<(), Error> {
        let read = self.read_to_end(reader, threads, sink, Some(errands), None);
        // A short stream ends before its first chunk.
        errands.try_iter().for_each(|errand| (errand.work)());
        read?;
        self.push(&[], sink)
    }

    /// Delivers now what is certain already: the waves that have ended, and the dispatches, events, occupancy, shader
    /// data and records of the other SIMD so far. Counters, clock readings and the ends of dispatches come at their
    /// usual time.
    ///
    /// The stream's records stay the same, and only their order can change. A call costs about as much as decoding
    /// 300 KiB, so make one when a result is wanted, and not after every small piece.
    ///
    /// From gfx10 on, a damaged stream can have tokens for a wave long after its end. If the wave has been flushed by
    /// then it lacks them, and the sink gets [`Limit::LateTokens`](crate::Limit::LateTokens).
    ///
    /// # Errors
    ///
    /// As [`push`](Self::push).
    pub fn flush(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        if let Some(Stream { front: Some(front), back, .. }) = &mut self.stream {
            front.flush(Destination { back, source: &mut self.source, sink });
        }
        self.push(&[], sink)
    }

    /// Says that bytes are missing here. The next piece must begin with a token, as the hardware's buffers do.
    ///
    /// The sink gets a [`Gap`](crate::DiagnosticKind::Gap), and the waves that were running end there, incomplete.
    /// The clock does not count the time that is missing, and offsets go on from the next multiple of 8 KiB. A later
    /// wave that the gap may have spoilt is [`Untrusted`](crate::DiagnosticKind::Untrusted).
    ///
    /// # Errors
    ///
    /// As [`push`](Self::push), or if the header is among the missing bytes. Nothing can be decoded without it.
    pub fn gap(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        let Stream { opening, front, back, .. } =
            self.stream.get_or_insert_with(|| Stream::new(sink));
        // A gfx9 header can be a piece of its own, and opens the stream only with a token after it.
        if front.is_none()
            && !back.control.is_stopped()
            && Generation::detect(&opening.taken()).is_ok()
        {
            const PADDING: [u8; 2] = [0; 2];
            self.push(&PADDING, sink)?;
            return self.gap(sink);
        }
        let Some(front) = front else {
            return Err(Error::unusable(
                "the start of the stream is missing",
                "it cannot be decoded without its header",
                Some(0),
            ));
        };
        front.gap(Destination { back, source: &mut self.source, sink });
        back.control.check()
    }

    /// Whether the sink has [stopped](Sink::should_stop) the stream under way. Further pieces are
    /// passed over.
    pub fn is_stopped(&self) -> bool {
        self.stream.as_ref().is_some_and(|stream| stream.back.control.is_stopped())
    }

    /// Ends the stream, delivers what was still held, and readies the decoder for another.
    ///
    /// # Errors
    ///
    /// Fails if the stream was empty or no trace, or if the sink has failed or been cancelled.
    pub fn finish(&mut self, sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        // Its table of the code is freed before the sink puts its results together.
        self.end_stream(sink, &mut drop)
    }

    /// `take_stitcher` gets the stream's stitcher, if it had a header.
    fn end_stream(
        &mut self,
        sink: &mut dyn Sink,
        take_stitcher: &mut dyn FnMut(Stitcher),
    ) -> Result<StreamSummary, Error> {
        let Stream { opening, front, mut back, .. } =
            self.stream.take().unwrap_or_else(|| Stream::new(sink));
        match front {
            None => back.close(Err(opening.final_refusal()), sink),
            Some(front) if back.control.is_stopped() => {
                take_stitcher(front.stitching.stitcher);
                back.control.partial_summary()
            }
            Some(front) => {
                let destination = Destination { back: &mut back, source: &mut self.source, sink };
                let (summary, stitching) = front.finish(destination, &mut self.spare);
                take_stitcher(stitching.stitcher);
                back.close(Ok(summary), sink)
            }
        }
    }

    /// Abandons the stream under way, if there is one, without telling any sink.
    pub fn reset(&mut self) {
        self.stream = None;
    }

    /// Decodes a whole stream, or the rest of one.
    ///
    /// # Errors
    ///
    /// As [`finish`](Self::finish).
    pub fn decode(&mut self, stream: &[u8], sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        // `finish` repeats any failure.
        let _ = self.push(stream, sink);
        self.finish(sink)
    }

    /// Decodes all that `reader` has, as a whole stream or the rest of one.
    ///
    /// # Errors
    ///
    /// As [`finish`](Self::finish), or if reading fails. What was read until then is decoded all the
    /// same.
    pub fn read(
        &mut self,
        mut reader: impl Read,
        threads: Threads,
        sink: &mut dyn Sink,
    ) -> Result<StreamSummary, Error> {
        let read = self.read_to_end(&mut reader, threads, sink, None, None);
        let summary = self.finish(sink);
        read?;
        summary
    }

    /// The same, and tells `observer` of the end of each section.
    pub(crate) fn survey(
        mut self,
        reader: &mut dyn Read,
        threads: Threads,
        sink: &mut dyn Sink,
        observer: &mut dyn FnMut(SectionEnd),
    ) -> Result<Surveyed, Error> {
        let read = self.read_to_end(reader, threads, sink, None, Some(observer));
        let settings = self.front().map(|front| front.settings);
        let mut stitcher = None;
        let summary = self.end_stream(sink, &mut |own| stitcher = Some(own));
        read?;
        let summary = summary?;
        // A sink can have enough before the header has come.
        let (settings, stitcher) = settings.zip(stitcher).ok_or(crate::ErrorKind::Cancelled)?;
        Ok(Surveyed { summary, fresh: settings.machine(), stitcher })
    }

    fn read_to_end(
        &mut self,
        reader: &mut dyn Read,
        threads: Threads,
        sink: &mut dyn Sink,
        errands: Option<&Receiver<Errand<'_>>>,
        observer: Option<&mut dyn FnMut(SectionEnd)>,
    ) -> io::Result<()> {
        let in_chunks = threads.count() > 1 || observer.is_some() || self.tuning.reports.is_some();
        // Chunks begin once the header has come.
        let has_more = in_chunks && self.front().is_some()
            || read_pieces(reader, |piece| {
                let goes_on = self.push(piece, sink).is_ok() && !self.is_stopped();
                goes_on && !(in_chunks && self.front().is_some())
            })?;
        match &mut self.stream {
            Some(Stream { front: Some(front), back, .. }) if has_more => {
                let job = ChunkJob {
                    machine: &mut front.machine,
                    stitching: &mut front.stitching,
                    back,
                    is_blank: &mut front.is_blank,
                    parcels: &mut self.parcels,
                    tuning: &mut self.tuning,
                    source: &mut self.source,
                    sink,
                    errands,
                    observer: observer.map(|observer| observer as _),
                };
                chunks::run(job, reader, threads.count())
            }
            _ => Ok(()),
        }
    }

    fn front(&self) -> Option<&Front> {
        self.stream.as_ref()?.front.as_ref()
    }
}

impl<S: InstructionSource + Default> Default for Decoder<S> {
    fn default() -> Self {
        Self::new(S::default())
    }
}

impl<S> fmt::Debug for Decoder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").field("in_stream", &self.stream.is_some()).finish_non_exhaustive()
    }
}
