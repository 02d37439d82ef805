//! LDS instructions stall at issue, because more are sent than LDS takes.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{decimal, percent};

pub(super) const RULE: Rule = Rule {
    relieves: &[Unit::Lds],
    ..Rule::new("lds_issue", "LDS gets more accesses than it takes", find)
};

const REMEDY: Remedy = Remedy::general(
    "Use fewer and wider LDS accesses, avoid bank conflicts, or spread the accesses among the \
     arithmetic.",
)
.in_hip(
    "access LDS as `float4`, in an array that is aligned to 16 bytes, and let each wave keep a \
     larger tile in registers.",
)
.in_triton_and_gluon(
    "fewer warps with a larger part of the block each read less from LDS, and so do fewer changes \
     of layout.",
);

const FOR_WIDE: Remedy = Remedy::general(
    "The costliest is as wide as an access can be. Spread them among the arithmetic, check that the lanes of each use different \
     banks, or let each wave keep a larger tile in registers so that it reads less.",
);

/// No access to LDS moves more for each lane.
const WIDEST_BYTES: u32 = 16;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let accesses = case.of_unit(Unit::Lds);
    let executions: f64 = accesses.clone().map(|pc| case.executions(pc)).sum();
    let stall_share = case.stall_share(accesses.clone());
    let stall = stall_share * case.wave_cycles / executions.max(1.0);
    let claim = case.claim_all(accesses);
    let pc = claim.place()?;
    let message = format!(
        "The mean LDS instruction stalls {} cycles at issue, {} of wave time in all, and most at {}.",
        decimal(stall),
        percent(stall_share),
        case.name(pc),
    );
    let evidence = evidence![stall_cycles: stall, stall_share];
    let is_wide = case.access(pc).and_then(|access| access.bytes) >= Some(WIDEST_BYTES);
    Some(Proposal { claim, evidence, message, remedy: if is_wide { FOR_WIDE } else { REMEDY } })
}
