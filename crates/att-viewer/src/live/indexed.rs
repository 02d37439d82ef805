//! One trace with its index, and the zoomed-out timeline that is made along with that.

use std::fs::File;
use std::io::{self, Seek};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use att_decoder::{Cancellation, Index, Sink, Threads, Trace, Wants, WavePiece};

use super::Refusal;
use crate::detail::Detail;
use crate::lanes::Lanes;
use crate::signals::Signals;
use crate::timeline::Timeline;
use att_query::Inspector;

/// A bin of the zoomed-out timeline stands for about so many bytes of tokens, within these numbers of bins.
/// The widest window that is decoded again then spans a few hundred.
const BYTES_PER_BIN: u64 = 8 << 10;
const MIN_BINS: u64 = 1 << 12;
const MAX_BINS: u64 = 1 << 17;

const LARGE_BYTES: u64 = 128 << 20;

pub(super) struct Indexed {
    /// The index of the trace in the capture.
    pub(super) number: usize,
    pub(super) trace: Trace,
    pub(super) counter_names: Vec<String>,
    pub(super) is_large: bool,
    pub(super) cancellation: Cancellation,
    overview: Mutex<Timeline>,
    pub(super) signals: OnceLock<Signals>,
    /// `None` for a viewer's folder, which has no tokens. An error says why there is no index.
    pub(super) index: OnceLock<Result<Option<IndexedFile>, String>>,
}

/// An index, and the file that its windows are read from.
type IndexedFile = (Index, Mutex<File>);

/// Adds to a timeline that others look at meanwhile.
struct SharedOverview<'a>(&'a Indexed);

impl Sink for SharedOverview<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS | Wants::OTHER_SIMD
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.0.overview().wave(piece);
    }
}

impl Indexed {
    pub(super) fn begin(inspector: &Inspector, number: usize) -> Result<Arc<Self>, Refusal> {
        let trace = inspector.capture().traces()[number].clone();
        let size = trace.size().unwrap_or(LARGE_BYTES);
        let lanes = Lanes::growing((size / BYTES_PER_BIN).clamp(MIN_BINS, MAX_BINS) as usize);
        let group =
            inspector.capture().groups().iter().find(|group| group.traces().contains(&number));
        let indexed = Arc::new(Self {
            number,
            counter_names: group.map(|group| inspector.counter_names(group)).unwrap_or_default(),
            is_large: size > LARGE_BYTES,
            cancellation: Cancellation::new(),
            overview: Mutex::new(Timeline::new(&trace, lanes, Detail::new(0..0, 0, 0))),
            signals: OnceLock::new(),
            index: OnceLock::new(),
            trace,
        });
        let threads = Threads::Count(inspector.threads());
        let own = indexed.clone();
        let work = move || {
            own.index.get_or_init(|| own.build(threads).map_err(|error| error.to_string()));
            own.signals.get_or_init(|| Signals::read(&own.trace, &own.cancellation));
        };
        thread::Builder::new().spawn(work).map_err(Refusal::of)?;
        Ok(indexed)
    }

    fn build(&self, threads: Threads) -> Result<Option<(Index, Mutex<File>)>, att_decoder::Error> {
        let mut sinks = (SharedOverview(self), self.cancellation.clone());
        if !self.trace.has_tokens() {
            // The first pass says what is missing or damaged.
            let _ = self.trace.decode(&mut sinks);
            return Ok(None);
        }
        let mut file = self.seekable()?;
        let index = Index::build(&mut file, self.trace.code().clone(), threads, &mut sinks)?;
        Ok(Some((index, Mutex::new(file))))
    }

    /// The trace's own file or, if that has more than its tokens or is compressed, a copy without a name.
    fn seekable(&self) -> Result<File, att_decoder::Error> {
        let path = self.trace.path();
        let is_plain = path
            .metadata()
            .is_ok_and(|found| found.is_file() && Some(found.len()) == self.trace.size());
        if is_plain {
            return Ok(File::open(path)?);
        }
        let mut copy = att_capture::temporary_file()?;
        // What comes before any damage can still be shown.
        let _ = io::copy(&mut self.trace.reader()?, &mut copy);
        copy.rewind()?;
        Ok(copy)
    }

    pub(super) fn overview(&self) -> MutexGuard<'_, Timeline> {
        self.overview.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many bytes of tokens it takes to decode `times` again. `None` until that can be done.
    pub(super) fn cost(&self, times: &Range<i64>) -> Option<u64> {
        match self.index.get()?.as_ref().ok()? {
            Some((index, _)) => Some(index.window_bytes(times.clone())),
            None => Some(0),
        }
    }

    /// Gives `sink` at least the waves of `times`. A viewer's folder is replayed from its start.
    pub(super) fn decode(&self, times: Range<i64>, sink: &mut dyn Sink) -> Result<(), Refusal> {
        match self.index.get() {
            Some(Ok(Some((index, file)))) => {
                let file = file.lock().unwrap_or_else(PoisonError::into_inner);
                index.window(&*file, times, sink).map_err(Refusal::of)
            }
            _ => {
                let _ = self.trace.decode(&mut (sink, Until { end: times.end, is_past: false }));
                Ok(())
            }
        }
    }
}

/// Stops a replay once no wave has anything before `end` left.
struct Until {
    end: i64,
    is_past: bool,
}

impl Sink for Until {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.is_past = piece.horizon() >= self.end;
    }

    fn should_stop(&mut self) -> Option<att_decoder::Stop> {
        self.is_past.then_some(att_decoder::Stop::Enough)
    }
}
