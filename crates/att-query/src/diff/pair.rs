//! Two dispatches side by side.

use std::collections::BTreeSet;

use att_analysis::compare::{Conclusion, Digest, JudgedPair, PairWarning};
use att_analysis::named::Name;
use att_analysis::{Alignment, TimeClass};
use serde::{Deserialize, Serialize};

use crate::info::DispatchInfo;

use att_analysis::figures::{Location, LoopFigures};
use att_analysis::words::{share, unit_name};
use att_capture::Launch;

/// A figure of A and of B.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Change {
    /// In A, if it has one.
    pub a: Option<f64>,
    /// In B.
    pub b: Option<f64>,
    /// By how much B's is greater, if A's is above 0.
    pub change_percent: Option<f64>,
}

impl Change {
    pub(super) fn new([a, b]: [Option<f64>; 2]) -> Self {
        let change_percent = match (a, b) {
            (Some(a), Some(b)) if a > 0.0 => Some(100.0 * (b / a - 1.0)),
            _ => None,
        };
        Self { a, b, change_percent }
    }

    /// B's less A's, where one that is missing counts as 0.
    pub fn difference(&self) -> f64 {
        self.b.unwrap_or(0.0) - self.a.unwrap_or(0.0)
    }
}

/// One dispatch of a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Side {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// Its traced waves.
    pub waves: u64,
    /// What a side file says of it, and of the launches like it.
    pub launch: Option<Launch>,
}

/// A loop and its partner. `None` marks what only the other has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LoopPair {
    /// In A.
    pub a: Option<LoopFigures>,
    /// In B.
    pub b: Option<LoopFigures>,
    /// The mean cycles of an iteration.
    pub iteration_cycles: Change,
    /// How often the mean wave went round.
    #[serde(skip)]
    pub iterations_per_wave: Change,
}

att_analysis::equal_as_json!(LoopPair);

/// An instruction and its partner. `None` marks what only the other has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InstructionPair {
    /// In A.
    pub a: Option<Location>,
    /// In B.
    pub b: Option<Location>,
    /// Its latency and idle cycles in the mean wave.
    pub cycles_per_wave: Change,
}

/// A rule that gave advice for either dispatch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AdviceChange {
    /// Its name.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub rule: Name,
    /// What it finds, in a few words.
    pub title: String,
    /// `gone`, `new` or `stays`.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub change: Name,
    /// Its bound, where it gave any.
    pub gain_bound_share: Change,
}

fn advice_changes(sides: [&Digest; 2]) -> Vec<AdviceChange> {
    let mut seen = BTreeSet::new();
    let rules = sides.iter().flat_map(|side| &side.advice).map(|&(rule, _)| rule);
    let describe = |rule: &'static str| {
        let bounds = sides
            .map(|side| side.advice.iter().find(|(own, _)| *own == rule).map(|&(_, bound)| bound));
        let change = match bounds {
            [_, None] => "gone",
            [None, _] => "new",
            _ => "stays",
        };
        let title = att_analysis::advice::title_of(rule).unwrap_or(rule).to_owned();
        AdviceChange { rule, title, change, gain_bound_share: Change::new(bounds) }
    };
    rules.filter(|&rule| seen.insert(rule)).map(describe).collect()
}

fn iteration_mix(sides: [&Digest; 2]) -> Vec<(&'static str, Change)> {
    let units =
        BTreeSet::from_iter(sides.iter().flat_map(|side| side.iteration_mix.keys().copied()));
    let change = |unit| {
        let count = |side: &Digest| side.iteration_mix.get(&unit).copied().unwrap_or(0.0);
        (
            unit_name(unit),
            Change::new(sides.map(|side| {
                (side.is_placed && !side.iteration_mix.is_empty()).then(|| count(side))
            })),
        )
    };
    units.into_iter().map(change).collect()
}

