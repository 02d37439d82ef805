//! The list of dispatches.

use att_analysis::{Overview, Parts};
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};

/// Lists the dispatches, without following any wave through its code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Dispatches {}

/// The answer to [`Dispatches`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchEntry {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// Cycles from its first launch to its last end, on the engine that took longest.
    pub span_cycles: Option<i64>,
    /// Its waves on all compute units of the traced engines.
    pub launched_waves: Option<u64>,
    /// Those of them on the traced compute units.
    pub waves: u64,
}

impl Request for Dispatches {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchEntry;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::light_measures(Parts::OCCUPANCY))
    }

    fn weight(&self, Overview { residency, .. }: &Overview) -> i64 {
        residency.span_cycles.max(1)
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchEntry {
        let residency = &overview.residency;
        DispatchEntry {
            info,
            span_cycles: residency.span(),
            launched_waves: residency.is_known(dispatch.seen.waves).then_some(residency.waves),
            waves: dispatch.seen.waves,
        }
    }

    fn lack(&self) -> String {
        "no dispatch was found; `att check` says why".to_owned()
    }
}
