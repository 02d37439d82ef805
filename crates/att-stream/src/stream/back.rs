//! The calls of the sink.

use std::collections::{HashMap, VecDeque};

use att_machine::{Item, MAX_DIAGNOSTICS_PER_KIND, Spares};
use att_records::raw::Lender;
use att_stitch::Stitched;

use super::Control;
use super::ahead::Ahead;
use super::stitching::Ready;
use crate::{Diagnostic, DiagnosticKind, Error, Pc, Severity, Sink, StreamInfo, StreamSummary};

pub(super) struct Back {
    pub(super) control: Control,
    lender: Lender,
    quotas: HashMap<&'static str, Quota>,
    latest_dispatch: Option<u32>,
    /// It exists once there has been a flush.
    pub(super) ahead: Option<Ahead>,
    has_refused: bool,
    span: tracing::Span,
}

impl Back {
    pub(super) fn new() -> Self {
        Self {
            control: Control::default(),
            lender: Lender::default(),
            quotas: HashMap::new(),
            latest_dispatch: None,
            ahead: None,
            has_refused: false,
            span: tracing::debug_span!("decode", generation = tracing::field::Empty),
        }
    }

    pub(super) fn begin(&mut self, info: &StreamInfo, sink: &mut dyn Sink) {
        self.span.record("generation", info.generation.name());
        sink.begin(info);
        self.control.ask(sink);
    }

    /// Notes the sites that the next pieces can have besides the earlier ones.
    pub(super) fn add_sites(&mut self, pcs: &[Pc]) {
        if !pcs.is_empty() {
            self.lender.add_sites(pcs);
        }
    }

    /// Empties `ready` into `sink`, as far as that goes on.
    pub(super) fn deliver(
        &mut self,
        ready: &mut Vec<Ready>,
        spares: &mut Spares,
        sink: &mut dyn Sink,
    ) {
        for next in ready.drain(..) {
            match next {
                _ if self.control.is_stopped() => return,
                Ready::Stitched(Stitched::Piece(piece)) => {
                    if let Some(buffers) = self.lender.lend(piece, |piece| sink.wave(piece)) {
                        spares.give(buffers);
                    }
                }
                Ready::Stitched(Stitched::Diagnostic(diagnostic)) => {
                    self.diagnose(&diagnostic, sink)
                }
                Ready::Stitched(Stitched::Notice(notice)) => sink.notice(notice),
                Ready::Item(mut item) => self.deliver_item(&mut item, spares, sink),
            }
            self.control.ask(sink);
        }
    }

    /// Takes back the buffers of pieces that the sink had kept.
    pub(super) fn take_returns(&mut self, spares: &mut Spares) {
        self.lender.take_returns().into_iter().for_each(|buffers| spares.give(buffers));
    }

    /// Gives `sink` anything but a wave. Items are large, so it is left where it is.
    #[inline]
    pub(super) fn deliver_item(
        &mut self,
        item: &mut Item,
        spares: &mut Spares,
        sink: &mut dyn Sink,
    ) {
        if let Item::Dispatch(dispatch) = item {
            self.latest_dispatch = Some(dispatch.index);
        }
        if self.ahead.as_mut().is_some_and(|ahead| !ahead.take_from(item)) {
            return;
        }
        match item {
            Item::Diagnostic(diagnostic) => {
                if !is_about_whole_stream(&diagnostic.kind) {
                    diagnostic.dispatch = self.latest_dispatch;
                }
                self.diagnose(diagnostic, sink);
            }
            other => other.deliver(spares, sink),
        }
    }

    /// Logs and delivers a diagnostic, if its [`Quota`] admits it.
    fn diagnose(&mut self, diagnostic: &Diagnostic, sink: &mut dyn Sink) {
        let kind = diagnostic.name();
        let byte_offset = diagnostic.byte_offset;
        if !self.quotas.entry(kind).or_default().admits(diagnostic.dispatch) {
            return;
        }
        let _entered = self.span.enter();
        match diagnostic.severity() {
            Severity::Note => tracing::info!(kind, byte_offset, "{}", diagnostic.kind),
            _ => tracing::warn!(kind, byte_offset, "{}", diagnostic.kind),
        }
        sink.diagnostic(diagnostic);
    }

    /// Tells the sink, once, why the stream is no trace.
    pub(super) fn refuse(&mut self, refusal: Diagnostic, sink: &mut dyn Sink) -> Error {
        if !std::mem::replace(&mut self.has_refused, true) {
            self.diagnose(&refusal, sink);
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
