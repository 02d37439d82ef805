//! Keeping to a part of each dispatch: some waves, a stretch of time, or some iterations.

mod clipper;
mod range;

use serde::{Deserialize, Serialize};

pub use clipper::{Clipper, Counting};
pub use range::{AddressRange, NumberRange, RangeError};

/// The part of each dispatch that a request or a comparison is about.
///
/// Each wave counts from its first instruction within the window to its last, as if that were all of it, except
/// that a wait knows of the loads from before. What is left out hides no cycles and uses no unit. Launches,
/// occupancy and counters remain those of the whole dispatch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Window {
    pub(crate) waves: Vec<NumberRange>,
    pub(crate) time: Option<NumberRange>,
    pub(crate) iterations: Option<NumberRange>,
}

impl Window {
    /// All of each dispatch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds waves. Each trace counts its traced waves from 0, in order of launch.
    pub fn wave(mut self, waves: impl Into<NumberRange>) -> Self {
        self.waves.push(waves.into());
        self
    }

    /// Keeps to these cycles of each trace's clock. An instruction counts with those of its cycles that are among them.
    pub fn time(self, cycles: impl Into<NumberRange>) -> Self {
        Self { time: Some(cycles.into()), ..self }
    }

    /// Keeps to these iterations of the dispatch's hottest loop, which each wave counts from 0. Finding that
    /// loop takes a pass of its own.
    pub fn iterations(self, iterations: impl Into<NumberRange>) -> Self {
        Self { iterations: Some(iterations.into()), ..self }
    }

    /// Whether it leaves nothing out.
    pub fn is_whole(&self) -> bool {
        *self == Self::new()
    }

    /// `wave 3, iterations 5..6`, or `None` if it is whole.
    pub fn in_words(&self) -> Option<String> {
        let waves = Vec::from_iter(self.waves.iter().map(NumberRange::to_string)).join(",");
        let parts = [
            (!waves.is_empty()).then(|| format!("wave {waves}")),
            self.time.map(|range| format!("cycles {range}")),
            self.iterations.map(|range| format!("iteration {range}")),
        ];
        (!self.is_whole()).then(|| Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }

    /// Whether it needs the hottest loop.
    pub fn has_iterations(&self) -> bool {
        self.iterations.is_some()
    }

    /// Whether it has the wave with this id.
    pub fn has_wave(&self, id: u64) -> bool {
        self.waves.is_empty() || self.waves.iter().any(|range| range.contains(id))
    }

    /// The waves that it names.
    pub fn waves(&self) -> &[NumberRange] {
        &self.waves
    }

    /// The cycles that it has.
    pub fn cycles(&self) -> std::ops::Range<i64> {
        let cycle = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        self.time.map_or(i64::MIN..i64::MAX, |range| {
            cycle(range.first())..cycle(range.last.saturating_add(1))
        })
    }

    /// Whether it has an instruction in this `iteration`, or outside the loop.
    pub(crate) fn has_iteration(&self, iteration: Option<u64>) -> bool {
        self.iterations.is_none_or(|range| iteration.is_some_and(|own| range.contains(own)))
    }

    /// Whether it has an instruction that begins at `time`, in this `iteration` or outside the loop.
    pub fn has_instruction(&self, time: i64, iteration: Option<u64>) -> bool {
        self.cycles().contains(&time.max(0)) && self.has_iteration(iteration)
    }
}
