//! Waves wait at barriers for others that have more to do.


use super::{Rule};
use crate::advice::{Case, Draft, Remedy};
use crate::words::{percent, whole};

pub(super) const RULE: Rule = Rule::new("barrier_skew", find);

const REMEDY: Remedy = Remedy::general(
    "Share the work between two barriers evenly among the waves, or use fewer barriers.",
);

fn find(case: &Case<'_>) -> Option<Draft> {
    let barriers = case.overview.waves.waits.barriers.keys().copied();
    let barrier_share = case.stall_share(barriers.clone());
    let claim = case.claim_all(barriers);
    // Whatever holds up one wave makes the others wait for it. Then the barrier is only a symptom.
    if claim.share <= case.granted_share {
        return None;
    }
    let pc = claim.place()?;
    let wait_cycles = (case.stalls(pc).cycles as f64 / case.executions(pc).max(1.0)).round();
    let message = format!(
        "Barriers take {} of wave time, more than other delays explain. At {} the mean wave waits {} cycles.",
        percent(barrier_share),
        case.address(pc),
        whole(wait_cycles),
    );
    let evidence = vec![("barrier_share", barrier_share), ("wait_cycles", wait_cycles)];
    Some(Draft { claim, evidence, message, remedy: REMEDY })
}
