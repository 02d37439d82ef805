//! The figures of two dispatches side by side, down to their loops and instructions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::alignment::Alignment;
use super::digest::Digest;
use crate::figures::{Location, LoopFigures};
use crate::named::Name;
use crate::words::{share, unit_name};
use crate::{Resources, TimeClass};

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
    fn new([a, b]: [Option<f64>; 2]) -> Self {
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

crate::equal_as_json!(LoopPair);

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
    #[serde(deserialize_with = "crate::named::read")]
    pub rule: Name,
    /// What it finds, in a few words.
    pub title: String,
    /// `gone`, `new` or `stays`.
    #[serde(deserialize_with = "crate::named::read")]
    pub change: Name,
    /// Its bound, where it gave any.
    pub gain_bound_share: Change,
}

/// Works out what changed from a dispatch of A to its partner in B.
#[derive(Debug)]
pub struct Changes<'a> {
    sides: [&'a Digest; 2],
    /// What only one side can know would seem to have come or gone. So loops, instructions and advice are compared only if
    /// both sides have their code.
    alignment: Option<Alignment>,
}

fn per_wave(side: &Digest, total: i128) -> Option<f64> {
    (side.waves_with_instructions > 0).then(|| share(total, side.waves_with_instructions))
}

impl<'a> Changes<'a> {
    /// Matches the code of both `sides`.
    pub fn between(sides: [&'a Digest; 2]) -> Self {
        let are_placed = sides.iter().all(|side| side.is_placed);
        Self { sides, alignment: are_placed.then(|| Digest::align(sides)) }
    }

    /// The change of any figure.
    pub fn of(&self, figure: impl Fn(&Digest) -> Option<f64>) -> Change {
        Change::new(self.sides.map(figure))
    }

    /// The change of something that the kernel takes.
    ///
    /// A kernel's metadata, its instructions and its launch each round such figures in their own way, which would look
    /// like a change. So where the sides go by different ones, only the metadata's figure is given.
    pub fn of_resource(&self, amount: impl Fn(&Resources) -> Option<u32>) -> Change {
        let [a, b] = self
            .sides
            .map(|side| side.resources.as_ref().map(|known| (known.is_described, side.is_placed)));
        self.of(|side| {
            let resources = side.resources.as_ref().filter(|own| own.is_described || a == b)?;
            amount(resources).map(f64::from)
        })
    }

    /// The instructions that the mean wave executed.
    pub fn executions_per_wave(&self) -> Change {
        self.of(|side| per_wave(side, side.executions.into()).filter(|_| side.is_placed))
    }

    /// The executions in the mean iteration of the hottest loop, by the name of their unit.
    pub fn executions_per_iteration(&self) -> Vec<(Name, Change)> {
        let units = self.sides.iter().flat_map(|side| side.iteration_mix.keys().copied());
        let change = |unit| {
            let count = |side: &Digest| {
                let is_known = side.is_placed && !side.iteration_mix.is_empty();
                is_known.then(|| side.iteration_mix.get(&unit).copied().unwrap_or(0.0))
            };
            (unit_name(unit), self.of(count))
        };
        BTreeSet::from_iter(units).into_iter().map(change).collect()
    }

    /// The cycles of the mean wave, by the name of their class.
    pub fn time_cycles_per_wave(&self) -> Vec<(Name, Change)> {
        let has_any_code = self.sides.iter().any(|side| side.is_placed);
        let change = |&class: &TimeClass| {
            // Only its code tells what a wait is for. Code also moves cycles among the other classes, as for a
            // scaled MFMA, so a side without code can be held only against another without.
            let is_alike_without_code = !has_any_code && !TimeClass::WAITS.contains(&class);
            let cycles = |side: &Digest| {
                per_wave(side, side.time[class].into())
                    .filter(|_| side.is_placed || is_alike_without_code)
            };
            (class.name(), self.of(cycles))
        };
        TimeClass::ALL.iter().map(change).collect()
    }

    /// The rules that gave advice for either.
    pub fn advice(&self) -> Vec<AdviceChange> {
        if self.alignment.is_none() {
            return Vec::new();
        }
        let mut seen = BTreeSet::new();
        let rules = self.sides.iter().flat_map(|side| &side.advice).map(|&(rule, _)| rule);
        let describe = |rule: &'static str| {
            let bounds = self.of(|side| {
                side.advice.iter().find(|(own, _)| *own == rule).map(|&(_, bound)| bound)
            });
            let change = match (bounds.a, bounds.b) {
                (_, None) => "gone",
                (None, _) => "new",
                _ => "stays",
            };
            let title = crate::advice::title_of(rule).unwrap_or(rule).to_owned();
            AdviceChange { rule, title, change, gain_bound_share: bounds }
        };
        rules.filter(|&rule| seen.insert(rule)).map(describe).collect()
    }

    /// The loops of both.
    pub fn loops(&self) -> Vec<LoopPair> {
        let pair = |indices: &[Option<usize>; 2]| {
            let loops = [0, 1].map(|side| {
                let digest = self.sides[side];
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
        };
        self.alignment.iter().flat_map(|alignment| &alignment.loops).map(pair).collect()
    }

    /// The executed instructions of both, those that changed most first.
    pub fn instructions(&self) -> Vec<InstructionPair> {
        let sides = self.sides;
        let aligned = self.alignment.iter().flat_map(|alignment| &alignment.instructions);
        let mut pairs = Vec::from_iter(aligned.map(|pcs| {
            let [a, b] = [0, 1].map(|side| Some(Location::of(&sides[side].code, pcs[side]?)));
            let cycles =
                [0, 1].map(|side| per_wave(sides[side], sides[side].cycles_at(pcs[side]?).into()));
            InstructionPair { a, b, cycles_per_wave: Change::new(cycles) }
        }));
        let size = |pair: &InstructionPair| pair.cycles_per_wave.difference().abs();
        pairs.sort_by(|one, other| size(other).total_cmp(&size(one)));
        pairs
    }
}
