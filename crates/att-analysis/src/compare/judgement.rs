//! Which of two dispatches is faster: the figure to go by, and how far that figure moves by chance.

use crate::named::Name;
use serde::{Deserialize, Serialize};

use super::digest::{Digest, OtherTimings};
use super::warnings::{clock_ratio, different_chips, have_like_waves, whole_workgroups};
use crate::words::counted;

/// Two runs of one program differ by this much, however long and steady their launches are.
pub(super) const MIN_SPREAD_PERCENT: f64 = 2.0;

/// Single launches of identical code have differed by this much.
const MIN_LAUNCH_SPREAD_PERCENT: f64 = 3.0;

/// The spans of real captures of identical code lie up to so many cycles apart, whatever their length.
const LAUNCH_JITTER_CYCLES: f64 = 2500.0;

/// That alone never hides a change of more than this.
const MAX_JITTER_PERCENT: f64 = 4.0;

/// Two medians of the same launches differ by no more than so many quartile ranges 99 times in 100, divided by
/// the root of the number of launches.
const MEDIAN_ERROR_IN_QUARTILE_RANGES: f64 = 3.0;

/// A mean is within so many quartile ranges of its true value 19 times in 20, divided by the root of the
/// number of samples.
const MEAN_ERROR_IN_QUARTILE_RANGES: f64 = 1.5;

/// A mean of launches counts as changed beyond so many standard errors. That takes at least five outliers.
const MEAN_ERROR_IN_STANDARD_ERRORS: f64 = 2.0;

/// The mean stands in for the median only if their changes are further apart than this factor.
const MEAN_OVER_MEDIAN: f64 = 1.1;

/// Clocks that are further apart than this factor were in different power states. What a kernel draws does less.
const POWER_STATE_RATIO: f64 = 1.25;

pub(super) const FASTER: &str = "faster";
pub(super) const SLOWER: &str = "slower";
pub(super) const WITHIN_SPREAD: &str = "within_spread";
pub(super) const NOT_COMPARABLE: &str = "not_comparable";

/// What a pair of dispatches comes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Conclusion {
    /// `faster` or `slower`, said of B; `within_spread`; or `not_comparable`.
    #[serde(deserialize_with = "crate::named::read")]
    pub kind: Name,
    /// The field of the pair that this goes by, unless it is not comparable.
    #[serde(deserialize_with = "crate::named::read")]
    pub basis: Option<Name>,
    /// By how much that figure is greater in B.
    pub change_percent: Option<f64>,
    /// The change that chance alone can bring about.
    pub spread_percent: Option<f64>,
    /// The same in words.
    pub message: String,
}

/// A figure that both dispatches have. Those that cover more of the GPU and more launches come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// Some of the launches changed so much that the median does not speak for all.
    MeanDuration,
    MedianDuration,
    Duration,
    SpanMicroseconds,
    SpanCycles,
    /// One trace ends early, and even so is longer than the whole of the other.
    SeenCycles,
    Lifetime,
}

impl Basis {
    const ALL: [Self; 7] = [
        Self::MeanDuration,
        Self::MedianDuration,
        Self::Duration,
        Self::SpanMicroseconds,
        Self::SpanCycles,
        Self::SeenCycles,
        Self::Lifetime,
    ];

