//! What two whole captures come to. The gate reads this and nothing else, so the two cannot disagree.

use crate::named::Name;
use serde::{Deserialize, Serialize};

use super::judgement::{
    FASTER, MIN_SPREAD_PERCENT, NOT_COMPARABLE, SLOWER, WITHIN_SPREAD, kind_of,
};
use super::kernel::KernelTimes;
use crate::words::{counted, shorten};

/// Some kernels are slower, and others gain as much or more.
const MIXED: &str = "mixed";
const NEW: &str = "new";
const GONE: &str = "gone";

const KERNEL_CHARACTERS: usize = 120;

/// Whether a capture, B, is faster than another, A.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CaptureVerdict {
    /// What the caller calls B.
    pub variant: String,
    /// `faster` or `slower`, said of B; `mixed`, if some kernels are slower and others gain as much;
    /// `within_spread`; or `not_comparable`.
    #[serde(deserialize_with = "crate::named::read")]
    pub kind: Name,
    /// What the kernels that are slower or new add, in percent of A's time.
    pub lost_percent: f64,
    /// What those that are faster or gone save.
    pub gained_percent: f64,
    /// The same in words.
    pub message: String,
    /// The kernels of both, those that matter most first.
    pub kernels: Vec<KernelChange>,
}

/// A kernel's time over all its launches, in A and in B.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelChange {
    /// Its name in A, if it is there.
    pub a: Option<String>,
    /// Its name in B.
    pub b: Option<String>,
    /// `faster`, `slower`, `within_spread`, `new`, `gone` or `not_comparable`.
    #[serde(deserialize_with = "crate::named::read")]
    pub kind: Name,
    /// Whether these are launches that only side files have: those with grids that were never traced, or those of
    /// all the kernels that only one side launched, under the name of the heaviest. They count
    /// where they lose time, and have no share and no number.
    pub is_of_other_grids: bool,
    /// Whether the numbers of launches count as equal, because they look like those of a benchmark.
    pub is_benchmark: bool,
    /// Its launches in A. Those in side files count too, if both captures have them.
    pub launches_a: u64,
    /// The same in B.
    pub launches_b: u64,
    /// Its part of A's time. The runtime's own kernels are left out of that, and have none.
    pub share: Option<f64>,
    /// By how much its time is greater in B.
    pub change_percent: Option<f64>,
    /// The change that chance alone can bring about.
    pub spread_percent: Option<f64>,
    /// The change in percent of A's whole time, or 0 if it is within the spread.
    pub effect_percent: Option<f64>,
}

impl KernelChange {
    /// `total` is the weight of A, or `None` if the kernel has no part in that.
    fn of(times: &KernelTimes, total: Option<f64>) -> Self {
        let [before, after] = times.weights;
        let is_judged =
            times.is_of_other_grids || times.pairs.iter().any(|pair| pair.measured.is_ok());
        let change_percent = (is_judged && before > 0.0).then(|| 100.0 * (after / before - 1.0));
        let kind = match (&times.names, change_percent) {
            (_, None) if times.obstacle.is_some() => NOT_COMPARABLE,
            (_, None) if times.is_of_other_grids => NEW,
            ([None, _], _) => NEW,
            ([_, None], _) => GONE,
            (_, Some(change)) => kind_of(change, times.spread_percent),
            (_, None) => NOT_COMPARABLE,
        };
        let effect_percent = match kind {
            NOT_COMPARABLE => None,
            FASTER if times.is_of_other_grids => None,
            WITHIN_SPREAD => total.map(|_| 0.0),
            _ => total.map(|total| 100.0 * (after - before) / total),
        };
        let [a, b] = times.names.clone();
        Self {
            a,
            b,
            kind,
            is_of_other_grids: times.is_of_other_grids,
            is_benchmark: times.is_benchmark,
            launches_a: times.launches[0].round() as u64,
            launches_b: times.launches[1].round() as u64,
            share: total.filter(|_| !times.is_of_other_grids).map(|total| before / total),
            change_percent,
            spread_percent: change_percent.map(|_| times.spread_percent),
            effect_percent,
        }
    }

    /// Its name in B, or else in A.
    pub fn name(&self) -> &str {
        self.b.as_deref().or(self.a.as_deref()).unwrap_or_default()
    }

    fn in_words(&self) -> String {
        let mut name = shorten(self.name(), KERNEL_CHARACTERS).into_owned();
        if self.is_of_other_grids {
            name += if self.a == self.b {
                " with grids that were not traced"
            } else {
                ", which was not traced,"
            };
        }
        let Some(change) = self.change_percent else { return format!("{name} is {}", self.kind) };
        let mut words = format!("the time of {name} changed by {change:+.1}%");
        if self.launches_a != self.launches_b {
            let launches = counted(self.launches_b, "launch");
            words += &format!(", in {launches} against {}", self.launches_a);
        }
        if self.is_benchmark {
            words += ", which count as equally many because they look like a benchmark's";
        }
        words
    }
}

