//! Stitching, and the calls of the sink.

use std::collections::{HashMap, VecDeque};

use att_machine::{Item, MAX_DIAGNOSTICS_PER_KIND, Outbox};
use att_records::raw::Buffers;
use att_stitch::Stitcher;
use att_tokens::bulk::prefetch;

use super::Control;
use crate::{
    Diagnostic, DiagnosticKind, Error, InstructionSource, Notice, Severity, Sink, StreamInfo,
    StreamSummary, Wants, WavePiece,
};

pub(super) struct Back {
    pub(super) control: Control,
    wants: Wants,
    stitcher: Option<Stitcher>,
    quotas: HashMap<&'static str, Quota>,
    latest_dispatch: Option<u32>,
    has_refused: bool,
    span: tracing::Span,
}

impl Back {
    pub(super) fn new(wants: Wants) -> Self {
        Self {
            control: Control::default(),
            wants,
            stitcher: None,
            quotas: HashMap::new(),
            latest_dispatch: None,
            has_refused: false,
            span: tracing::debug_span!("decode", generation = tracing::field::Empty),
        }
    }

    /// Empties `outbox` into `sink`, as far as that goes on.
    pub(super) fn deliver(
        &mut self,
        info: StreamInfo,
        outbox: &mut Outbox,
        source: &mut dyn InstructionSource,
        sink: &mut dyn Sink,
    ) {
        let mut items = outbox.items.drain(..);
        if self.control.is_stopped() {
            return;
        }
        let _entered = self.span.enter();
        let stitcher = self.stitcher.get_or_insert_with(|| {
            self.span.record("generation", info.generation.name());
            sink.begin(&info);
            self.control.ask(sink);
            Stitcher::new(info.generation, self.wants)
        });
        let mut capped = Capped { sink, quotas: &mut self.quotas, dispatch: None };
        while let Some(item) = items.next().filter(|_| !self.control.is_stopped()) {
            if let Some(Item::Wave(next)) = items.as_slice().first() {
                prefetch_start(&next.buffers);
            }
            capped.dispatch = match &item {
                Item::Wave(piece) => piece.info.dispatch,
                Item::Diagnostic(found) if is_about_whole_stream(&found.kind) => None,
                _ => self.latest_dispatch,
            };
            match item {
                Item::Wave(piece) => outbox.spare.give(stitcher.stitch(piece, source, &mut capped)),
                Item::Diagnostic(diagnostic) => capped.diagnostic(&diagnostic),
                Item::Dispatch(dispatch) => {
                    self.latest_dispatch = Some(dispatch.index);
                    capped.sink.dispatch(&dispatch);
                }
                Item::DispatchEnd(index) => capped.sink.dispatch_end(index),
                Item::Event(event) => capped.sink.event(&event),
                Item::Occupancy(batch) => capped.sink.occupancy(&batch),
                Item::Counters(batch) => capped.sink.counters(&batch),
                Item::ShaderData(batch) => capped.sink.shader_data(&batch),
                Item::OtherSimd(batch) => capped.sink.other_simd(&batch),
                Item::Realtime(batch) => capped.sink.realtime(&batch),
                Item::RealtimeFrequency(hertz) => capped.sink.realtime_frequency(hertz),
                Item::Notice(notice) => capped.sink.notice(notice),
            }
            self.control.ask(capped.sink);
        }
    }

    /// Tells the sink, once, why the stream is no trace.
    pub(super) fn refuse(&mut self, refusal: Diagnostic, sink: &mut dyn Sink) -> Error {
        if !std::mem::replace(&mut self.has_refused, true) {
            Capped { sink, quotas: &mut self.quotas, dispatch: None }.diagnostic(&refusal);
        }
        refusal.into()
    }

    pub(super) fn close(
        mut self,
        outcome: Result<StreamSummary, Diagnostic>,
        sink: &mut dyn Sink,
    ) -> Result<StreamSummary, Error> {
        if self.control.is_stopped() {
            return self.control.partial_summary();
        }
        let mut summary = outcome.map_err(|refusal| self.refuse(refusal, sink))?;
        let counts = self.stitcher.as_ref().map(Stitcher::counts).unwrap_or_default();
        (summary.instructions, summary.placed_instructions) = counts;
        summary.omitted_diagnostics = self.quotas.values().map(|quota| quota.omitted).sum();
        sink.end(&summary);
        // A sink can fail at the very end, as when it flushes.
        self.control.ask(sink);
        self.control.check().map(|()| summary)
    }
}

fn is_about_whole_stream(kind: &DiagnosticKind) -> bool {
    use DiagnosticKind::{AllZero, NoTracedWaves, PartialToken, UnfinishedWaves};
    matches!(kind, AllZero | PartialToken | NoTracedWaves { .. } | UnfinishedWaves { .. })
}

/// A short wave that another core has written is over before the processor would fetch ahead.
fn prefetch_start(Buffers { timings, anchors, .. }: &Buffers) {
    const FETCHED_TIMINGS: usize = 256;
    const TIMINGS_PER_CACHE_LINE: usize = 4;
    prefetch(anchors, 0);
    for index in (0..timings.len().min(FETCHED_TIMINGS)).step_by(TIMINGS_PER_CACHE_LINE) {
        prefetch(timings, index);
    }
}

/// Decides which diagnostics of one kind are delivered: the first of the stream, and after those the
/// first of each dispatch, so that none of them looks sound.
#[derive(Default)]
struct Quota {
    delivered: u64,
    omitted: u64,
    /// The latest dispatches that have had one.
    dispatches: VecDeque<Option<u32>>,
}

impl Quota {
    /// Far more than can run at once.
    const REMEMBERED_DISPATCHES: usize = 64;

    fn admits(&mut self, dispatch: Option<u32>) -> bool {
        let is_first_of_dispatch = !self.dispatches.contains(&dispatch);
        if is_first_of_dispatch {
            self.dispatches.truncate(Self::REMEMBERED_DISPATCHES - 1);
            self.dispatches.push_front(dispatch);
        }
        let admits = is_first_of_dispatch || self.delivered < MAX_DIAGNOSTICS_PER_KIND;
        self.delivered += u64::from(admits);
        self.omitted += u64::from(!admits);
        admits
    }
}

/// Passes on what stitching gives, and the diagnostics that their [`Quota`] admits, which it also logs.
struct Capped<'a> {
    sink: &'a mut dyn Sink,
    quotas: &'a mut HashMap<&'static str, Quota>,
    /// The dispatch that the next diagnostic is about.
    dispatch: Option<u32>,
}

impl Sink for Capped<'_> {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.sink.wave(piece);
    }

    fn notice(&mut self, notice: Notice) {
        self.sink.notice(notice);
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let kind = diagnostic.name();
        let byte_offset = diagnostic.byte_offset;
        if self.quotas.entry(kind).or_default().admits(self.dispatch) {
            match diagnostic.severity() {
                Severity::Note => tracing::info!(kind, byte_offset, "{}", diagnostic.kind),
                _ => tracing::warn!(kind, byte_offset, "{}", diagnostic.kind),
            }
            let mut attributed = diagnostic.clone();
            attributed.dispatch = self.dispatch;
            self.sink.diagnostic(&attributed);
        }
    }
}
