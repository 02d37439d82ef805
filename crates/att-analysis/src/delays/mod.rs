//! Where waves are held up while their SIMD computes nothing, and how busy each unit is. Advice is made
//! from this. `docs/metrics.md` has the rules.

mod coverage;
mod kinds;
mod loads;
mod simd;

use std::collections::{BTreeMap, HashMap};
use std::ops::AddAssign;

use att_stream::{
    Category, Code, Generation, Instruction, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

use crate::Analysis;
use crate::resources::SIMDS_PER_CU;
use crate::site_table::SiteTable;
use crate::stretches::Stretches;
use crate::waits::Step;
use coverage::Coverage;
use kinds::{Counted, Kind};
use loads::Loads;
pub use loads::{LoadWait, Stalls};
use simd::{Delay, DelayKind, Release, Simd};

/// A shorter stall is no delay. On gfx9 even a wait with nothing to wait for takes 4 cycles.
const MIN_STALL_CYCLES: i64 = 8;

/// A shorter gap between two instructions is no delay. Arbitration and taken branches leave such gaps.
pub const MIN_GAP_CYCLES: i64 = 100;

/// No wave takes longer from its launch to its first instruction.
pub(crate) const LAUNCH_REACH_CYCLES: i64 = 1 << 16;

/// With this many uses of vector memory and LDS waiting, they are counted with what is known.
const MAX_SHARED_USES: usize = 1 << 20;

const SIMDS: usize = SIMDS_PER_CU as usize;

/// Totals of some delays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DelaySums {
    /// How many there were.
    pub count: u64,
    /// Their cycles.
    pub cycles: i64,
    /// Those in which neither the vector nor the matrix unit of the SIMD was at work.
    pub exposed: i64,
}

impl AddAssign for DelaySums {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.exposed = self.exposed.saturating_add(other.exposed);
    }
}

/// The delays of one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SiteDelays {
    /// Its stalls, or its time at a barrier.
    pub stalls: DelaySums,
    /// The gaps before it.
    pub gaps: DelaySums,
    /// For a barrier: how often a wave left it together with another wave of the same SIMD.
    pub meetings: u64,
    /// At how many of those the other wave left this same barrier.
    pub meetings_in_step: u64,
    /// For a wait for loads: what it waited for.
    pub loads: Option<Box<LoadWait>>,
}

impl AddAssign for SiteDelays {
    fn add_assign(&mut self, other: Self) {
        self.stalls += other.stalls;
        self.gaps += other.gaps;
        self.meetings += other.meetings;
        self.meetings_in_step += other.meetings_in_step;
        if let Some(loads) = other.loads {
            **self.loads.get_or_insert_default() += *loads;
        }
    }
}

/// Cycles for each kind of unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct ByUnit {
    pub matrix: i64,
    pub vector: i64,
    pub scalar: i64,
    pub scalar_memory: i64,
    pub vector_memory: i64,
    pub lds: i64,
}

impl AddAssign for ByUnit {
    fn add_assign(&mut self, other: Self) {
        let add = |own: &mut i64, more: i64| *own = own.saturating_add(more);
        add(&mut self.matrix, other.matrix);
        add(&mut self.vector, other.vector);
        add(&mut self.scalar, other.scalar);
        add(&mut self.scalar_memory, other.scalar_memory);
        add(&mut self.vector_memory, other.vector_memory);
        add(&mut self.lds, other.lds);
    }
}

/// The result of [`Delays`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DelayReport {
    /// The instructions that had any.
    pub sites: BTreeMap<Pc, SiteDelays>,
    /// From each wave's launch to its first instruction, and the stall of its first vector instruction,
    /// which waits until the launch has filled the registers.
    pub launches: DelaySums,
    /// From the last instruction before its `s_endpgm` to its end.
    pub endings: DelaySums,
    /// The cycles in which waves stalled at issue.
    pub stalled: ByUnit,
    /// For the vector and the scalar unit, the cycles that their instructions took after the stall. For
    /// vector memory and LDS, which the SIMDs share, the cycles in which any wave issued or stalled there.
    pub in_use: ByUnit,
    /// The streams in which any wave has instruction records. Each has one traced compute unit.
    pub compute_units: u64,
    /// The cycles in which those held such a wave.
    pub compute_unit_cycles: i64,
}

