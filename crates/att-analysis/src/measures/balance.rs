//! How evenly a dispatch's waves are spread over the compute units.

use std::collections::BTreeMap;

use att_stream::{Occupancy, Sink, StreamSummary, Wants};

use crate::Analysis;
use crate::measures::resources::SIMDS_PER_CU;

/// What one compute unit did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitLoad {
    /// The waves that were launched on it.
    pub waves: u64,
    /// The most of them that it held at once.
    pub peak_waves: u64,
    /// Those whose end the trace lacks.
    pub running: u64,
    /// Whether its engine held waves already when the trace began, which are not counted.
    pub has_missed_waves: bool,
    /// When its first wave was launched.
    pub begin: i64,
    /// When its last wave ended.
    pub end: i64,
    /// The cycles for which its waves lived, added up.
    pub wave_cycles: i64,
    /// Up to when those are counted.
    counted_until: i64,
    /// A bit for each of its SIMDs that got a wave.
    simds: u8,
}

impl UnitLoad {
    fn count_until(&mut self, time: i64) {
        let passed = time.saturating_sub(self.counted_until).max(0);
        self.wave_cycles =
            self.wave_cycles.saturating_add(passed.saturating_mul(self.running as i64));
        self.counted_until = time;
    }

    /// The cycles for which its mean wave lived.
    pub fn mean_lifetime(&self) -> f64 {
        self.wave_cycles as f64 / self.waves.max(1) as f64
    }

    /// Whether the trace has all its waves, from launch to end.
    pub fn is_whole(&self) -> bool {
        self.running == 0 && !self.has_missed_waves
    }

    /// How many of its SIMDs got a wave.
    pub fn simds(&self) -> u32 {
        self.simds.count_ones()
    }
}

/// The compute units of one shader engine that got any wave, by their numbers.
pub type EngineLoad = BTreeMap<u8, UnitLoad>;

/// Gives an [`EngineLoad`] for each stream that launched a wave.
#[derive(Clone, Debug, Default)]
pub struct Balance {
    current: Option<EngineLoad>,
    ended: Vec<EngineLoad>,
    has_missed_waves: bool,
}

impl Sink for Balance {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for record in batch {
            if record.is_missed_start {
                self.has_missed_waves = true;
            } else if record.is_start {
                let begun = UnitLoad { begin: record.time, ..UnitLoad::default() };
                let unit = self.current.get_or_insert_default().entry(record.cu).or_insert(begun);
                unit.count_until(record.time);
                unit.waves += 1;
                unit.running += 1;
                unit.peak_waves = unit.peak_waves.max(unit.running);
                unit.simds |= 1 << (u32::from(record.simd) % SIMDS_PER_CU);
            } else if let Some(engine) = &mut self.current
                && let Some(unit) = engine.get_mut(&record.cu)
            {
                unit.count_until(record.time);
                unit.running = unit.running.saturating_sub(1);
                unit.end = unit.end.max(record.time);
            }
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        let has_missed_waves = std::mem::take(&mut self.has_missed_waves);
        for unit in self.current.iter_mut().flat_map(EngineLoad::values_mut) {
            unit.has_missed_waves = has_missed_waves;
        }
        self.ended.extend(self.current.take());
    }
}

impl Analysis for Balance {
    type Output = Vec<EngineLoad>;

    fn merge(&mut self, other: Self) {
        self.ended.extend(other.finish());
    }

    fn finish(mut self) -> Vec<EngineLoad> {
        self.ended.extend(self.current);
        self.ended
    }
}
