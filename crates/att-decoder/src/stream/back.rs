//! Stitching, and the calls of the sink.

use std::collections::HashMap;

use att_machine::{Item, MAX_DIAGNOSTICS_PER_KIND, Outbox};
use att_records::raw::Buffers;
use att_stitch::Stitcher;
use att_tokens::bulk::prefetch;

use crate::{
    Diagnostic, Error, InstructionSource, Notice, Severity, Sink, StreamInfo, StreamSummary, Wants,
    WavePiece,
};

pub(super) struct Back {
    wants: Wants,
    stitcher: Option<Stitcher>,
    /// How many diagnostics there have been of each name.
    counts: HashMap<&'static str, u64>,
    has_refused: bool,
    span: tracing::Span,
}

impl Back {
    pub(super) fn new(wants: Wants) -> Self {
        let span = tracing::debug_span!("decode", generation = tracing::field::Empty);
        Self { wants, stitcher: None, counts: HashMap::new(), has_refused: false, span }
    }

    pub(super) fn deliver(
        &mut self,
        info: StreamInfo,
        outbox: &mut Outbox,
        source: &mut dyn InstructionSource,
        sink: &mut dyn Sink,
    ) {
        let _entered = self.span.enter();
        let stitcher = self.stitcher.get_or_insert_with(|| {
            self.span.record("generation", info.generation.name());
            sink.begin(&info);
            Stitcher::new(info.generation, self.wants)
        });
        let mut capped = Capped { sink, counts: &mut self.counts };
        let mut items = outbox.items.drain(..);
        while let Some(item) = items.next() {
            if let Some(Item::Wave(next)) = items.as_slice().first() {
                prefetch_start(&next.buffers);
            }
            match item {
                Item::Wave(piece) => outbox.spare.give(stitcher.stitch(piece, source, &mut capped)),
                Item::Diagnostic(diagnostic) => capped.diagnostic(&diagnostic),
                Item::Dispatch(dispatch) => capped.sink.dispatch(&dispatch),
                Item::Event(event) => capped.sink.event(&event),
                Item::Occupancy(batch) => capped.sink.occupancy(&batch),
                Item::Counters(batch) => capped.sink.counters(&batch),
                Item::ShaderData(batch) => capped.sink.shader_data(&batch),
                Item::OtherSimd(batch) => capped.sink.other_simd(&batch),
                Item::Realtime(batch) => capped.sink.realtime(&batch),
                Item::RealtimeFrequency(hertz) => capped.sink.realtime_frequency(hertz),
                Item::Notice(notice) => capped.sink.notice(notice),
            }
        }
    }

    /// Tells the sink, once, why the stream is no trace.
    pub(super) fn refuse(&mut self, refusal: Diagnostic, sink: &mut dyn Sink) -> Error {
        if !std::mem::replace(&mut self.has_refused, true) {
            Capped { sink, counts: &mut self.counts }.diagnostic(&refusal);
        }
        refusal.into()
    }

    pub(super) fn close(
        mut self,
        outcome: Result<StreamSummary, Diagnostic>,
        sink: &mut dyn Sink,
    ) -> Result<StreamSummary, Error> {
        let mut summary = outcome.map_err(|refusal| self.refuse(refusal, sink))?;
        let counts = self.stitcher.as_ref().map(Stitcher::counts).unwrap_or_default();
        (summary.instructions, summary.placed_instructions) = counts;
        let omitted =
            self.counts.values().map(|count| count.saturating_sub(MAX_DIAGNOSTICS_PER_KIND));
        summary.omitted_diagnostics = omitted.sum();
        sink.end(&summary);
        Ok(summary)
    }
}

/// A short wave that another core has written is over before the processor would fetch ahead.
fn prefetch_start(Buffers { timings, anchors, .. }: &Buffers) {
    prefetch(anchors, 0);
    (0..timings.len().min(256)).step_by(4).for_each(|index| prefetch(timings, index));
}

/// Passes on what stitching gives, and the first diagnostics of each kind, which it also logs.
struct Capped<'a> {
    sink: &'a mut dyn Sink,
    counts: &'a mut HashMap<&'static str, u64>,
}

impl Sink for Capped<'_> {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.sink.wave(piece);
    }

    fn notice(&mut self, notice: Notice) {
        self.sink.notice(notice);
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let (kind, byte_offset) = (diagnostic.name(), diagnostic.byte_offset);
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        if *count <= MAX_DIAGNOSTICS_PER_KIND {
            match diagnostic.severity() {
                Severity::Note => tracing::info!(kind, byte_offset, "{}", diagnostic.kind),
                _ => tracing::warn!(kind, byte_offset, "{}", diagnostic.kind),
            }
            self.sink.diagnostic(diagnostic);
        }
    }
}