impl CaptureVerdict {
    /// Unless it `is_whole`, it is about a window of each dispatch.
    pub(super) fn of(variant: &str, all: &[KernelTimes], is_whole: bool) -> Self {
        let has_own_kernels = all.iter().any(|times| !times.is_of_runtime);
        let counts = |times: &&KernelTimes| !times.is_of_runtime || !has_own_kernels;
        let counted =
            Vec::from_iter(all.iter().filter(counts).filter(|times| !times.is_of_other_grids));
        let total: f64 = counted.iter().map(|times| times.weights[0]).sum();

        let change =
            |times| KernelChange::of(times, (counts(&times) && total > 0.0).then_some(total));
        let mut kernels = Vec::from_iter(all.iter().map(change));
        kernels.sort_by(|one, other| {
            let size = |kernel: &KernelChange| kernel.effect_percent.unwrap_or(0.0).abs();
            let share = |kernel: &KernelChange| kernel.share.unwrap_or(0.0);
            size(other).total_cmp(&size(one)).then(share(other).total_cmp(&share(one)))
        });
        let effects = || kernels.iter().filter_map(|kernel| kernel.effect_percent);
        // Adding to 0 keeps an empty sum from being -0.
        let lost_percent = 0.0 + effects().filter(|&effect| effect > 0.0).sum::<f64>();
        let gained_percent = 0.0 - effects().filter(|&effect| effect < 0.0).sum::<f64>();

        let mut verdict = Self {
            variant: variant.to_owned(),
            kind: NOT_COMPARABLE,
            lost_percent,
            gained_percent,
            message: String::new(),
            kernels,
        };
        match obstacle(&counted, total) {
            Some(reason) => {
                verdict.message = format!("B cannot be compared with A. {reason}");
                if lost_percent > MIN_SPREAD_PERCENT {
                    verdict.message +=
                        &format!(" Apart from that, {lost_percent:.1}% of A's time is lost.");
                }
            }
            None => verdict.decide(),
        }
        if !is_whole {
            verdict.message += " That is only about the window.";
        }
        verdict
    }

    fn decide(&mut self) {
        let lost = self.lost_percent;
        let gained = self.gained_percent;
        let leading = |sign: f64| {
            let has_sign =
                |kernel: &&KernelChange| kernel.effect_percent.is_some_and(|own| own * sign > 0.0);
            self.kernels.iter().find(has_sign).map(KernelChange::in_words).unwrap_or_default()
        };
        let loss = format!("{lost:.1}% of A's time is lost, most because {}", leading(1.0));
        let gain = format!("{gained:.1}% of A's time is gained, most because {}", leading(-1.0));
        let net_kind = kind_of(lost - gained, MIN_SPREAD_PERCENT);
        (self.kind, self.message) = match net_kind {
            SLOWER => (SLOWER, format!("B is slower than A: {loss}.")),
            _ if lost > MIN_SPREAD_PERCENT => {
                (MIXED, format!("The result is mixed: {loss}, and {gain}."))
            }
            FASTER => (FASTER, format!("B is faster than A: {gain}.")),
            _ => {
                let reason = format!(
                    "No difference: A's time changed by no more than {MIN_SPREAD_PERCENT}%"
                );
                (WITHIN_SPREAD, format!("{reason}, apart from what chance explains."))
            }
        };
    }

    /// Why a gate that allows a loss of `percent` fails, if it does. A negative one asks for a gain.
    pub fn complaint(&self, percent: f64) -> Option<String> {
        let change = match self.kind {
            NOT_COMPARABLE => return Some(self.message.clone()),
            // A gain in one kernel does not excuse a loss in another.
            SLOWER | MIXED => self.lost_percent,
            FASTER => self.lost_percent - self.gained_percent,
            _ => 0.0,
        };
        (change > percent).then(|| {
            format!("{} The gate counts {change:+.1}%, which is above {percent}%.", self.message)
        })
    }
}

/// Why the kernels that count give no verdict, if they do not. `total` is their weight in A.
fn obstacle(kernels: &[&KernelTimes], total: f64) -> Option<String> {
    let name = |times: &KernelTimes| {
        shorten(times.names.iter().flatten().next().map_or("", |name| name), KERNEL_CHARACTERS)
            .into_owned()
    };
    if total <= 0.0 {
        return Some("A has no kernel whose time is known.".to_owned());
    }
    // A kernel that is gone can be a gain. If that is the heaviest, it more likely was not traced.
    let heaviest =
        kernels.iter().max_by(|one, other| one.weights[0].total_cmp(&other.weights[0]))?;
    if heaviest.names[1].is_none() {
        let remedy = "Pair it with --dispatch-a and --dispatch-b.";
        return Some(format!(
            "{}, the heaviest kernel of A, has no partner. {remedy}",
            name(heaviest)
        ));
    }
    let unjudged: f64 = kernels.iter().map(|times| times.unjudged_weight).sum();
    if 100.0 * unjudged / total <= MIN_SPREAD_PERCENT {
        return None;
    }
    let worst = kernels
        .iter()
        .max_by(|one, other| one.unjudged_weight.total_cmp(&other.unjudged_weight))?;
    let reason = worst.obstacle?;
    Some(format!("{}: {}", name(worst), reason.in_words()))
}
