//! The cycles of each wave slot and each unit, added up in bins of time.

use std::collections::BTreeMap;
use std::ops::Range;

use att_analysis::TimeClass;
use att_analysis::measures::SharedCycles;
use serde::Serialize;

use crate::keys::base64;

pub(crate) const CLASSES: usize = TimeClass::ALL.len();

/// The lanes of units, in the page's order. Each SIMD has the first three, and the compute unit the others.
#[derive(Clone, Copy, Debug)]
pub(crate) enum UnitLane {
    Matrix,
    Vector,
    Scalar,
    Memory,
    Lds,
}

const UNITS: usize = UnitLane::Memory as usize;
const SHARED_UNITS: usize = 2;

/// A share of a bin is sent as a byte.
const FULL: f64 = u8::MAX as f64;

/// Bins of `1 << shift` cycles from `origin`, which is a multiple of that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Grid {
    origin: i64,
    shift: u32,
    bins: usize,
}

impl Grid {
    /// At most `most` bins, and one more, that cover `times`.
    fn covering(times: &Range<i64>, most: usize, least_shift: u32) -> Self {
        let length = times.end.saturating_sub(times.start).max(1) as u64;
        let shift = (length.div_ceil(most as u64).next_power_of_two().ilog2()).max(least_shift);
        let origin = times.start >> shift << shift;
        Self {
            origin,
            shift,
            bins: ((times.end.max(times.start + 1) - 1 - origin) >> shift) as usize + 1,
        }
    }

    fn times(&self) -> Range<i64> {
        self.origin..self.origin + ((self.bins as i64) << self.shift)
    }

    /// Adds the cycles from `start` to `end` that it covers to one `kind` of each bin.
    #[inline(always)]
    pub(crate) fn add<const N: usize>(
        &self,
        bins: &mut [[u32; N]],
        kind: usize,
        start: i64,
        end: i64,
    ) {
        let mut time = start.max(self.origin);
        while time < end {
            let index = (time - self.origin) >> self.shift;
            let Some(bin) = bins.get_mut(index as usize) else { return };
            let until = end.min(self.origin + ((index + 1) << self.shift));
            bin[kind] = bin[kind].saturating_add((until - time).min(u32::MAX.into()) as u32);
            time = until;
        }
    }

    /// The same cycles in the bins of `other`, which are no finer.
    fn regrid<const N: usize>(&self, bins: &[[u32; N]], other: &Self) -> Vec<[u32; N]> {
        let mut merged = vec![[0_u32; N]; other.bins];
        let skipped = ((other.origin - self.origin).max(0) >> self.shift) as usize;
        for (index, bin) in bins.iter().enumerate().skip(skipped) {
            let time = self.origin + ((index as i64) << self.shift);
            let Some(sums) = merged.get_mut(((time - other.origin) >> other.shift) as usize) else {
                break;
            };
            sums.iter_mut().zip(bin).for_each(|(sum, cycles)| *sum = sum.saturating_add(*cycles));
        }
        merged
    }
}

#[derive(Debug)]
pub(crate) struct Lanes {
    pub(crate) grid: Grid,
    /// How many bins it may grow to, or `None` if its grid is fixed.
    most_bins: Option<usize>,
    /// By SIMD and slot.
    slots: BTreeMap<(u8, u8), Vec<[u32; CLASSES]>>,
    /// By SIMD.
    units: BTreeMap<u8, Vec<[u32; UNITS]>>,
    shared_units: Vec<[u32; SHARED_UNITS]>,
}

/// The bins of one lane, each with a byte for every class or unit, in base64.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct BinnedLane {
    simd: u8,
    slot: Option<u8>,
    cells: String,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Bins {
    begin: i64,
    step: i64,
    slots: Vec<BinnedLane>,
    units: Vec<BinnedLane>,
    shared_units: BinnedLane,
}

impl Lanes {
    /// Lanes that follow the time that they are given, in ever coarser bins.
    pub(crate) fn growing(most_bins: usize) -> Self {
        Self {
            grid: Grid::default(),
            most_bins: Some(most_bins),
            slots: BTreeMap::new(),
            units: BTreeMap::new(),
            shared_units: Vec::new(),
        }
    }

