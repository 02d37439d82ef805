//! How busy each unit is, and how many bytes are moved.

use std::collections::BTreeMap;

use crate::Overview;
use crate::measures::resources::SIMDS_PER_CU;
use crate::model::effects;
use crate::model::mnemonic;
use crate::named::Name;
use att_stream::isa::Access;
use att_stream::isa::Direction;
use att_stream::isa::Unit;
use att_stream::{Code, Generation, Pc};
use serde::{Deserialize, Serialize};

use crate::words::{share, unit_name};

/// How one kind of unit was used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UnitFigures {
    /// Its name, such as `vector_memory`.
    #[serde(deserialize_with = "crate::named::read")]
    pub unit: Name,
    /// How much of the time it was in use, if that is known.
    pub busy_share: Option<f64>,
    /// The cycles in which waves stalled to issue to it. Without code, those of the matrix unit count for the vector unit.
    pub stall_cycles: Option<i64>,
    /// Their share of wave time.
    pub stall_share: Option<f64>,
}

/// The bytes that the traced waves of the mean compute unit moved. A trace does not say which lanes were
/// active, so all count. A figure is unknown if any of its instructions does not say how wide it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Traffic {
    /// By loads from vector memory.
    pub loaded_bytes: Option<f64>,
    /// By stores and atomics.
    pub stored_bytes: Option<f64>,
    /// By LDS instructions.
    pub lds_bytes: Option<f64>,
    /// Loaded and stored bytes, over the cycles in which the compute unit held a traced wave.
    pub bytes_per_cycle: Option<f64>,
    /// The mean bytes of the loads that had been issued and not yet been waited for. Those really in
    /// flight are no more.
    pub bytes_in_flight: Option<f64>,
    /// The lanes that each access was taken to have.
    pub assumed_lanes: u32,
    /// How many of a compute unit's four SIMDs are traced, and so are in these figures.
    pub traced_simds: u32,
    /// Executions whose width is not known.
    pub unsized_accesses: u64,
}

/// What an executed instruction is.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExecutedSite {
    pub(super) unit: Option<Unit>,
    /// Only for vector memory and LDS.
    pub(super) access: Option<Access>,
    pub(super) executions: u64,
}

pub(crate) struct UnitUse {
    pub(super) executed: BTreeMap<Pc, ExecutedSite>,
    units: Vec<(Unit, UnitFigures)>,
    /// `None` if no instruction has a place.
    pub(crate) traffic: Option<Traffic>,
    /// Whether the vector unit has to rest during most of the matrix work.
    pub(super) is_matrix_exclusive: bool,
    compute_units: f64,
}

/// The executions of `pcs`, by their unit.
pub(crate) fn executions_by_unit(usage: &UnitUse, pcs: &[Pc]) -> BTreeMap<Unit, u64> {
    let mut counts = BTreeMap::new();
    for executed in pcs.iter().filter_map(|pc| usage.executed.get(pc)) {
        if let Some(unit) = executed.unit {
            *counts.entry(unit).or_default() += executed.executions;
        }
    }
    counts
}

impl UnitUse {
    pub(crate) fn of(overview: &Overview, code: &Code) -> Self {
        let mut executed = Vec::with_capacity(overview.flow.nodes.len());
        let mut matrix_executions = [0; 2];
        for (&pc, node) in &overview.flow.nodes {
            let found = effects(code, pc, overview.generation);
            let unit = found.unit;
            if unit == Some(Unit::Matrix) {
                matrix_executions[usize::from(found.excludes_vector)] += node.executions;
            }
            let access = match unit {
                Some(Unit::VectorMemory | Unit::Lds) => Access::of(&mnemonic(code, pc)),
                _ => None,
            };
            executed.push((pc, ExecutedSite { unit, access, executions: node.executions }));
        }
        let executed = BTreeMap::from_iter(executed);
        let [shared, exclusive] = matrix_executions;
        Self {
            units: units(overview),
            traffic: traffic(overview, &executed),
            executed,
            is_matrix_exclusive: exclusive > shared,
            compute_units: overview.delays.compute_units.max(1) as f64,
        }
    }

    /// All that the traced waves loaded and stored.
    pub(super) fn traced_bytes(&self) -> Option<f64> {
        Some((self.traffic?.loaded_bytes? + self.traffic?.stored_bytes?) * self.compute_units)
    }

    pub(crate) fn units(&self) -> Vec<UnitFigures> {
        self.units.iter().map(|&(_, figures)| figures).collect()
    }

    /// How much of the time `unit` is in use, or 0 if that is not known.
    pub(super) fn busy(&self, unit: Unit) -> f64 {
        let figures = self.units.iter().find(|(own, _)| *own == unit);
        figures.and_then(|(_, figures)| figures.busy_share).unwrap_or(0.0)
    }

    pub(super) fn busiest(&self) -> Option<(Unit, f64)> {
        greatest(self.shares())
    }

    /// The unit, `except` for some, that needs the most of the time for its work. Where the vector unit has to rest
    /// during matrix work, its share counts for the matrix unit too.
    pub(super) fn limit(&self, except: &[Unit]) -> Option<(Unit, f64)> {
        let adds_up = self.is_matrix_exclusive && !except.contains(&Unit::Vector);
        let others = self.shares().filter(|(unit, _)| !except.contains(unit));
        greatest(others.map(|(unit, share)| match unit {
            Unit::Matrix if adds_up => (unit, (share + self.busy(Unit::Vector)).min(1.0)),
            _ => (unit, share),
        }))
    }