/// A wave that has more pieces to come.
#[derive(Clone, Debug, Default)]
struct Wave {
    /// The latest end of its instructions.
    end: i64,
    /// When it reached its `s_endpgm`.
    ending: Option<i64>,
    has_used_vector_unit: bool,
    /// How many instructions came before those that count.
    uncounted: u64,
    loads: Loads,
}

/// Gives a [`DelayReport`].
#[derive(Clone, Debug)]
pub struct Delays {
    code: Code,
    generation: Generation,
    kinds: Vec<Kind>,
    sites: SiteTable<SiteDelays>,
    waves: HashMap<u64, Wave>,
    simds: [Simd; SIMDS],
    memory: Coverage,
    lds: Coverage,
    /// When the compute unit of this stream held a wave.
    occupied: Option<Stretches>,
    report: DelayReport,
}

impl Delays {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            code,
            generation: Generation::Gfx9,
            kinds: Vec::new(),
            sites: SiteTable::default(),
            waves: HashMap::new(),
            simds: Default::default(),
            memory: Coverage::default(),
            lds: Coverage::default(),
            occupied: None,
            report: DelayReport::default(),
        }
    }

    /// Notes when each instruction of `piece` uses its unit, and which are held up. Whether other work
    /// hides those delays is known only later, once the other waves of that time have come.
    fn walk(&mut self, piece: &WavePiece<'_>, wave: &mut Wave) {
        let sites = self.sites.for_piece(piece);
        self.kinds.resize(sites.len(), Kind::Unseen);
        let simd = &mut self.simds[usize::from(piece.info().simd) % SIMDS];
        let mut stalled = ByUnit::default();
        let mut in_use = ByUnit::default();
        for (index, instruction) in (piece.first_index()..).zip(piece.instructions()) {
            let Instruction { time, duration, site, category, .. } = instruction;
            let step = Step::of(&instruction, wave.end);
            let kind = Kind::known(&mut self.kinds, &instruction, &self.code, self.generation);
            let delay = |start, end, kind| Delay { start, end, site: site.index() as u32, kind };
            if index == 0 {
                simd.delays.push(delay(step.before, step.start(), DelayKind::Launch));
            } else if step.start() - step.before >= MIN_GAP_CYCLES && kind != Kind::End {
                simd.delays.push(delay(step.before, step.start(), DelayKind::Gap));
            }
            wave.end = step.end();

            let mut held = step.own_stall();
            let own_end = time + i64::from(duration);
            let working = (own_end - step.issue()).max(0);
            match kind {
                Kind::Vector => {
                    stalled.vector += held;
                    in_use.vector += working;
                    if !std::mem::replace(&mut wave.has_used_vector_unit, true) {
                        simd.delays.push(delay(
                            step.start(),
                            step.start() + held,
                            DelayKind::Launch,
                        ));
                        held = 0;
                    }
                    simd.arithmetic.add(step.issue(), own_end);
                }
                Kind::Scalar => {
                    stalled.scalar += held;
                    in_use.scalar += working;
                }
                Kind::Matrix(cycles) => {
                    stalled.matrix += held;
                    simd.arithmetic.add(step.issue(), step.issue() + working.max(cycles.into()));
                }
                Kind::Lds => {
                    stalled.lds += held;
                    self.lds.add(time, own_end);
                }
                Kind::Memory(counted) => {
                    stalled.vector_memory += held;
                    self.memory.add(time, own_end);
                    match counted {
                        Counted::Load => wave.loads.load(&step, wave.uncounted + index, sites),
                        Counted::Store => wave.loads.store(&step),
                        Counted::Not => {}
                    }
                }
                Kind::ScalarMemory => stalled.scalar_memory += held,
                Kind::Wait(Some(limit)) => {
                    let sums = &mut sites[site.index()];
                    wave.loads.wait(
                        &step,
                        instruction.pc,
                        wave.uncounted + index,
                        limit.into(),
                        sums,
                    );
                }
                // On gfx9 the arrival has a record of its own.
                Kind::Barrier
                    if category == Category::Message && self.generation == Generation::Gfx9 => {}
                Kind::Barrier => {
                    held = step.end() - step.start();
                    let site = site.index() as u32;
                    simd.releases.push(Release { time: step.end(), wave: piece.info().id, site });
                }
                Kind::End => {
                    held = 0;
                    wave.ending = Some(if index == 0 { step.start() } else { step.before });
                }
                Kind::Wait(None) | Kind::Other | Kind::Unseen => {}
            }
            if held >= MIN_STALL_CYCLES {
                simd.delays.push(delay(step.start(), step.start() + held, DelayKind::Stall));
            }
        }
        self.report.stalled += stalled;
        self.report.in_use += in_use;
    }

    /// Takes a wave that has ended, and had instructions.
    fn retire(&mut self, piece: &WavePiece<'_>, wave: &Wave) {
        let info = piece.info();
        let end = if info.complete { info.end.max(wave.end) } else { wave.end };
        if let Some(start) = wave.ending {
            let ending = Delay { start, end, site: 0, kind: DelayKind::Ending };
            self.simds[usize::from(info.simd) % SIMDS].delays.push(ending);
        }
        self.report.compute_units += u64::from(self.occupied.is_none());
        let added = self.occupied.get_or_insert_default().add(info.begin..end);
        self.report.compute_unit_cycles = self.report.compute_unit_cycles.saturating_add(added);
    }

    fn settle_shared_units(&mut self, horizon: i64) {
        for unit in [&mut self.memory, &mut self.lds] {
            unit.settle(horizon);
            unit.forget_before(i64::MAX);
        }
    }
}

