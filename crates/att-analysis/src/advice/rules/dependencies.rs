//! Arithmetic stalls although its unit is free, because it needs the result of an instruction just before.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::percent;

pub(super) const RULE: Rule = Rule::new("dependencies", "Each result is needed at once", find);

const REMEDY: Remedy = Remedy::general(
    "Interleave independent chains, so that an instruction does not need the result of the one \
     before. Several accumulators do that, but round a sum differently. More waves on each SIMD \
     also help.",
);

/// A few stalls outside any loop are no chain. Those of a wave's first instructions come from the launch of
/// other waves, which fills their registers.
const MIN_UNROLLED_PLACES: usize = 32;

fn find(case: &Case<'_>) -> Option<Proposal> {
    // A stall is unfilled only while no wave uses the vector or the matrix unit.
    let arithmetic = case.of_unit(Unit::Vector).chain(case.of_unit(Unit::Matrix));
    let mut claim = case.claim_all(arithmetic.filter(|&pc| case.is_recurring(pc)));
    if case.looped.is_empty() && claim.places.len() < MIN_UNROLLED_PLACES {
        return None;
    }
    let stall_share = claim.share;
    claim.share *= 1.0 - case.covered_share();
    let pc = claim.place()?;
    let message = format!(
        "Arithmetic instructions such as {} stall for {} of wave time while the SIMD computes nothing.",
        case.name(pc),
        percent(stall_share),
    );
    Some(Proposal { claim, evidence: evidence![stall_share], message, remedy: REMEDY })
}
