//! Getting the clock readings and counter samples of a trace before it has been decoded to its end.

use att_analysis::measures::{SampleTotals, Samples};
use att_decoder::{Cancellation, CounterSample, Realtime, Sink, Stop, Trace, Wants};
use att_records::raw::SECTION_BATCHES;
use att_stream::ClockReadings;

/// A stream that has no sample in so many bytes after its first dispatches is taken to have none at all.
const PROBED_BYTES: u64 = 1 << 20;

/// Stops a decode that has met no sample up to the byte `until`.
struct Probe {
    until: u64,
    is_past: bool,
    has_any: bool,
}

impl Sink for Probe {
    fn wants(&self) -> Wants {
        SECTION_BATCHES
    }

    fn realtime(&mut self, _: &[Realtime]) {
        self.has_any = true;
    }

    fn counters(&mut self, _: &[CounterSample]) {
        self.has_any = true;
    }

    fn progress(&mut self, bytes: u64) {
        self.is_past = bytes > self.until;
    }

    fn should_stop(&mut self) -> Option<Stop> {
        (self.is_past && !self.has_any).then_some(Stop::Enough)
    }
}

/// The sink for the samples of `trace`.
pub(super) fn samples_of(trace: &Trace) -> Samples {
    let mut clock = ClockReadings::default();
    trace.outer_clock().start(&mut clock);
    Samples::new(clock, trace.outer_clock().later_readings())
}

/// Takes a quick pass of its own, for a stream whose dispatches are reported before its end. That gives up
/// early if there is no sample near the byte `offset` or before it.
pub(super) fn read_ahead(trace: &Trace, offset: u64, cancellation: &Cancellation) -> SampleTotals {
    // A viewer's folder gives its samples last.
    let until = if trace.has_tokens() { offset + PROBED_BYTES } else { u64::MAX };
    let mut samples = samples_of(trace);
    // The decode that is under way reports any damage.
    let _ = trace.decode(&mut (
        &mut samples,
        Probe { until, is_past: false, has_any: false },
        cancellation.clone(),
    ));
    samples.finish()
}
