//! Telling that the traced waves are not like the kernel's others, so that advice from them would mislead.

use serde::{Deserialize, Serialize};

use super::case::Case;
use crate::words::{decimal, grouped, whole};
use att_stream::isa::{Direction, Unit};

/// Waves of one kernel differ, as under a causal mask, but the mean of a compute unit is rarely below this part of the
/// mean of all.
const MIN_LIFETIME_RATIO: f64 = 0.2;

/// A dispatch lasts somewhat longer than its waves, more so while it is traced. Beyond both of these, its work lay on
/// engines that were not traced.
const MAX_DURATION_RATIO: f64 = 5.0;
const MAX_EXTRA_MICROSECONDS: f64 = 100.0;

/// Waves that store nothing and run a smaller part of the kernel's code have found no work.
const MIN_EXECUTED_SHARE: f64 = 0.05;

/// Says that the traced waves are not typical of their kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PoorSample {
    /// How they differ.
    pub message: String,
    /// What to capture in their place. `att-query` fills it in, since that depends on the tool that captures.
    pub remedy: String,
    /// A compute unit of the traced engines that had real work, if there is one.
    pub busier_unit: Option<u8>,
}

impl PoorSample {
    pub(super) fn of(case: &Case<'_>) -> Option<Self> {
        if !case.subject.is_whole || !case.has_every_wave() {
            return None;
        }
        let overview = case.overview;
        let lifetime = overview.waves.lifetimes.mean()?;
        let units = || overview.engines.iter().flatten();
        let wave_cycles: f64 = units().map(|(_, unit)| unit.wave_cycles as f64).sum();
        let mean_of_all = wave_cycles / overview.residency.waves.max(1) as f64;

        let mut differences = Vec::new();
        let mut busier_unit = None;
        if lifetime < MIN_LIFETIME_RATIO * mean_of_all {
            differences.push(format!(
                "They live for {} cycles, and the mean wave of the traced engines for {}.",
                whole(lifetime),
                whole(mean_of_all)
            ));
            let others =
                units().filter(|(number, _)| !overview.active_units.traced.contains(number));
            // Of equals, the one with the lowest number.
            busier_unit =
                others.rev().max_by_key(|(_, unit)| unit.wave_cycles).map(|(&number, _)| number);
        }
        let run = case.subject.run;
        if let Some((span, duration)) = run.span_microseconds.zip(run.duration_microseconds)
            && duration > (MAX_DURATION_RATIO * span).max(span + MAX_EXTRA_MICROSECONDS)
        {
            differences.push(format!(
                "The traced engines are done after {} us, and the kernel after {}.",
                decimal(span),
                decimal(duration)
            ));
        }
        // Much code is for other sizes or types, so by itself little code that runs means nothing.
        if differences.is_empty() && has_any_result(case) {
            return None;
        }
        let executed = overview.flow.nodes.len() as u64;
        let all = case.code().function_text(case.subject.entry).count() as u64;
        if executed > 0 && (executed as f64) < MIN_EXECUTED_SHARE * all as f64 {
            differences.push(format!(
                "They ran {} of its {} instructions.",
                grouped(executed),
                grouped(all)
            ));
        }
        if differences.is_empty() {
            return None;
        }
        let message =
            format!("The traced waves are not typical of this kernel. {}", differences.join(" "));
        Some(Self { message, remedy: String::new(), busier_unit })
    }
}

/// Whether the traced waves stored anything, as far as can be seen.
fn has_any_result(case: &Case<'_>) -> bool {
    let stores = |pc| case.access(pc).is_some_and(|access| access.direction == Direction::Store);
    case.overview.profile.unplaced_hits() > 0
        || case.of_unit(Unit::VectorMemory).any(stores)
        || case.of_unit(Unit::Export).next().is_some()
}
