//! A kernel's time over all its launches, in one capture and in another.
//!
//! Each dispatch of A gets a weight, which is about its time in microseconds. Its partner in B gets that weight
//! times the ratio that was measured for the pair. So a change always comes from like figures, and the weights
//! only say how much it matters.

use std::collections::HashMap;

use super::digest::Digest;
use super::judgement::{Conclusion, MIN_SPREAD_PERCENT, Measured, Obstacle, conclude, measure};
use super::pairing::{Partners, are_unrelated, specimen};
use super::statistics::quartiles;
use super::warnings::{self, PairWarning};

/// Turns cycles into a weight where no clock is known. Chips run at 1,500 to 2,900 MHz.
const USUAL_CYCLES_PER_MICROSECOND: f64 = 2100.0;

/// From so many traced launches of a kernel on, they show how much it varies.
const ENOUGH_TRACED_LAUNCHES: usize = 5;

/// From so many launches on, a kernel may be in the loop of a benchmark.
const BENCHMARK_LAUNCHES: f64 = 10.0;

/// By chance, the number of times that a benchmark launches a kernel stays within this factor.
const BENCHMARK_RATIO: f64 = 1.1;

/// The time of launches that were never traced is a plain sum, with cold launches and any tuning in it.
const OTHER_GRIDS_SPREAD_PERCENT: f64 = 10.0;

/// A dispatch of A and its partner.
#[derive(Clone, Copy, Debug)]
pub struct JudgedPair {
    /// Their places among the digests of A and of B.
    pub indices: [usize; 2],
    pub(super) are_unrelated: bool,
    pub(super) measured: Result<Measured, Obstacle>,
    /// The weights of the launches that it stands for, in A and in B.
    pub(super) weights: [f64; 2],
}

impl JudgedPair {
    /// Which of the two `sides` is faster.
    pub fn conclusion(&self, sides: [&Digest; 2]) -> Conclusion {
        conclude(sides, self.measured)
    }

    /// The reasons to distrust their figures.
    pub fn warnings(&self, sides: [&Digest; 2]) -> Vec<PairWarning> {
        warnings::all(sides, self.are_unrelated)
    }

    /// About the microseconds of the launches of A that it stands for.
    pub fn weight(&self) -> f64 {
        self.weights[0]
    }

    /// The weight that is lost or gained beyond the spread. All of it is in doubt if there is no telling.
    pub fn weight_of_change(&self) -> f64 {
        let Ok(Measured { ratio, spread_percent, .. }) = self.measured else {
            return self.weights[0];
        };
        let change = (ratio - 1.0).abs();
        if 100.0 * change > spread_percent { change * self.weights[0] } else { 0.0 }
    }
}

#[derive(Clone, Debug)]
pub(super) struct KernelTimes {
    /// Its name in A and in B, where it is there.
    pub(super) names: [Option<String>; 2],
    pub(super) is_of_runtime: bool,
    /// With those that only side files have.
    pub(super) launches: [f64; 2],
    /// The weights of all launches. A pair that cannot be compared has that of A on both sides.
    pub(super) weights: [f64; 2],
    /// The weight of the pairs that cannot be compared.
    pub(super) unjudged_weight: f64,
    pub(super) obstacle: Option<Obstacle>,
    pub(super) spread_percent: f64,
    /// Whether both sides have the durations of side files.
    is_timed: bool,
    /// Whether the numbers of launches were taken as equal.
    pub(super) is_benchmark: bool,
    /// Whether these are only the launches with grids that were never traced.
    pub(super) is_of_other_grids: bool,
    pub(super) pairs: Vec<JudgedPair>,
}

/// About how long one launch takes, in microseconds.
fn weight(side: &Digest) -> f64 {
    let real = side
        .median_microseconds()
        .or(side.duration_microseconds())
        .or(side.circumstances.span_microseconds);
    let cycles = side.seen_cycles.max(side.mean_lifetime.unwrap_or(0.0));
    real.unwrap_or(cycles / USUAL_CYCLES_PER_MICROSECOND)
}

