//! `att waits`

use std::cmp::Reverse;
use std::fmt;

use att_analysis::{BarrierSums, TimeSplit};
use att_analysis::{Overview, Parts};
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::figures::{Location, Spread};
use att_analysis::words::{percent, share};

/// Asks what each wait and barrier waited for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Waits {}

/// The answer to [`Waits`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchWaits {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The waves that have instruction records.
    pub waves: u64,
    /// Where their time went.
    pub time_cycles: TimeSplit,
    /// The instructions that wait on counters, costliest first.
    pub waits: Vec<Wait>,
    /// The barriers, costliest first.
    pub barriers: Vec<Barrier>,
}

/// The totals of one wait instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Wait {
    /// The instruction.
    #[serde(flatten)]
    pub at: Location,
    /// The cycles that it stalled.
    pub total_cycles: i64,
    /// Their share of wave time.
    pub share: f64,
    /// How often it was executed.
    pub executions: u64,
    /// The cycles in which it waited for the local data share alone.
    pub lds_cycles: i64,
    /// What it waited for, costliest first.
    pub waited_for: Vec<Awaited>,
}

/// A memory instruction that a wait waited for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Awaited {
    /// The instruction.
    #[serde(flatten)]
    pub at: Location,
    /// Its part of the wait's cycles, which are split evenly among the accesses that it waited for.
    pub total_cycles: i64,
    /// Their share of wave time.
    pub share: f64,
    /// From its issue to the end of the wait.
    pub latency_cycles: Spread,
    /// From its issue to the start of the wait.
    pub distance_cycles: Spread,
}

/// The totals of one barrier instruction.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Barrier {
    /// The instruction.
    #[serde(flatten)]
    pub at: Location,
    /// The cycles that waves waited there.
    pub total_cycles: i64,
    /// Their share of wave time.
    pub share: f64,
    /// How often it was executed.
    pub executions: u64,
    /// From the first arrival to the last, at each meeting of two or more traced waves.
    pub skew_cycles: Spread,
    /// Whose waves came last, most often first.
    pub last_arrivals: Vec<LastArrival>,
    /// The cycles of the mean execution.
    #[serde(skip)]
    pub mean_cycles: f64,
}

att_analysis::equal_as_json!(Barrier);

/// How often the wave in one slot was the last at a barrier. It prints as `SIMD 1 slot 0 (62.5%)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LastArrival {
    /// The SIMD.
    pub simd: u8,
    /// The slot on it.
    pub slot: u8,
    /// At how many meetings.
    pub count: u64,
    /// Their share of all meetings there.
    #[serde(skip)]
    pub share: f64,
}

att_analysis::equal_as_json!(LastArrival);

impl LastArrival {
    fn ranked(barrier: &BarrierSums) -> Vec<Self> {
        let describe = |(&(simd, slot), &count)| Self {
            simd,
            slot,
            count,
            share: share(count, barrier.skew.count()),
        };
        let mut all: Vec<Self> = barrier.last_arrivals.iter().map(describe).collect();
        all.sort_by_key(|arrival| Reverse(arrival.count));
        all
    }
}

impl fmt::Display for LastArrival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SIMD {} slot {} ({})", self.simd, self.slot, percent(self.share))
    }
}

impl Request for Waits {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchWaits;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::measures(Parts::WAVES))
    }

    fn weight(&self, overview: &Overview) -> i64 {
        overview.waves.waits.time.total()
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchWaits {
        let report = &overview.waves.waits;
        let of_time = |cycles: i64| share(cycles, report.placed_cycles());
        let awaited = |source: &att_analysis::Source| Awaited {
            at: dispatch.location(source.pc),
            total_cycles: source.cycles,
            share: of_time(source.cycles),
            latency_cycles: Spread::of(&source.latency),
            distance_cycles: Spread::of(&source.distance),
        };
        let mut waits = Vec::from_iter(report.waits.iter().map(|(&pc, wait)| Wait {
            at: dispatch.location(pc),
            total_cycles: wait.cycles,
            share: of_time(wait.cycles),
            executions: wait.executions,
            lds_cycles: wait.lds_cycles,
            waited_for: wait.sources.iter().map(awaited).collect(),
        }));
        let mut barriers = Vec::from_iter(report.barriers.iter().map(|(&pc, barrier)| Barrier {
            at: dispatch.location(pc),
            total_cycles: barrier.cycles,
            share: of_time(barrier.cycles),
            executions: barrier.executions,
            skew_cycles: Spread::of(&barrier.skew),
            last_arrivals: LastArrival::ranked(barrier),
            mean_cycles: share(barrier.cycles, barrier.executions),
        }));
        waits.sort_by_key(|wait| Reverse(wait.total_cycles));
        barriers.sort_by_key(|barrier| Reverse(barrier.total_cycles));
        DispatchWaits { info, waves: report.waves, time_cycles: report.time, waits, barriers }
    }
}
