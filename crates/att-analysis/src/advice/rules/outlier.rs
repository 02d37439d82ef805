//! One wave runs much longer than the others, and the dispatch waits for it.

use super::{ALL_UNITS, Rule, Scope};
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::{grouped, wave_in_words};

pub(super) const RULE: Rule = Rule {
    relieves: ALL_UNITS,
    scope: Scope::Waves,
    overlaps: &[
        super::no_prefetch::RULE,
        super::shallow_pipeline::RULE,
        super::memory_latency::RULE,
        super::barrier_skew::RULE,
    ],
    ..Rule::new("outlier", "One wave takes far longer than the rest", find)
};

const REMEDY: Remedy = Remedy::general(
    "Find what this wave does differently, with `att waves` and `att schedule --wave`, and share that work out.",
);

/// On gfx9 a traced wave counts as ending a little after its slot is free.
const END_CYCLES: i64 = 8;

fn find(case: &Case<'_>) -> Option<Proposal> {
    // The wave then merely starves while others keep the unit busy, and the dispatch loses nothing by it.
    if case.matrix_bound_share().is_some() {
        return None;
    }
    let waves = &case.overview.waves;
    let longest = waves.longest.first().filter(|wave| wave.is_outlier)?;
    let median = waves.lifetimes.quantile(0.5)?;
    // The first waves are often slow, while caches are cold. That holds nothing up unless they also end late.
    let ends = case.overview.engines.iter().filter_map(|engine| {
        let unit = engine.get(&longest.info.cu)?;
        (unit.begin..=unit.end + END_CYCLES).contains(&longest.info.end).then_some(unit.end)
    });
    let slack = (ends.min()? - longest.info.end).max(0);
    let excess = longest.lifetime() - median as i64;
    let span = case.overview.residency.span_cycles.max(longest.lifetime());
    let share = (excess - slack).max(0) as f64 / span as f64;
    let costliest = longest.costliest.first().map(|&(pc, _)| pc).filter(|pc| !pc.is_null());
    let claim = Claim { places: Vec::from_iter(costliest), ..Claim::of_share(share) };
    let info = &longest.info;
    let message = format!(
        "Wave {} lives {} cycles, and the median wave {}.",
        wave_in_words(info.id, longest.engine, info.simd, info.slot),
        grouped(longest.lifetime()),
        grouped(median),
    );
    let evidence = evidence![wave: longest.info.id, lifetime_cycles: longest.lifetime() as f64, median_lifetime_cycles: median as f64];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
