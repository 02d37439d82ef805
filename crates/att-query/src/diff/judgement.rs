//! Whether two dispatches can be compared, and what the comparison says.

use serde::Serialize;

use super::Change;
use super::digest::Digest;
use super::pairing::is_other_kernel;
use crate::words::{counted, decimal, whole};

/// Figures that differ by more than this factor are not alike. Runs of one kernel stay well within it.
const ALIKE_RATIO: f64 = 1.1;

/// With fewer traced workgroups than this, one slow one decides the mean.
const FEW_WORKGROUPS: u64 = 3;

/// What is taken for a workgroup whose size is not known.
const USUAL_WORKGROUP_WAVES: u32 = 4;

/// A smaller change of a real duration or a span is within what two runs of one kernel differ by.
const MIN_CHANGE_PERCENT: f64 = 2.0;

/// A reason to distrust the figures of a [`Pair`](super::Pair).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PairWarning {
    /// `same_code`, `different_residency`, `different_work` or `few_waves`.
    pub kind: &'static str,
    /// What was seen, and what follows from it.
    pub message: String,
}

/// What a [`Pair`](super::Pair) comes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conclusion {
    /// `faster` or `slower`, said of B; `within_spread`; or `not_comparable`.
    pub kind: &'static str,
    /// The field of the pair that this goes by, unless it is not comparable.
    pub basis: Option<&'static str>,
    /// The same in words.
    pub message: String,
}

fn differ([one, other]: [f64; 2]) -> bool {
    one.max(other) > ALIKE_RATIO * one.min(other)
}

pub(super) fn warnings(sides: [&Digest; 2]) -> Vec<PairWarning> {
    let mut warnings = Vec::new();
    let mut warn = |kind, message| warnings.push(PairWarning { kind, message });
    if sides[0].has_code_of(sides[1]) {
        let message = "Both executed the same instructions, so any difference comes from the data, the launch or chance.";
        warn("same_code", message.to_owned());
    }

    let resident = sides.map(|side| side.waves_per_simd);
    if differ(resident) && !resident.contains(&0.0) {
        let [a, b] = resident.map(decimal);
        warn(
            "different_residency",
            format!(
                "A traced SIMD held {a} waves in A and {b} in B, and a wave that shares it with more lives longer."
            ),
        );
    }

    let launched = sides.map(|side| side.launched_per_engine);
    let matrix = sides[0].matrix_cycles.zip(sides[1].matrix_cycles).map(<[f64; 2]>::from);
    if sides[0].info.kernel != sides[1].info.kernel && is_other_kernel(sides) {
        warn(
            "different_work",
            "These are different kernels, by their names and by their code.".to_owned(),
        );
    } else if differ(launched) && sides.iter().all(|side| side.span_cycles.is_some()) {
        let [a, b] = launched.map(whole);
        warn(
            "different_work",
            format!(
                "An engine ran {a} waves in A and {b} in B, so a wave does another part of the work."
            ),
        );
    } else if let Some(cycles) = matrix.filter(|&cycles| differ(cycles)) {
        let [a, b] = cycles.map(whole);
        warn("different_work", format!("A wave has {a} cycles of matrix work in A and {b} in B."));
    }

    // From gfx10 on, only the waves of one SIMD have lifetimes, so this errs toward warning.
    let least = |side: &Digest| {
        FEW_WORKGROUPS * u64::from(side.waves_per_workgroup.unwrap_or(USUAL_WORKGROUP_WAVES))
    };
    if sides.iter().any(|side| side.whole_waves < least(side)) {
        let [a, b] = sides.map(|side| counted(side.whole_waves, "wave"));
        warn(
            "few_waves",
            format!(
                "{a} of A and {b} of B ran from launch to end on a traced unit, which is a small sample."
            ),
        );
    }
    warnings
}

/// It goes by the figure that covers most of the GPU: the real duration, the span, or else the lifetime.
pub(super) fn conclude(sides: [&Digest; 2], warnings: &[PairWarning]) -> Conclusion {
    let change = |figure: fn(&Digest) -> Option<f64>| Change::new(sides.map(figure)).change_percent;
    let is_comparable = !warnings.iter().any(|warning| warning.kind.starts_with("different_"));
    let lifetime = change(|side| side.mean_lifetime).filter(|_| is_comparable);
    let bases = [
        ("duration_microseconds", "real duration", change(|side| side.duration_microseconds)),
        ("span_cycles", "span", change(|side| side.span_cycles)),
        ("mean_lifetime_cycles", "mean wave lifetime", lifetime),
    ];
    let caveat = if is_comparable { "" } else { "The figures for a wave are not comparable. " };
    let Some((basis, label, percent)) =
        bases.into_iter().find_map(|(basis, label, percent)| Some((basis, label, percent?)))
    else {
        let message = format!("{caveat}No figure that both captures have tells which is faster.");
        return Conclusion { kind: "not_comparable", basis: None, message };
    };

    // The waves of a workgroup end together, so the spread of lifetimes is that between workgroups. A span
    // adds up several rounds of them, and its spread shrinks with the root of their number.
    let own_spread = |side: &Digest| {
        let lifetime = side.mean_lifetime.unwrap_or(1.0).max(1.0);
        let rounds = side
            .span_cycles
            .filter(|_| basis != "mean_lifetime_cycles")
            .map_or(1.0, |span| span / lifetime);
        100.0 * side.lifetime_spread / lifetime / rounds.max(1.0).sqrt()
    };
    let spread = MIN_CHANGE_PERCENT.max((own_spread(sides[0]) + own_spread(sides[1])) / 2.0);
    let (kind, verdict) = if percent.abs() <= spread {
        ("within_spread", format!("No difference beyond the spread of {spread:.1}%"))
    } else if percent < 0.0 {
        ("faster", "Faster than A".to_owned())
    } else {
        ("slower", "Slower than A".to_owned())
    };
    let message = format!("{caveat}{verdict}: the {label} changed by {percent:+.1}%.");
    Conclusion { kind, basis: Some(basis), message }
}
