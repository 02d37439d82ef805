//! What the driver is to run for each dispatch.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use att_analysis::model::LoopShape;
use att_analysis::{Analysis, Parts, Summary};
use att_decoder::Trace;

use att_analysis::boxed::BoxedAnalysis;

/// Says which analysis, `A`, a [`Request`](crate::Request) needs of each dispatch.
pub struct Plan<'a, A> {
    pub(crate) recipe: Recipe<'a>,
    analysis: PhantomData<fn() -> A>,
}

/// A plan without its type.
pub(crate) struct Recipe<'a> {
    pub(super) new: Box<dyn Fn(&Trace) -> BoxedAnalysis + Sync + 'a>,
    /// Whether the analysis is a [`Summary`], which one that has been kept can stand in for.
    pub(super) is_summary: bool,
    /// Whether it is worth measuring everything in its place, and keeping that.
    pub(super) fills_cache: bool,
    /// Whether dispatches get their counters and their length in real time.
    pub(crate) wants_samples: bool,
    pub(crate) ignores_window: bool,
    /// Whether a table of totals will do in place of a trace.
    pub(super) takes_totals: bool,
}

impl<'a, A: Analysis<Output: Send + Sync> + Any> Plan<'a, A> {
    /// `new` makes an analysis for each dispatch in each trace. Those of one dispatch are then merged.
    ///
    /// Each gets its stream's beginning and end, and the dispatch's record, waves and occupancy.
    pub fn new(new: impl Fn(&Trace) -> A + Sync + 'a) -> Self {
        let recipe = Recipe {
            new: Box::new(move |trace| Box::new(new(trace))),
            is_summary: false,
            fills_cache: false,
            wants_samples: false,
            ignores_window: false,
            takes_totals: false,
        };
        Self { recipe, analysis: PhantomData }
    }

    pub(crate) fn with_samples(mut self) -> Self {
        self.recipe.wants_samples = true;
        self
    }

    /// For an analysis that goes by the window itself.
    pub(crate) fn ignoring_window(mut self) -> Self {
        self.recipe.ignores_window = true;
        self
    }
}

impl Plan<'_, Summary> {
    /// The usual measures, which an inspector keeps between requests. The overview has at least these `parts`.
    pub fn measures(parts: Parts) -> Self {
        let mut plan = Self::light_measures(parts);
        plan.recipe.fills_cache = true;
        plan
    }

    /// For a request that has an answer where only the totals of each instruction [are known](att_analysis::Overview::has_waves).
    pub(crate) fn taking_totals(mut self) -> Self {
        self.recipe.takes_totals = true;
        self
    }

    /// The same for what costs so little that nothing more is measured for later requests.
    pub(crate) fn light_measures(parts: Parts) -> Self {
        let mut plan = Self::new(move |trace| {
            Summary::of_parts(trace.code().clone(), parts).with_engine(trace.engine())
        });
        plan.recipe.is_summary = true;
        plan
    }
}

impl<A> fmt::Debug for Plan<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").finish_non_exhaustive()
    }
}

/// The hottest loop of each selected dispatch that has one, by the name of its trace and its position.
#[derive(Debug, Default)]
pub(crate) struct HottestLoops {
    pub(super) by_trace: HashMap<String, Arc<HashMap<u64, LoopShape>>>,
    none: Arc<HashMap<u64, LoopShape>>,
}

impl HottestLoops {
    pub(crate) fn of(&self, trace: &Trace) -> &Arc<HashMap<u64, LoopShape>> {
        self.by_trace.get(trace.name()).unwrap_or(&self.none)
    }
}
