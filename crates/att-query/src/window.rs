//! Keeping to a part of each dispatch: some waves, a stretch of time, or some iterations.

use std::collections::HashMap;

use att_analysis::measures::LoopShape;
use att_analysis::{Flow, FlowGraph};
use att_decoder::Trace;

use crate::gather::Joined;
use crate::reports::DispatchInfo;
use crate::request::{self, Query};
use crate::{Error, Inspector, NumberRange};

/// The part of each dispatch that a [`Request`](crate::Request) or a comparison is about.
///
/// Each wave counts from its first instruction within the window to its last, as if that were all of it, except
/// that a wait knows of the loads from before. What is left out hides no cycles and uses no unit. Launches,
/// occupancy and counters remain those of the whole dispatch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// Keeps to the instructions that begin in these cycles of their trace's clock.
    pub fn time(self, cycles: NumberRange) -> Self {
        Self { time: Some(cycles), ..self }
    }

    /// Keeps to these iterations of the dispatch's hottest loop, which each wave counts from 0. Finding that
    /// loop takes a pass of its own.
    pub fn iterations(self, iterations: impl Into<NumberRange>) -> Self {
        Self { iterations: Some(iterations.into()), ..self }
    }

    pub(crate) fn is_whole(&self) -> bool {
        *self == Self::new()
    }

    /// `wave 3, iterations 5..6`, or `None` if it is whole.
    pub(crate) fn in_words(&self) -> Option<String> {
        let waves = Vec::from_iter(self.waves.iter().map(NumberRange::to_string)).join(",");
        let parts = [
            (!waves.is_empty()).then(|| format!("wave {waves}")),
            self.time.map(|range| format!("cycles {range}")),
            self.iterations.map(|range| format!("iteration {range}")),
        ];
        (!self.is_whole()).then(|| Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }

    pub(crate) fn has_wave(&self, id: u64) -> bool {
        self.waves.is_empty() || self.waves.iter().any(|range| range.contains(id))
    }

    /// Whether it has an instruction that begins at `time`, in this `iteration` or outside the loop.
    pub(crate) fn has_instruction(&self, time: i64, iteration: Option<u64>) -> bool {
        self.time.is_none_or(|range| range.contains(time.max(0) as u64))
            && self.iterations.is_none_or(|range| iteration.is_some_and(|own| range.contains(own)))
    }
}

impl Inspector {
    /// The same capture with this window in place of any earlier one. It then refuses all that is neither a
    /// request nor a comparison, such as an export.
    #[must_use]
    pub fn within(&self, window: Window) -> Self {
        Self { window, ..self.clone() }
    }
}

/// The hottest loop of each selected dispatch that has one.
#[derive(Debug, Default)]
pub(crate) struct HottestLoops(HashMap<String, HashMap<u64, LoopShape>>);

impl HottestLoops {
    /// Whatever is wrong with the traces is left for the pass that follows to report.
    pub(crate) fn find(inspector: &Inspector) -> Result<Self, Error> {
        let (found, _) = request::collect(&Search, &inspector.within(Window::new()))?;
        let mut by_trace = HashMap::<_, HashMap<_, _>>::new();
        for (info, shape) in found.into_iter().flatten() {
            for trace in info.traces {
                by_trace.entry(trace).or_default().insert(info.position, shape.clone());
            }
        }
        Ok(Self(by_trace))
    }

    pub(crate) fn of(&self, trace: &Trace, position: u64) -> Option<&LoopShape> {
        self.0.get(trace.name())?.get(&position)
    }
}

struct Search;

impl Query for Search {
    type Analysis = Flow;
    type Answer = Option<(DispatchInfo, LoopShape)>;

    fn analysis(&self, trace: &Trace) -> Flow {
        Flow::new(trace.code().clone())
    }

    fn weight(&self, flow: &FlowGraph) -> i64 {
        flow.cycles
    }

    fn answer(&self, _: &Joined<'_>, info: DispatchInfo, flow: FlowGraph) -> Self::Answer {
        Some((info, LoopShape::of(flow.hottest_loop()?)))
    }
}
