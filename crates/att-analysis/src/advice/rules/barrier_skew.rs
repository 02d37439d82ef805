//! Waves wait at barriers for others that have more to do.

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{percent, whole};

pub(super) const RULE: Rule = Rule::new("barrier_skew", find);

const REMEDY: Remedy = Remedy::general(
    "Share the work between two barriers evenly among the waves, or do more between two barriers \
     so that fewer are needed.",
);

const FOR_TURNS: Remedy = Remedy::general(
    "The waves take turns already. Make each phase of matrix work longer than the memory phase beside it, with \
     fewer and larger phases; `att schedule` shows them side by side.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let claim = case.claim_all(case.barriers());
    // Whatever holds up one wave makes the others wait for it. Then the barrier is only a symptom. Where
    // waves take turns, the items have had those cycles already.
    if claim.share <= case.granted_share && !case.takes_turns() {
        return None;
    }
    let pc = claim.place()?;
    let wait_cycles = (case.stalls(pc).cycles as f64 / case.executions(pc).max(1.0)).round();
    let message = format!(
        "For {} of wave time, waves stand at barriers while their SIMD computes nothing, and no other delay \
         explains it. At {} the mean wave waits {} cycles.",
        percent(claim.share),
        case.address(pc),
        whole(wait_cycles),
    );
    let evidence = evidence![unfilled_share: claim.share, wait_cycles];
    Some(Proposal {
        claim,
        evidence,
        message,
        remedy: if case.takes_turns() { FOR_TURNS } else { REMEDY },
    })
}
