//! Passing on those records of a resumed decode that a query asks for.

use std::collections::BTreeMap;
use std::ops::Range;

use att_machine::{Item, Outbox};
use att_records::raw::{self, Buffers, Lender, StitchedPiece, Timing};
use att_stitch::{Stitched, Stitcher};

use super::survey::TimelineEnds;
use crate::stream::Control;
use crate::{
    Error, NoCode, Sink, StateSpan, StreamInfo, StreamSummary, Wants, WaveInfo, WaveState,
};

/// A longer gap in a timeline is left unfilled. It would take a day at 2 GHz.
const MAX_FILLING_SPANS: i64 = 1 << 16;

/// What a query asks for.
#[derive(Clone, Debug)]
pub(super) enum WindowChoice {
    Times(Range<i64>),
    Wave(u64),
}

/// A wave of which the sink has had a piece, but not the last.
#[derive(Clone, Copy, Debug)]
struct Shown {
    info: WaveInfo,
    /// The index after its latest instruction there.
    next_index: u64,
    /// The time up to which it has had spans.
    timeline_end: i64,
}

pub(super) struct WindowSink<'a> {
    pub(super) stitcher: Stitcher,
    selection: WindowChoice,
    lender: Lender,
    site_count: usize,
    timeline_ends: TimelineEnds,
    shown: BTreeMap<u64, Shown>,
    has_whole_wave: bool,
    control: Control,
    wants: Wants,
    sink: &'a mut dyn Sink,
}

impl<'a> WindowSink<'a> {
    pub(super) fn begin(
        info: &StreamInfo,
        selection: WindowChoice,
        stitcher: Stitcher,
        lender: Lender,
        sink: &'a mut dyn Sink,
    ) -> Self {
        let wants = sink.wants();
        let mut control = Control::default();
        sink.begin(info);
        control.ask(sink);
        Self {
            site_count: stitcher.pcs().len(),
            stitcher,
            selection,
            lender,
            timeline_ends: TimelineEnds::new(),
            shown: BTreeMap::new(),
            has_whole_wave: false,
            control,
            wants,
            sink,
        }
    }

    /// Goes on at a checkpoint.
    pub(super) fn resume(&mut self, timeline_ends: TimelineEnds) {
        self.timeline_ends = timeline_ends;
    }

    pub(super) fn advance(&mut self, bytes: usize) {
        self.control.advance(bytes, self.sink);
    }

    pub(super) fn is_done(&self) -> bool {
        self.control.is_stopped() || self.has_whole_wave
    }

    /// Empties `outbox`.
    pub(super) fn take(&mut self, outbox: &mut Outbox) {
        for item in outbox.items.drain(..) {
            match (item, &self.selection) {
                _ if self.control.is_stopped() => {}
                (Item::Wave(piece), WindowChoice::Wave(id)) if piece.info.id != *id => {
                    outbox.spare.give(piece.buffers);
                }
                (Item::Wave(piece), _) if self.wants.contains(raw::ANY_WAVES) => {
                    let mut stitched = None;
                    self.stitcher.place(piece, None, &mut NoCode, &mut |found| {
                        if let Stitched::Piece(piece) = found {
                            stitched = Some(piece);
                        }
                    });
                    if let Some(buffers) = stitched.and_then(|piece| self.take_piece(piece)) {
                        outbox.spare.give(buffers);
                    }
                }
                (other, WindowChoice::Times(times)) => self.take_other(other, times.clone()),
                (_, WindowChoice::Wave(_)) => {}
            }
        }
    }

    fn take_other(&mut self, item: Item, times: Range<i64>) {
        macro_rules! batch {
            ($method:ident, $records:ident, $wanted:ident) => {{
                $records.retain(|record| times.contains(&record.time));
                if $records.is_empty() || !self.wants.contains(Wants::$wanted) {
                    return;
                }
                self.sink.$method(&$records);
            }};
        }
        match item {
            Item::Dispatch(record) if times.contains(&record.time) => self.sink.dispatch(&record),
            Item::Event(record) if times.contains(&record.time) => self.sink.event(&record),
            Item::Occupancy(mut records) => batch!(occupancy, records, OCCUPANCY),
            Item::Counters(mut records) => batch!(counters, records, COUNTERS),
            Item::ShaderData(mut records) => batch!(shader_data, records, SHADER_DATA),
            Item::OtherSimd(mut records) => batch!(other_simd, records, OTHER_SIMD),
            Item::Realtime(mut records) => batch!(realtime, records, REALTIME),
            _ => return,
        }
        self.control.ask(self.sink);
    }

