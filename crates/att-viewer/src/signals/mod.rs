//! What a stream has besides instructions: counters, markers, the waves of other dispatches, and lost packets.

mod counters;
mod scopes;
mod tenants;

use std::ops::Range;

use att_analysis::markers::Markers;
use att_analysis::model::position_of;
use att_analysis::words::counted;
use att_decoder::{
    Cancellation, CounterSample, Diagnostic, DiagnosticKind, Dispatch, Occupancy, Sink, StreamInfo,
    StreamSummary, Trace, Wants,
};
use serde::Serialize;

use counters::{CounterCurve, CounterSamples};
use scopes::{MarkerSlice, Scopes};
use tenants::{SlotSpan, Tenants};

/// Counters and markers have their names from the capture.
const NAME_CHARACTERS: usize = 120;

/// The signals of one stream.
///
/// The clock of a stream can start again, as where traces have been joined. An *era* is a stretch of the stream in
/// which it does not. Only signals of a dispatch's own era can have happened while it ran.
#[derive(Debug, Default)]
pub(crate) struct Signals {
    traced_cu: u8,
    latest_dispatch: Option<Dispatch>,
    /// The position of the first dispatch of each era but the first.
    era_starts: Vec<u64>,
    counters: CounterSamples,
    tenants: Tenants,
    scopes: Scopes,
    /// The era and the time of each loss of packets.
    losses: Vec<(usize, i64)>,
    /// How many more the stream has.
    losses_left_out: u64,
}

/// The signals of one dispatch in a stretch of time.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct ShownSignals {
    counters: Vec<CounterCurve>,
    markers: Vec<MarkerSlice>,
    /// When waves of other dispatches held a slot.
    other_waves: Vec<SlotSpan>,
    /// When packets were lost.
    losses: Vec<i64>,
    /// From each loss to the end of the waves that were running, whose instructions then cannot be trusted.
    untrusted: Vec<SlotSpan>,
    /// What is merged or left out of them.
    signals_note: Option<String>,
}

impl Signals {
    /// Takes a pass of its own, which skips the instructions. The pass for the summary reports any damage.
    pub(crate) fn read(trace: &Trace, cancellation: &Cancellation) -> Self {
        let mut signals = Self::default();
        let mut scopes = Scopes::default();
        let markers = Markers::new(trace.code().clone(), |marker| scopes.add(marker));
        let _ = trace.decode(&mut (&mut signals, markers, cancellation.clone()));
        scopes.keep_unit(signals.traced_cu);
        signals.counters.finish();
        Self { scopes, ..signals }
    }

    fn era_of(&self, position: u64) -> usize {
        self.era_starts.partition_point(|&start| start <= position)
    }

    /// Those of the dispatch at `position`, with about `most` values for each counter, and as many of the rest.
    pub(crate) fn stretch(
        &self,
        position: u64,
        times: &Range<i64>,
        counter_names: &[String],
        most: usize,
    ) -> ShownSignals {
        let era = self.era_of(position);
        let mut notes = Vec::new();
        let of_era = self.losses.iter().filter(|(own, _)| *own == era);
        let mut losses = Vec::from_iter(of_era.map(|&(_, time)| time));
        losses.sort_unstable();
        if self.losses_left_out > 0 {
            let more = counted(self.losses_left_out, "more time");
            notes.push(format!("Packets were lost {more} than is marked."));
        }
        let is_concurrent = |other: u64| other != position && self.era_of(other) == era;
        ShownSignals {
            counters: self.counters.curves(era, times, counter_names, most, &mut notes),
            markers: self.scopes.slices(position, times, most, &mut notes),
            other_waves: self.tenants.spans(is_concurrent, times, most, &mut notes),
            untrusted: self.tenants.after_losses(position, &losses, times),
            losses,
            signals_note: (!notes.is_empty()).then(|| notes.join(" ")),
        }
    }
}

impl Sink for Signals {
    fn wants(&self) -> Wants {
        Wants::COUNTERS | Wants::OCCUPANCY
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.traced_cu = stream.traced_cu;
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        let previous = self.latest_dispatch.replace(*dispatch);
        if previous.is_some_and(|previous| dispatch.restarts_clock(&previous)) {
            self.era_starts.push(position_of(Some(dispatch.index)));
        }
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        self.counters.add(batch, self.era_starts.len(), self.traced_cu);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for record in batch.iter().filter(|record| record.cu == self.traced_cu) {
            self.tenants.add(record);
        }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        if let DiagnosticKind::PacketLoss { time, .. } | DiagnosticKind::Gap { time, .. } =
            diagnostic.kind
        {
            self.losses.push((self.era_of(position_of(diagnostic.dispatch)), time));
        }
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.losses_left_out = summary.packet_losses.saturating_sub(self.losses.len() as u64);
        self.tenants.end_all(summary.end_time);
    }
}
