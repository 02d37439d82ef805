//! Where waves are held up while their SIMD computes nothing, and how busy each unit is. Advice is made
//! from this. `docs/metrics.md` has the rules.

mod coverage;
mod loads;
mod simd;

use std::collections::{BTreeMap, HashMap};
use std::ops::AddAssign;

use att_stream::{Code, Generation, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece};

use crate::Analysis;
use crate::measures::resources::SIMDS_PER_CU;
use crate::measures::site_table::SiteTable;
use crate::measures::stretches::Stretches;
use crate::model::{Executed, Role, Walker};
use att_stream::isa::Unit;
use coverage::Coverage;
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
    /// Those in which neither the vector nor the matrix unit of the SIMD was at work. Only these would be saved.
    pub unfilled: i64,
}

impl AddAssign for DelaySums {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.unfilled = self.unfilled.saturating_add(other.unfilled);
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
struct WaveDelays {
    /// The latest end of its instructions.
    end: i64,
    /// When it reached its `s_endpgm`.
    ending: Option<i64>,
    has_used_vector_unit: bool,
    loads: Loads,
}

impl WaveDelays {
    /// `sites` are the sums of all sites.
    #[inline(always)]
    fn follow_loads(&mut self, executed: &Executed<'_>, sites: &mut [SiteDelays]) {
        match executed.role {
            Role::Raise(raise) if raise.is_load => self.loads.load(executed, sites),
            Role::Wait { is_for_loads: true, .. } => {
                self.loads.wait(executed, &mut sites[executed.step.site.index()]);
            }
            _ => {}
        }
    }
}

/// Gives a [`DelayReport`].
#[derive(Clone, Debug)]
pub struct Delays {
    code: Code,
    walker: Walker,
    sites: SiteTable<SiteDelays>,
    waves: HashMap<u64, WaveDelays>,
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
            // The first stream says which generation it is.
            walker: Walker::new(code.clone(), Generation::Gfx9),
            code,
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
    fn walk(&mut self, piece: &WavePiece<'_>, wave: &mut WaveDelays) {
        let sites = self.sites.for_piece(piece);
        let simd = &mut self.simds[usize::from(piece.info().simd) % SIMDS];
        let mut stalled = ByUnit::default();
        let mut in_use = ByUnit::default();
        let mut is_first = piece.first_index() == 0;
        wave.end = self.walker.walk(piece, |executed| {
            let step = &executed.step;
            let site = step.site.index() as u32;
            let mut delay = |start, end, kind| simd.delays.push(Delay { start, end, site, kind });
            let is_end = matches!(executed.role, Role::End);
            if is_first {
                delay(step.before, step.start(), DelayKind::Launch);
            } else if step.start() - step.before >= MIN_GAP_CYCLES && !is_end {
                delay(step.before, step.start(), DelayKind::Gap);
            }

            let mut held = step.own_stall();
            let own_end = step.time + i64::from(step.duration);
            let working = (own_end - step.issue()).max(0);
            match (executed.unit, executed.role) {
                (Some(Unit::Vector), _) => {
                    stalled.vector += held;
                    in_use.vector += working;
                    if !std::mem::replace(&mut wave.has_used_vector_unit, true) {
                        delay(step.start(), step.start() + held, DelayKind::Launch);
                        held = 0;
                    }
                    simd.arithmetic.add(step.issue(), own_end);
                }
                (Some(Unit::Scalar), _) => {
                    stalled.scalar += held;
                    in_use.scalar += working;
                }
                // Before gfx12 a record ends with the issue, while the unit works on.
                (_, Role::Matrix(cycles)) => {
                    stalled.matrix += held;
                    simd.arithmetic.add(step.issue(), step.issue() + working.max(cycles.into()));
                }
                (Some(Unit::Lds), _) => {
                    stalled.lds += held;
                    self.lds.add(step.time, own_end);
                }
                (Some(Unit::VectorMemory), _) => {
                    stalled.vector_memory += held;
                    self.memory.add(step.time, own_end);
                    wave.follow_loads(executed, sites);
                }
                (Some(Unit::ScalarMemory), _) => stalled.scalar_memory += held,
                (_, Role::Wait { .. }) => wave.follow_loads(executed, sites),
                (_, Role::Barrier { .. }) => {
                    held = executed.held_until - step.start();
                    simd.releases.push(Release { time: step.end(), wave: piece.info().id, site });
                }
                (_, Role::End) => {
                    held = 0;
                    wave.ending = Some(if is_first { step.start() } else { step.before });
                }
                _ => {}
            }
            if held >= MIN_STALL_CYCLES {
                delay(step.start(), step.start() + held, DelayKind::Stall);
            }
            is_first = false;
        });
        self.report.stalled += stalled;
        self.report.in_use += in_use;
    }

    /// Takes a wave that has ended, and had instructions.
    fn retire(&mut self, piece: &WavePiece<'_>, wave: &WaveDelays) {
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
        self.walker = Walker::new(self.code.clone(), stream.generation);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let mut wave = self.waves.remove(&info.id).unwrap_or_default();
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
        self.walker.prime(piece, |executed| {
            wave.follow_loads(executed, &mut unwanted);
            wave.has_used_vector_unit |= executed.unit == Some(Unit::Vector);
            wave.end = executed.step.end();
        });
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
        self.walker.compact();
    }
}
