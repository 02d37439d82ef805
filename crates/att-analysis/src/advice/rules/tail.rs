//! Some compute units run out of work long before the others.

use crate::measures::EngineLoad;
use crate::measures::UnitLoad;
use crate::measures::resources::SIMDS_PER_CU;

use super::{ALL_UNITS, Rule, Scope};
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::{counted, grouped, percent, whole};

pub(super) const RULE: Rule = Rule {
    relieves: ALL_UNITS,
    scope: Scope::Grid,
    overlaps: &[super::outlier::RULE],
    ..Rule::new("tail", "Some compute units finish early", find)
};

const REMEDY: Remedy = Remedy::general(
    "Choose a grid that gives every compute unit the same number of workgroups, or use smaller or persistent tiles.",
);

const FOR_UNEVEN_WAVES: Remedy = Remedy::general(
    "Even out the work: give each workgroup a long tile and a short one, or order the grid so that long and short ones \
     meet on a compute unit. With more workgroups than fit at once, launch the longest first, or let persistent ones \
     take tiles from a queue.",
);

/// Where no compute unit gets a second workgroup, there is nothing to pair or to order.
const FOR_LONE_WORKGROUPS: Remedy = Remedy::general(
    "No workgroup has to share a SIMD with another, so the kernel takes as long as the longest. Split the long ones among \
     several workgroups, and combine their parts.",
);

/// Even with the same work, compute units finish a few percent apart, and in a short kernel by this many cycles.
const MIN_IDLE_SHARE: f64 = 0.05;
const MIN_IDLE_CYCLES: f64 = 1000.0;

/// The waves of one unit live this many times as long as another's only if they have more to do.
const UNEVEN_RATIO: f64 = 1.5;

fn find(case: &Case<'_>) -> Option<Proposal> {
    // In a trace that was cut off, the units seem to stop where it does.
    if !case.has_every_wave() {
        return None;
    }
    let engines = &case.overview.engines;
    let units = engines.iter().flat_map(|engine| engine.values());
    // Each unit counts from its own first launch, since launching takes a while to go round.
    let working = |unit: &UnitLoad| unit.end.saturating_sub(unit.begin).max(0) as f64;
    let longest = |engine: &EngineLoad| engine.values().map(working).fold(0.0, f64::max);
    // Engines differ a little in speed, so each unit is held against the others of its engine, if there are any.
    let longest_of_all = engines.iter().map(longest).fold(0.0, f64::max);
    let held_by = |engine: &EngineLoad| match engine.len() {
        1 => longest_of_all,
        units => longest(engine) * units as f64,
    };
    let held: f64 = engines.iter().map(held_by).sum();
    let idle = held - units.clone().map(working).sum::<f64>();
    let idle_share = idle / held;
    if idle < MIN_IDLE_CYCLES * units.clone().count() as f64 || idle_share < MIN_IDLE_SHARE {
        return None;
    }

    let fewest = units.clone().map(|unit| unit.waves).min()?;
    let most = units.clone().map(|unit| unit.waves).max()?;
    let shortest_lifetime = units.clone().map(UnitLoad::mean_lifetime).reduce(f64::min)?.round();
    let longest_lifetime = units.map(UnitLoad::mean_lifetime).reduce(f64::max)?.round();
    // More waves on a unit also slow each other down, by up to their number.
    let crowding = most as f64 / fewest.max(1) as f64;
    let (cause, remedy) = if longest_lifetime >= UNEVEN_RATIO * crowding * shortest_lifetime {
        let cause = format!(
            "Waves differ in length: the mean one lives {} cycles on one compute unit and {} on another.",
            whole(shortest_lifetime),
            whole(longest_lifetime),
        );
        let resources = &case.overview.resources;
        let group_waves = resources.workgroup_size.map(|size| size.div_ceil(resources.wave_size));
        // However they are grouped, so few waves each have a SIMD of their own.
        let is_lone = most <= group_waves.unwrap_or(0).max(SIMDS_PER_CU).into();
        (cause, if is_lone { FOR_LONE_WORKGROUPS } else { FOR_UNEVEN_WAVES })
    } else if fewest < most {
        (
            format!("Compute units get from {} to {}.", grouped(fewest), counted(most, "wave")),
            REMEDY,
        )
    } else {
        return None;
    };
    let message = format!(
        "{cause} The compute units stand idle at the end for {} of their time.",
        percent(idle_share)
    );
    let evidence = evidence![
        idle_share,
        fewest_waves: fewest,
        most_waves: most,
        shortest_lifetime_cycles: shortest_lifetime,
        longest_lifetime_cycles: longest_lifetime,
    ];
    Some(Proposal { claim: Claim::of_share(idle_share), evidence, message, remedy })
}
