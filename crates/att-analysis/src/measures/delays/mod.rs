//! Where waves are held up while their SIMD computes nothing, and how busy each unit is. Advice is made
//! from this. `docs/metrics.md` has the rules.

mod loads;
mod piece;
mod simd;

use std::collections::{BTreeMap, HashMap};
use std::ops::AddAssign;

use att_stream::isa::Unit;
use att_stream::{Pc, WavePiece};

use crate::measures::resources::SIMDS_PER_CU;
use crate::measures::site_table::{SiteTable, Sparse};
use crate::model::{Executed, Follower, Role, Sifted, Walker};
use loads::Loads;
pub use loads::{LoadWait, WaitStalls};
use piece::{PieceDelays, UnitCycles};
use simd::{Delay, DelayKind, SimdDelays};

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

/// Those of each site. Most instructions never have any.
type SiteSums = [Sparse<SiteDelays>];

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

impl ByUnit {
    fn of(unit: Unit, cycles: i64) -> Self {
        let own = |other| if other == unit { cycles } else { 0 };
        Self {
            matrix: own(Unit::Matrix),
            vector: own(Unit::Vector),
            scalar: own(Unit::Scalar),
            scalar_memory: own(Unit::ScalarMemory),
            vector_memory: own(Unit::VectorMemory),
            lds: own(Unit::Lds),
        }
    }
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
    fn follow_loads(&mut self, executed: &Executed<'_>, sites: &mut SiteSums) {
        match executed.meaning.role {
            Role::Raise(raise) if raise.is_load => self.loads.load(executed, sites),
            Role::Wait { is_for_loads: true, .. } => {
                self.loads.wait(executed, sites[executed.step.site.index()].get());
            }
            _ => {}
        }
    }
}

/// Gives a [`DelayReport`], apart from what the SIMDs of a compute unit share. It follows the walk of
/// [`Waits`](crate::Waits).
#[derive(Clone, Debug, Default)]
pub(crate) struct Delays {
    sites: SiteTable<Sparse<SiteDelays>>,
    /// By site.
    unit_cycles: Vec<UnitCycles>,
    /// These two are by SIMD.
    waves: [HashMap<u64, WaveDelays>; SIMDS],
    simds: [SimdDelays; SIMDS],
    report: DelayReport,
}

fn simd_of(piece: &WavePiece<'_>) -> usize {
    usize::from(piece.info().simd) % SIMDS
}

impl Delays {
    /// Has `walker` [sift](Walker::sift) `piece` for an `other` follower, and follows it too.
    #[inline(always)]
    pub(crate) fn follow(
        &mut self,
        piece: &WavePiece<'_>,
        walker: &mut Walker,
        other: impl Follower,
    ) -> Sifted {
        let info = piece.info();
        let waves = &mut self.waves[simd_of(piece)];
        let simd = &mut self.simds[simd_of(piece)];
        let joined = || WaveDelays { has_begun: piece.first_index() > 0, ..WaveDelays::default() };
        let mut wave = waves.remove(&info.id).unwrap_or_else(joined);
        let sites = self.sites.for_piece(piece);
        self.unit_cycles.resize(sites.len().max(1), UnitCycles::default());
        let own = PieceDelays::new(
            info.id,
            &mut wave,
            sites,
            &mut self.unit_cycles,
            simd,
            &mut self.report,
        );
        let sifted = walker.sift(piece, &mut (other, own));
        wave.end = sifted.end;
        if !piece.is_last() {
            waves.insert(info.id, wave);
        } else if let Some(start) = wave.ending {
            let end = if info.complete { info.end.max(wave.end) } else { wave.end };
            simd.delays.items.push(Delay { start, end, site: 0, kind: DelayKind::Ending });
        }
        if let Some(until) = simd.due(piece.horizon()) {
            simd.judge(until, sites, &mut self.report);
            // A gap reaches back to its wave's last instruction, and a launch to before the first.
            let recent = piece.horizon().saturating_sub(LAUNCH_REACH_CYCLES);
            simd.forget_before(waves.values().map(|wave| wave.end).fold(recent, i64::min));
        }
        sifted
    }

    /// Lends `walk` what takes the instructions of `piece` that come before a window.
    pub(crate) fn prime(
        &mut self,
        piece: &WavePiece<'_>,
        walk: impl FnOnce(&mut dyn FnMut(&Executed<'_>)),
    ) {
        let waves = &mut self.waves[simd_of(piece)];
        let mut wave = waves.remove(&piece.info().id).unwrap_or_default();
        let mut unwanted = vec![Sparse::default(); piece.pcs().len().max(1)];
        walk(&mut |executed| {
            wave.follow_loads(executed, &mut unwanted);
            wave.has_used_vector_unit |= executed.unit() == Some(Unit::Vector);
            wave.end = executed.step.end();
        });
        if !piece.is_last() {
            waves.insert(piece.info().id, wave);
        }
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
    }

    pub(crate) fn finish(mut self) -> DelayReport {
        self.compact();
        let sites = self.sites.finish().into_iter().map(|(pc, sums)| (pc, sums.into_inner()));
        DelayReport { sites: sites.collect(), ..self.report }
    }

    pub(crate) fn compact(&mut self) {
        for mut simd in std::mem::take(&mut self.simds) {
            simd.judge(i64::MAX, self.sites.current(), &mut self.report);
            self.report.arithmetic_cycles =
                self.report.arithmetic_cycles.saturating_add(simd.arithmetic.total());
        }
        for cycles in std::mem::take(&mut self.unit_cycles) {
            cycles.add_to(&mut self.report);
        }
        self.sites.settle();
    }
}
