//! The list of dispatches.

use att_analysis::{Residency, ResidencyReport};
use att_decoder::Trace;
use serde::Serialize;

use crate::gather::Joined;
use crate::reports::DispatchInfo;
use crate::request::{Query, request};

/// Lists the dispatches, without following any wave through its code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dispatches {}

impl Dispatches {
    /// The request.
    pub fn new() -> Self {
        Self::default()
    }
}

/// The answer to [`Dispatches`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DispatchEntry {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// Cycles from its first launch to its last end, on the engine that took longest.
    pub span_cycles: i64,
    /// Its waves on all compute units of the traced engines.
    pub launched_waves: u64,
    /// Those of them on the traced compute units.
    pub waves: u64,
}

/// Only a sink that wants waves is told of those that ran before the first dispatch.
#[derive(Debug)]
pub(crate) struct WaveCount;

impl att_decoder::Sink for WaveCount {
    fn wants(&self) -> att_decoder::Wants {
        att_decoder::Wants::TIMINGS
    }
}

impl att_analysis::Analysis for WaveCount {
    type Output = ();

    fn merge(&mut self, _: Self) {}

    fn finish(self) {}
}

request!(Dispatches => DispatchEntry);

impl Query for Dispatches {
    type Analysis = (Residency, WaveCount);
    type Answer = DispatchEntry;

    fn analysis(&self, _: &Trace) -> Self::Analysis {
        (Residency::default(), WaveCount)
    }

    fn weight(&self, (residency, ()): &(ResidencyReport, ())) -> i64 {
        residency.span_cycles.max(1)
    }

    fn answer(
        &self,
        dispatch: &Joined<'_>,
        info: DispatchInfo,
        (residency, ()): (ResidencyReport, ()),
    ) -> DispatchEntry {
        DispatchEntry {
            info,
            span_cycles: residency.span_cycles,
            launched_waves: residency.waves,
            waves: dispatch.waves,
        }
    }

    fn lack(&self) -> String {
        "no dispatch was found; `att check` says why".to_owned()
    }
}
