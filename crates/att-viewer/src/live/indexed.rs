//! One trace with its index, and the zoomed-out timelines of its dispatches.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Seek};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use att_analysis::model::position_of;
use att_decoder::{
    Cancellation, Index, IndexPart, OtherSimd, Sink, Stop, StreamInfo, Threads, Trace, Wants,
    WavePiece,
};
use att_query::Inspector;

use super::iterations::WaveIterations;
use super::shared_file::SharedReader;
use super::{Refusal, locked};
use crate::detail::Detail;
use crate::lanes::Lanes;
use crate::signals::Signals;
use crate::timeline::Timeline;

/// A bin of the zoomed-out timeline stands for about so many bytes of tokens, within these numbers of bins.
/// The widest window that is decoded again then spans a few hundred.
const BYTES_PER_BIN: u64 = 8 << 10;
const MIN_BINS: u64 = 1 << 12;
const MAX_BINS: u64 = 1 << 17;

/// How many dispatches of a trace keep their zoomed-out timeline.
const MAX_PANORAMAS: usize = 2;

const LARGE_BYTES: u64 = 128 << 20;

const ALL_TIMES: Range<i64> = i64::MIN..i64::MAX;

pub(super) struct Indexed {
    /// The index of the trace in the capture.
    pub(super) number: usize,
    pub(super) trace: Trace,
    pub(super) counter_names: Vec<String>,
    pub(super) is_large: bool,
    pub(super) cancellation: Cancellation,
    /// The most recently made last.
    panoramas: Mutex<VecDeque<Arc<Panorama>>>,
    pub(super) signals: OnceLock<Signals>,
    pub(super) iterations: Mutex<VecDeque<Arc<WaveIterations>>>,
    /// `None` for a viewer's folder, which has no tokens. An error says why there is no index.
    pub(super) index: OnceLock<Result<Option<IndexedFile>, String>>,
}

/// An index, and the file that its windows are read from.
type IndexedFile = (Index, Mutex<File>);

/// The zoomed-out timeline of one dispatch. Others look at it while it grows.
pub(super) struct Panorama {
    position: u64,
    pub(super) timeline: Mutex<Timeline>,
    is_done: AtomicBool,
}

impl Panorama {
    /// For a dispatch of about so many `bytes`.
    fn new(trace: &Trace, position: u64, bytes: u64) -> Arc<Self> {
        let lanes = Lanes::growing((bytes / BYTES_PER_BIN).clamp(MIN_BINS, MAX_BINS) as usize);
        let timeline = Mutex::new(Timeline::new(trace, lanes, Detail::new(0..0, 0, 0)));
        Arc::new(Self { position, timeline, is_done: AtomicBool::new(false) })
    }

    pub(super) fn is_done(&self) -> bool {
        self.is_done.load(Ordering::Acquire)
    }

    fn finish(&self) {
        locked(&self.timeline).finish();
        self.is_done.store(true, Ordering::Release);
    }
}

impl Sink for &Panorama {
    /// A window can give only what the pass that built the index has wanted.
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS | Wants::OTHER_SIMD
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if position_of(piece.info().dispatch) == self.position {
            locked(&self.timeline).wave(piece);
        }
    }
}

impl Indexed {
    /// Begins to index a trace. That pass also makes the zoomed-out timeline of the dispatch at `position`.
    pub(super) fn begin(
        inspector: &Inspector,
        number: usize,
        position: u64,
    ) -> Result<Arc<Self>, Refusal> {
        let trace = inspector.capture().traces()[number].clone();
        let size = trace.size().unwrap_or(LARGE_BYTES);
        let panorama = Panorama::new(&trace, position, size);
        let group =
            inspector.capture().groups().iter().find(|group| group.traces().contains(&number));
        let indexed = Arc::new(Self {
            number,
            counter_names: group.map(|group| inspector.counter_names(group)).unwrap_or_default(),
            is_large: size > LARGE_BYTES,
            cancellation: Cancellation::new(),
            panoramas: Mutex::new(VecDeque::from([panorama.clone()])),
            signals: OnceLock::new(),
            iterations: Mutex::default(),
            index: OnceLock::new(),
            trace,
        });
        let threads = Threads::Count(inspector.threads());
        let own = indexed.clone();
        let work = move || {
            let index = own.build(threads, &panorama).map_err(|error| error.to_string());
            own.index.get_or_init(|| index);
            panorama.finish();
            own.signals.get_or_init(|| Signals::read(&own.trace, &own.cancellation));
        };
        thread::Builder::new().spawn(work).map_err(Refusal::of)?;
        Ok(indexed)
    }