    fn field(self) -> &'static str {
        match self {
            Self::MeanDuration => "mean_duration_microseconds",
            Self::MedianDuration => "median_duration_microseconds",
            Self::Duration => "duration_microseconds",
            Self::SpanMicroseconds => "span_microseconds",
            Self::SpanCycles | Self::SeenCycles => "span_cycles",
            Self::Lifetime => "mean_lifetime_cycles",
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::MeanDuration => "mean duration",
            Self::MedianDuration => "median duration",
            Self::Duration => "real duration",
            Self::SpanMicroseconds | Self::SpanCycles => "span",
            Self::SeenCycles => "span, as far as the trace has it,",
            Self::Lifetime => "mean wave lifetime",
        }
    }

    fn figure(self, side: &Digest) -> Option<f64> {
        let figure = match self {
            Self::MeanDuration => side.mean_microseconds(),
            Self::MedianDuration => side.median_microseconds(),
            Self::Duration => side.duration_microseconds(),
            Self::SpanMicroseconds => side.circumstances.span_microseconds,
            Self::SpanCycles => side.span_cycles,
            Self::SeenCycles => side.is_whole().then_some(side.seen_cycles),
            Self::Lifetime => side.mean_lifetime,
        };
        figure.filter(|&figure| figure > 0.0)
    }

    /// Whether it is of launches that were not traced.
    pub(super) fn is_of_others(self) -> bool {
        matches!(self, Self::MeanDuration | Self::MedianDuration)
    }

    /// Whether the figure says which is faster, given that both have it.
    fn applies(self, sides: [&Digest; 2]) -> bool {
        let outlasts = |cut: &Digest, whole: &Digest| {
            let margin = 1.0 + MAX_JITTER_PERCENT / 100.0;
            whole.span_cycles.is_some_and(|span| cut.seen_cycles > margin * span)
        };
        match self {
            Self::MeanDuration => median_hides_a_change(sides).unwrap_or(false),
            Self::MedianDuration | Self::Duration => true,
            _ if different_chips(sides).is_some() => self == Self::SpanMicroseconds,
            // A change of the clock that the kernel cannot have caused is none of its doing.
            Self::SpanMicroseconds => {
                let is_other_state =
                    clock_ratio(sides).is_some_and(|ratio| ratio > POWER_STATE_RATIO);
                !is_other_state && !sides[0].has_code_of(sides[1])
            }
            Self::SpanCycles => true,
            Self::SeenCycles => outlasts(sides[0], sides[1]) || outlasts(sides[1], sides[0]),
            Self::Lifetime => {
                // The end of a trace or of a stretch of time cuts lifetimes short, or leaves out the long ones.
                let is_clipped = |side: &&Digest| {
                    side.circumstances.is_cut_off || side.circumstances.window.time.is_some()
                };
                have_like_waves(sides) && !sides.iter().any(is_clipped)
            }
        }
    }

    /// How far chance moves this side's figure. Waves that differ by design do not move a span.
    fn spread_percent(self, side: &Digest) -> f64 {
        match (self, side.others()) {
            (Self::MeanDuration, Some(others)) => 100.0 * error_of_mean(others) / others.mean,
            (Self::MedianDuration, Some(others)) => spread_of_median(others),
            (Self::Lifetime, _) => {
                let range = 100.0 * side.lifetime_spread / side.mean_lifetime.unwrap_or(1.0);
                // The waves of a workgroup end together, so only workgroups are samples.
                MEAN_ERROR_IN_QUARTILE_RANGES * range / whole_workgroups(side).max(1.0).sqrt()
            }
            _ => (100.0 * LAUNCH_JITTER_CYCLES / side.seen_cycles.max(1.0)).min(MAX_JITTER_PERCENT),
        }
    }
}

fn error_of_mean(others: OtherTimings) -> f64 {
    MEAN_ERROR_IN_STANDARD_ERRORS * others.deviation / (others.count as f64).sqrt()
}

fn median_hides_a_change(sides: [&Digest; 2]) -> Option<bool> {
    let [a, b] = [sides[0].others()?, sides[1].others()?];
    // What B's mean would be if all launches had changed as the median did.
    let scale = b.median / a.median;
    let expected = a.mean * scale;
    let error = f64::hypot(scale * error_of_mean(a), error_of_mean(b));
    let is_far = b.mean.max(expected) > MEAN_OVER_MEDIAN * b.mean.min(expected);
    Some(is_far && (b.mean - expected).abs() > error)
}

fn spread_of_median(others: OtherTimings) -> f64 {
    let range = 100.0 * others.quartile_range / others.median;
    MEDIAN_ERROR_IN_QUARTILE_RANGES * range / (others.count as f64).sqrt()
}