/// A dispatch of A and its partner in B.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Pair {
    /// The dispatch to compare with.
    pub a: Side,
    /// The dispatch to judge.
    pub b: Side,
    /// What the caller calls the capture that B is from.
    pub variant: String,
    /// What it all comes to.
    pub conclusion: Conclusion,
    /// The reasons to distrust the figures.
    pub warnings: Vec<PairWarning>,
    /// The median duration of the launches like it that were not traced, where a side file has any.
    pub median_duration_microseconds: Change,
    /// Their mean, which counts only where some launches changed and the median did not follow.
    pub mean_duration_microseconds: Change,
    /// How long the dispatch took on the whole GPU, where a side file says.
    pub duration_microseconds: Change,
    /// From its first launch to its last end, unless the trace ends before that.
    pub span_cycles: Change,
    /// The same in real time, where the trace has a clock.
    pub span_microseconds: Change,
    /// The executions in the mean iteration of the hottest loop, by the name of their unit.
    #[serde(with = "att_analysis::named::in_order")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, Change>"))]
    pub executions_per_iteration: Vec<(Name, Change)>,
    /// The advice for either. This, the loops and the instructions are there only if both have their code.
    pub advice: Vec<AdviceChange>,
    /// The mean lifetime of a wave.
    pub mean_lifetime_cycles: Change,
    /// The instructions that it executed.
    pub executions_per_wave: Change,
    /// Its cycles, by the [name](TimeClass::name) of their class, in the order of [`TimeClass::ALL`].
    #[serde(with = "att_analysis::named::in_order")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, Change>"))]
    pub time_cycles_per_wave: Vec<(Name, Change)>,
    /// The loops.
    pub loops: Vec<LoopPair>,
    /// The executed instructions, those that changed most first.
    pub instructions: Vec<InstructionPair>,
}

impl Pair {
    pub(super) fn of(
        variant: &str,
        sides: [&Digest; 2],
        judged: &JudgedPair,
        [a, b]: [Side; 2],
    ) -> Self {
        // What only one side can know would seem to have come or gone.
        let are_placed = sides.iter().all(|side| side.is_placed);
        let alignment = if are_placed { Digest::align(sides) } else { Alignment::default() };
        let change = |figure: &dyn Fn(&Digest) -> Option<f64>| Change::new(sides.map(figure));
        let per_wave = |side: &Digest, total: i128| {
            (side.waves_with_instructions > 0).then(|| share(total, side.waves_with_instructions))
        };
        let class = |&class: &TimeClass| {
            // Only its code tells what a wait is for.
            let needs_code = TimeClass::WAITS.contains(&class) || class == TimeClass::UnknownWait;
            let cycles = |side: &Digest| {
                per_wave(side, side.time[class].into()).filter(|_| side.is_placed || !needs_code)
            };
            (class.name(), change(&cycles))
        };

        let loops = alignment.loops.iter().map(|indices| {
            let loops = [0, 1].map(|side| {
                let digest = sides[side];
                Some(LoopFigures::of(
                    &digest.loops[indices[side]?],
                    digest.wave_cycles,
                    &digest.code,
                ))
            });
            let iteration_cycles =
                Change::new(loops.each_ref().map(|one| one.as_ref()?.iteration_cycles.mean));
            let iterations_per_wave =
                Change::new(loops.each_ref().map(|one| Some(one.as_ref()?.iterations_per_wave)));
            let [a, b] = loops;
            LoopPair { a, b, iteration_cycles, iterations_per_wave }
        });
        let mut instructions = Vec::from_iter(alignment.instructions.iter().map(|pcs| {
            let [a, b] = [0, 1].map(|side| Some(Location::of(&sides[side].code, pcs[side]?)));
            let cycles =
                [0, 1].map(|side| per_wave(sides[side], sides[side].cycles_at(pcs[side]?).into()));
            InstructionPair { a, b, cycles_per_wave: Change::new(cycles) }
        }));
        let size = |pair: &InstructionPair| pair.cycles_per_wave.difference().abs();
        instructions.sort_by(|one, other| size(other).total_cmp(&size(one)));

        Self {
            a,
            b,
            variant: variant.to_owned(),
            conclusion: judged.conclusion(sides),
            warnings: judged.warnings(sides),
            median_duration_microseconds: change(&Digest::median_microseconds),
            mean_duration_microseconds: change(&Digest::mean_microseconds),
            duration_microseconds: change(&Digest::duration_microseconds),
            span_cycles: change(&|side| side.span_cycles),
            span_microseconds: change(&|side| side.circumstances.span_microseconds),
            executions_per_iteration: iteration_mix(sides),
            advice: if are_placed { advice_changes(sides) } else { Vec::new() },
            mean_lifetime_cycles: change(&|side| side.mean_lifetime),
            executions_per_wave: change(&|side| {
                per_wave(side, side.executions.into()).filter(|_| side.is_placed)
            }),
            time_cycles_per_wave: TimeClass::ALL.iter().map(class).collect(),
            loops: loops.collect(),
            instructions,
        }
    }
}