    fn build(
        &self,
        threads: Threads,
        panorama: &Panorama,
    ) -> Result<Option<IndexedFile>, att_decoder::Error> {
        let mut sinks = (panorama, self.cancellation.clone());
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

    fn file(&self) -> Option<&IndexedFile> {
        self.index.get()?.as_ref().ok()?.as_ref()
    }
}

/// The waves of one dispatch in one trace.
#[derive(Clone)]
pub(super) struct IndexedDispatch {
    pub(super) indexed: Arc<Indexed>,
    pub(super) position: u64,
}

impl IndexedDispatch {
    fn part<'a>(&self, index: &'a Index) -> IndexPart<'a> {
        index.of_dispatch(self.position.checked_sub(1).map(|dispatch| dispatch as u32))
    }

    /// Its zoomed-out timeline, which is begun if need be. `None` until that can be done.
    pub(super) fn panorama(&self) -> Result<Option<Arc<Panorama>>, Refusal> {
        let mut all = locked(&self.indexed.panoramas);
        if let Some(known) = all.iter().find(|one| one.position == self.position) {
            return Ok(Some(known.clone()));
        }
        let Some(bytes) = self.cost(&ALL_TIMES) else { return Ok(None) };
        let panorama = Panorama::new(&self.indexed.trace, self.position, bytes);
        let own = self.clone();
        let growing = panorama.clone();
        let work = move || {
            // A window's own decode reports a file that can no longer be read.
            let _ = own.decode(ALL_TIMES, &mut (&*growing, own.indexed.cancellation.clone()));
            growing.finish();
        };
        thread::Builder::new().spawn(work).map_err(Refusal::of)?;
        if all.len() == MAX_PANORAMAS {
            all.pop_front();
        }
        all.push_back(panorama.clone());
        Ok(Some(panorama))
    }

    /// How many bytes of tokens it takes to decode `times` again. `None` until that can be done.
    pub(super) fn cost(&self, times: &Range<i64>) -> Option<u64> {
        match self.indexed.index.get()?.as_ref().ok()? {
            Some((index, _)) => Some(self.part(index).window_bytes(times.clone())),
            None => Some(0),
        }
    }

    /// Gives `sink` at least its waves of `times`. A viewer's folder is replayed from its start.
    pub(super) fn decode(&self, times: Range<i64>, sink: &mut dyn Sink) -> Result<(), Refusal> {
        // A window ends by itself, and gives each wave a last piece.
        let end = self.indexed.file().is_none().then_some(times.end);
        let mut own = OwnWaves { position: self.position, end, is_past: false, sink };
        match self.indexed.file() {
            Some((index, file)) => self
                .part(index)
                .window(SharedReader::new(file), times, &mut own)
                .map_err(Refusal::of),
            None => {
                let _ = self.indexed.trace.decode(&mut own);
                Ok(())
            }
        }
    }

    /// Gives `sink` at least all of the wave with this id.
    pub(super) fn decode_wave(&self, id: u64, sink: &mut dyn Sink) -> Result<(), Refusal> {
        match self.indexed.file() {
            Some((index, file)) => {
                index.wave(SharedReader::new(file), id, sink).map_err(Refusal::of)
            }
            None => self.decode(ALL_TIMES, sink),
        }
    }
}

/// Passes on the waves of one dispatch, until none has anything before any `end` left.
struct OwnWaves<'a> {
    position: u64,
    end: Option<i64>,
    is_past: bool,
    sink: &'a mut dyn Sink,
}

impl Sink for OwnWaves<'_> {
    fn wants(&self) -> Wants {
        self.sink.wants()
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.sink.begin(stream);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        if position_of(piece.info().dispatch) == self.position {
            self.sink.wave(piece);
            self.is_past = self.end.is_some_and(|end| piece.horizon() > end);
        }
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        self.sink.other_simd(batch);
    }

    fn should_stop(&mut self) -> Option<Stop> {
        self.sink.should_stop().or(self.is_past.then_some(Stop::Enough))
    }
}
