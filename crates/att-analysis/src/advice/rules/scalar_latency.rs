//! A loop waits for scalar loads.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::whole;

pub(super) const RULE: Rule = Rule::new("scalar_latency", "A loop waits for scalar loads", find);

const REMEDY: Remedy = Remedy::general(
    "Load the values that do not change before the loop, the others one iteration ahead, and \
     several in one instruction.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let mut waits = case.waits_for(|pc| case.unit(pc) == Some(Unit::ScalarMemory));
    // Elsewhere they are the kernel's arguments, which other rules count.
    waits.retain(|&(pc, cycles)| cycles > 0 && case.looped.contains(&pc));
    let claim = case.claim(waits);
    let awaited = case.awaited(&claim, Unit::ScalarMemory)?;
    let message = format!(
        "Within a loop, scalar loads such as {} are waited for {} cycles after their issue, and take {}.{}",
        case.name(awaited.pc),
        whole(awaited.distance),
        whole(awaited.latency),
        awaited.averaging_note(case),
    );
    let evidence = evidence![distance_cycles: awaited.distance, latency_cycles: awaited.latency];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
