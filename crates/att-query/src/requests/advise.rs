//! `att advise`

use att_analysis::{Overview, Parts};
use serde::{Deserialize, Serialize};

use super::summary::Summary;
use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::advice::{Advice, Assessment, Outlook, PoorSample, Rates, Traffic, UnitFigures};

/// Asks for the causes of lost time, each with its remedy and the most that this can gain.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Advise {}

/// The answer to [`Advise`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchAdvice {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The waves that have instruction records.
    pub waves: u64,
    /// The items, ranked by their bounds.
    pub advice: Vec<Advice>,
    /// What is left to gain, all in all.
    pub outlook: Outlook,
    /// Why the traced waves do not stand for the kernel, if they do not. Only the grid is then judged.
    pub poor_sample: Option<PoorSample>,
    /// How fast the whole GPU works, if its size and the time are known.
    pub rates: Option<Rates>,
    /// How each kind of unit was used.
    pub units: Vec<UnitFigures>,
    /// The bytes that were moved, if any instruction has a place.
    pub traffic: Option<Traffic>,
}

impl Request for Advise {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchAdvice;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::measures(Parts::ADVICE).with_samples())
    }

    fn weight(&self, overview: &Overview) -> i64 {
        Summary::new().weight(overview)
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchAdvice {
        let Assessment { advice, outlook, poor_sample, rates, units, traffic, .. } =
            dispatch.assess(overview);
        DispatchAdvice {
            info,
            waves: overview.profile.waves,
            advice,
            outlook,
            poor_sample,
            rates,
            units,
            traffic,
        }
    }
}
