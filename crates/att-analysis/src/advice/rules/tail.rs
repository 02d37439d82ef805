//! Some compute units run out of work long before the others.

use crate::measures::EngineLoad;
use crate::measures::UnitLoad;

use super::{ALL_UNITS, Rule};
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::{counted, grouped, percent};

pub(super) const RULE: Rule = Rule {
    relieves: ALL_UNITS,
    is_about_whole: true,
    overlaps: &[super::outlier::RULE],
    ..Rule::new("tail", find)
};

const REMEDY: Remedy = Remedy::general(
    "Choose a grid that gives every compute unit the same number of workgroups, or use smaller or persistent tiles.",
);

/// Even with the same work, compute units finish a few percent apart.
const MIN_IDLE_SHARE: f64 = 0.05;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let engines = &case.overview.engines;
    let units = engines.iter().flat_map(|engine| engine.values());
    // In a trace that was cut off, the units seem to stop where it does.
    if units.clone().any(|unit| !unit.is_whole()) {
        return None;
    }
    // Each unit counts from its own first launch, since launching takes a while to go round.
    let working = |unit: &UnitLoad| unit.end.saturating_sub(unit.begin).max(0) as f64;
    let longest = |engine: &EngineLoad| engine.values().map(working).fold(0.0, f64::max);
    let held: f64 = engines.iter().map(|engine| longest(engine) * engine.len() as f64).sum();
    let idle_share = 1.0 - units.clone().map(working).sum::<f64>() / held;
    let fewest = units.clone().map(|unit| unit.waves).min()?;
    let most = units.map(|unit| unit.waves).max()?;
    if held == 0.0 || idle_share < MIN_IDLE_SHARE || fewest == most {
        return None;
    }
    let message = format!(
        "Compute units get from {} to {}, and stand idle at the end for {} of their time.",
        grouped(fewest),
        counted(most, "wave"),
        percent(idle_share),
    );
    let evidence = evidence![idle_share, fewest_waves: fewest as f64, most_waves: most as f64];
    Some(Proposal { claim: Claim::of_share(idle_share), evidence, message, remedy: REMEDY })
}
