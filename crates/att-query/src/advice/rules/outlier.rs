//! One wave runs much longer than the others, and the dispatch waits for it.

use att_analysis::Cause;

use super::{ALL_UNITS, Rule};
use crate::advice::{Case, Claim, Draft, Remedy};
use crate::reports::LongWave;
use crate::words::grouped;

pub(super) const RULE: Rule = Rule {
    relieves: ALL_UNITS,
    is_about_whole: true,
    overlaps: &["no_prefetch", "shallow_pipeline", "memory_latency", "barrier_skew"],
    ..Rule::new("outlier", find)
};

const REMEDY: Remedy = Remedy::general(
    "Find what this wave does differently, with `att waves` and `att schedule --wave`, and share that work out.",
);

/// On gfx9 a traced wave counts as ending a little after its slot is free.
const END_CYCLES: i64 = 8;

fn find(case: &Case<'_>) -> Option<Draft> {
    // The wave then merely starves while others keep the unit busy, and the dispatch loses nothing by it.
    if case.finding(Cause::MatrixBound).is_some() {
        return None;
    }
    let finding = case.finding(Cause::Outlier)?;
    let waves = &case.overview.waves;
    let longest = waves.longest.first()?;
    let median = waves.lifetimes.quantile(0.5)?;
    // The first waves are often slow, while caches are cold. That holds nothing up unless they also end late.
    let ends = case.overview.engines.iter().filter_map(|engine| {
        let unit = engine.get(&longest.info.cu)?;
        (unit.begin..=unit.end + END_CYCLES).contains(&longest.info.end).then_some(unit.end)
    });
    let slack = (ends.min()? - longest.info.end).max(0);
    let excess = longest.lifetime() - median as i64;
    let share = finding.share * (excess - slack).max(0) as f64 / excess.max(1) as f64;
    let claim = Claim { places: Vec::from_iter(finding.pc), ..Claim::of_share(share) };
    let message = format!(
        "{} lives {} cycles, and the median wave {}.",
        LongWave::of(longest, &waves.waits, case.dispatch).to_string().replacen('w', "W", 1),
        grouped(longest.lifetime()),
        grouped(median),
    );
    let evidence = vec![
        ("wave", longest.info.id as f64),
        ("lifetime_cycles", longest.lifetime() as f64),
        ("median_lifetime_cycles", median as f64),
    ];
    Some(Draft { claim, evidence, message, remedy: REMEDY })
}
