//! Where waves are held up while their SIMD computes nothing, and how busy each unit is. Advice is made
//! from this. `docs/metrics.md` has the rules.

mod loads;
mod simd;

use std::collections::{BTreeMap, HashMap};
use std::ops::AddAssign;

use att_stream::isa::Unit;
use att_stream::{Pc, WavePiece};

use crate::measures::busy::Busy;
use crate::measures::resources::SIMDS_PER_CU;
use crate::measures::site_table::SiteTable;
use crate::measures::stretches::Stretches;
use crate::model::{Executed, Follower, Meaning, Role, Step};
use loads::Loads;
pub use loads::{LoadWait, WaitStalls};
use simd::{Delay, DelayKind, Release, SimdDelays};

/// A shorter stall is no delay. On gfx9 even a wait with nothing to wait for takes 4 cycles.
const MIN_STALL_CYCLES: i64 = 8;

/// A shorter gap between two instructions is no delay. Arbitration and taken branches leave such gaps.
pub const MIN_GAP_CYCLES: i64 = 100;

/// No wave takes longer from its launch to its first instruction.
pub(crate) const LAUNCH_REACH_CYCLES: i64 = 1 << 16;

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

/// Where waves were held up, and how busy each unit was.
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
    /// The cycles in which the vector or the matrix unit of a SIMD was at work, added up over the SIMDs.
    pub arithmetic_cycles: i64,
    /// The part of the vector unit's stalls that is of instructions without a place, which may be matrix instructions.
    pub unplaced_vector_stalls: i64,
    /// The same for its use.
    pub unplaced_vector_use: i64,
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
    has_begun: bool,
    /// When it reached its `s_endpgm`.
    ending: Option<i64>,
    has_used_vector_unit: bool,
    loads: Loads,
}

impl WaveDelays {
    /// `sites` are the sums of all sites.
    #[inline(always)]
    fn follow_loads(&mut self, executed: &Executed<'_>, sites: &mut [SiteDelays]) {
        match executed.meaning.role {
            Role::Raise(raise) if raise.is_load => self.loads.load(executed, sites),
            Role::Wait { is_for_loads: true, .. } => {
                self.loads.wait(executed, &mut sites[executed.step.site.index()]);
            }
            _ => {}
        }
    }
}

/// Gives a [`DelayReport`]. It has no walk of its own, but follows that of [`Waits`](crate::Waits).
#[derive(Clone, Debug, Default)]
pub(crate) struct Delays {
    sites: SiteTable<SiteDelays>,
    waves: HashMap<u64, WaveDelays>,
    simds: [SimdDelays; SIMDS],
    memory: Busy<1>,
    lds: Busy<1>,
    /// When the compute unit of this stream held a wave.
    occupied: Option<Stretches>,
    report: DelayReport,
}

/// Notes when each instruction of one piece uses its unit, and which are held up. Whether other work hides
/// those delays is known only later, once the other waves of that time have come.
pub(crate) struct PieceDelays<'a> {
    wave_id: u64,
    wave: &'a mut WaveDelays,
    sites: &'a mut [SiteDelays],
    simd: &'a mut SimdDelays,
    memory: &'a mut Busy<1>,
    lds: &'a mut Busy<1>,
    report: &'a mut DelayReport,
}

