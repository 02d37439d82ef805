//! How many waves are resident, on all compute units.

use att_stream::{Occupancy, Sink, StreamSummary, Wants};

use crate::Analysis;
use crate::measures::resources::SIMDS_PER_CU;

const SIMDS: usize = SIMDS_PER_CU as usize;

/// The most steps of occupancy over time.
const BINS: usize = 256;

/// The result of [`Residency`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ResidencyReport {
    /// The waves whose launch is in the trace.
    pub waves: u64,
    /// The SIMDs that ran any.
    pub simds: u64,
    /// The most waves that one SIMD held at once.
    pub peak_per_simd: u32,
    /// The most waves that the four SIMDs of one compute unit held at once.
    pub peak_per_cu: u32,
    /// Cycles from an engine's first launch to its last launch or end, for the engine that took longest.
    pub span_cycles: i64,
    /// The cycles in which a SIMD held any wave, added up over the SIMDs.
    pub occupied_cycles: f64,
    /// The mean number of waves that a SIMD held while it held any.
    pub mean_per_simd: Option<f64>,
    /// The mean number of waves on all engines in each `step_cycles`. Each engine's time counts from its
    /// first launch.
    pub over_time: Vec<f64>,
    /// The length of those steps.
    pub step_cycles: i64,
}

impl ResidencyReport {
    /// The span, unless no launch is recorded.
    pub fn span(&self) -> Option<i64> {
        (self.waves > 0).then_some(self.span_cycles)
    }

    /// Whether its counts are known. They are not if there are `traced_waves` and yet no launch.
    pub fn is_known(&self, traced_waves: u64) -> bool {
        self.waves > 0 || traced_waves == 0
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct SimdResidency {
    /// A bit for each slot that is taken.
    slots: u64,
    since: i64,
    was_used: bool,
}

/// Occupancy achieved, overall and over time.
#[derive(Clone, Debug, Default)]
pub struct Residency {
    report: ResidencyReport,
    occupied_cycles: f64,
    /// Wave cycles in each `1 << shift` cycles.
    bins: Vec<f64>,
    shift: u32,
    simds: Vec<SimdResidency>,
    origin: Option<i64>,
    /// Since `origin`.
    now: i64,
    resident: u32,
}

impl Residency {
    fn widen(&mut self) {
        self.bins = self.bins.chunks(2).map(|pair| pair.iter().sum()).collect();
        self.shift += 1;
    }

    fn advance(&mut self, time: i64) {
        while time >> self.shift >= BINS as i64 {
            self.widen();
        }
        self.bins.resize(self.bins.len().max((time >> self.shift) as usize + 1), 0.0);
        while self.now < time {
            let until = time.min((self.now | ((1 << self.shift) - 1)).saturating_add(1));
            self.bins[(self.now >> self.shift) as usize] +=
                f64::from(self.resident) * (until - self.now) as f64;
            self.now = until;
        }
        self.report.span_cycles = self.report.span_cycles.max(self.now);
    }
}

impl Sink for Residency {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for record in batch.iter().filter(|record| !record.is_missed_start) {
            // The top bit of `cu` is the shader array. Moving it to the bottom keeps the numbers small.
            let first_simd = usize::from(record.cu.rotate_left(1)) * SIMDS;
            let index = first_simd + usize::from(record.simd) % SIMDS;
            self.simds.resize(self.simds.len().max(first_simd + SIMDS), SimdResidency::default());
            let before = self.simds[index];
            let bit = 1 << (u32::from(record.slot) % u64::BITS);
            let slots = if record.is_start { before.slots | bit } else { before.slots & !bit };
            self.report.waves += u64::from(record.is_start);
            if slots == before.slots {
                continue;
            }
            let origin = *self.origin.get_or_insert(record.time);
            self.advance(record.time.saturating_sub(origin).max(self.now));
            self.resident = self.resident + slots.count_ones() - before.slots.count_ones();
            self.occupied_cycles +=
                if before.slots == 0 { 0.0 } else { (self.now - before.since) as f64 };
            self.simds[index] = SimdResidency { slots, since: self.now, was_used: true };
            self.report.simds += u64::from(!before.was_used);
            self.report.peak_per_simd = self.report.peak_per_simd.max(slots.count_ones());
            let on_cu =
                self.simds[first_simd..][..SIMDS].iter().map(|simd| simd.slots.count_ones());
            self.report.peak_per_cu = self.report.peak_per_cu.max(on_cu.sum());
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        let running = std::mem::take(&mut self.simds).into_iter().filter(|simd| simd.slots != 0);
        self.occupied_cycles += running.map(|simd| (self.now - simd.since) as f64).sum::<f64>();
        self.origin = None;
        self.now = 0;
        self.resident = 0;
    }
}

impl Analysis for Residency {
    type Output = ResidencyReport;

    fn merge(&mut self, mut other: Self) {
        while self.shift != other.shift {
            if self.shift < other.shift { self.widen() } else { other.widen() }
        }
        self.bins.resize(self.bins.len().max(other.bins.len()), 0.0);
        self.bins.iter_mut().zip(other.bins).for_each(|(own, other)| *own += other);
        self.occupied_cycles += other.occupied_cycles;
        self.report.waves += other.report.waves;
        self.report.simds += other.report.simds;
        self.report.peak_per_simd = self.report.peak_per_simd.max(other.report.peak_per_simd);
        self.report.peak_per_cu = self.report.peak_per_cu.max(other.report.peak_per_cu);
        self.report.span_cycles = self.report.span_cycles.max(other.report.span_cycles);
    }

    fn finish(self) -> ResidencyReport {
        let step_cycles = 1 << self.shift;
        ResidencyReport {
            mean_per_simd: (self.occupied_cycles > 0.0)
                .then(|| self.bins.iter().sum::<f64>() / self.occupied_cycles),
            over_time: self.bins.iter().map(|cycles| cycles / step_cycles as f64).collect(),
            step_cycles,
            occupied_cycles: self.occupied_cycles,
            ..self.report
        }
    }
}
