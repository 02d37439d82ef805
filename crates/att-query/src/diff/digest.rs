//! The little that is kept of a dispatch until it has found its partner.

use std::collections::BTreeMap;

use att_analysis::measures::mnemonic;
use att_analysis::{Distribution, Loop, Outline, Overview, TimeSplit};
use att_decoder::isa::Unit;
use att_decoder::{Code, Generation, Pc};

use crate::advice::{Usage, advise, executions_by_unit};
use crate::gather::Joined;
use crate::reports::{DispatchInfo, Launch};
use crate::request::Query;
use crate::requests::Summary;
use crate::words::{share, unit_name};

/// With more of its instructions unplaced, a dispatch's waits and advice are not those of its whole code.
const MAX_UNPLACED_SHARE: f64 = 0.05;

#[derive(Clone, Debug)]
pub(super) struct Digest {
    pub(super) info: DispatchInfo,
    pub(super) code: Code,
    /// Whether its kernel has a name. Otherwise it goes by its address, which says little.
    pub(super) is_named: bool,
    pub(super) generation: Generation,
    pub(super) chip: Option<&'static str>,
    /// Whether nearly all that its waves executed has been placed in the code.
    pub(super) is_placed: bool,
    /// The share of its executions for each unit, or without code for each category.
    pub(super) mix: BTreeMap<&'static str, f64>,
    /// Traced waves.
    pub(super) waves: u64,
    /// Those of them that have instruction records, and the cycles of their lives.
    pub(super) waves_with_instructions: u64,
    pub(super) wave_cycles: i64,
    pub(super) mean_lifetime: Option<f64>,
    /// The waves that have a lifetime, and how far apart the quartiles of those are.
    pub(super) whole_waves: u64,
    pub(super) lifetime_spread: f64,
    /// `None` if the trace ends before the dispatch does.
    pub(super) span_cycles: Option<f64>,
    pub(super) span_microseconds: Option<f64>,
    /// As much of the span as the trace has.
    pub(super) seen_cycles: f64,
    pub(super) launch: Option<Launch>,
    pub(super) launched_per_engine: f64,
    pub(super) waves_per_workgroup: Option<u32>,
    /// The mean number of traced waves that a SIMD held while it held any.
    pub(super) waves_per_simd: f64,
    /// The cycles of the matrix unit for the mean wave, if they are known.
    pub(super) matrix_cycles: Option<f64>,
    /// The executions in the mean iteration of the hottest loop.
    pub(super) iteration_mix: BTreeMap<Unit, f64>,
    /// Each rule that gave advice, with its bound.
    pub(super) advice: Vec<(&'static str, f64)>,
    pub(super) time: TimeSplit,
    pub(super) executions: u64,
    /// The executed instructions in order, and the latency and idle cycles of each.
    pcs: Vec<Pc>,
    cycles: Vec<i64>,
    pub(super) loops: Vec<Loop>,
}

impl Digest {
    pub(super) fn outline(&self) -> Outline<'_> {
        Outline { pcs: &self.pcs, loops: &self.loops, code: &self.code }
    }

    /// How long the traced launch took on the whole GPU.
    pub(super) fn duration_microseconds(&self) -> Option<f64> {
        Some(self.launch?.duration_nanoseconds as f64 / 1e3)
    }

    /// The same for the median of the launches like it that were not traced.
    pub(super) fn median_microseconds(&self) -> Option<f64> {
        Some(self.launch?.others?.median_nanoseconds as f64 / 1e3)
    }

    /// Whether it is one of the kernels with which ROCm fills and copies memory.
    pub(super) fn is_of_runtime(&self) -> bool {
        self.info.kernel.starts_with("__amd_rocclr_")
    }

    pub(super) fn has_code(&self) -> bool {
        !self.pcs.is_empty()
    }

    /// Whether both executed the same instructions, wherever those lie.
    pub(super) fn has_code_of(&self, other: &Self) -> bool {
        let is_same = |(&own, &theirs): (&Pc, &Pc)| self.code.text(own) == other.code.text(theirs);
        self.has_code()
            && self.pcs.len() == other.pcs.len()
            && self.pcs.iter().zip(&other.pcs).all(is_same)
    }

    /// How many of the executed instructions have each mnemonic.
    pub(super) fn mnemonics(&self) -> BTreeMap<String, u32> {
        let mut counts = BTreeMap::new();
        for &pc in &self.pcs {
            *counts.entry(mnemonic(&self.code, pc).into_owned()).or_default() += 1;
        }
        counts
    }

