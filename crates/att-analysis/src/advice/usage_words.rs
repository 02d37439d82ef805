//! The use of units and of memory, in the words of a summary.

use super::usage::{Traffic, UnitFigures};
use crate::words::{counted, decimal, percent, unit_label, whole};

/// A unit with a smaller share is not named.
pub const MIN_NAMED_SHARE: f64 = 0.01;

/// The units with a share worth naming, greatest first.
fn ranked(shares: impl Iterator<Item = (&'static str, f64)>) -> Vec<String> {
    let mut shares = Vec::from_iter(shares.filter(|&(_, share)| share >= MIN_NAMED_SHARE));
    shares.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    shares
        .into_iter()
        .map(|(unit, share)| format!("{} {}", unit_label(unit), percent(share)))
        .collect()
}

/// How much of the time each unit is in use.
pub fn units_in_use(units: &[UnitFigures]) -> String {
    let mut parts = ranked(units.iter().filter_map(|one| Some((one.unit, one.busy_share?))));
    if units.iter().any(|one| one.unit == "matrix" && one.busy_share.is_none()) {
        parts.push("matrix unknown".to_owned());
    }
    if parts.is_empty() {
        format!("none for {} of the time", percent(MIN_NAMED_SHARE))
    } else {
        parts.join(", ")
    }
}

/// How much of wave time is spent stalling at each unit.
pub fn stalls(units: &[UnitFigures]) -> String {
    match ranked(units.iter().filter_map(|one| Some((one.unit, one.stall_share?)))).join(", ") {
        none if none.is_empty() => {
            format!("at no unit for {} of wave time", percent(MIN_NAMED_SHARE))
        }
        parts => format!("{parts} of wave time"),
    }
}

/// How many bytes are moved, and how many are in flight.
pub fn memory(traffic: &Traffic) -> String {
    let Some((per_cycle, in_flight)) = traffic.bytes_per_cycle.zip(traffic.bytes_in_flight) else {
        return format!(
            "unknown, since the width of {} is",
            counted(traffic.unsized_accesses, "access")
        );
    };
    let scope = match traffic.traced_simds {
        1 => "the traced SIMD".to_owned(),
        some @ (2 | 3) => format!("the {some} traced SIMDs of a compute unit"),
        _ => "a compute unit".to_owned(),
    };
    format!(
        "{} bytes a cycle and at most {} in flight on {scope}, if all lanes are active",
        decimal(per_cycle),
        whole(in_flight),
    )
}
