//! A wave machine by itself, for those who use a generation's crate without `att-decoder`.

use std::fmt;

use att_records::{RawPiece, Sink, StreamSummary, Wants};
use att_tokens::HeaderError;

use crate::{Item, Machine, Outbox};

const HEADER_BYTES: usize = 8;

/// Makes the machine for the stream with this header.
type Opener = Box<dyn Fn(&[u8], Wants) -> Result<Machine, HeaderError> + Send + Sync>;

/// Turns the bytes of one stream into waves without program counters, and into all other records.
///
/// The `decoder` function of `att-gfx9`, `att-gfx11` or `att-gfx12` makes one. Waves go to a closure, a
/// long one in several pieces. All else goes to a [`Sink`], as far as that [wants](Sink::wants) it. Give
/// the same sink to every call. The closure gets it too, so that it can pass on stitched waves.
///
/// Memory follows the waves in flight, and the records do not depend on how the bytes were split. Unlike
/// the decoder of `att-decoder`, it reports no progress and is not stopped by the sink, and diagnostics are
/// neither capped nor tied to a dispatch.
pub struct RawDecoder {
    open: Opener,
    header: Vec<u8>,
    /// It exists once the header has come.
    machine: Option<Machine>,
}

impl RawDecoder {
    #[doc(hidden)]
    pub fn new(
        open: impl Fn(&[u8], Wants) -> Result<Machine, HeaderError> + Send + Sync + 'static,
    ) -> Self {
        Self { open: Box::new(open), header: Vec::new(), machine: None }
    }

    /// Takes the next bytes of the stream. Their records come now or in a later call.
    ///
    /// # Errors
    ///
    /// Fails if the stream does not begin with a header of this decoder's generations.
    pub fn push<S: Sink>(
        &mut self,
        mut bytes: &[u8],
        sink: &mut S,
        mut waves: impl FnMut(RawPiece, &mut S),
    ) -> Result<(), HeaderError> {
        let machine = match &mut self.machine {
            Some(machine) => machine,
            None => {
                let (start, rest) =
                    bytes.split_at(bytes.len().min(HEADER_BYTES - self.header.len()));
                self.header.extend_from_slice(start);
                bytes = rest;
                if self.header.len() < HEADER_BYTES {
                    return Ok(());
                }
                let mut machine = (self.open)(&self.header, sink.wants() | Wants::TIMINGS)?;
                sink.begin(&machine.info);
                machine.push(&self.header, &mut |_| {});
                self.machine.insert(machine)
            }
        };
        machine.push(bytes, &mut |outbox| empty(outbox, sink, &mut waves));
        Ok(())
    }

    /// Ends the stream, and delivers what was still held. The summary counts no instructions, since
    /// stitching can add some.
    ///
    /// # Errors
    ///
    /// As [`push`](Self::push), or if the stream is shorter than a header.
    pub fn finish<S: Sink>(
        mut self,
        sink: &mut S,
        mut waves: impl FnMut(RawPiece, &mut S),
    ) -> Result<StreamSummary, HeaderError> {
        // It repeats why the header was refused.
        self.push(&[], sink, &mut waves)?;
        let machine = self.machine.ok_or(HeaderError::TooShort)?;
        let (summary, mut rest) = machine.finish(&mut |outbox| empty(outbox, sink, &mut waves));
        empty(&mut rest, sink, &mut waves);
        sink.end(&summary);
        Ok(summary)
    }
}

fn empty<S: Sink>(outbox: &mut Outbox, sink: &mut S, waves: &mut impl FnMut(RawPiece, &mut S)) {
    for item in outbox.items.drain(..) {
        match item {
            Item::Wave(piece) => waves(piece, sink),
            mut other => other.deliver(&mut outbox.spare, sink),
        }
    }
}

impl fmt::Debug for RawDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.machine.as_ref().map(|machine| machine.info);
        f.debug_struct("RawDecoder").field("info", &info).finish_non_exhaustive()
    }
}
