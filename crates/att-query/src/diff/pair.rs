//! Two dispatches side by side.

use att_analysis::{Alignment, TimeClass};
use serde::Serialize;

use super::digest::Digest;
use crate::reports::{DispatchInfo, Location, LoopFigures};
use crate::words::share;

/// A figure of A and of B.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Side {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// Its traced waves.
    pub waves: u64,
}

/// A loop and its partner. `None` marks what only the other has.
#[derive(Clone, Debug, Serialize)]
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

/// An instruction and its partner. `None` marks what only the other has.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InstructionPair {
    /// In A.
    pub a: Option<Location>,
    /// In B.
    pub b: Option<Location>,
    /// Its latency and idle cycles in the mean wave.
    pub cycles_per_wave: Change,
}

/// A dispatch of A and its partner in B.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// The dispatch to compare with.
    pub a: Side,
    /// The dispatch to judge.
    pub b: Side,
    /// The mean lifetime of a wave.
    pub mean_lifetime_cycles: Change,
    /// The instructions that it executed.
    pub executions_per_wave: Change,
    /// Its cycles, by the [name](TimeClass::name) of their class, in the order of [`TimeClass::ALL`].
    #[serde(serialize_with = "crate::json::in_order")]
    pub time_cycles_per_wave: Vec<(&'static str, Change)>,
    /// The loops.
    pub loops: Vec<LoopPair>,
    /// The executed instructions, those that changed most first.
    pub instructions: Vec<InstructionPair>,
}

impl Pair {
    pub(super) fn of(sides: [&Digest; 2]) -> Self {
        let alignment = Alignment::of_outlines(sides.map(Digest::outline));
        let change = |figure: &dyn Fn(&Digest) -> Option<f64>| Change::new(sides.map(figure));
        let per_wave = |side: &Digest, total: i128| {
            (side.waves_with_instructions > 0).then(|| share(total, side.waves_with_instructions))
        };
        let class = |&class: &TimeClass| {
            (class.name(), change(&|side| per_wave(side, side.time[class].into())))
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

        let [a, b] = sides.map(|side| Side { info: side.info.clone(), waves: side.waves });
        Self {
            a,
            b,
            mean_lifetime_cycles: change(&|side| side.mean_lifetime),
            executions_per_wave: change(&|side| {
                per_wave(side, side.executions.into()).filter(|_| side.has_code())
            }),
            time_cycles_per_wave: TimeClass::ALL.iter().map(class).collect(),
            loops: loops.collect(),
            instructions,
        }
    }
}
