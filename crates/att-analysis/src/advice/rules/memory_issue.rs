//! Vector-memory instructions stall at issue, because the path to memory is full.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{decimal, percent, whole};

pub(super) const RULE: Rule = Rule {
    relieves: &[Unit::VectorMemory],
    ..Rule::new("memory_issue", "Accesses queue up on the way to memory", find)
};

const REMEDY: Remedy = Remedy::general(
    "Only fewer accesses help. Move fewer bytes, use the widest accesses, and make each cover whole \
     cache lines.",
)
.in_hip("a larger tile reuses more of what it loads.")
.in_triton_and_gluon("larger blocks reuse more of what they load, as far as LDS has room for them.");

const FOR_BURSTS: Remedy = REMEDY
    .with_general(
        "The path has room, but the accesses come all at once. Spread them among the arithmetic, and make each cover \
         whole cache lines.",
    )
    .in_hip("`__builtin_amdgcn_sched_group_barrier` interleaves loads with arithmetic.");

/// A stall shorter than this on average is the ordinary pace of the unit.
const MIN_STALL_CYCLES: f64 = 16.0;

/// With the path in use for this much of the time, waves that get to it sooner mostly stall for longer.
const FULL_SHARE: f64 = 0.5;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let accesses = case.of_unit(Unit::VectorMemory);
    let executions: f64 = accesses.clone().map(|pc| case.executions(pc)).sum();
    let stall_share = case.stall_share(accesses.clone());
    let stall = (stall_share * case.wave_cycles / executions.max(1.0)).round();
    if stall < MIN_STALL_CYCLES {
        return None;
    }
    let busy_share = case.usage.busy(Unit::VectorMemory);
    let bytes_per_cycle = case.usage.traffic?.bytes_per_cycle;
    let mut message = format!(
        "The mean access to memory stalls {} cycles at issue, {} of wave time in all. The path to memory is in use \
         {} of the time.",
        whole(stall),
        percent(stall_share),
        percent(busy_share),
    );
    if let Some(bytes) = bytes_per_cycle {
        message += &format!(" It moves {} bytes a cycle if all lanes are active.", decimal(bytes));
    }
    if busy_share >= FULL_SHARE {
        message += " Hiding other latency will gain little.";
    }
    let mut evidence = evidence![stall_cycles: stall, stall_share, busy_share];
    evidence.extend(bytes_per_cycle.map(|bytes| ("bytes_per_cycle", bytes.into())));
    Some(Proposal {
        claim: case.claim_all(accesses),
        evidence,
        message,
        remedy: if busy_share >= FULL_SHARE { REMEDY } else { FOR_BURSTS },
    })
}
