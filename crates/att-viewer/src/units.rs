//! How many waves each compute unit held over time, traced or not.

use std::collections::BTreeMap;

use att_decoder::{Occupancy, Sink, Wants};
use serde::Serialize;

use crate::keys::base64;

const BINS: usize = 256;

/// A mean number of waves is sent as a byte, in quarters.
const PARTS_PER_WAVE: f64 = 4.0;

#[derive(Debug, Default)]
struct ResidentWaves {
    resident: u32,
    /// Up to when `bins` have its wave cycles, from the first launch.
    now: i64,
    bins: Vec<f64>,
}

#[derive(Debug, Default)]
pub(crate) struct ComputeUnits {
    /// The first launch, and the last launch or end.
    pub(crate) span: Option<[i64; 2]>,
    /// A bin has two to this power cycles.
    shift: u32,
    units: BTreeMap<u8, ResidentWaves>,
}

/// Each compute unit's number and its bins, from the first launch.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct UnitBins {
    step: i64,
    units: Vec<(u8, String)>,
}

impl ResidentWaves {
    fn advance(&mut self, time: i64, shift: u32) {
        self.bins.resize(self.bins.len().max((time >> shift) as usize + 1), 0.0);
        while self.now < time {
            let until = time.min((self.now | ((1 << shift) - 1)).saturating_add(1));
            self.bins[(self.now >> shift) as usize] +=
                f64::from(self.resident) * (until - self.now) as f64;
            self.now = until;
        }
    }
}

impl ComputeUnits {
    /// Brings every unit up to the last launch or end.
    pub(crate) fn finish(&mut self) {
        let [first, last] = self.span.unwrap_or_default();
        self.units.values_mut().for_each(|unit| unit.advance(last - first, self.shift));
    }

    pub(crate) fn bins(&self) -> UnitBins {
        let step = 1_i64 << self.shift;
        let describe = |(&cu, unit): (&u8, &ResidentWaves)| {
            let bytes =
                unit.bins.iter().map(|cycles| (cycles / step as f64 * PARTS_PER_WAVE).ceil() as u8);
            (cu, base64(&Vec::from_iter(bytes)))
        };
        UnitBins { step, units: self.units.iter().map(describe).collect() }
    }
}

impl Sink for ComputeUnits {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for record in batch.iter().filter(|record| !record.is_missed_start) {
            if !record.is_start && !self.units.contains_key(&record.cu) {
                continue;
            }
            let [first, last] = self.span.get_or_insert([record.time; 2]);
            *last = record.time.max(*last);
            let time = *last - *first;
            while time >> self.shift >= BINS as i64 {
                self.shift += 1;
                for unit in self.units.values_mut() {
                    unit.bins = unit.bins.chunks(2).map(|pair| pair.iter().sum()).collect();
                }
            }
            let unit = self.units.entry(record.cu).or_default();
            unit.advance(time, self.shift);
            unit.resident =
                if record.is_start { unit.resident + 1 } else { unit.resident.saturating_sub(1) };
        }
    }
}
