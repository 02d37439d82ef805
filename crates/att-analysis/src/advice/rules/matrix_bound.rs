//! The matrix unit is the limit.

use super::Rule;
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::percent;

pub(in crate::advice) const RULE: Rule = Rule::new("matrix_bound", find);

const REMEDY: Remedy = Remedy::general(
    "What is left lies in many short gaps. Only less matrix work gains more: a narrower type, a faster shape of the instruction, or less padding.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let busy_share = case.matrix_bound_share()?;
    let message = format!(
        "The matrix unit is busy {} of the time, so no order of these instructions can save more than {}.",
        percent(busy_share),
        percent(1.0 - busy_share),
    );
    // Its bound is the part of that which no other item has named.
    let claim = Claim::of_share(1.0 - busy_share - case.granted_share);
    Some(Proposal { claim, evidence: evidence![busy_share], message, remedy: REMEDY })
}
