//! Arithmetic stalls although its unit is free, because it needs the result of an instruction just before.

use att_decoder::isa::Unit;

use super::Rule;
use crate::advice::{Case, Draft, Remedy};
use crate::words::percent;

pub(super) const RULE: Rule = Rule::new("dependencies", find);

const REMEDY: Remedy = Remedy::general(
    "Interleave independent chains, such as several accumulators, so that an instruction does not need the result \
     of the one before. More waves on each SIMD do the same.",
);

fn find(case: &Case<'_>) -> Option<Draft> {
    // A stall is exposed only while no wave uses the vector or the matrix unit.
    let mut claim = case.claim_all(case.of_unit(Unit::Vector).chain(case.of_unit(Unit::Matrix)));
    let stall_share = claim.share;
    claim.share *= 1.0 - case.covered_share();
    let pc = claim.place()?;
    let message = format!(
        "Arithmetic instructions such as {} at {} stall for {} of wave time while the SIMD computes nothing.",
        case.mnemonic(pc),
        case.address(pc),
        percent(stall_share),
    );
    Some(Draft { claim, evidence: vec![("stall_share", stall_share)], message, remedy: REMEDY })
}
