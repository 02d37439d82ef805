//! The matrix unit is the limit.

use att_analysis::Cause;

use super::Rule;
use crate::advice::{Case, Claim, Draft, Remedy};
use crate::words::percent;

pub(super) const RULE: Rule = Rule::new("matrix_bound", find);

const REMEDY: Remedy = Remedy::general(
    "What is left lies in many short gaps. Only less matrix work gains more: a narrower type, a faster shape of the instruction, or less padding.",
);

fn find(case: &Case<'_>) -> Option<Draft> {
    let busy_share = case.finding(Cause::MatrixBound)?.share;
    let message = format!(
        "The matrix unit is busy {} of the time, so no order of these instructions can save more than {}.",
        percent(busy_share),
        percent(1.0 - busy_share),
    );
    // Its bound is the part of that which no other item has named.
    let claim = Claim::of_share(1.0 - busy_share - case.granted_share);
    Some(Draft { claim, evidence: vec![("busy_share", busy_share)], message, remedy: REMEDY })
}
