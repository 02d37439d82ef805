//! `att advise`

use att_analysis::Overview;
use att_decoder::Trace;
use serde::Serialize;

use super::Summary;
use crate::advice::{Usage, advise};
use crate::gather::Joined;
use crate::reports::{Advice, DispatchInfo, Outlook, Traffic, UnitFigures};
use crate::request::{Query, request};

/// Asks for the causes of lost time, each with its remedy and the most that this can gain.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Advise {}

impl Advise {
    /// The request.
    pub fn new() -> Self {
        Self::default()
    }
}

/// The answer to [`Advise`].
#[derive(Clone, Debug, Serialize)]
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
    /// How each kind of unit was used.
    pub units: Vec<UnitFigures>,
    /// The bytes that were moved, if any instruction has a place.
    pub traffic: Option<Traffic>,
}

request!(Advise => DispatchAdvice);

impl Query for Advise {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchAdvice;

    fn analysis(&self, trace: &Trace) -> Self::Analysis {
        Summary::new().analysis(trace)
    }

    fn weight(&self, overview: &Overview) -> i64 {
        Summary::new().weight(overview)
    }

    fn answer(
        &self,
        dispatch: &Joined<'_>,
        info: DispatchInfo,
        overview: Overview,
    ) -> DispatchAdvice {
        let usage = Usage::of(&overview, dispatch.code());
        let (advice, outlook) = advise(dispatch, &overview, &usage);
        DispatchAdvice {
            info,
            waves: overview.profile.waves,
            advice,
            outlook,
            units: usage.units(),
            traffic: usage.traffic,
        }
    }
}
