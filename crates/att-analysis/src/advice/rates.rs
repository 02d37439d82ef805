//! How fast the whole GPU moves bytes and computes, against its peaks.
//!
//! Only a few SIMDs have their instructions traced, but all of a traced engine report when they hold a wave. So the
//! work of the traced SIMDs is scaled up by that time, and then from the traced engines to all.

use att_stream::isa::{self, Unit};
use serde::{Deserialize, Serialize};

use super::case::Case;
use crate::named::Name;
use crate::words::{grouped, percent, unit_name};

/// The rates of the whole GPU over a dispatch. `None` is unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Rates {
    /// What its waves load and store.
    pub megabytes: Option<f64>,
    /// The same as a rate. Caches can answer, so it can be above the peak.
    pub terabytes_per_second: Option<f64>,
    /// The peak of its memory.
    pub peak_terabytes_per_second: Option<f64>,
    /// The rate as a share of that.
    pub bandwidth_share: Option<f64>,
    /// The operations of its matrix instructions or, without any, of its vector instructions on floats.
    pub teraflops: f64,
    /// The peak at the highest clock: for those same matrix instructions, or for 32-bit floats.
    pub peak_teraflops: Option<f64>,
    /// The rate as a share of that.
    pub arithmetic_share: Option<f64>,
    /// Which of the two that is, `matrix` or `vector`.
    #[serde(deserialize_with = "crate::named::read")]
    pub arithmetic_unit: Name,
    /// What the figures rest on, in a sentence.
    pub assumptions: String,
}

impl Rates {
    pub(super) fn of(case: &Case<'_>) -> Option<Self> {
        let overview = case.overview;
        let machine = case.machine;
        let run = case.subject.run;
        let span_cycles =
            overview.residency.span().filter(|&cycles| cycles > 0 && case.subject.is_whole)?;
        let at_top_clock = machine.max_clock_mhz.map(|mhz| span_cycles as f64 / f64::from(mhz));
        let microseconds = run.span_microseconds.or(at_top_clock).filter(|&time| time > 0.0)?;
        let simds = overview.waves.all_simds();
        let to_engines = overview.residency.occupied_cycles / simds.seen_cycles()?;
        let to_gpu = to_engines * engines_factor(case)?;
        // A million a microsecond is 10^12 a second.
        let rate = |traced: f64| traced * to_gpu / microseconds / 1e6;

        let terabytes_per_second = case.usage.traced_bytes().map(rate);
        let peak_terabytes_per_second =
            machine.product.map(|product| f64::from(product.gigabytes_per_second) / 1e3);

        let has_matrix = case.of_unit(Unit::Matrix).next().is_some();
        let unit = if has_matrix { Unit::Matrix } else { Unit::Vector };
        let operations = operations(case, unit);
        let per_cycle = if has_matrix {
            simds
                .matrix_cycles()
                .filter(|&cycles| cycles > 0)
                .map(|cycles| operations / cycles as f64)
        } else {
            overview
                .resources
                .target
                .map(|target| target.behaviour().vector_operations_per_cycle.into())
        };
        let simd_mhz = machine
            .simds
            .zip(machine.max_clock_mhz)
            .map(|(simds, mhz)| f64::from(simds) * f64::from(mhz));
        let peak_teraflops =
            per_cycle.zip(simd_mhz).map(|(per_cycle, simd_mhz)| per_cycle * simd_mhz / 1e6);
        Some(Self {
            megabytes: terabytes_per_second.map(|rate| rate * microseconds),
            terabytes_per_second,
            peak_terabytes_per_second,
            bandwidth_share: terabytes_per_second
                .zip(peak_terabytes_per_second)
                .map(|(own, peak)| own / peak),
            teraflops: rate(operations),
            peak_teraflops,
            arithmetic_share: peak_teraflops
                .filter(|&peak| peak > 0.0)
                .map(|peak| rate(operations) / peak),
            arithmetic_unit: unit_name(unit),
            assumptions: assumptions(case),
        })
    }

    /// Such as `5.52 TB/s (69.0% of 8.0), 412 TFLOP/s on the matrix unit (17.9% of 2,307)`.
    pub fn in_words(&self) -> String {
        let of_peak = |share: Option<f64>, peak: Option<f64>| match share.zip(peak) {
            Some((share, peak)) => format!("{} of {}", percent(share), three_digits(peak)),
            None => "peak unknown".to_owned(),
        };
        format!(
            "{} TB/s ({}), {} TFLOP/s on the {} unit ({})",
            self.terabytes_per_second.map_or("unknown".to_owned(), three_digits),
            of_peak(self.bandwidth_share, self.peak_terabytes_per_second),
            three_digits(self.teraflops),
            self.arithmetic_unit,
            of_peak(self.arithmetic_share, self.peak_teraflops),
        )
    }
}

/// A rate with three digits, or with two decimals if it is smaller.
pub(super) fn three_digits(rate: f64) -> String {
    match rate {
        100.0.. => grouped(rate.round() as i64),
        10.0.. => format!("{rate:.1}"),
        0.01.. | 0.0 => format!("{rate:.2}"),
        _ => "under 0.01".to_owned(),
    }
}

/// The waves of the whole grid, if the launches in the trace are a part of that which can be trusted.
fn grid_waves(case: &Case<'_>) -> Option<f64> {
    let (groups, group_size) = case.subject.run.grid.filter(|_| case.has_every_wave())?;
    Some(groups as f64 * group_size.div_ceil(case.overview.resources.wave_size.into()) as f64)
}

/// How many times the work of the traced engines the GPU does.
fn engines_factor(case: &Case<'_>) -> Option<f64> {
    let factor = match grid_waves(case) {
        Some(waves) => waves / case.overview.residency.waves as f64,
        None => {
            let all = case.machine.shader_engines?;
            let traced = case.subject.run.traced_engines.max(1);
            // A grid that leaves out some engines says nothing of those that were not traced.
            if traced < all && (case.overview.engines.len() as u32) < traced {
                return None;
            }
            f64::from(all) / f64::from(traced)
        }
    };
    Some(factor.max(1.0))
}

fn operations(case: &Case<'_>, unit: Unit) -> f64 {
    let target = case.overview.target_or_newest();
    let lanes = case.overview.resources.wave_size;
    let each = case
        .of_unit(unit)
        .map(|pc| isa::operations(&case.text(pc), target, lanes) as f64 * case.executions(pc));
    // The sum of no floats is -0.
    each.fold(0.0, |sum, own| sum + own)
}

fn assumptions(case: &Case<'_>) -> String {
    let mut parts =
        vec!["all lanes are active".to_owned(), "the traced CUs are typical".to_owned()];
    if let Some(product) = case.machine.product.filter(|_| !case.machine.is_named) {
        parts.push(format!("the GPU is the {}", product.name));
    }
    if let (None, Some(mhz)) = (case.subject.run.span_microseconds, case.machine.max_clock_mhz) {
        parts.push(format!("it ran at its top clock of {} MHz", grouped(mhz)));
    }
    let last = parts.pop().unwrap_or_default();
    format!(
        "if {} and {last}; a trace does not show which bytes a cache answered",
        parts.join(", ")
    )
}
