//! Giving each record of a stream to the analysis of its dispatch.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use att_analysis::measures::{SampleTotals, Samples};
use att_analysis::model::position_of;
use att_analysis::window::{Clipper, Counting, Window};
use att_analysis::{Profile, Shortfall, Summary, Sums};
use att_capture::TotalsRow;
use att_decoder::Trace;
use att_stream::{
    CounterSample, Diagnostic, DiagnosticKind, Dispatch, Limit, Occupancy, OtherSimd, Pc, Realtime,
    Severity, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

use super::plan::HottestLoops;
use super::running::{Crew, Running};
use super::samples::{read_ahead, samples_of};
use crate::dispatch::Seen;
use crate::filter::Filter;
use crate::pass::{Job, Pass};
use att_analysis::boxed::BoxedAnalysis;

/// How many analyses keep their working memory.
const UNCOMPACTED: usize = 4;

/// A dispatch that outlives so many later ones is *overtaken*: they are reported without waiting for it. The
/// last dispatch on each pipe lives to the end of the stream.
const MAX_OVERTAKERS: u64 = 32;

/// How many diagnostics are kept for one dispatch in one stream.
const MAX_DIAGNOSTICS: usize = 1024;

/// What one stream has of one dispatch.
pub(super) struct EnginePart {
    pub(super) seen: Seen,
    /// `None` unless the dispatch is selected.
    pub(super) analysis: Option<Running>,
    /// From its first launch to its last launch or end.
    span: Option<RangeInclusive<i64>>,
    /// How many of its waves are half delivered.
    waves_in_flight: usize,
    /// Its launches on any compute unit, less their ends.
    running_waves: i64,
}

impl EnginePart {
    fn take_samples(&mut self, position: u64, totals: &SampleTotals) {
        self.seen.counters = totals.counters(position);
        self.seen.span_microseconds = self.span.as_ref().and_then(|span| totals.microseconds(span));
    }
}

/// What all streams of a pass share.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) pass: &'a Pass<'a>,
    pub(super) new: &'a (dyn Fn(&Trace) -> BoxedAnalysis + Sync),
    pub(super) wants_samples: bool,
    pub(super) takes_totals: bool,
    pub(super) window: &'a Window,
    /// Only if the window has iterations.
    pub(super) loops: &'a HottestLoops,
}

