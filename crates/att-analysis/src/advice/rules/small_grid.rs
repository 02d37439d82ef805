//! The grid is too small to give every SIMD a wave.

use att_stream::chip::generation_of;
use att_stream::isa::Target;

use super::{ALL_UNITS, Rule};
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::decimal;

pub(super) const RULE: Rule =
    Rule { relieves: ALL_UNITS, is_about_whole: true, ..Rule::new("small_grid", find) };

const REMEDY: Remedy = Remedy::general(
    "Launch more workgroups: use smaller tiles, split a long sum among several and add up their \
     parts (split K), or batch several calls into one.",
)
.in_triton_and_gluon("use smaller blocks, or add an axis of the grid for the reduction.");

const SIMDS_PER_UNIT: u32 = 4;

/// With more of the SIMDs at work, the rest may be those that this product lacks.
const MAX_USED_SHARE: f64 = 0.5;

/// The compute units of a shader engine. A trace does not say, so without a chip it is the fewest of any that
/// can have written it.
fn units_per_engine(case: &Case<'_>) -> Option<u32> {
    let overview = case.overview;
    let of_generation =
        Target::all().filter(|&target| generation_of(target) == overview.generation);
    let fewest = || of_generation.map(Target::units_per_engine).min();
    overview.resources.target.map(Target::units_per_engine).or_else(fewest)
}

fn find(case: &Case<'_>) -> Option<Proposal> {
    let engines = &case.overview.engines;
    let units = engines.iter().flat_map(|engine| engine.values());
    // A unit that got a second round while others got nothing was chosen by a mask, not for lack of work.
    if engines.is_empty()
        || units.clone().any(|unit| unit.waves > unit.peak_waves || !unit.is_whole())
    {
        return None;
    }
    let most_used = engines.iter().map(|engine| engine.len() as u32).max()?;
    let available = units_per_engine(case)?.max(most_used);
    let per_engine = |total: u32| f64::from(total) / engines.len() as f64;
    let used_units = per_engine(units.clone().count() as u32);
    let used_simds = per_engine(units.map(|unit| unit.simds()).sum());
    let used_share = used_simds / f64::from(available * SIMDS_PER_UNIT);
    if used_share > MAX_USED_SHARE {
        return None;
    }
    let mut message = format!(
        "Of the {available} compute units and {} SIMDs that a shader engine is taken to have, {} and {} get a wave.",
        available * SIMDS_PER_UNIT,
        decimal(used_units),
        decimal(used_simds),
    );
    if case.chip().is_none() {
        message += " The chip is not known, and may have more.";
    }
    let evidence = evidence![used_units_per_engine: used_units, used_simds_per_engine: used_simds, assumed_units_per_engine: available];
    Some(Proposal { claim: Claim::of_share(1.0 - used_share), evidence, message, remedy: REMEDY })
}