/// How B's time relates to A's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measured {
    pub(super) basis: Basis,
    /// B's figure divided by A's.
    pub(super) ratio: f64,
    pub(super) spread_percent: f64,
}

/// Why there is no telling which is faster.
#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    Unrelated,
    NoFigure,
    CutOff,
    StretchOfTime,
    /// Only one capture has the kernel, but the other may have run it too.
    NotTraced,
}

impl Obstacle {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Unrelated => {
                "These are different kernels, so neither is a faster form of the other. If they do the same \
                 work, say so with --same-work."
            }
            Self::NoFigure => "No figure that both captures have tells which is faster.",
            Self::CutOff => {
                "A trace ends before its dispatch does, and no side files have the durations."
            }
            Self::StretchOfTime => "A stretch of time does not tell which is faster.",
            Self::NotTraced => {
                "Only one capture has a trace of it. The other lists it in a side file, or is damaged."
            }
        }
    }
}

pub(super) fn measure(sides: [&Digest; 2]) -> Result<Measured, Obstacle> {
    let by = |basis: Basis| {
        let ratio = basis.figure(sides[1])? / basis.figure(sides[0])?;
        let [a, b] = sides.map(|side| basis.spread_percent(side));
        let least =
            if basis.is_of_others() { MIN_SPREAD_PERCENT } else { MIN_LAUNCH_SPREAD_PERCENT };
        let spread_percent = least.max((a + b) / 2.0);
        basis.applies(sides).then_some(Measured { basis, ratio, spread_percent })
    };
    let obstacle = if sides.iter().any(|side| side.circumstances.window.time.is_some()) {
        Obstacle::StretchOfTime
    } else if sides.iter().any(|side| side.circumstances.is_cut_off) {
        Obstacle::CutOff
    } else {
        Obstacle::NoFigure
    };
    Basis::ALL.into_iter().find_map(by).ok_or(obstacle)
}

/// The one rule by which a change becomes a verdict.
pub(super) fn kind_of(change_percent: f64, spread_percent: f64) -> &'static str {
    if change_percent.abs() <= spread_percent {
        WITHIN_SPREAD
    } else if change_percent < 0.0 {
        FASTER
    } else {
        SLOWER
    }
}

pub(super) fn conclude(sides: [&Digest; 2], measured: Result<Measured, Obstacle>) -> Conclusion {
    let caveat = if have_like_waves(sides) {
        ""
    } else {
        " The figures for a single wave are not comparable."
    };
    let Measured { basis, ratio, spread_percent: spread } = match measured {
        Ok(measured) => measured,
        Err(obstacle) => {
            return Conclusion {
                kind: NOT_COMPARABLE,
                basis: None,
                change_percent: None,
                spread_percent: None,
                message: format!("{}{caveat}", obstacle.in_words()),
            };
        }
    };
    let change = 100.0 * (ratio - 1.0);
    let kind = kind_of(change, spread);
    let mut seen = format!("the {} changed by {change:+.1}%", basis.label());
    if basis.is_of_others() {
        let [a, b] = sides.map(|side| side.others().map_or(0, |all| all.count));
        seen += &format!(", over {} of A and {b} of B that were not traced", counted(a, "launch"));
    }
    let mut noise = format!("The spread is {spread:.1}%");
    if !basis.is_of_others() {
        noise += ", which is an estimate: only one launch of each is compared";
    }
    let message = match kind {
        FASTER => format!("Faster than A: {seen}. {noise}.{caveat}"),
        SLOWER => format!("Slower than A: {seen}. {noise}.{caveat}"),
        _ => format!("No difference beyond the spread of {spread:.1}%: {seen}.{caveat}"),
    };
    Conclusion {
        kind,
        basis: Some(basis.field()),
        change_percent: Some(change),
        spread_percent: Some(spread),
        message,
    }
}