pub(super) struct Splitter<'a> {
    setting: Setting<'a>,
    job: &'a Job<'a>,
    filter: Filter<'a>,
    stream: Option<StreamInfo>,
    /// These three are by position.
    open: BTreeMap<u64, EnginePart>,
    pub(super) closed: BTreeMap<u64, EnginePart>,
    pub(super) overtaken: BTreeSet<u64>,
    /// The position of the latest dispatch, which is also their number.
    pub(super) dispatches: u64,
    /// Whether position 0 has been given up on, as the overtaken ones are.
    is_start_overtaken: bool,
    has_ended: bool,
    /// How many sites the stream has so far.
    sites: usize,
    recent: VecDeque<u64>,
    /// By position, if there is a window.
    clippers: BTreeMap<u64, Clipper<'a>>,
    /// `None` once the stream has so many dispatches that some are reported before its end. They are then read ahead.
    samples: Option<Samples>,
    sample_totals: Option<SampleTotals>,
    /// Whether samples have come that reading ahead did not find, as it cannot in a pipe.
    pub(super) has_lost_samples: bool,
    /// Where the analyses' work goes, while other threads share it.
    crew: Option<Crew>,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(setting: Setting<'a>, job: &'a Job<'a>) -> Self {
        Self {
            setting,
            job,
            filter: setting.pass.filter(job),
            stream: None,
            open: BTreeMap::new(),
            closed: BTreeMap::new(),
            overtaken: BTreeSet::new(),
            dispatches: 0,
            is_start_overtaken: false,
            has_ended: false,
            sites: 0,
            recent: VecDeque::new(),
            clippers: BTreeMap::new(),
            samples: setting.wants_samples.then(|| samples_of(job.trace)),
            sample_totals: None,
            has_lost_samples: false,
            crew: None,
        }
    }

    /// Makes one dispatch of a table of totals, in place of a stream.
    pub(super) fn take_totals(&mut self, rows: &[TotalsRow]) {
        let code = self.job.trace.code();
        let first = rows.first().map_or(Pc::NULL, |row| row.pc);
        let mut dispatch = Dispatch::default();
        dispatch.entry = code.function_extent(first).map_or(first, |function| function.start);
        self.dispatch(&dispatch);
        let mut profile = Profile::default();
        for row in rows {
            let mut sums = Sums::default();
            (sums.hits, sums.latency, sums.stall, sums.idle) =
                (row.hits, row.latency, row.stall, row.idle);
            profile.instructions.insert(row.pc, sums);
        }
        for part in self.open.values_mut().filter(|part| part.analysis.is_some()) {
            part.analysis =
                Some(Running::new(Box::new(Summary::of_totals(code.clone(), profile.clone())), 0));
        }
    }

    /// Has the analyses send their work as errands, until they are [taken back](Self::take_back).
    pub(super) fn share_work(&mut self, crew: Crew) {
        // The pieces of a window are put together afresh, and keeping one would copy all sites.
        if self.setting.window.is_whole() {
            self.crew = Some(crew);
            self.analyses().for_each(Running::start_putting_off);
        }
    }

    pub(super) fn take_back(&mut self) {
        if self.crew.take().is_some() {
            self.analyses().for_each(Running::take_back);
        }
    }

    /// Forgets all dispatches. Their errands are dropped when a pass is cancelled, so they have missed calls.
    pub(super) fn abandon(&mut self) {
        self.open.clear();
        self.closed.clear();
    }

    fn analyses(&mut self) -> impl Iterator<Item = &mut Running> {
        let parts = self.open.values_mut().chain(self.closed.values_mut());
        parts.filter_map(|part| part.analysis.as_mut())
    }

    /// Every dispatch before this position is closed or overtaken.
    pub(super) fn first_awaited(&self) -> u64 {
        if self.has_ended {
            return u64::MAX;
        }
        // A wave without a dispatch can turn up at any time.
        if !self.is_start_overtaken {
            return 0;
        }
        let awaited = self.open.keys().find(|position| !self.overtaken.contains(position));
        awaited.copied().unwrap_or(self.dispatches + 1)
    }

    /// Whether it will add nothing more to the dispatch at `position`.
    pub(super) fn is_done_with(&self, position: u64) -> bool {
        self.has_ended
            || (1..=self.dispatches).contains(&position) && !self.open.contains_key(&position)
    }

    /// Closes every part. A stream that fails may never say that it has ended.
    pub(super) fn close_all(&mut self, summary: &StreamSummary) {
        self.has_ended = true;
        while let Some((position, part)) = self.open.pop_first() {
            // A few ends of earlier waves are no dispatch.
            if part.seen.record.is_some() || part.seen.waves > 0 || self.dispatches == 0 {
                self.close(position, part, summary);
            }
        }
        if let Some(samples) = self.samples.take() {
            self.share_out(samples.finish());
        }
    }

    /// Gives the dispatches that have ended their samples, and keeps the rest for the others.
    fn share_out(&mut self, totals: SampleTotals) {
        self.closed.iter_mut().for_each(|(&position, part)| part.take_samples(position, &totals));
        self.sample_totals = Some(totals);
    }

    fn take_samples(&mut self, take: impl FnOnce(&mut Samples)) {
        match (&mut self.samples, &self.sample_totals) {
            (Some(samples), _) => take(samples),
            (_, Some(totals)) => self.has_lost_samples |= !totals.has_any,
            _ => {}
        }
    }

    fn close(&mut self, position: u64, mut part: EnginePart, summary: &StreamSummary) {
        if let Some(analysis) = &mut part.analysis {
            analysis.end(summary);
        }
        if let Some(totals) = &self.sample_totals {
            part.take_samples(position, totals);
        }
        if self.clippers.remove(&position).is_some_and(|clipper| clipper.has_lost_any()) {
            part.seen.shortfalls.insert(Shortfall::WindowGap);
        }
        // Waves of the traced unit that never end have a diagnostic. A trace of many dispatches can end at any time.
        let is_own_file = self.dispatches == 1 && position == 1 && self.job.trace.has_tokens();
        if is_own_file && part.running_waves > 0 && part.seen.unfinished_waves == 0 {
            part.seen.shortfalls.insert(Shortfall::RunningWaves);
        }
        self.recent.retain(|&other| other != position);
        self.closed.insert(position, part);
    }

    fn open(&mut self, record: Option<Dispatch>) {
        let entry = record.map_or(Pc::NULL, |record| record.entry);
        let seen = Seen { record, entry, ..Seen::default() };
        let part =
            EnginePart { seen, analysis: None, span: None, waves_in_flight: 0, running_waves: 0 };
        self.open.insert(position_of(record.map(|record| record.index)), part);
    }

    /// The part of `dispatch`, which gets its analysis once a sighting of its `entry` selects it. Waves
    /// can know the kernel where the dispatch itself did not.
    fn part(&mut self, dispatch: Option<u32>, entry: Pc) -> Option<&mut EnginePart> {
        let position = position_of(dispatch);
        if position == 0 && !self.open.contains_key(&0) {
            self.open(None);
        }
        let part = self.open.get_mut(&position)?;
        if part.analysis.is_none() && self.filter.takes(dispatch, entry) {
            let mut analysis = (self.setting.new)(self.job.trace);
            if let Some(stream) = &self.stream {
                analysis.begin(stream);
            }
            if let Some(record) = &part.seen.record {
                analysis.dispatch(record);
            }
            let running = part.analysis.insert(Running::new(analysis, self.sites));
            if self.crew.is_some() {
                running.start_putting_off();
            }
        }
        Some(part)
    }

    fn take_piece(&mut self, counting: Counting, piece: &WavePiece<'_>) {
        let info = piece.info();
        let Some(part) = self.part(info.dispatch, info.entry) else { return };
        part.seen.entry = part.seen.entry.or_better_entry(info.entry);
        let is_counted = counting == Counting::Within;
        part.waves_in_flight += usize::from(is_counted && piece.is_first());
        if is_counted && piece.is_last() {
            part.waves_in_flight -= 1;
            part.seen.waves += 1;
            part.seen.unfinished_waves += u64::from(!info.complete);
        }
        let Some(analysis) = &mut part.analysis else { return };
        analysis.piece(counting, piece);
        if is_counted {
            self.note_recent(position_of(info.dispatch));
        }
    }

    fn note_recent(&mut self, position: u64) {
        if !self.recent.contains(&position) {
            self.recent.push_back(position);
        }
        let is_idle = |position: &u64| self.open[position].waves_in_flight == 0;
        if self.recent.len() > UNCOMPACTED
            && let Some(oldest) = self.recent.iter().position(is_idle)
            && let Some(position) = self.recent.remove(oldest)
            && let Some(EnginePart { analysis: Some(analysis), .. }) = self.open.get_mut(&position)
        {
            analysis.compact();
        }
    }
}

