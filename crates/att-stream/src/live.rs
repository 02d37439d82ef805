//! Decoding the numbered chunks of one stream, as a profiler gets them while the program runs.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use crate::{Code, Decoder, Error, InstructionSource, Sink, StreamSummary};

const DEFAULT_WAITING_BYTES: usize = 64 << 20;

/// About what a waiting chunk takes besides its bytes.
const CHUNK_OVERHEAD_BYTES: usize = 64;

/// Decodes a stream whose chunks are numbered from 0, and can be late or lost. One that follows a lost one must
/// begin with a token, as the hardware's buffers do.
///
/// A chunk that comes early waits for those before it. Once too many bytes wait, the missing ones count as lost,
/// which is a [gap](Decoder::gap). Give the same sink to every call.
///
/// ```
/// use att_decoder::{ChunkDecoder, Decoder, NoCode, Records};
///
/// # let trace = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"),
/// #     "/../../samples/gemm/1_1_shader_engine_0_1.att"))?;
/// let (header, tokens) = trace.split_at(8);
/// let mut decoder = ChunkDecoder::new(Decoder::new(NoCode).with_engine(3));
/// let mut records = Records::default();
/// decoder.push(1, tokens, &mut records)?;
/// decoder.push(0, header, &mut records)?;
/// decoder.flush(&mut records)?;
/// assert_eq!(records.waves[0].info.engine, Some(3));
/// decoder.finish(&mut records)?;
/// # Ok::<(), att_decoder::Error>(())
/// ```
pub struct ChunkDecoder<S = Code> {
    decoder: Decoder<S>,
    /// The number of the chunk that is due.
    next: u64,
    /// `None` is a chunk that is known to be lost.
    waiting: BTreeMap<u64, Option<Vec<u8>>>,
    waiting_bytes: usize,
    max_waiting_bytes: usize,
    /// The sources that have yet to take effect, each with the number of its first chunk.
    sources: VecDeque<(u64, S)>,
    /// Whether the chunk before the one that is due was lost.
    is_in_gap: bool,
}

impl<S: InstructionSource> ChunkDecoder<S> {
    /// One that gives the chunks to `decoder`, and lets up to 64 MiB wait.
    pub fn new(decoder: Decoder<S>) -> Self {
        Self {
            decoder,
            next: 0,
            waiting: BTreeMap::new(),
            waiting_bytes: 0,
            max_waiting_bytes: DEFAULT_WAITING_BYTES,
            sources: VecDeque::new(),
            is_in_gap: false,
        }
    }

    /// Lets so many bytes wait for a missing chunk.
    #[must_use]
    pub fn with_max_waiting_bytes(self, max_waiting_bytes: usize) -> Self {
        Self { max_waiting_bytes, ..self }
    }

    /// Makes `source` the code of the waves that are launched from the chunk with this `number` on, or from the next
    /// if that has been decoded. Calls take effect in their order. Returns the
    /// [`code_version`](crate::WaveInfo::code_version) of those waves.
    pub fn set_source(&mut self, number: u64, source: S) -> u32 {
        self.sources.push_back((number, source));
        let version = self.decoder.source_version().wrapping_add(self.sources.len() as u32);
        self.change_sources();
        version
    }

    /// Takes the chunk with this `number`.
    ///
    /// # Errors
    ///
    /// As [`Decoder::push`]. It also fails if the chunk has come before or has been given up, and the stream then goes
    /// on without it.
    pub fn push(&mut self, number: u64, chunk: &[u8], sink: &mut dyn Sink) -> Result<(), Error> {
        self.take(number, Some(chunk), sink)
    }

    /// Says that the chunk with this `number` will never come, so that nothing waits for it.
    ///
    /// # Errors
    ///
    /// As [`push`](Self::push).
    pub fn lose(&mut self, number: u64, sink: &mut dyn Sink) -> Result<(), Error> {
        self.take(number, None, sink)
    }

    /// Gives up every chunk that later ones wait for, as after a timeout.
    ///
    /// # Errors
    ///
    /// As [`Decoder::gap`].
    pub fn stop_waiting(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        self.catch_up(0, sink)
    }

    /// See [`Decoder::flush`]. Chunks that wait stay where they are.
    ///
    /// # Errors
    ///
    /// As [`Decoder::push`].
    pub fn flush(&mut self, sink: &mut dyn Sink) -> Result<(), Error> {
        self.decoder.flush(sink)
    }

    /// Stops waiting, and ends the stream.
    ///
    /// # Errors
    ///
    /// As [`Decoder::finish`] and [`Decoder::gap`].
    pub fn finish(mut self, sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        self.stop_waiting(sink)?;
        self.decoder.finish(sink)
    }

    fn take(
        &mut self,
        number: u64,
        chunk: Option<&[u8]>,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        if number < self.next || number == u64::MAX || self.waiting.contains_key(&number) {
            let cause = format!("chunk {number} has come before, or has been given up");
            return Err(Error::unusable(
                cause,
                "number each chunk once, and let more bytes wait",
                None,
            ));
        }
        if number == self.next {
            self.decode(chunk, sink)?;
        } else {
            self.waiting_bytes += cost(chunk);
            self.waiting.insert(number, chunk.map(<[u8]>::to_vec));
        }
        self.catch_up(self.max_waiting_bytes, sink)
    }

    /// Decodes the chunks that are due, and gives up missing ones until no more than `most` bytes wait.
    fn catch_up(&mut self, most: usize, sink: &mut dyn Sink) -> Result<(), Error> {
        while let Some(first) = self.waiting.first_entry()
            && (*first.key() == self.next || self.waiting_bytes > most)
        {
            let (number, chunk) = first.remove_entry();
            self.waiting_bytes -= cost(chunk.as_deref());
            if number > self.next {
                self.next = number - 1;
                self.decode(None, sink)?;
            }
            self.decode(chunk.as_deref(), sink)?;
        }
        Ok(())
    }

    /// Takes the chunk that is due. Lost ones in a row are one gap.
    fn decode(&mut self, chunk: Option<&[u8]>, sink: &mut dyn Sink) -> Result<(), Error> {
        let was_in_gap = std::mem::replace(&mut self.is_in_gap, chunk.is_none());
        let outcome = match chunk {
            Some(bytes) => self.decoder.push(bytes, sink),
            None if was_in_gap => Ok(()),
            None => self.decoder.gap(sink),
        };
        self.next += 1;
        self.change_sources();
        outcome
    }

    fn change_sources(&mut self) {
        while let Some((_, source)) = self.sources.pop_front_if(|(first, _)| *first <= self.next) {
            *self.decoder.source_mut() = source;
        }
    }
}

fn cost(chunk: Option<&[u8]>) -> usize {
    CHUNK_OVERHEAD_BYTES + chunk.map_or(0, <[u8]>::len)
}

impl<S> fmt::Debug for ChunkDecoder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChunkDecoder")
            .field("next", &self.next)
            .field("waiting", &self.waiting.len())
            .finish_non_exhaustive()
    }
}