impl Sink for Delays {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let mut wave = self.waves.remove(&info.id).unwrap_or_default();
        if piece.is_first() {
            wave.end = info.begin;
        }
        self.walk(piece, &mut wave);
        if !piece.is_last() {
            self.waves.insert(info.id, wave);
        } else if piece.first_index() > 0 || piece.instructions().len() > 0 {
            self.retire(piece, &wave);
        }

        let simd = &mut self.simds[usize::from(info.simd) % SIMDS];
        if let Some(horizon) = simd.due(piece.horizon()) {
            simd.judge(horizon, self.sites.current(), &mut self.report);
            // A gap reaches back to its wave's last instruction, and a launch to before the first.
            let recent = horizon.saturating_sub(LAUNCH_REACH_CYCLES);
            simd.forget_before(self.waves.values().map(|wave| wave.end).fold(recent, i64::min));
            self.settle_shared_units(horizon);
        } else if self.memory.waiting() + self.lds.waiting() >= MAX_SHARED_USES {
            self.settle_shared_units(i64::MAX);
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
        self.occupied = None;
    }
}

impl Analysis for Delays {
    type Output = DelayReport;

    fn merge(&mut self, mut other: Self) {
        other.compact();
        self.sites.merge(other.sites);
        let own = &mut self.report;
        own.launches += other.report.launches;
        own.endings += other.report.endings;
        own.stalled += other.report.stalled;
        own.in_use += other.report.in_use;
        own.compute_units += other.report.compute_units;
        own.compute_unit_cycles =
            own.compute_unit_cycles.saturating_add(other.report.compute_unit_cycles);
    }

    fn finish(mut self) -> DelayReport {
        self.compact();
        DelayReport { sites: self.sites.finish(), ..self.report }
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        let mut wave = self.waves.remove(&piece.info().id).unwrap_or_default();
        let mut unwanted = vec![SiteDelays::default(); piece.pcs().len().max(1)];
        self.kinds.resize(unwanted.len(), Kind::Unseen);
        for instruction in piece.instructions() {
            let step = Step::of(&instruction, wave.end);
            match Kind::known(&mut self.kinds, &instruction, &self.code, self.generation) {
                Kind::Memory(Counted::Load) => {
                    wave.loads.load(&step, wave.uncounted, &mut unwanted)
                }
                Kind::Memory(Counted::Store) => wave.loads.store(&step),
                Kind::Wait(Some(limit)) => {
                    wave.loads.wait(
                        &step,
                        instruction.pc,
                        wave.uncounted,
                        limit.into(),
                        &mut unwanted[0],
                    );
                }
                Kind::Vector => wave.has_used_vector_unit = true,
                _ => {}
            }
            wave.end = step.end();
            wave.uncounted += 1;
        }
        if !piece.is_last() {
            self.waves.insert(piece.info().id, wave);
        }
    }

    fn compact(&mut self) {
        for mut simd in std::mem::take(&mut self.simds) {
            simd.judge(i64::MAX, self.sites.current(), &mut self.report);
        }
        self.settle_shared_units(i64::MAX);
        self.report.in_use += ByUnit {
            vector_memory: std::mem::take(&mut self.memory).total(),
            lds: std::mem::take(&mut self.lds).total(),
            ..ByUnit::default()
        };
        self.sites.settle();
        self.kinds = Vec::new();
    }
}