impl Sink for Splitter<'_> {
    fn wants(&self) -> Wants {
        let mut wants = (self.setting.new)(self.job.trace).wants() | Wants::DISPATCH_ENDS;
        if self.setting.wants_samples {
            wants = wants | Wants::REALTIME | Wants::COUNTERS;
        }
        // Iterations are told by the places of instructions.
        if self.setting.window.has_iterations() {
            wants = wants | Wants::INSTRUCTIONS;
        }
        wants
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.stream = Some(*stream);
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatches = position_of(Some(dispatch.index));
        self.open(Some(*dispatch));
        self.samples.dispatch(dispatch);
        if self.dispatches >= MAX_OVERTAKERS && self.samples.take().is_some() {
            let cancellation = &self.setting.pass.inspector.cancellation;
            self.share_out(read_ahead(self.job.trace, dispatch.bit_offset / 8, cancellation));
        }
        self.part(Some(dispatch.index), dispatch.entry);
    }

    fn dispatch_end(&mut self, index: u32) {
        let position = position_of(Some(index));
        if let Some(part) = self.open.remove(&position) {
            self.close(position, part, &StreamSummary::default());
        }
        if let Some(last_overtaken) = position.checked_sub(MAX_OVERTAKERS) {
            if !std::mem::replace(&mut self.is_start_overtaken, true) {
                self.overtaken.insert(0);
            }
            self.overtaken
                .extend(self.open.range(..=last_overtaken).map(|(&position, _)| position));
        }
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.sites = piece.pcs().len();
        let window = self.setting.window;
        if window.is_whole() {
            return self.take_piece(Counting::Within, piece);
        }
        let position = position_of(piece.info().dispatch);
        let Some(stream) = self.stream else { return };
        if let Some(part) = self.part(piece.info().dispatch, piece.info().entry) {
            let named =
                (0..).zip(window.waves()).filter(|(_, waves)| waves.contains(piece.info().id));
            part.seen.named_waves.extend(named.map(|(index, _)| index));
        }
        let trace = self.job.trace;
        let hottest_loop = self.setting.loops.of(trace).get(&position);
        let new = || Clipper::new(window, trace.code(), stream.generation, hottest_loop);
        let mut clipper = self.clippers.remove(&position).unwrap_or_else(new);
        clipper.clip(piece, |counting, clipped| self.take_piece(counting, clipped));
        self.clippers.insert(position, clipper);
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        self.take_samples(|samples| samples.realtime(batch));
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.samples.realtime_frequency(hertz);
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        self.take_samples(|samples| samples.counters(batch));
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for run in batch.chunk_by(|a, b| a.dispatch == b.dispatch) {
            let entry = run.iter().fold(Pc::NULL, |entry, record| entry.or_better_entry(record.pc));
            if let Some(EnginePart { analysis: Some(analysis), span, running_waves, .. }) =
                self.part(run[0].dispatch, entry)
            {
                analysis.occupancy(run);
                *running_waves +=
                    run.iter().map(|record| if record.is_start { 1 } else { -1 }).sum::<i64>();
                for record in run.iter().filter(|record| !record.is_missed_start) {
                    *span = match span.take() {
                        Some(known) => Some(*known.start()..=record.time.max(*known.end())),
                        None => record.is_start.then_some(record.time..=record.time),
                    };
                }
            }
        }
    }

    /// They belong to no dispatch, so all that may be running take them.
    fn other_simd(&mut self, batch: &[OtherSimd]) {
        for (position, part) in &mut self.open {
            let is_recent = position + UNCOMPACTED as u64 > self.dispatches;
            if let Some(analysis) = &mut part.analysis
                && (is_recent || self.recent.contains(position))
            {
                analysis.other_simd(batch);
            }
        }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let trace = self.job.trace_index;
        let is_about_wave = match diagnostic.kind {
            DiagnosticKind::UnfinishedWaves { .. } => {
                let cut_off = self.open.values_mut().filter(|part| part.seen.unfinished_waves > 0);
                return cut_off
                    .for_each(|part| part.seen.diagnostics.push((trace, diagnostic.clone())));
            }
            DiagnosticKind::Mismatch { .. }
            | DiagnosticKind::MissingCode { .. }
            | DiagnosticKind::UnknownInstruction { .. }
            | DiagnosticKind::Untrusted { .. }
            | DiagnosticKind::LimitReached(Limit::Cycles) => true,
            _ if diagnostic.severity() == Severity::Note => return,
            _ => false,
        };
        let position = position_of(diagnostic.dispatch);
        // It can come just before the first piece of its wave.
        if is_about_wave && position == 0 && !self.open.contains_key(&0) {
            self.open(None);
        }
        if let Some(part) = self.open.get_mut(&position)
            && part.seen.diagnostics.len() < MAX_DIAGNOSTICS
        {
            part.seen.diagnostics.push((trace, diagnostic.clone()));
        }
    }

    fn progress(&mut self, _: u64) {
        if let Some(crew) = self.crew.clone() {
            self.analyses().for_each(|analysis| analysis.send(&crew));
        }
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.close_all(summary);
    }
}
