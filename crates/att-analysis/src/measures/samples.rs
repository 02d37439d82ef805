//! The clock readings and counter samples of a stream, which belong to no dispatch and mostly arrive at its end.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use att_stream::{ClockCurve, ClockReadings, CounterSample, Dispatch, Realtime, Sink, Wants};

use crate::model::{SampleOwners, position_of};

const PICOSECONDS_PER_MICROSECOND: f64 = 1e6;

const COUNTER_BANKS: usize = 2;

/// The total of each counter that had any sample.
pub type CounterTotals = [Option<u64>; COUNTER_BANKS * CounterSample::PER_BANK];

/// A sink that gathers them.
#[derive(Debug, Default)]
pub struct Samples {
    clock: ClockReadings,
    later_readings: Vec<Realtime>,
    owners: SampleOwners,
    /// By position.
    counters: BTreeMap<u64, CounterTotals>,
    has_any: bool,
}

/// All those of one stream.
#[derive(Debug, Default)]
pub struct SampleTotals {
    clock: Option<ClockCurve>,
    counters: BTreeMap<u64, CounterTotals>,
    /// Whether the stream had any reading or sample.
    pub has_any: bool,
}

impl Samples {
    /// For a stream of which this is known from outside it: its `clock` so far, and the readings that follow its own.
    pub fn new(clock: ClockReadings, later_readings: Vec<Realtime>) -> Self {
        Self { clock, later_readings, ..Self::default() }
    }

    /// Ends the stream.
    pub fn finish(mut self) -> SampleTotals {
        self.clock.realtime(&self.later_readings);
        SampleTotals { clock: self.clock.curve(), counters: self.counters, has_any: self.has_any }
    }
}

impl Sink for Samples {
    fn wants(&self) -> Wants {
        Wants::REALTIME | Wants::COUNTERS
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.owners.add(dispatch);
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        self.has_any = true;
        self.clock.realtime(batch);
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.clock.realtime_frequency(hertz);
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        self.has_any = true;
        for sample in batch {
            let totals = self.counters.entry(position_of(self.owners.of(sample))).or_default();
            let bank = totals.iter_mut().skip(CounterSample::PER_BANK * usize::from(sample.bank));
            for (total, value) in bank.zip(sample.values) {
                *total.get_or_insert(0) += u64::from(value);
            }
        }
    }
}

impl SampleTotals {
    /// The counters of the dispatch at this [position](position_of).
    pub fn counters(&self, position: u64) -> CounterTotals {
        self.counters.get(&position).copied().unwrap_or_default()
    }

    /// How long these `cycles` took, if the clock was read.
    pub fn microseconds(&self, cycles: &RangeInclusive<i64>) -> Option<f64> {
        let curve = self.clock.as_ref()?;
        let picoseconds =
            curve.picoseconds(*cycles.end()).saturating_sub(curve.picoseconds(*cycles.start()));
        Some(picoseconds as f64 / PICOSECONDS_PER_MICROSECOND)
    }
}
