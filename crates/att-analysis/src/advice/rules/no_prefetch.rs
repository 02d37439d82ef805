//! A wave waits for its loads as soon as it has issued them, again and again.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{percent, whole};

pub(super) const RULE: Rule = Rule::new("no_prefetch", "Loads are not issued ahead", find);

const REMEDY: Remedy = Remedy::general(
    "Issue the loads for the next step before working on this one (double buffering), and skip or \
     clamp those after the last step. Where an address depends on the load before, only more \
     waves can cover the wait.",
)
.in_hip(
    "load the next tile into other registers before the work on the current one, and hold that \
     order with `__builtin_amdgcn_sched_barrier(0)`.",
)
.in_triton(
    "loop with `tl.range(..., num_stages=2)`, since the kernel's own `num_stages` pipelines only \
     loads that feed a `tl.dot`, and keep the loads out of branches.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    if case.is_memory_path_saturated() {
        return None;
    }
    let mut waits = case.recurring_load_waits();
    waits.retain(|&(pc, _)| case.is_unexplained(pc));
    let claim = case.claim(waits.iter().map(|&(pc, wait)| (pc, wait.at_once.cycles)));
    let awaited = case.awaited(&claim, Unit::VectorMemory)?;
    let wait_share =
        waits.iter().map(|(_, wait)| wait.at_once.cycles as f64).sum::<f64>() / case.wave_cycles;
    // On gfx9 a wait for loads also waits for the stores among them, one of which can be the last to return.
    let accesses = if case.mnemonic(awaited.pc).contains("load") { "Loads" } else { "Accesses" };
    let message = format!(
        "{accesses} such as {} are waited for {} cycles after their issue, with next to no work between, and \
         return after {}.{} Those waits take {} of wave time.",
        case.name(awaited.pc),
        whole(awaited.distance),
        whole(awaited.latency),
        awaited.averaging_note(case),
        percent(wait_share),
    );
    let evidence =
        evidence![distance_cycles: awaited.distance, latency_cycles: awaited.latency, wait_share];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
