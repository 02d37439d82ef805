//! The clock readings and counter samples of a stream, which belong to no dispatch and mostly arrive at its end.

use std::ops::RangeInclusive;

use att_decoder::{CounterSample, Sink};
use att_export::ClockReadings;

use crate::dispatch::{COUNTERS_PER_BANK, CounterTotals};

const PICOSECONDS_PER_MICROSECOND: f64 = 1e6;

#[derive(Default)]
pub(super) struct Samples {
    pub(super) clock: ClockReadings,
    /// By position: when the dispatch began, and its totals. Position 0 has all before the first.
    dispatches: Vec<(i64, CounterTotals)>,
}

impl Samples {
    pub(super) fn new(hertz: Option<u64>) -> Self {
        let mut clock = ClockReadings::default();
        hertz.inspect(|&hertz| clock.realtime_frequency(hertz));
        Self { clock, dispatches: vec![(i64::MIN, CounterTotals::default())] }
    }

    pub(super) fn begin_dispatch(&mut self, time: i64) {
        self.dispatches.push((time, CounterTotals::default()));
    }

    /// A sample counts for the latest dispatch before it.
    pub(super) fn add(&mut self, batch: &[CounterSample]) {
        for sample in batch {
            let before = self.dispatches.iter_mut().rfind(|(began, _)| *began <= sample.time);
            let Some((_, totals)) = before else { continue };
            let bank = totals.iter_mut().skip(COUNTERS_PER_BANK * usize::from(sample.bank));
            for (total, value) in bank.zip(sample.values) {
                *total.get_or_insert(0) += u64::from(value);
            }
        }
    }

    pub(super) fn counters(&self, position: u64) -> CounterTotals {
        self.dispatches.get(position as usize).map(|&(_, totals)| totals).unwrap_or_default()
    }

    pub(super) fn microseconds(&self, cycles: &RangeInclusive<i64>) -> Option<f64> {
        let curve = self.clock.curve()?;
        let picoseconds =
            curve.picoseconds(*cycles.end()).saturating_sub(curve.picoseconds(*cycles.start()));
        Some(picoseconds as f64 / PICOSECONDS_PER_MICROSECOND)
    }
}