/// For each dispatch, how many launches it stands for: itself, and its share of those like it in a side file.
fn repeats(dispatches: &[&Digest]) -> Vec<f64> {
    let series = |digest: &Digest| {
        let size = digest.circumstances.timing.map(|timing| timing.size);
        (digest.circumstances.run, size)
    };
    let mut traced = HashMap::<_, f64>::new();
    for digest in dispatches {
        *traced.entry(series(digest)).or_default() += 1.0;
    }
    let repeats = |digest: &&Digest| {
        let others = digest.others().map_or(0, |all| all.count);
        1.0 + others as f64 / traced[&series(digest)]
    };
    dispatches.iter().map(repeats).collect()
}

/// The distance between the quartiles, as a share of the median.
fn scatter(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    quartiles(&values).map_or(0.0, |[lower, median, upper]| (upper - lower) / median)
}

impl KernelTimes {
    /// With `is_same_work`, the two are compared whatever their names and code are.
    pub(super) fn of(partners: &Partners, all: [&[Digest]; 2], is_same_work: bool) -> Self {
        let specimens = [specimen(all[0], &partners.before), specimen(all[1], &partners.after)];
        let are_unrelated =
            specimens[0].zip(specimens[1]).is_some_and(|(a, b)| are_unrelated([a, b]));
        let before = Vec::from_iter(partners.before.iter().map(|&index| &all[0][index]));
        let after = Vec::from_iter(partners.after.iter().map(|&index| &all[1][index]));

        // A side file of only one capture says nothing about how often the other launched the kernel.
        let has_launches = |side: &[&Digest]| {
            side.is_empty() || side.iter().any(|one| one.circumstances.timing.is_some())
        };
        let mut counts = [repeats(&before), repeats(&after)];
        if !has_launches(&before) || !has_launches(&after) {
            counts = [vec![1.0; before.len()], vec![1.0; after.len()]];
        }

        let mut times = Self {
            names: specimens.map(|digest| Some(digest?.kernel().to_owned())),
            is_of_runtime: specimens.iter().flatten().all(|digest| digest.is_of_runtime()),
            launches: counts.each_ref().map(|own| own.iter().sum()),
            weights: [0.0; 2],
            unjudged_weight: 0.0,
            obstacle: None,
            spread_percent: MIN_SPREAD_PERCENT,
            is_timed: !before.is_empty()
                && !after.is_empty()
                && has_launches(&before)
                && has_launches(&after),
            is_benchmark: false,
            is_of_other_grids: false,
            pairs: Vec::new(),
        };
        for (place, indices) in partners.pairs().enumerate() {
            let sides = [before[place], after[place]];
            let measured = if are_unrelated && !is_same_work {
                Err(Obstacle::Unrelated)
            } else {
                measure(sides)
            };
            let own = weight(sides[0]) * counts[0][place];
            let weights = match measured {
                Ok(measured) => [own, weight(sides[0]) * measured.ratio * counts[1][place]],
                Err(obstacle) => {
                    times.obstacle.get_or_insert(obstacle);
                    times.unjudged_weight += own.max(weight(sides[1]) * counts[1][place]);
                    [own, own]
                }
            };
            times.pairs.push(JudgedPair { indices, are_unrelated, measured, weights });
        }
        for (side, dispatches) in [&before, &after].into_iter().enumerate() {
            let paired = times.pairs.iter().map(|pair| pair.weights[side]);
            let further = dispatches.iter().zip(&counts[side]).skip(times.pairs.len());
            times.weights[side] =
                paired.chain(further.map(|(one, count)| weight(one) * count)).sum();
        }
        times.discount_benchmark_loop([before.len(), after.len()]);
        times.widen_by_scatter(&before);
        times.spread_percent = times.spread_of_sum();
        times
    }

    /// Only one capture has the kernel, but the other may have run it without a trace.
    pub(super) fn doubt_absence(&mut self) {
        self.unjudged_weight = self.weights[0].max(self.weights[1]);
        self.weights[1] = self.weights[0];
        self.obstacle = Some(Obstacle::NotTraced);
    }

