//! The clock readings and counter samples of a stream, which belong to no dispatch and mostly arrive at its end.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use att_decoder::{Cancellation, CounterSample, Dispatch, Realtime, Sink, Stop, Trace, Wants};
use att_export::{ClockCurve, ClockReadings};
use att_records::raw::SECTION_BATCHES;

use crate::dispatch::{COUNTERS_PER_BANK, CounterTotals};

const PICOSECONDS_PER_MICROSECOND: f64 = 1e6;

/// A stream that has no sample in so many bytes after its first dispatches is taken to have none at all.
const PROBED_BYTES: u64 = 1 << 20;

/// A sink that gathers them.
#[derive(Debug, Default)]
pub(super) struct Samples {
    clock: ClockReadings,
    later_readings: Vec<Realtime>,
    latest_dispatch: Option<Dispatch>,
    /// When each dispatch began, since the clock last started again.
    dispatch_times: Vec<i64>,
    /// How many came before those.
    earlier_dispatches: usize,
    /// By position.
    counters: BTreeMap<u64, CounterTotals>,
    has_any: bool,
}

/// All those of one stream.
#[derive(Debug, Default)]
pub(super) struct SampleTotals {
    clock: Option<ClockCurve>,
    counters: BTreeMap<u64, CounterTotals>,
    pub(super) has_any: bool,
}

impl Samples {
    pub(super) fn new(trace: &Trace) -> Self {
        let mut samples =
            Self { later_readings: trace.outer_clock().later_readings(), ..Self::default() };
        trace.outer_clock().start(&mut samples.clock);
        samples
    }

    pub(super) fn finish(mut self) -> SampleTotals {
        self.clock.realtime(&self.later_readings);
        SampleTotals { clock: self.clock.curve(), counters: self.counters, has_any: self.has_any }
    }
}

impl Sink for Samples {
    fn wants(&self) -> Wants {
        Wants::REALTIME | Wants::COUNTERS
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        if self
            .latest_dispatch
            .replace(*dispatch)
            .is_some_and(|last| dispatch.restarts_clock(&last))
        {
            self.earlier_dispatches += self.dispatch_times.drain(..).len();
        }
        self.dispatch_times.push(dispatch.time);
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        self.has_any = true;
        self.clock.realtime(batch);
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.clock.realtime_frequency(hertz);
    }

    /// A sample counts for the latest dispatch before it.
    fn counters(&mut self, batch: &[CounterSample]) {
        self.has_any = true;
        for sample in batch {
            let position = self.earlier_dispatches
                + self.dispatch_times.partition_point(|&began| began <= sample.time);
            let totals = self.counters.entry(position as u64).or_default();
            let bank = totals.iter_mut().skip(COUNTERS_PER_BANK * usize::from(sample.bank));
            for (total, value) in bank.zip(sample.values) {
                *total.get_or_insert(0) += u64::from(value);
            }
        }
    }
}

impl SampleTotals {
    /// Takes a quick pass of its own, for a stream whose dispatches are reported before its end. That gives up
    /// early if there is no sample near the byte `offset` or before it.
    pub(super) fn read_ahead(trace: &Trace, offset: u64, cancellation: &Cancellation) -> Self {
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
        // A viewer's folder gives its samples last.
        let until = if trace.has_tokens() { offset + PROBED_BYTES } else { u64::MAX };
        let mut samples = Samples::new(trace);
        // The decode that is under way reports any damage.
        let _ = trace.decode(&mut (
            &mut samples,
            Probe { until, is_past: false, has_any: false },
            cancellation.clone(),
        ));
        samples.finish()
    }

    pub(super) fn counters(&self, position: u64) -> CounterTotals {
        self.counters.get(&position).copied().unwrap_or_default()
    }

    pub(super) fn microseconds(&self, cycles: &RangeInclusive<i64>) -> Option<f64> {
        let curve = self.clock.as_ref()?;
        let picoseconds =
            curve.picoseconds(*cycles.end()).saturating_sub(curve.picoseconds(*cycles.start()));
        Some(picoseconds as f64 / PICOSECONDS_PER_MICROSECOND)
    }
}