    pub(super) fn cycles_at(&self, pc: Pc) -> i64 {
        self.pcs.binary_search(&pc).map_or(0, |index| self.cycles[index])
    }
}

fn quartile_range(lifetimes: &Distribution) -> f64 {
    let [first, third] = [0.25, 0.75].map(|share| lifetimes.quantile(share).unwrap_or(0) as f64);
    third - first
}

fn mix(overview: &Overview, is_placed: bool) -> BTreeMap<&'static str, f64> {
    let counts: Vec<(&'static str, u64)> = if is_placed {
        overview.mix.iter().map(|(&unit, &count)| (unit_name(unit), count)).collect()
    } else {
        let categories = overview.profile.unplaced.iter();
        categories.map(|(category, sums)| (category.name(), sums.hits)).collect()
    };
    let total: u64 = counts.iter().map(|&(_, count)| count).sum();
    counts.into_iter().map(|(name, count)| (name, share(count, total))).collect()
}

pub(super) struct Digests<'a> {
    /// What the capture is called.
    pub(super) name: &'a str,
}

impl Query for Digests<'_> {
    type Analysis = att_analysis::Summary;
    type Answer = Digest;

    const WANTS_SAMPLES: bool = true;

    fn analysis(&self, trace: &att_decoder::Trace) -> Self::Analysis {
        Summary::new().analysis(trace)
    }

    fn weight(&self, overview: &Overview) -> i64 {
        // A dispatch that missed the traced unit still has its span.
        Summary::new().weight(overview).max((overview.residency.waves > 0).into())
    }

    fn answer(&self, dispatch: &Joined<'_>, info: DispatchInfo, overview: Overview) -> Digest {
        let usage = Usage::of(&overview, dispatch.code());
        let (advice, _) = advise(dispatch, &overview, &usage);
        let is_cut_off =
            overview.engines.iter().flat_map(|engine| engine.values()).any(|unit| unit.running > 0);
        // Those figures are of the whole dispatch, and say nothing of a window.
        let is_whole = info.window.is_none();
        let has_span =
            is_whole && !is_cut_off && !dispatch.is_unread && overview.residency.waves > 0;
        let placed = overview.profile.placed_hits();
        let unplaced = overview.profile.unplaced_hits();
        let is_placed = placed > 0 && share(unplaced, placed + unplaced) <= MAX_UNPLACED_SHARE;
        let mix = mix(&overview, is_placed);
        let Overview { waves, profile, flow, residency, resources, engines, .. } = overview;
        let simds = waves.all_simds();
        let mut iteration_mix = BTreeMap::new();
        if let Some(hottest) = flow.hottest_loop() {
            let counts = executions_by_unit(&usage, &hottest.body).into_iter();
            iteration_mix
                .extend(counts.map(|(unit, count)| (unit, share(count, hottest.iterations))));
        }
        let matrix_busy = simds.matrix_busy().filter(|_| !flow.nodes.is_empty());
        Digest {
            info,
            code: dispatch.code().clone(),
            is_named: dispatch.symbol().is_some(),
            generation: dispatch.generation(),
            chip: resources.target.map(|target| target.name()),
            is_placed,
            mix,
            waves: waves.waves,
            waves_with_instructions: profile.waves,
            wave_cycles: flow.cycles,
            mean_lifetime: waves.lifetimes.mean(),
            whole_waves: waves.lifetimes.count(),
            lifetime_spread: quartile_range(&waves.lifetimes),
            span_cycles: has_span.then_some(residency.span_cycles as f64),
            span_microseconds: dispatch.span_microseconds.filter(|_| has_span),
            seen_cycles: residency.span_cycles as f64,
            launch: dispatch.launch(residency.span_cycles).filter(|_| is_whole),
            launched_per_engine: share(residency.waves, engines.len() as u64),
            waves_per_workgroup: resources
                .workgroup_size
                .map(|size| size.div_ceil(resources.wave_size)),
            waves_per_simd: share(simds.wave_cycles, simds.occupied_cycles),
            matrix_cycles: matrix_busy
                .map(|busy| busy * share(simds.occupied_cycles, profile.waves)),
            iteration_mix,
            advice: advice.iter().map(|item| (item.rule, item.gain_bound_share)).collect(),
            time: waves.waits.time,
            executions: flow.nodes.values().map(|node| node.executions).sum(),
            pcs: flow.nodes.keys().copied().collect(),
            cycles: flow.nodes.keys().map(|&pc| profile.sums(pc).total_cycles()).collect(),
            loops: flow.loops,
        }
    }

    fn lack(&self) -> String {
        format!("{}: no wave was traced; `att check` says why", self.name)
    }
}