impl PieceDelays<'_> {
    fn delay(&mut self, kind: DelayKind, step: &Step, start: i64, end: i64) {
        self.simd.delays.items.push(Delay { start, end, site: step.site.index() as u32, kind });
    }

    #[inline(always)]
    fn hold(&mut self, step: &Step, cycles: i64) {
        let start = step.start();
        let delay = Delay {
            start,
            end: start + cycles,
            site: step.site.index() as u32,
            kind: DelayKind::Stall,
        };
        self.simd.delays.push_if(cycles >= MIN_STALL_CYCLES, delay);
    }

    #[inline(always)]
    fn use_unit(&mut self, step: &Step, meaning: Meaning) {
        let stalled = &mut self.report.stalled;
        let in_use = &mut self.report.in_use;
        let held = step.own_stall();
        let own_end = step.time + i64::from(step.duration);
        let working = (own_end - step.issue()).max(0);
        match meaning.unit {
            Some(Unit::Vector) => {
                stalled.vector += held;
                in_use.vector += working;
                self.simd.arithmetic.add(step.issue(), own_end);
            }
            Some(Unit::Scalar) => {
                stalled.scalar += held;
                in_use.scalar += working;
            }
            // Before gfx12 a record ends with the issue, while the unit works on.
            Some(Unit::Matrix) => {
                stalled.matrix += held;
                self.simd.arithmetic.add(
                    step.issue(),
                    step.issue() + working.max(meaning.matrix_cycles_of(step).into()),
                );
            }
            Some(Unit::Lds) => {
                stalled.lds += held;
                self.lds.add(step.time, own_end);
            }
            Some(Unit::VectorMemory) => {
                stalled.vector_memory += held;
                self.memory.add(step.time, own_end);
            }
            Some(Unit::ScalarMemory) => stalled.scalar_memory += held,
            _ => {}
        }
    }
}

impl Follower for PieceDelays<'_> {
    fn wants_each(&self) -> bool {
        !self.wave.has_used_vector_unit || !self.wave.has_begun
    }

    #[inline(always)]
    fn ordinary(&mut self, step: &Step, meaning: Meaning) {
        self.use_unit(step, meaning);
        self.hold(step, step.own_stall());
    }

    #[inline(always)]
    fn notable(&mut self, executed: &Executed<'_>) {
        let step = &executed.step;
        let is_first = !std::mem::replace(&mut self.wave.has_begun, true);
        let is_end = matches!(executed.meaning.role, Role::End);
        if is_first {
            self.delay(DelayKind::Launch, step, step.before, step.start());
        } else if step.start() - step.before >= MIN_GAP_CYCLES && !is_end {
            self.delay(DelayKind::Gap, step, step.before, step.start());
        }
        self.use_unit(step, executed.meaning);
        if !executed.instruction.is_placed() && executed.unit() == Some(Unit::Vector) {
            self.report.unplaced_vector_stalls += step.own_stall();
            self.report.unplaced_vector_use += (executed.instruction.end() - step.issue()).max(0);
        }
        self.wave.follow_loads(executed, self.sites);

        if executed.unit() == Some(Unit::Vector)
            && !std::mem::replace(&mut self.wave.has_used_vector_unit, true)
        {
            self.delay(DelayKind::Launch, step, step.start(), step.start() + step.own_stall());
        } else if is_end {
            self.wave.ending = Some(if is_first { step.start() } else { step.before });
        } else if matches!(executed.meaning.role, Role::Barrier { .. }) {
            self.hold(step, executed.held_until - step.start());
            self.simd.releases.push(Release {
                time: step.end(),
                wave: self.wave_id,
                site: step.site.index() as u32,
            });
        } else {
            self.hold(step, step.own_stall());
        }
    }
}

