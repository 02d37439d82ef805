//! `att summary`

mod facts;

use std::collections::BTreeSet;

use att_analysis::TimeSplit;
use att_analysis::named::Name;
use att_analysis::{NextOccupancy, Overview, Parts};
use att_decoder::Severity;
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::advice::{Advice, Assessment, Outlook, PoorSample, Rates, Traffic, UnitFigures};
use att_analysis::figures::{LoopFigures, Spread};
use att_analysis::words::{share, unit_name};
use att_capture::{Gpu, Launch};

/// Asks why each kernel is slow.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {}

/// The answer to [`Summary`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchSummary {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The format of its traces, such as `gfx9`.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub generation: Name,
    /// The chip, such as `gfx942`, if anything names it or its instructions give it away.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub target: Option<Name>,
    /// The GPU, if a side file describes it.
    pub gpu: Option<Gpu>,
    /// Its grid and real duration, if a side file has them.
    pub launch: Option<Launch>,
    /// How far its traces can be trusted.
    pub health: DispatchHealth,
    /// Cycles from its first launch to its last end, on the engine that took longest.
    pub span_cycles: Option<i64>,
    /// The same in real time, if the traces have readings of a clock.
    pub span_microseconds: Option<f64>,
    /// Its waves on all compute units of the traced engines.
    pub launched_waves: Option<u64>,
    /// Those of them on the traced compute units.
    pub waves: u64,
    /// Those of them that have instruction records.
    pub waves_with_instructions: u64,
    /// The lifetimes of the traced waves that ran from launch to end.
    pub lifetime_cycles: Spread,
    /// Where the time of the waves went.
    pub time_cycles: TimeSplit,
    /// Executions of instructions, by the name of their unit.
    #[serde(with = "att_analysis::named::in_order")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, u64>"))]
    pub executions_by_unit: Vec<(Name, u64)>,
    /// The loop with the most cycles outside the loops within it.
    pub hottest_loop: Option<LoopFigures>,
    /// What the kernel takes of a compute unit.
    pub resources: ResourceFigures,
    /// How many waves were resident, and how many could have been.
    pub occupancy: OccupancyFigures,
    /// How each kind of unit was used.
    pub units: Vec<UnitFigures>,
    /// The bytes that were moved, if any instruction has a place.
    pub traffic: Option<Traffic>,
    /// The streamed counters, if the traces have any.
    pub counters: Vec<CounterTotal>,
    /// The causes of lost time, as [`Advise`](crate::Advise) gives them.
    pub advice: Vec<Advice>,
    /// What is left to gain, all in all.
    pub outlook: Outlook,
    /// Why the traced waves do not stand for the kernel, if they do not. Only the grid is then judged.
    pub poor_sample: Option<PoorSample>,
    /// How fast the whole GPU works, if its size and the time are known.
    pub rates: Option<Rates>,
    /// The most of the above in words, each line with its label.
    #[serde(skip)]
    pub facts: Vec<(Name, String)>,
}

att_analysis::equal_as_json!(DispatchSummary);

/// A streamed counter, over all samples from the dispatch to the next, on all traced engines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CounterTotal {
    /// Its name, or `counter 0` and so on.
    pub name: String,
    /// The sum of its samples.
    pub total: u64,
}

fn counters(dispatch: &JoinedDispatch) -> Vec<CounterTotal> {
    if dispatch.seen.counters.iter().all(Option::is_none) {
        return Vec::new();
    }
    let names = dispatch.counter_names();
    let named = |(index, total): (usize, &Option<u64>)| {
        // A bank's samples have four values, however few counters were asked for.
        let total = total.filter(|&total| total > 0 || names.is_empty() || index < names.len())?;
        Some(CounterTotal {
            name: att_analysis::words::counter_name(&names, index).into_owned(),
            total,
        })
    };
    dispatch.seen.counters.iter().enumerate().filter_map(named).collect()
}

/// How far the traces of one dispatch can be trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchHealth {
    /// The share of the instruction records that have a place in the code.
    pub placed_share: Option<f64>,
    /// The traced waves whose end the trace lacks.
    pub unfinished_waves: u64,
    /// The kinds of what [`check`](crate::Inspector::check) would find.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub problems: Vec<Name>,
}

/// What a kernel takes of a compute unit. `None` means that neither its code object nor the trace says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ResourceFigures {
    /// Whether the figures are from its code object. The dispatch record's are rougher.
    pub from_code_object: bool,
    /// Vector registers per lane that it uses, accumulation registers included.
    pub vgprs: Option<u32>,
    /// Those that each wave is given.
    pub allocated_vgprs: Option<u32>,
    /// Accumulation registers per lane.
    pub agprs: Option<u32>,
    /// Scalar registers per wave.
    pub sgprs: Option<u32>,
    /// LDS per workgroup.
    pub lds_bytes: Option<u32>,
    /// Scratch memory per lane.
    pub scratch_bytes: Option<u32>,
    /// Spills of vector registers, as the compiler counted them.
    pub vgpr_spills: Option<u32>,
    /// Work-items per workgroup.
    pub workgroup_size: Option<u32>,
}