    /// Returns the piece's buffers, unless the sink has kept them.
    fn take_piece(&mut self, mut piece: StitchedPiece) -> Option<Buffers> {
        let WindowChoice::Times(times) = &self.selection else {
            self.has_whole_wave = piece.last;
            return self.lend(piece);
        };
        let id = piece.info.id;
        let timeline_start = self.timeline_ends.remove(&id).unwrap_or(piece.info.begin);
        if !piece.last {
            self.timeline_ends.insert(id, timeline_start + cycles(&piece.buffers.timeline));
        }
        piece.first_index += keep_instructions(&mut piece.buffers, times) as u64;
        let kept_start = keep_spans(&mut piece.buffers.timeline, timeline_start, times);

        let before = self.shown.remove(&id);
        let Buffers { timings, timeline, .. } = &mut piece.buffers;
        if timings.is_empty() && timeline.is_empty() && !(piece.last && before.is_some()) {
            if let Some(before) = before {
                self.shown.insert(id, Shown { info: piece.info, ..before });
            }
            return Some(piece.buffers);
        }
        let mut timeline_end = before.map_or(piece.info.begin, |before| before.timeline_end);
        if !timeline.is_empty() {
            timeline.splice(..0, filling(kept_start - timeline_end));
            timeline_end += cycles(timeline);
        }
        if let Some(before) = before.filter(|_| timings.is_empty()) {
            piece.first_index = before.next_index;
        }
        piece.first = before.is_none();
        if !piece.last {
            let next_index = piece.first_index + timings.len() as u64;
            self.shown.insert(id, Shown { info: piece.info, next_index, timeline_end });
        }
        self.lend(piece)
    }

    fn lend(&mut self, piece: StitchedPiece) -> Option<Buffers> {
        let piece = StitchedPiece { site_count: self.site_count, ..piece };
        let buffers = self.lender.lend(piece, |piece| self.sink.wave(piece));
        self.control.ask(self.sink);
        buffers
    }

    /// Gives every wave that goes on past the window an empty last piece, and ends the stream.
    pub(super) fn end(mut self, summary: &StreamSummary) -> (Stitcher, Result<(), Error>) {
        while let Some((_, Shown { info, next_index, .. })) = self.shown.pop_first()
            && !self.control.is_stopped()
        {
            self.lend(StitchedPiece {
                info,
                last: true,
                first_index: next_index,
                horizon: i64::MAX,
                ..StitchedPiece::default()
            });
        }
        if !self.control.is_stopped() {
            self.sink.end(summary);
            self.control.ask(self.sink);
        }
        (self.stitcher, self.control.check())
    }
}

fn cycles(spans: &[StateSpan]) -> i64 {
    spans.iter().map(|span| i64::from(span.duration)).sum()
}

/// Something that takes no time counts as taking its first cycle.
fn overlaps(begin: i64, end: i64, times: &Range<i64>) -> bool {
    begin < times.end && end.max(begin + 1) > times.start
}

/// Keeps the instructions from the first to the last that overlaps `times`, and returns how many it has
/// dropped before them.
fn keep_instructions(buffers: &mut Buffers, times: &Range<i64>) -> usize {
    let is_inside = |timing: &Timing| overlaps(timing.time, timing.end(), times);
    let start = buffers.timings.iter().position(is_inside).unwrap_or(buffers.timings.len());
    let count = buffers.timings[start..].iter().rposition(is_inside).map_or(0, |last| last + 1);
    buffers.timings.truncate(start + count);
    buffers.timings.drain(..start);
    buffers.sites.truncate(start + count);
    buffers.sites.drain(..start);
    start
}

/// The same for spans that begin at `time`. Returns when those that it keeps begin.
fn keep_spans(spans: &mut Vec<StateSpan>, mut time: i64, times: &Range<i64>) -> i64 {
    let mut kept: Option<Range<usize>> = None;
    let mut kept_start = time;
    for (index, span) in spans.iter().enumerate() {
        let end = time + i64::from(span.duration);
        if overlaps(time, end, times) {
            if kept.is_none() {
                kept_start = time;
            }
            kept.get_or_insert(index..index).end = index + 1;
        }
        time = end;
    }
    let kept = kept.unwrap_or_default();
    spans.truncate(kept.end);
    spans.drain(..kept.start);
    kept_start
}

/// Empty spans that last so many cycles in all.
fn filling(cycles: i64) -> impl Iterator<Item = StateSpan> {
    let most = i64::from(i32::MAX);
    let starts = (0..cycles.min(MAX_FILLING_SPANS * most)).step_by(most as usize);
    starts.map(move |start| raw::span(WaveState::Empty, cycles - start))
}
