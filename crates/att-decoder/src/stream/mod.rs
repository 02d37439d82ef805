//! Decoding one stream: a front that makes records from bytes, and a back that delivers them.

mod back;
mod control;
mod front;
mod header;
mod piece;
mod pipeline;

use std::fmt;
use std::io::{self, Read};

use att_machine::Spares;

use crate::{Code, Error, InstructionSource, Sink, StreamInfo, StreamSummary};
use back::Back;
use front::Front;

pub(crate) use control::{Control, STEP_BYTES};
pub(crate) use header::Opening;
pub(crate) use piece::read_pieces;

/// How many threads decode one stream. The records are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Threads {
    /// The caller's alone.
    #[default]
    One,
    /// The caller's, which reads and runs the sink, and one more for the length of the call.
    Two,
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
    stream: Option<(Front, Back)>,
    /// Kept from stream to stream, to spare the allocator.
    spare: Spares,
}

impl<S: InstructionSource> Decoder<S> {
    /// A decoder that looks instructions up in `source`.
    pub fn new(source: S) -> Self {
        Self { source, stream: None, spare: Spares::default() }
    }

    /// The source of instructions.
    pub fn source(&self) -> &S {
        &self.source
    }

    /// The source of instructions, to change it. A stream under way keeps what it has looked up.
    pub fn source_mut(&mut self) -> &mut S {
        &mut self.source
    }

    /// The same decoder, with the memory that it has warmed up, for another source.
    pub fn with_source<T: InstructionSource>(self, source: T) -> Decoder<T> {
        Decoder { source, stream: self.stream, spare: self.spare }
    }

    /// Takes the next piece of a stream. Its records reach `sink` now or in a later call.
    ///
    /// # Errors
    ///
    /// Fails as soon as the stream is known to be no trace, or the sink has failed or been cancelled.
    /// [`finish`](Self::finish) or [`reset`](Self::reset) then readies the decoder for another.
    pub fn push(&mut self, piece: &[u8], sink: &mut dyn Sink) -> Result<(), Error> {
        let (front, back) = self.stream.get_or_insert_with(|| {
            (Front::new(sink.wants(), std::mem::take(&mut self.spare)), Back::new(sink.wants()))
        });
        for step in piece.chunks(STEP_BYTES) {
            if back.control.is_stopped() {
                break;
            }
            front
                .push(step, &mut |info, outbox| back.deliver(info, outbox, &mut self.source, sink));
            back.control.advance(step.len(), sink);
        }
        match front.refusal() {
            Some(refusal) if !back.control.is_stopped() => Err(back.refuse(refusal, sink)),
            _ => back.control.check(),
        }
    }

    /// Takes all that `reader` has as the next pieces of a stream, without ending it.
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
        self.read_to_end(&mut reader, threads, sink)?;
        self.push(&[], sink)
    }

    /// Whether the sink has [stopped](Sink::should_stop) the stream under way. Further pieces are
    /// passed over.
    pub fn is_stopped(&self) -> bool {
        self.stream.as_ref().is_some_and(|(_, back)| back.control.is_stopped())
    }

    /// Ends the stream, delivers what was still held, and readies the decoder for another.
    ///
    /// # Errors
    ///
    /// Fails if the stream was empty or no trace, or if the sink has failed or been cancelled.
    pub fn finish(&mut self, sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        let fresh = || (Front::new(sink.wants(), Spares::default()), Back::new(sink.wants()));
        let (front, mut back) = self.stream.take().unwrap_or_else(fresh);
        if back.control.is_stopped() {
            return back.control.partial_summary();
        }
        let mut deliver = |info, outbox: &mut _| back.deliver(info, outbox, &mut self.source, sink);
        let outcome = front.finish(&mut deliver, &mut self.spare);
        back.close(outcome, sink)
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
        let read = self.read_to_end(&mut reader, threads, sink);
        let summary = self.finish(sink);
        read?;
        summary
    }

    fn read_to_end(
        &mut self,
        reader: &mut dyn Read,
        threads: Threads,
        sink: &mut dyn Sink,
    ) -> io::Result<()> {
        // A second thread joins once the header has come.
        let has_more = read_pieces(reader, |piece| {
            let goes_on = self.push(piece, sink).is_ok() && !self.is_stopped();
            goes_on && (threads == Threads::One || self.info().is_none())
        })?;
        if has_more
            && !self.is_stopped()
            && let Some(info) = self.info()
            && let Some((front, back)) = &mut self.stream
            && let Some(halves) = front.halves()
        {
            let mut deliver = |outbox: &mut _, bytes| {
                back.deliver(info, outbox, &mut self.source, sink);
                back.control.advance(bytes, sink);
                !back.control.is_stopped()
            };
            return pipeline::run(reader, halves, &mut deliver).unwrap_or_else(|| {
                // There is no second thread to be had.
                self.read_to_end(reader, Threads::One, sink)
            });
        }
        Ok(())
    }

    /// What the header of the stream under way says, once it has come.
    fn info(&self) -> Option<StreamInfo> {
        self.stream.as_ref()?.0.info()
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
