//! The little that is kept of a dispatch until it has found its partner.

use std::collections::BTreeMap;

use att_stream::isa::Unit;
use att_stream::{Category, Code, Dispatch, Generation, Pc};

use super::alignment::{Alignment, Outline};
use crate::advice::{Advised, UnitUse, advise, executions_by_unit, is_of_runtime};
use crate::measures::resources::Contradiction;
use crate::model::mnemonic;
use crate::window::Window;
use crate::words::share;
use crate::{Distribution, Loop, Overview, Resources, TimeSplit};

/// With more of its instructions unplaced, a dispatch's waits and advice are not those of its whole code.
const MAX_UNPLACED_SHARE: f64 = 0.05;

/// A launch as a side file has it.
#[derive(Clone, Copy, Debug)]
pub struct LaunchTiming {
    /// How long it took on the whole GPU.
    pub microseconds: f64,
    /// Its grid and workgroup. Launches of one kernel are alike if these are.
    pub size: ([u64; 3], [u32; 3]),
    /// The launches like it that were not traced.
    pub others: Option<OtherTimings>,
}

/// The durations of several launches.
#[derive(Clone, Copy, Debug)]
pub struct OtherTimings {
    /// How many there are.
    pub count: u64,
    /// Their median in microseconds.
    pub median: f64,
    /// The distance between their quartiles.
    pub quartile_range: f64,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation.
    pub deviation: f64,
}

/// What a comparison needs to know of a dispatch besides its measures.
#[derive(Clone, Debug)]
pub struct Circumstances {
    /// The name of its kernel.
    pub kernel: String,
    /// Whether that is a real name. Otherwise it is an address, which says little.
    pub is_named: bool,
    /// Its process and GPU.
    pub run: (usize, Option<u64>),
    /// The part of it that was measured.
    pub window: Window,
    /// Whether its traces end before it does, or could not be read whole.
    pub is_cut_off: bool,
    /// What the trace recorded of its launch.
    pub record: Option<Dispatch>,
    /// Its span in real time.
    pub span_microseconds: Option<f64>,
    /// What a side file says.
    pub timing: Option<LaunchTiming>,
}

/// The figures of a dispatch that are compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Digest {
    /// Where the window or the end of the trace makes a figure of the whole dispatch unknown, it is not there.
    pub circumstances: Circumstances,
    /// The code that it ran.
    pub code: Code,
    /// Whether nearly all that its waves executed has been placed in the code.
    pub is_placed: bool,
    /// Its traced waves.
    pub waves: u64,
    /// Those of them that have instruction records.
    pub waves_with_instructions: u64,
    /// The cycles of their lives.
    pub wave_cycles: i64,
    /// The mean lifetime of the waves that ran from launch to end.
    pub mean_lifetime: Option<f64>,
    /// From its first launch to its last end, unless the trace ends before that.
    pub span_cycles: Option<f64>,
    /// The executions in the mean iteration of the hottest loop.
    pub iteration_mix: BTreeMap<Unit, f64>,
    /// Each rule that gave advice, with its bound.
    pub advice: Vec<(&'static str, f64)>,
    /// Where the time of its waves went.
    pub time: TimeSplit,
    /// The executions of placed instructions.
    pub executions: u64,
    /// Its loops.
    pub loops: Vec<Loop>,

    /// What its kernel takes, unless its code is not the one that ran.
    pub(super) resources: Option<Resources>,
    /// About how many instructions the waves of one engine executed, if the trace has the whole dispatch.
    pub(super) work_per_engine: Option<f64>,
    pub(super) generation: Generation,
    pub(super) chip: Option<&'static str>,
    /// The shares of its executions that go to the vector, scalar, vector-memory and LDS units. Those are known
    /// with and without code.
    pub(super) mix: Option<[f64; 4]>,
    /// The waves that have a lifetime, and how far apart the quartiles of those are.
    pub(super) whole_waves: u64,
    pub(super) lifetime_spread: f64,
    /// As much of the span as the trace has.
    pub(super) seen_cycles: f64,
    pub(super) launched_per_engine: f64,
    pub(super) waves_per_workgroup: Option<u32>,
    /// The mean number of traced waves that a SIMD held while it held any.
    pub(super) waves_per_simd: f64,
    /// The cycles of the matrix unit for the mean wave, if they are known.
    pub(super) matrix_cycles: Option<f64>,
    /// The executed instructions in order, and the latency and idle cycles of each.
    pcs: Vec<Pc>,
    cycles: Vec<i64>,
}

