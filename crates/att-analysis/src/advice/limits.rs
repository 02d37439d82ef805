//! What no remedy can get past: the busiest unit, the bandwidth of memory, and the latency of one wave.
//!
//! Each is the share of today's time that the kernel would still take. A bound is capped by what is left of the time.

use att_stream::chip::generation_of;
use att_stream::isa::{Target, Unit};

use super::case::Case;
use super::rates::Rates;
use super::rules::Rule;
use super::rules::spills::spills_recur;
use crate::TimeClass;

/// Memory loses some of its peak to refreshes and to turning between reads and writes. No kernel gets more of it.
const ATTAINABLE_BANDWIDTH: f64 = 0.85;

// A trace does not say whether a cache answered. The bytes are taken to come from memory only if all of these hold.

/// The rate is hardly above the peak. The last cache answers a little of even a stream that is read once.
const MAX_SHARE_OF_PEAK: f64 = 1.15;
/// They are too many to stay in the nearer caches.
const MIN_MEGABYTES: f64 = 8.0;
/// Waves spend this share of their time on memory.
const MIN_MEMORY_TIME: f64 = 0.4;
/// The matrix unit is less busy. To keep it busier, workgroups have to share their tiles.
const MAX_MATRIX_USE: f64 = 0.25;

/// A unit, a path or a bandwidth that is used to this share is what limits the kernel.
pub(super) const LIMITING_USE: f64 = 0.75;

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// For moving the same bytes, if they seem to come from memory.
    pub(super) bandwidth: Option<f64>,
    /// What `bandwidth` rests on where the GPU is not known. See [`share_of_any_peak`].
    pub(super) share_of_any_peak: Option<f64>,
    latency: f64,
}

impl Limits {
    pub(super) fn of(case: &Case<'_>, rates: Option<&Rates>) -> Self {
        let of_own_peak = rates
            .filter(|rates| comes_from_memory(case, rates))
            .and_then(|rates| rates.bandwidth_share);
        let share_of_any_peak = if of_own_peak.is_none() { share_of_any_peak(case) } else { None };
        let of_peak = of_own_peak.or(share_of_any_peak);
        Self {
            bandwidth: of_peak.map(|share| (share / ATTAINABLE_BANDWIDTH).min(1.0)),
            share_of_any_peak,
            latency: latency_share(case),
        }
    }

    /// The most that the remedy of `rule` can save.
    pub(super) fn cap(&self, case: &Case<'_>, rule: &Rule) -> f64 {
        let unit = case.usage.limit(rule.relieves).map_or(0.0, |(_, share)| share);
        let bandwidth = self.bandwidth.unwrap_or(0.0);
        let latency = if rule.shortens_latency { 0.0 } else { self.latency };
        1.0 - unit.max(bandwidth).max(latency)
    }
}

fn comes_from_memory(case: &Case<'_>, rates: &Rates) -> bool {
    rates.bandwidth_share.is_some_and(|share| share <= MAX_SHARE_OF_PEAK)
        && rates.megabytes >= Some(MIN_MEGABYTES)
        && is_held_by_memory(case)
}

/// For a stream on an unknown chip: the share of the peak that it would use on the product of its generation that
/// has the most bandwidth for each SIMD, if even that is most of it.
fn share_of_any_peak(case: &Case<'_>) -> Option<f64> {
    // A grid that comes in rounds keeps all compute units at the same work.
    if case.overview.resources.target.is_some() || !case.has_rounds() || !is_held_by_memory(case) {
        return None;
    }
    let traffic = case.usage.traffic?;
    let bytes_per_cycle = traffic.bytes_per_cycle?;
    let bytes = traffic.loaded_bytes? + traffic.stored_bytes?;
    let chips = Target::all().filter(|&chip| generation_of(chip) == case.overview.generation);
    let products = chips.flat_map(|chip| chip.products().map(move |product| (chip, product)));
    let on_each = products.map(|(chip, product)| {
        let simds = product.compute_units * chip.behaviour().simds_per_compute_unit;
        let to_gpu = f64::from(simds) / f64::from(traffic.traced_simds);
        let gigabytes_per_second = bytes_per_cycle * to_gpu * f64::from(product.clock_mhz) / 1e3;
        (gigabytes_per_second / f64::from(product.gigabytes_per_second), bytes * to_gpu / 1e6)
    });
    let (share, megabytes) = on_each.min_by(|(one, _), (other, _)| one.total_cmp(other))?;
    let is_near_peak = (LIMITING_USE..=MAX_SHARE_OF_PEAK).contains(&share);
    (is_near_peak && megabytes >= MIN_MEGABYTES).then_some(share)
}

/// Whether the waves behave as they do where bandwidth is the limit.
pub(super) fn is_held_by_memory(case: &Case<'_>) -> bool {
    memory_time(case) >= MIN_MEMORY_TIME
        && case.usage.busy(Unit::Matrix) < MAX_MATRIX_USE
        // What is spilled is read back at once.
        && !spills_recur(case)
}

/// The share of wave time in which waves wait for memory, stall before it, or end and so wait for their stores.
fn memory_time(case: &Case<'_>) -> f64 {
    let time = &case.overview.waves.waits.time;
    let ending = case.overview.delays.endings.cycles as f64 / case.wave_cycles;
    let waiting = time.share(TimeClass::Memory).unwrap_or(0.0);
    waiting + ending + case.stall_share(case.of_unit(Unit::VectorMemory))
}

/// The share of the dispatch that one wave takes to be launched, get its arguments and its first loads, and end.
pub(super) fn latency_share(case: &Case<'_>) -> f64 {
    let Some(span_cycles) = case.overview.residency.span().filter(|_| case.subject.is_whole) else {
        return 0.0;
    };
    let delays = &case.overview.delays;
    let arguments = case.argument_waits().first().map_or(0, |&(_, cycles)| cycles);
    let first_loads: f64 = case.load_waits().map(|(_, wait)| wait.first.cycles as f64).sum();
    let cycles = delays.launches.cycles as f64
        + arguments as f64
        + first_loads
        + delays.endings.cycles as f64;
    (cycles / case.waves() / span_cycles.max(1) as f64).min(1.0)
}
