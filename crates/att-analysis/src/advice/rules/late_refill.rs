//! After a wait has emptied the queue of loads, the next loads are long in coming.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::{grouped, whole};

pub(super) const RULE: Rule = Rule::new("late_refill", "The next loads are issued late", find);

const REMEDY: Remedy = Remedy::general(
    "Issue the next loads straight after the wait, and compute their addresses before it. A load \
     into LDS must stay behind the barrier that frees its buffer.",
)
.in_hip("move them up in the source, and hold them there with `__builtin_amdgcn_sched_barrier(0)`.")
.in_triton_and_gluon(
    "advance the pointers by a constant in place of computing offsets and masks anew, and load \
     before anything else in the loop.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let waits = case.recurring_load_waits();
    let mut claim = case.claim(waits.iter().map(|&(pc, wait)| (pc, wait.late_cycles)));
    let awaited = case.awaited(&claim, Unit::VectorMemory)?;

    // The cycles are saved where the late loads are waited for, but the loads belong after the wait that
    // emptied the queue. In a loop that is mostly the same one.
    let gaps = waits.iter().map(|&(pc, wait)| {
        (pc, wait.late_refills.mean().unwrap_or(0.0) * wait.late_refills.count() as f64)
    });
    claim.places = Claim::of(gaps, case.wave_cycles).places;
    let (pc, wait) = case.load_waits().find(|&(pc, _)| Some(pc) == claim.place())?;
    let gap = wait.late_refills.quantile(0.5)?;
    let instructions = wait.late_instructions / wait.late_refills.count();
    let message = format!(
        "After the wait at {} has emptied the queue of loads, {} cycles and {} instructions pass before the \
         next load. The wave then has to wait for that load, which takes {} cycles.",
        case.address(pc),
        grouped(gap),
        grouped(instructions),
        whole(awaited.latency),
    );
    let evidence = evidence![refill_cycles: gap as f64, refill_instructions: instructions as f64, latency_cycles: awaited.latency];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