    pub(crate) fn fixed(times: &Range<i64>, most_bins: usize) -> Self {
        Self { grid: Grid::covering(times, most_bins, 0), most_bins: None, ..Self::growing(0) }
    }

    /// Makes room for `times`, if it can grow.
    pub(crate) fn reach(&mut self, times: Range<i64>) {
        let Some(most) = self.most_bins else { return };
        let old = self.grid;
        let known = old.times();
        if known.start <= times.start && times.end <= known.end && old.bins > 0 {
            return;
        }
        let all = if old.bins == 0 {
            times
        } else {
            known.start.min(times.start)..known.end.max(times.end)
        };
        self.grid = Grid::covering(&all, most, old.shift);
        // Bins at the end are added as the lanes are used.
        if self.grid.origin != old.origin || self.grid.shift != old.shift {
            self.slots.values_mut().for_each(|bins| *bins = old.regrid(bins, &self.grid));
            self.units.values_mut().for_each(|bins| *bins = old.regrid(bins, &self.grid));
            self.shared_units = old.regrid(&self.shared_units, &self.grid);
        }
    }

    /// Adds an empty lane for each that `other` has.
    pub(crate) fn add_those_of(&mut self, other: &Self) {
        for &(simd, slot) in other.slots.keys() {
            self.of(simd, slot);
        }
    }

    /// The bins of a wave's slot, and those of its SIMD's units.
    pub(crate) fn of(
        &mut self,
        simd: u8,
        slot: u8,
    ) -> (&mut [[u32; CLASSES]], &mut [[u32; UNITS]]) {
        let slots = self.slots.entry((simd, slot)).or_default();
        slots.resize(self.grid.bins, [0; _]);
        let units = self.units.entry(simd).or_default();
        units.resize(self.grid.bins, [0; _]);
        (slots, units)
    }

    /// Adds the use of the shared units in `times`. `cycles_in` gives that for the part that lies in one bin.
    pub(crate) fn add_shared(
        &mut self,
        times: Range<i64>,
        mut cycles_in: impl FnMut(Range<i64>) -> SharedCycles,
    ) {
        let Grid { origin, shift, bins } = self.grid;
        self.shared_units.resize(bins, [0; _]);
        let end = times.end.min(self.grid.times().end);
        let mut time = times.start.max(origin);
        while time < end {
            let index = (time - origin) >> shift;
            let until = end.min(origin + ((index + 1) << shift));
            let SharedCycles { memory, lds } = cycles_in(time..until);
            for (sum, cycles) in self.shared_units[index as usize].iter_mut().zip([memory, lds]) {
                *sum = sum.saturating_add(u32::try_from(cycles).unwrap_or(u32::MAX));
            }
            time = until;
        }
    }

    /// The bins of `times`, merged until they are at most `most`.
    pub(crate) fn bins(&self, times: &Range<i64>, most: usize) -> Bins {
        let grid = Grid::covering(times, most, self.grid.shift);
        let step = 1_i64 << grid.shift;
        // Only a share that is truly nothing shows as nothing.
        let byte = |cycles: u32| {
            (f64::from(cycles) / step as f64 * FULL).round().clamp(cycles.min(1).into(), FULL) as u8
        };
        let lane = |simd: u8, slot: Option<u8>, cycles: &[u32]| BinnedLane {
            simd,
            slot,
            cells: base64(&Vec::from_iter(cycles.iter().copied().map(byte))),
        };
        let slots = self.slots.iter().map(|(&(simd, slot), bins)| {
            lane(simd, Some(slot), self.grid.regrid(bins, &grid).as_flattened())
        });
        let units = self
            .units
            .iter()
            .map(|(&simd, bins)| lane(simd, None, self.grid.regrid(bins, &grid).as_flattened()));
        let shared_units =
            lane(0, None, self.grid.regrid(&self.shared_units, &grid).as_flattened());
        Bins {
            begin: grid.origin,
            step,
            slots: slots.collect(),
            units: units.collect(),
            shared_units,
        }
    }
}
