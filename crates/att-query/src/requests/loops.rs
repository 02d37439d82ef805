//! `att loops`

use att_analysis::{Overview, Parts};
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::figures::LoopFigures;
use att_analysis::iteration::IterationDescriber;

/// Asks for the loops, with their iterations and what those are made of.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Loops {}

/// The answer to [`Loops`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    pub has_code: bool,
}

/// How one SIMD was used, added up over engines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SimdFigures {
    /// Its number.
    pub simd: u8,
    /// The cycles in which it held any traced wave.
    pub occupied_cycles: i64,
    /// The share of them in which its matrix unit was held, if that is known.
    pub matrix_busy_share: Option<f64>,
}

impl Request for Loops {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchLoops;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::measures(Parts::FLOW | Parts::WAVES | Parts::TOTALS | Parts::EXPOSURE))
    }

    fn weight(&self, Overview { flow, .. }: &Overview) -> i64 {
        flow.cycles
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchLoops {
        let Overview { flow, waves, .. } = overview;
        let has_code = !flow.nodes.is_empty();
        let describer = IterationDescriber::new(overview, dispatch.code());
        let loops = flow.loops.iter().map(|found| {
            let mut figures = LoopFigures::of(found, flow.placed_cycles, dispatch.code());
            figures.iteration = Some(describer.describe(found));
            figures
        });
        let simds = waves.simds.iter().map(|(&simd, used)| SimdFigures {
            simd,
            occupied_cycles: used.occupied_cycles,
            matrix_busy_share: used.matrix_busy(),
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
