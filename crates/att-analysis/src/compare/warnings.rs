//! The reasons to distrust the figures of a pair of dispatches.

use crate::named::Name;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use crate::words::{counted, decimal, whole};

/// Figures that differ by more than this factor are not alike. Runs of one kernel stay well within it.
const ALIKE_RATIO: f64 = 1.1;

/// With fewer traced workgroups than this, one slow one decides the mean.
const FEW_WORKGROUPS: f64 = 3.0;

/// What is taken for a workgroup whose size is not known.
const USUAL_WORKGROUP_WAVES: u32 = 4;

/// A traced launch is untypical if it is so far from the median of the others, and also further than their
/// quartiles are from each other.
const UNTYPICAL_SHARE: f64 = 0.05;

const SIDE_NAMES: [&str; 2] = ["A", "B"];

/// A reason to distrust the figures of a pair of dispatches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PairWarning {
    /// `same_code`, `different_chips`, `different_clocks`, `different_residency`, `different_work`, `few_waves`, `not_traced`,
    /// `missing_code` or `untypical_launch`.
    #[serde(deserialize_with = "crate::named::read")]
    pub kind: Name,
    /// What was seen, and what follows from it.
    pub message: String,
}

fn warning(kind: &'static str, message: impl Into<String>) -> Option<PairWarning> {
    Some(PairWarning { kind, message: message.into() })
}

fn differ([one, other]: [f64; 2]) -> bool {
    one.max(other) > ALIKE_RATIO * one.min(other)
}

/// `A`, `B` or `A and B`, or `None` if it holds for neither.
fn sides_that(sides: [&Digest; 2], holds: impl Fn(&Digest) -> bool) -> Option<&'static str> {
    match sides.map(holds) {
        [true, true] => Some("A and B"),
        [true, false] => Some("A"),
        [false, true] => Some("B"),
        [false, false] => None,
    }
}

pub(super) fn all(sides: [&Digest; 2], are_unrelated: bool) -> Vec<PairWarning> {
    let work = if are_unrelated {
        warning("different_work", "These are different kernels, by their names or by their code.")
    } else {
        different_work(sides)
    };
    let found = [
        same_code(sides),
        different_chips(sides).or_else(|| different_clocks(sides)),
        different_residency(sides),
        work,
        not_traced(sides).or_else(|| few_waves(sides)),
        missing_code(sides),
        untypical_launch(sides[0], SIDE_NAMES[0]),
        untypical_launch(sides[1], SIDE_NAMES[1]),
    ];
    found.into_iter().flatten().collect()
}

/// Whether a wave of one does the same part of the work as a wave of the other, in the same company.
pub(super) fn have_like_waves(sides: [&Digest; 2]) -> bool {
    different_residency(sides).is_none() && different_work(sides).is_none()
}

fn same_code([one, other]: [&Digest; 2]) -> Option<PairWarning> {
    if !one.has_code_of(other) {
        return None;
    }
    let message = "Both executed the same instructions, so any difference comes from the data, the launch or chance.";
    warning("same_code", message)
}

pub(super) fn different_chips(sides: [&Digest; 2]) -> Option<PairWarning> {
    let [a, b] = match sides.map(|side| side.chip) {
        [Some(a), Some(b)] => [a.to_owned(), b.to_owned()],
        _ => sides.map(|side| side.generation.to_string()),
    };
    if a == b {
        return None;
    }
    warning("different_chips", format!("A ran on {a} and B on {b}, whose cycles are not alike."))
}

/// The faster clock over the slower one.
pub(super) fn clock_ratio(sides: [&Digest; 2]) -> Option<f64> {
    let [a, b] = [sides[0].megahertz()?, sides[1].megahertz()?];
    Some(a.max(b) / a.min(b))
}

fn different_clocks(sides: [&Digest; 2]) -> Option<PairWarning> {
    let clocks = [sides[0].megahertz()?, sides[1].megahertz()?];
    if !differ(clocks) {
        return None;
    }
    let [a, b] = clocks.map(whole);
    warning(
        "different_clocks",
        format!("A ran at {a} MHz and B at {b}, so cycles and real time tell different stories."),
    )
}

fn different_residency(sides: [&Digest; 2]) -> Option<PairWarning> {
    let resident = sides.map(|side| side.waves_per_simd);
    if !differ(resident) || resident.contains(&0.0) {
        return None;
    }
    let [a, b] = resident.map(decimal);
    let consequence = "a wave that shares it with more lives longer";
    warning(
        "different_residency",
        format!("A traced SIMD held {a} waves in A and {b} in B, and {consequence}."),
    )
}

fn different_work(sides: [&Digest; 2]) -> Option<PairWarning> {
    let launched = sides.map(|side| side.launched_per_engine);
    if differ(launched) && sides.iter().all(|side| side.span_cycles.is_some()) {
        let [a, b] = launched.map(|waves| counted(waves.round() as u64, "wave"));
        let consequence = "a wave does another part of the work";
        return warning(
            "different_work",
            format!("An engine ran {a} in A and {b} in B, so {consequence}."),
        );
    }
    let matrix = [sides[0].matrix_cycles?, sides[1].matrix_cycles?];
    if !differ(matrix) {
        return None;
    }
    let [a, b] = matrix.map(whole);
    warning("different_work", format!("A wave has {a} cycles of matrix work in A and {b} in B."))
}

/// How many traced workgroups ran from launch to end. From gfx10 on, only the waves of one SIMD have
/// lifetimes, so this errs low.
pub(super) fn whole_workgroups(side: &Digest) -> f64 {
    let size = side.waves_per_workgroup.unwrap_or(USUAL_WORKGROUP_WAVES).max(1);
    side.whole_waves as f64 / f64::from(size)
}

fn few_waves(sides: [&Digest; 2]) -> Option<PairWarning> {
    sides_that(sides, |side| whole_workgroups(side) < FEW_WORKGROUPS)?;
    let [a, b] = sides.map(|side| counted(side.whole_waves, "wave"));
    let message = format!(
        "{a} of A and {b} of B ran from launch to end on a traced unit, which is a small sample."
    );
    warning("few_waves", message)
}

fn not_traced(sides: [&Digest; 2]) -> Option<PairWarning> {
    let which = sides_that(sides, |side| side.waves == 0)?;
    let reason = if sides[0].is_whole() { "ran on a traced unit" } else { "is in the window" };
    warning("not_traced", format!("No wave of {which} {reason}, so waves are not compared."))
}

fn missing_code(sides: [&Digest; 2]) -> Option<PairWarning> {
    let which = sides_that(sides, |side| side.waves_with_instructions > 0 && !side.is_placed)?;
    let consequence = "waits, advice, loops and instructions are not compared";
    warning(
        "missing_code",
        format!("Code of {which} is missing or does not fit, so {consequence}."),
    )
}

fn untypical_launch(side: &Digest, name: &str) -> Option<PairWarning> {
    let others = side.others()?;
    let median = others.median;
    let excess = side.duration_microseconds()? - median;
    if median == 0.0 || excess.abs() <= (UNTYPICAL_SHARE * median).max(others.quartile_range) {
        return None;
    }
    let message = format!(
        "The traced launch of {name} took {:.1}% {} than the median of {}, so its waves may be untypical too.{}",
        100.0 * excess.abs() / median,
        if excess > 0.0 { "more time" } else { "less time" },
        counted(others.count, "other launch"),
        if excess > 0.0 { " A first launch is cold: trace a later one." } else { "" },
    );
    warning("untypical_launch", message)
}