/// How many waves were resident, and how many could have been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OccupancyFigures {
    /// The mean number of waves that a SIMD held while it held any.
    pub mean_waves_per_simd: Option<f64>,
    /// The most that one held.
    pub peak_waves_per_simd: Option<u32>,
    /// The most that the kernel's resources allow.
    pub possible_waves_per_simd: Option<f64>,
    /// The [name](att_analysis::Limiter::name) of every limit that by itself allows no more.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub limits: Vec<Name>,
    /// The most that its vector registers alone allow.
    pub possible_by_vgprs: Option<u32>,
    /// What it would take to hold more.
    pub next: Option<NextOccupancy>,
}

fn health(dispatch: &JoinedDispatch, overview: &Overview) -> DispatchHealth {
    let serious = dispatch.diagnostics().filter(|(_, found)| found.severity() > Severity::Note);
    let mut problems: BTreeSet<&str> = serious.map(|(_, found)| found.name()).collect();
    if !dispatch.contradictions().is_empty() {
        problems.insert("contradiction");
    }
    if dispatch.seen.is_unread {
        problems.insert("unreadable");
    }
    let placed = overview.profile.placed_hits();
    let records = placed + overview.profile.unplaced_hits();
    DispatchHealth {
        placed_share: (records > 0).then(|| share(placed, records)),
        unfinished_waves: dispatch.seen.unfinished_waves,
        problems: problems.into_iter().collect(),
    }
}

fn summarise(
    dispatch: &JoinedDispatch,
    info: DispatchInfo,
    overview: &Overview,
) -> DispatchSummary {
    let Overview { resources, residency, waves, flow, .. } = overview;
    let Assessment { advice, outlook, poor_sample, rates, units, traffic, .. } =
        dispatch.assess(overview);
    let mut summary = DispatchSummary {
        info,
        generation: overview.generation.name(),
        target: resources.target.map(|target| target.name()),
        gpu: dispatch.group().gpu().cloned(),
        launch: dispatch.launch(residency.span_cycles),
        health: health(dispatch, overview),
        span_cycles: residency.span(),
        span_microseconds: dispatch.seen.span_microseconds,
        launched_waves: residency.is_known(dispatch.seen.waves).then_some(residency.waves),
        waves: waves.waves,
        waves_with_instructions: overview.profile.waves,
        lifetime_cycles: Spread::of(&waves.lifetimes),
        time_cycles: waves.waits.time,
        executions_by_unit: overview
            .mix
            .iter()
            .map(|(&unit, &count)| (unit_name(unit), count))
            .collect(),
        hottest_loop: flow
            .hottest_loop()
            .map(|found| LoopFigures::of(found, flow.placed_cycles, dispatch.code())),
        resources: ResourceFigures {
            from_code_object: resources.is_described,
            vgprs: resources.vgprs,
            allocated_vgprs: resources.allocated_vgprs,
            agprs: resources.agprs,
            sgprs: resources.sgprs,
            lds_bytes: resources.lds_bytes,
            scratch_bytes: resources.scratch_bytes,
            vgpr_spills: resources.vgpr_spills,
            workgroup_size: resources.workgroup_size,
        },
        occupancy: OccupancyFigures {
            mean_waves_per_simd: residency.mean_per_simd,
            peak_waves_per_simd: residency
                .is_known(dispatch.seen.waves)
                .then_some(residency.peak_per_simd),
            possible_waves_per_simd: resources.possible.map(|(waves, _)| waves),
            limits: resources.limiters.iter().map(|limiter| limiter.name()).collect(),
            possible_by_vgprs: resources.possible_by_vgprs,
            next: resources.next,
        },
        units,
        traffic,
        counters: counters(dispatch),
        advice,
        outlook,
        poor_sample,
        rates,
        facts: Vec::new(),
    };
    summary.facts = facts::of(dispatch, &summary, resources.is_target_inferred);
    summary
}

impl Request for Summary {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchSummary;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::measures(Parts::ADVICE).with_samples())
    }

    /// A dispatch that was traced for occupancy alone still has a summary.
    fn weight(&self, overview: &Overview) -> i64 {
        overview.waves.waits.time.total().max((overview.waves.waves > 0).into())
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchSummary {
        summarise(dispatch, info, overview)
    }
}
