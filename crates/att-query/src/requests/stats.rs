//! `att stats`

use att_analysis::named::Name;
use att_analysis::{Overview, Parts};
use att_analysis::{Profile, Sums};
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::figures::Location;
use att_analysis::words::share;

/// Asks for the hits, latency, stall and idle cycles of each instruction, as rocprofv3 defines them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Stats {}

/// The answer to [`Stats`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchStats {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The waves that have instruction records. A table of totals does not say.
    pub waves: Option<u64>,
    /// The executed instructions, in order of address.
    pub instructions: Vec<InstructionStats>,
    /// The records that have no place in the code, by category.
    pub unplaced: Vec<UnplacedStats>,
    /// The sum of both.
    #[serde(skip)]
    pub total: Costs,
}

att_analysis::equal_as_json!(DispatchStats);

/// Totals over all executions, by all waves.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Costs {
    /// Records. A gfx9 `s_barrier` leaves two for each execution.
    pub hits: u64,
    /// Cycles from the first attempt to issue until the end, the stall included.
    pub latency_cycles: i64,
    /// Cycles from the first attempt to issue until the issue.
    pub stall_cycles: i64,
    /// Cycles between the end of the wave's earlier instructions and that first attempt.
    pub idle_cycles: i64,
    /// Its share of the dispatch's latency.
    #[serde(skip)]
    pub latency_share: f64,
}

att_analysis::equal_as_json!(Costs);

/// The totals of one instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InstructionStats {
    /// The instruction.
    #[serde(flatten)]
    pub at: Location,
    /// What it cost.
    #[serde(flatten)]
    pub costs: Costs,
}

/// The totals of the records of one category that have no place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UnplacedStats {
    /// The [name](att_decoder::Category::name) of the category.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub category: Name,
    /// What they cost.
    #[serde(flatten)]
    pub costs: Costs,
}

fn total(profile: &Profile) -> Sums {
    profile.instructions.values().chain(profile.unplaced.values()).copied().sum()
}

impl Request for Stats {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchStats;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::measures(Parts::TOTALS).taking_totals())
    }

    fn weight(&self, Overview { profile, .. }: &Overview) -> i64 {
        total(profile).total_cycles().max((profile.waves > 0).into())
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchStats {
        let profile = overview.as_recorded();
        let all = total(profile);
        let costs = |sums: Sums| Costs {
            hits: sums.hits,
            latency_cycles: sums.latency,
            stall_cycles: sums.stall,
            idle_cycles: sums.idle,
            latency_share: share(sums.latency, all.latency),
        };
        let placed = profile.instructions.iter();
        let unplaced = profile.unplaced.iter();
        DispatchStats {
            info,
            waves: overview.has_waves.then_some(profile.waves),
            instructions: placed
                .map(|(&pc, &sums)| InstructionStats {
                    at: dispatch.location(pc),
                    costs: costs(sums),
                })
                .collect(),
            unplaced: unplaced
                .map(|(category, &sums)| UnplacedStats {
                    category: category.name(),
                    costs: costs(sums),
                })
                .collect(),
            total: costs(all),
        }
    }
}