    /// The same kernel's launches with grids that were never traced, which take these `microseconds`.
    pub(super) fn of_other_grids(&self, microseconds: [f64; 2]) -> Option<Self> {
        (self.is_timed && microseconds != [0.0; 2]).then(|| Self {
            is_of_runtime: self.is_of_runtime,
            ..Self::of_untraced(self.names.clone(), microseconds)
        })
    }

    /// Launches that only side files have, which take these `microseconds`.
    pub(super) fn of_untraced(names: [Option<String>; 2], microseconds: [f64; 2]) -> Self {
        Self {
            names,
            is_of_runtime: false,
            launches: [0.0; 2],
            weights: microseconds,
            unjudged_weight: 0.0,
            obstacle: None,
            spread_percent: OTHER_GRIDS_SPREAD_PERCENT,
            is_timed: true,
            is_benchmark: false,
            is_of_other_grids: true,
            pairs: Vec::new(),
        }
    }

    /// A benchmark repeats a kernel for a set time, part of which goes to other things. So the number of launches
    /// changes by chance, and by anything up to the inverse of the change in their duration. That is no change of
    /// the kernel.
    fn discount_benchmark_loop(&mut self, traced: [usize; 2]) {
        let is_repeated =
            |side: usize| self.launches[side] >= BENCHMARK_LAUNCHES * traced[side].max(1) as f64;
        let count_ratio = self.launches[1] / self.launches[0];
        let inverse = count_ratio * self.weights[0] / self.weights[1];
        let explained = inverse.min(1.0) / BENCHMARK_RATIO..=inverse.max(1.0) * BENCHMARK_RATIO;
        if is_repeated(0) && is_repeated(1) && explained.contains(&count_ratio) {
            self.is_benchmark = self.launches[0] != self.launches[1];
            self.weights[1] /= count_ratio;
        }
    }

    /// Where many single launches were traced, a pair has changed only beyond what they vary by. Launches can
    /// differ by design, and so can their changes, so the smaller of the two scatters counts.
    fn widen_by_scatter(&mut self, before: &[&Digest]) {
        let mut singles = Vec::new();
        for (pair, digest) in self.pairs.iter_mut().zip(before) {
            if let Ok(measured) = &mut pair.measured
                && !measured.basis.is_of_others()
            {
                singles.push((measured, weight(digest)));
            }
        }
        if singles.len() < ENOUGH_TRACED_LAUNCHES {
            return;
        }
        let of_ratios = scatter(singles.iter().map(|(measured, _)| measured.ratio));
        let mut weights = Vec::from_iter(singles.iter().map(|&(_, weight)| weight));
        weights.sort_by(f64::total_cmp);
        let Some([lower, median, upper]) = quartiles(&weights) else { return };
        // The difference of two launches varies more than one does.
        let of_weights = std::f64::consts::SQRT_2 * (upper - lower) / median;
        for (measured, weight) in singles {
            // What short launches vary by is less against a long one.
            let scale = (upper / weight).min(1.0);
            let scatter_percent = 100.0 * of_ratios.min(of_weights) * scale;
            measured.spread_percent = measured.spread_percent.max(scatter_percent);
        }
    }

    /// Single launches vary each by itself, so their spreads partly cancel. Medians can be of the very same
    /// launches, so theirs do not.
    fn spread_of_sum(&self) -> f64 {
        let mut of_medians = 0.0;
        let mut squares = 0.0;
        let mut total = 0.0;
        for pair in &self.pairs {
            let Ok(measured) = pair.measured else { continue };
            let own = pair.weights[0] * measured.spread_percent;
            if measured.basis.is_of_others() {
                of_medians += own;
            } else {
                squares += own * own;
            }
            total += pair.weights[0];
        }
        MIN_SPREAD_PERCENT.max((of_medians + f64::sqrt(squares)) / total)
    }
}
