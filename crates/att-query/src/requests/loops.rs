//! `att loops`

use att_analysis::{Flow, Waves};
use att_decoder::Trace;
use serde::Serialize;

use crate::gather::Joined;
use crate::reports::{DispatchInfo, LoopFigures};
use crate::request::{Output, Query, request};

/// Asks for the loops, with their iterations and cycles.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loops {}

impl Loops {
    /// The request.
    pub fn new() -> Self {
        Self::default()
    }
}

/// The answer to [`Loops`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DispatchLoops {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The waves that have instruction records.
    pub waves: u64,
    /// The loops, each followed by those within it.
    pub loops: Vec<LoopFigures>,
    /// The use of each SIMD over the whole kernel.
    pub simds: Vec<SimdFigures>,
    /// Whether any instruction has a place in the code. Otherwise loops cannot be found.
    #[serde(skip)]
    pub has_code: bool,
}

/// How one SIMD was used, added up over engines.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SimdFigures {
    /// Its number.
    pub simd: u8,
    /// The cycles in which it held any traced wave.
    pub occupied_cycles: i64,
    /// The share of them in which its matrix unit was held, if that is known.
    pub matrix_busy_share: Option<f64>,
}

request!(Loops => DispatchLoops);

impl Query for Loops {
    type Analysis = (Flow, Waves);
    type Answer = DispatchLoops;

    fn analysis(&self, trace: &Trace) -> Self::Analysis {
        (Flow::new(trace.code().clone()), Waves::new(trace.code().clone()))
    }

    fn weight(&self, (flow, _): &Output<Self>) -> i64 {
        flow.cycles
    }

    fn answer(
        &self,
        dispatch: &Joined<'_>,
        info: DispatchInfo,
        output: Output<Self>,
    ) -> DispatchLoops {
        let (flow, waves) = output;
        let has_code = !flow.nodes.is_empty();
        let loops =
            flow.loops.iter().map(|found| LoopFigures::of(found, flow.cycles, dispatch.code()));
        let simds = waves.simds.iter().map(|(&simd, used)| SimdFigures {
            simd,
            occupied_cycles: used.occupied_cycles,
            matrix_busy_share: used.matrix_busy().filter(|_| has_code),
        });
        DispatchLoops {
            info,
            waves: flow.waves,
            loops: loops.collect(),
            simds: simds.collect(),
            has_code,
        }
    }
}