impl Digest {
    /// Of an `overview` that has [`Parts::ADVICE`](crate::Parts::ADVICE).
    pub fn of(subject: Advised<'_>, mut circumstances: Circumstances, overview: &Overview) -> Self {
        let Overview { waves, profile, flow, residency, resources, engines, .. } = overview;
        let is_whole = circumstances.window.is_whole();
        let has_running =
            engines.iter().flat_map(|engine| engine.values()).any(|unit| unit.running > 0);
        let has_span = is_whole && !has_running && !circumstances.is_cut_off && residency.waves > 0;
        circumstances.span_microseconds.take_if(|_| !has_span);
        circumstances.timing.take_if(|_| !is_whole);

        let mut iteration_mix = BTreeMap::new();
        if let Some(hottest) = flow.hottest_loop() {
            let counts = executions_by_unit(&UnitUse::of(overview, subject.code), &hottest.body);
            iteration_mix.extend(
                counts.into_iter().map(|(unit, count)| (unit, share(count, hottest.iterations))),
            );
        }
        let placed = profile.placed_hits();
        let unplaced = profile.unplaced_hits();
        let is_placed = placed > 0 && share(unplaced, placed + unplaced) <= MAX_UNPLACED_SHARE;
        let is_contradicted = circumstances.record.is_some_and(|record| {
            !Contradiction::find(subject.code, subject.entry, &record).is_empty()
        });
        let has_wrong_code = is_contradicted || placed > 0 && !is_placed;
        let launched_per_engine = share(residency.waves, engines.len() as u64);
        let simds = waves.all_simds();
        // The mean wave of a trace that ends early is not the kernel's.
        let matrix_busy = simds.matrix_busy().filter(|_| is_placed && !circumstances.is_cut_off);
        let advice = advise(subject, overview).advice;
        Self {
            circumstances,
            code: subject.code.clone(),
            is_placed,
            waves: waves.waves,
            waves_with_instructions: profile.waves,
            wave_cycles: flow.placed_cycles,
            mean_lifetime: waves.lifetimes.mean(),
            span_cycles: has_span.then_some(residency.span_cycles as f64),
            iteration_mix,
            advice: advice.iter().map(|item| (item.rule, item.gain_bound_share)).collect(),
            time: waves.waits.time,
            executions: flow.nodes.values().map(|node| node.executions).sum(),
            loops: flow.loops.clone(),
            resources: (!has_wrong_code).then(|| resources.clone()),
            work_per_engine: (has_span && profile.waves > 0)
                .then(|| launched_per_engine * share(placed + unplaced, profile.waves)),
            generation: overview.generation,
            chip: resources.target.map(|target| target.name()),
            mix: mix(overview),
            whole_waves: waves.lifetimes.count(),
            lifetime_spread: quartile_range(&waves.lifetimes),
            seen_cycles: residency.span_cycles as f64,
            launched_per_engine,
            waves_per_workgroup: resources
                .workgroup_size
                .map(|size| size.div_ceil(resources.wave_size)),
            waves_per_simd: share(simds.wave_cycles, simds.occupied_cycles),
            matrix_cycles: matrix_busy
                .map(|busy| busy * share(simds.occupied_cycles, profile.waves)),
            pcs: flow.nodes.keys().copied().collect(),
            cycles: flow.nodes.keys().map(|&pc| profile.sums(pc).total_cycles()).collect(),
        }
    }

    /// Which instructions and loops of the two correspond.
    pub fn align(sides: [&Self; 2]) -> Alignment {
        let outline = |side: usize| Outline {
            pcs: &sides[side].pcs,
            loops: &sides[side].loops,
            code: &sides[side].code,
        };
        Alignment::of_outlines([outline(0), outline(1)])
    }

    /// How long the traced launch took on the whole GPU.
    pub fn duration_microseconds(&self) -> Option<f64> {
        Some(self.circumstances.timing?.microseconds)
    }

    /// The same for the median of the launches like it that were not traced.
    pub fn median_microseconds(&self) -> Option<f64> {
        Some(self.others()?.median)
    }

    /// The same for their mean.
    pub fn mean_microseconds(&self) -> Option<f64> {
        Some(self.others()?.mean)
    }

    /// The mean rate of the shader clock while it ran.
    pub(super) fn megahertz(&self) -> Option<f64> {
        Some(self.span_cycles? / self.circumstances.span_microseconds.filter(|&span| span > 0.0)?)
    }

    /// Whether it is one of the kernels with which ROCm fills and copies memory.
    pub fn is_of_runtime(&self) -> bool {
        is_of_runtime(self.kernel())
    }

    /// The latency and idle cycles of the instruction at `pc`.
    pub fn cycles_at(&self, pc: Pc) -> i64 {
        self.pcs.binary_search(&pc).map_or(0, |index| self.cycles[index])
    }

    pub(super) fn kernel(&self) -> &str {
        &self.circumstances.kernel
    }

    pub(super) fn others(&self) -> Option<OtherTimings> {
        self.circumstances.timing?.others
    }

    pub(super) fn is_whole(&self) -> bool {
        self.circumstances.window.is_whole()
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
}

fn quartile_range(lifetimes: &Distribution) -> f64 {
    let [first, third] = [0.25, 0.75].map(|share| lifetimes.quantile(share).unwrap_or(0) as f64);
    third - first
}

fn mix(overview: &Overview) -> Option<[f64; 4]> {
    let groups: [(&[Unit], &[Category]); 4] = [
        (&[Unit::Vector, Unit::Matrix], &[Category::Valu]),
        (&[Unit::Scalar, Unit::ScalarMemory], &[Category::Salu, Category::Smem]),
        (&[Unit::VectorMemory], &[Category::Vmem, Category::Flat]),
        (&[Unit::Lds], &[Category::Lds]),
    ];
    let counts = groups.map(|(units, categories)| {
        let placed = units.iter().filter_map(|unit| overview.mix.get(unit).copied());
        let unplaced =
            categories.iter().filter_map(|category| overview.profile.unplaced.get(category));
        placed.chain(unplaced.map(|sums| sums.hits)).sum::<u64>()
    });
    let total: u64 = counts.iter().sum();
    (total > 0).then(|| counts.map(|count| share(count, total)))
}
