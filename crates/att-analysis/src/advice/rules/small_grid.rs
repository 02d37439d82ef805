//! The grid is too small to give every SIMD a wave.

use att_stream::chip::generation_of;
use att_stream::isa::Target;

use super::{ALL_UNITS, Rule, Scope};
use crate::advice::limits::latency_share;
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::measures::resources::SIMDS_PER_CU;
use crate::words::{counted, percent};

pub(super) const RULE: Rule = Rule {
    relieves: ALL_UNITS,
    scope: Scope::Grid,
    ..Rule::new("small_grid", "The grid is too small to fill the GPU", find)
};

const REMEDY: Remedy = Remedy::general(
    "Launch more workgroups: use smaller tiles, split a long sum among several and add up their \
     parts (split K), or batch several calls into one.",
)
.in_triton_and_gluon("use smaller blocks, or add an axis of the grid for the reduction.");

/// With more of the SIMDs at work, the rest may be those that this product lacks.
const MAX_USED_SHARE: f64 = 0.5;

/// A kernel that spends more of its time on starting and ending is too short to be worth spreading.
const MAX_LATENCY_SHARE: f64 = 0.45;

/// The compute units of a shader engine. A trace does not say, so without a side file it is the fewest of any
/// product that can have written it.
fn units_per_engine(case: &Case<'_>) -> Option<u32> {
    let overview = case.overview;
    let of_generation =
        Target::all().filter(|&target| generation_of(target) == overview.generation);
    let fewest = || of_generation.map(Target::units_per_engine).min();
    let usual = || overview.resources.target.map(Target::units_per_engine).or_else(fewest);
    case.machine.stated_units_per_engine.or_else(usual)
}

fn find(case: &Case<'_>) -> Option<Proposal> {
    let engines = &case.overview.engines;
    let units = engines.iter().flat_map(|engine| engine.values());
    // A unit that got a second round while others got nothing was chosen by a mask, not for lack of work.
    if !case.has_every_wave() || case.has_rounds() || latency_share(case) > MAX_LATENCY_SHARE {
        return None;
    }
    let most_used = engines.iter().map(|engine| engine.len() as u32).max()?;
    let available = units_per_engine(case)?.max(most_used);
    // An engine without a wave has no entry.
    let traced_engines = case.subject.run.traced_engines.max(engines.len() as u32);
    let per_engine = |total: u32| f64::from(total) / f64::from(traced_engines);
    let used_units = per_engine(units.clone().count() as u32);
    let simds_with_waves: u32 = units.map(|unit| unit.simds()).sum();
    let used_simds = per_engine(simds_with_waves);
    let used_share = used_simds / (f64::from(available) * f64::from(SIMDS_PER_CU));
    if used_share > MAX_USED_SHARE {
        return None;
    }
    let is_stated = case.machine.stated_units_per_engine.is_some();
    let message = format!(
        "The trace covers {} and has {}, on {}. That is {}{} of the SIMDs there, and the others never get a wave.",
        counted(traced_engines.into(), "shader engine"),
        counted(case.overview.residency.waves, "wave"),
        counted(simds_with_waves.into(), "SIMD"),
        if is_stated { "" } else { "at most " },
        percent(used_share),
    );
    let evidence = evidence![used_units_per_engine: used_units, used_simds_per_engine: used_simds, assumed_units_per_engine: available];
    Some(Proposal { claim: Claim::of_share(1.0 - used_share), evidence, message, remedy: REMEDY })
}
