//! The first pass of an index: which times and waves the records of each section cover.
//!
//! A record can be delivered long after it began, as a long wait is. So a section is described by what it
//! delivers, and not by the clock. That holds for any stream, even one whose clock steps back.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use att_records::raw::{self, PieceParts};

use super::checkpoint::{Checkpoint, SectionEnd};
use crate::{
    CounterSample, Diagnostic, Dispatch, Event, Notice, Occupancy, OtherSimd, Realtime, ShaderData,
    Sink, Stop, StreamInfo, StreamSummary, Wants, WavePiece,
};

/// An index may take one byte for so many of the stream.
const STREAM_BYTES_PER_INDEX_BYTE: u64 = 52;

/// What a section of the stream delivers.
#[derive(Clone, Debug)]
pub(super) struct Section {
    /// The offset after it.
    pub(super) end: u64,
    /// Whether the stream ends there.
    pub(super) is_final: bool,
    /// The index of the latest checkpoint before it.
    pub(super) checkpoint: usize,
    /// From the least to the greatest id of the waves that have a piece in it.
    pub(super) waves: Range<u64>,
    /// The earliest and the latest time that a record touches.
    earliest: i64,
    latest: i64,
}

impl Default for Section {
    fn default() -> Self {
        Self {
            end: 0,
            is_final: false,
            checkpoint: 0,
            waves: 0..0,
            earliest: i64::MAX,
            latest: i64::MIN,
        }
    }
}

impl Section {
    pub(super) fn overlaps(&self, times: &Range<i64>) -> bool {
        self.earliest < times.end && self.latest >= times.start && !times.is_empty()
    }

    fn cover(&mut self, begin: i64, end: i64) {
        self.earliest = self.earliest.min(begin);
        self.latest = self.latest.max(end);
    }

    fn cover_wave(&mut self, id: u64) {
        self.waves = match self.waves.is_empty() {
            true => id..id + 1,
            false => self.waves.start.min(id)..self.waves.end.max(id + 1),
        };
    }
}

/// For each unfinished wave, by its id, the time up to which its spans have been delivered.
pub(super) type TimelineEnds = HashMap<u64, i64>;

#[derive(Debug, Default)]
pub(super) struct IndexSurvey {
    pub(super) sections: Vec<Section>,
    /// The first is that of the start of the stream, and is added last.
    pub(super) checkpoints: Vec<Checkpoint>,
    /// For each dispatch, the indices of the sections from its start to its last wave.
    pub(super) dispatches: HashMap<Option<u32>, Range<usize>>,
    /// The memory that these take.
    pub(super) bytes: usize,
    open: Section,
    timeline_ends: TimelineEnds,
    /// Those at each checkpoint, by its offset.
    earlier_timeline_ends: HashMap<u64, Box<[(u64, i64)]>>,
}

impl IndexSurvey {
    pub(super) fn end_section(&mut self, end: SectionEnd) {
        let byte_offset = end.byte_offset;
        self.close_section(byte_offset, false);
        let Some(checkpoint) = end.into_checkpoint() else { return };
        let timeline_ends = Box::from_iter(self.timeline_ends.iter().map(|(&id, &end)| (id, end)));
        let bytes = self.bytes + checkpoint.bytes() + size_of_val(&*timeline_ends);
        if bytes as u64 <= byte_offset / STREAM_BYTES_PER_INDEX_BYTE {
            self.bytes = bytes;
            self.checkpoints.push(checkpoint);
            self.earlier_timeline_ends.insert(byte_offset, timeline_ends);
        }
    }

    fn close_section(&mut self, end: u64, is_final: bool) {
        let checkpoint = self.checkpoints.len();
        self.sections.push(Section { end, is_final, checkpoint, ..std::mem::take(&mut self.open) });
        self.bytes += size_of::<Section>();
    }

    pub(super) fn finish(&mut self, start: Checkpoint, summary: &StreamSummary) {
        if !summary.is_partial {
            self.close_section(summary.bytes, true);
        }
        self.bytes += start.bytes();
        self.checkpoints.insert(0, start);
    }

    pub(super) fn timeline_ends(&self, byte_offset: u64) -> TimelineEnds {
        self.earlier_timeline_ends.get(&byte_offset).into_iter().flatten().copied().collect()
    }

    fn cover_dispatch(&mut self, dispatch: Option<u32>) {
        let open = self.sections.len();
        let sections = self.dispatches.entry(dispatch).or_insert_with(|| {
            self.bytes += size_of::<(Option<u32>, Range<usize>)>();
            open..open
        });
        sections.end = open + 1;
    }

    fn add_piece(&mut self, piece: PieceParts<'_>) {
        self.cover_dispatch(piece.info.dispatch);
        self.open.cover_wave(piece.info.id);
        for timing in piece.timings {
            self.open.cover(timing.time, timing.time.max(timing.end()));
        }
        let mut end = self.timeline_ends.remove(&piece.info.id).unwrap_or(piece.info.begin);
        for span in piece.timeline {
            let begin = end;
            end += i64::from(span.duration);
            self.open.cover(begin, begin.max(end));
        }
        if !piece.last {
            self.timeline_ends.insert(piece.info.id, end);
        }
    }
}

/// Passes all records on to `sink`, and shows them to the survey.
pub(super) struct Surveying<'a> {
    pub(super) survey: &'a RefCell<IndexSurvey>,
    pub(super) sink: &'a mut dyn Sink,
}

impl Surveying<'_> {
    fn cover(&self, times: impl IntoIterator<Item = i64>) {
        let open = &mut self.survey.borrow_mut().open;
        times.into_iter().for_each(|time| open.cover(time, time));
    }
}

macro_rules! pass_on {
    (
        plain: $($plain:ident($argument:ty)),*;
        batches: $($batch:ident($element:ty)),*;
    ) => {
        $(fn $plain(&mut self, argument: $argument) {
            self.sink.$plain(argument);
        })*
        $(fn $batch(&mut self, batch: &[$element]) {
            self.cover(batch.iter().map(|record| record.time));
            self.sink.$batch(batch);
        })*
    };
}

impl Sink for Surveying<'_> {
    fn wants(&self) -> Wants {
        raw::without(self.sink.wants(), Wants::WHOLE_WAVES) | raw::SECTION_BATCHES
    }

    fn should_stop(&mut self) -> Option<Stop> {
        self.sink.should_stop()
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.survey.borrow_mut().add_piece(PieceParts::of(piece));
        self.sink.wave(piece);
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.survey.borrow_mut().cover_dispatch(Some(dispatch.index));
        self.cover([dispatch.time]);
        self.sink.dispatch(dispatch);
    }

    fn event(&mut self, event: &Event) {
        self.cover([event.time]);
        self.sink.event(event);
    }

    pass_on! {
        plain: begin(&StreamInfo), dispatch_end(u32), realtime_frequency(u64), notice(Notice),
            diagnostic(&Diagnostic), progress(u64), end(&StreamSummary);
        batches: occupancy(Occupancy), counters(CounterSample), shader_data(ShaderData),
            other_simd(OtherSimd), realtime(Realtime);
    }
}