impl Delays {
    /// Lends `walk` the follower for `piece`. That returns the latest end of the wave's instructions.
    #[inline(always)]
    pub(crate) fn follow(
        &mut self,
        piece: &WavePiece<'_>,
        walk: impl FnOnce(PieceDelays<'_>) -> i64,
    ) -> i64 {
        let info = piece.info();
        let joined = || WaveDelays { has_begun: piece.first_index() > 0, ..WaveDelays::default() };
        let mut wave = self.waves.remove(&info.id).unwrap_or_else(joined);
        let end = walk(PieceDelays {
            wave_id: info.id,
            wave: &mut wave,
            sites: self.sites.for_piece(piece),
            simd: &mut self.simds[usize::from(info.simd) % SIMDS],
            memory: &mut self.memory,
            lds: &mut self.lds,
            report: &mut self.report,
        });
        wave.end = end;
        if !piece.is_last() {
            self.waves.insert(info.id, wave);
        } else if wave.has_begun {
            self.retire(piece, &wave);
        }
        self.judge_if_due(usize::from(info.simd) % SIMDS, piece.horizon());
        end
    }

    fn judge_if_due(&mut self, simd: usize, horizon: i64) {
        let simd = &mut self.simds[simd];
        let Some(until) = simd.due(horizon) else { return };
        simd.judge(until, self.sites.current(), &mut self.report);
        // A gap reaches back to its wave's last instruction, and a launch to before the first.
        let recent = horizon.saturating_sub(LAUNCH_REACH_CYCLES);
        simd.forget_before(self.waves.values().map(|wave| wave.end).fold(recent, i64::min));
        self.memory.forget_before(horizon);
        self.lds.forget_before(horizon);
    }

    /// Takes a wave that has ended, and had instructions.
    fn retire(&mut self, piece: &WavePiece<'_>, wave: &WaveDelays) {
        let info = piece.info();
        let end = if info.complete { info.end.max(wave.end) } else { wave.end };
        if let Some(start) = wave.ending {
            let ending = Delay { start, end, site: 0, kind: DelayKind::Ending };
            self.simds[usize::from(info.simd) % SIMDS].delays.items.push(ending);
        }
        self.report.compute_units += u64::from(self.occupied.is_none());
        let added = self.occupied.get_or_insert_default().add(info.begin..end);
        self.report.compute_unit_cycles = self.report.compute_unit_cycles.saturating_add(added);
    }

    /// Lends `walk` what takes the instructions of `piece` that come before a window.
    pub(crate) fn prime(
        &mut self,
        piece: &WavePiece<'_>,
        walk: impl FnOnce(&mut dyn FnMut(&Executed<'_>)),
    ) {
        let mut wave = self.waves.remove(&piece.info().id).unwrap_or_default();
        let mut unwanted = vec![SiteDelays::default(); piece.pcs().len().max(1)];
        walk(&mut |executed| {
            wave.follow_loads(executed, &mut unwanted);
            wave.has_used_vector_unit |= executed.unit() == Some(Unit::Vector);
            wave.end = executed.step.end();
        });
        if !piece.is_last() {
            self.waves.insert(piece.info().id, wave);
        }
    }

    pub(crate) fn end_stream(&mut self) {
        self.compact();
        self.occupied = None;
    }

    pub(crate) fn merge(&mut self, mut other: Self) {
        other.compact();
        self.sites.merge(other.sites);
        let own = &mut self.report;
        own.launches += other.report.launches;
        own.endings += other.report.endings;
        own.stalled += other.report.stalled;
        own.in_use += other.report.in_use;
        own.arithmetic_cycles =
            own.arithmetic_cycles.saturating_add(other.report.arithmetic_cycles);
        own.unplaced_vector_stalls += other.report.unplaced_vector_stalls;
        own.unplaced_vector_use += other.report.unplaced_vector_use;
        own.compute_units += other.report.compute_units;
        own.compute_unit_cycles =
            own.compute_unit_cycles.saturating_add(other.report.compute_unit_cycles);
    }

    pub(crate) fn finish(mut self) -> DelayReport {
        self.compact();
        DelayReport { sites: self.sites.finish(), ..self.report }
    }

    pub(crate) fn compact(&mut self) {
        for mut simd in std::mem::take(&mut self.simds) {
            simd.judge(i64::MAX, self.sites.current(), &mut self.report);
            self.report.arithmetic_cycles =
                self.report.arithmetic_cycles.saturating_add(simd.arithmetic.total());
        }
        self.report.in_use += ByUnit {
            vector_memory: std::mem::take(&mut self.memory).total(),
            lds: std::mem::take(&mut self.lds).total(),
            ..ByUnit::default()
        };
        self.sites.settle();
    }
}