    fn shares(&self) -> impl Iterator<Item = (Unit, f64)> {
        self.units.iter().filter_map(|(unit, figures)| Some((*unit, figures.busy_share?)))
    }
}

fn greatest(shares: impl Iterator<Item = (Unit, f64)>) -> Option<(Unit, f64)> {
    shares.max_by(|(_, one), (_, other)| one.total_cmp(other))
}

/// On gfx9 a mask chooses them. Waves on the others are seen to run, but have no instructions.
fn traced_simds(overview: &Overview) -> u32 {
    if overview.generation != Generation::Gfx9 {
        return 1;
    }
    let units = &overview.active_units;
    let is_masked = |simd: &u8| {
        units.traced.iter().any(|&cu| units.active.contains(&(cu, *simd)))
            && !overview.waves.simds.contains_key(simd)
    };
    SIMDS_PER_CU - (0..SIMDS_PER_CU as u8).filter(is_masked).count() as u32
}

fn units(overview: &Overview) -> Vec<(Unit, UnitFigures)> {
    let delays = &overview.delays;
    let wave_cycles = overview.waves.waits.time.total();
    if wave_cycles == 0 {
        return Vec::new();
    }
    let simds = overview.waves.all_simds();
    let of_simd = |cycles: i64| Some(share(cycles, simds.occupied_cycles).clamp(0.0, 1.0));
    let of_unit = |cycles: i64| Some(share(cycles, delays.compute_unit_cycles).clamp(0.0, 1.0));
    let figures =
        |unit: Unit, busy_share: Option<f64>, stall_cycles: Option<i64>, of_cycles: i64| {
            let stall_share = stall_cycles.map(|cycles| share(cycles, of_cycles));
            (unit, UnitFigures { unit: unit_name(unit), busy_share, stall_cycles, stall_share })
        };
    let stalled = delays.stalled;
    // Only its code tells a matrix instruction from a vector instruction.
    let placed_cycles = overview.waves.waits.placed_cycles();
    let [matrix, vector] = match simds.seen_cycles() {
        Some(seen) => {
            let vector_use = (delays.in_use.vector - delays.unplaced_vector_use) as f64 / seen;
            let vector_stalls = stalled.vector - delays.unplaced_vector_stalls;
            [
                figures(Unit::Matrix, simds.matrix_busy(), Some(stalled.matrix), placed_cycles),
                figures(
                    Unit::Vector,
                    Some(vector_use.clamp(0.0, 1.0)),
                    Some(vector_stalls),
                    placed_cycles,
                ),
            ]
        }
        None => [
            figures(Unit::Matrix, None, None, wave_cycles),
            figures(Unit::Vector, of_simd(delays.in_use.vector), Some(stalled.vector), wave_cycles),
        ],
    };
    vec![
        matrix,
        vector,
        figures(Unit::Scalar, of_simd(delays.in_use.scalar), Some(stalled.scalar), wave_cycles),
        figures(
            Unit::VectorMemory,
            of_unit(delays.in_use.vector_memory),
            Some(stalled.vector_memory),
            wave_cycles,
        ),
        figures(Unit::Lds, of_unit(delays.in_use.lds), Some(stalled.lds), wave_cycles),
        figures(Unit::ScalarMemory, None, Some(stalled.scalar_memory), wave_cycles),
    ]
}

fn traffic(overview: &Overview, executed: &BTreeMap<Pc, ExecutedSite>) -> Option<Traffic> {
    if executed.is_empty() {
        return None;
    }
    let lanes = overview.resources.wave_size;
    let compute_units = overview.delays.compute_units.max(1) as f64;
    let seen_cycles = (overview.delays.compute_unit_cycles as f64
        * overview.waves.all_simds().placed_share())
    .max(1.0);
    let accesses = || executed.values().filter_map(|site| Some((site, site.access?)));
    let total = |is_meant: fn(Option<Unit>, Direction) -> bool| {
        let mut meant = accesses().filter(|(site, access)| is_meant(site.unit, access.direction));
        meant.try_fold(0.0, |sum, (site, access)| {
            Some(sum + f64::from(access.bytes? * lanes) * site.executions as f64)
        })
    };
    let loaded = total(|unit, direction| unit != Some(Unit::Lds) && direction == Direction::Load);
    let stored = total(|unit, direction| unit != Some(Unit::Lds) && direction != Direction::Load);

    let mut byte_cycles = 0.0;
    for source in overview.waves.waits.waits.values().flat_map(|wait| &wait.sources) {
        if let Some(ExecutedSite { unit: Some(Unit::VectorMemory), access, .. }) =
            executed.get(&source.pc)
            && let Some(Access { direction: Direction::Load, bytes: Some(bytes) }) = access
        {
            let outstanding = source.latency.mean().unwrap_or(0.0) * source.latency.count() as f64;
            byte_cycles += f64::from(bytes * lanes) * outstanding;
        }
    }
    Some(Traffic {
        loaded_bytes: loaded.map(|bytes| bytes / compute_units),
        stored_bytes: stored.map(|bytes| bytes / compute_units),
        lds_bytes: total(|unit, _| unit == Some(Unit::Lds)).map(|bytes| bytes / compute_units),
        bytes_per_cycle: loaded.zip(stored).map(|(loaded, stored)| (loaded + stored) / seen_cycles),
        bytes_in_flight: loaded.map(|_| byte_cycles / seen_cycles),
        assumed_lanes: lanes,
        traced_simds: traced_simds(overview),
        unsized_accesses: accesses()
            .filter(|(_, access)| access.bytes.is_none())
            .map(|(site, _)| site.executions)
            .sum(),
    })
}
