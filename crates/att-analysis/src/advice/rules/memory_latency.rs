//! Waves wait for memory, and no earlier rule finds a fault in how they load.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::limits::is_held_by_memory;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{decimal, whole};

pub(super) const RULE: Rule = Rule::new("memory_latency", "Waves wait for memory", find);

const REMEDY: Remedy = Remedy::general(
    "Have more bytes in flight, with wider or more loads before each wait, or find more of them in a cache.",
);

const FOR_UNKNOWN_PEAK: Remedy = Remedy::general(
    "Hold the kernel's bytes a second against the GPU's peak, which this capture does not give. Near the peak, only \
     moving fewer bytes helps. Below it, have more bytes in flight, with wider or more loads before each wait.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    if case.is_memory_path_saturated() {
        return None;
    }
    let mut waits = case.waits_for(|pc| case.unit(pc) == Some(Unit::VectorMemory));
    // Before a loop that loads, the wait for the first tile is one round trip however much is in flight.
    if waits.iter().any(|&(pc, cycles)| cycles > 0 && case.looped.contains(&pc)) {
        waits.retain(|(pc, _)| case.looped.contains(pc));
    }
    // Nothing comes before a wave's first loads. Only where waves come in rounds can each have more of them.
    let first_cycles = |pc| {
        case.overview
            .delays
            .sites
            .get(&pc)
            .and_then(|site| site.loads.as_ref())
            .map_or(0, |loads| loads.first.cycles)
    };
    for (pc, cycles) in &mut waits {
        if case.looped.contains(pc) || !case.has_rounds() {
            *cycles -= first_cycles(*pc);
        }
    }
    waits.retain(|&(pc, _)| case.is_unexplained(pc));
    let claim = case.claim(waits);
    let awaited = case.awaited(&claim, Unit::VectorMemory)?;
    let traffic = case.usage.traffic?;
    let mut message = format!(
        "Accesses such as {} are waited for {} cycles after their issue, and take {}.{}",
        case.name(awaited.pc),
        whole(awaited.distance),
        whole(awaited.latency),
        awaited.averaging_note(case),
    );
    let mut evidence =
        evidence![distance_cycles: awaited.distance, latency_cycles: awaited.latency];
    if let Some((in_flight, per_cycle)) = traffic.bytes_in_flight.zip(traffic.bytes_per_cycle) {
        message += &format!(
            " The traced waves of a compute unit have at most {} bytes in flight and move {} a cycle, if all lanes are active.",
            whole(in_flight),
            decimal(per_cycle),
        );
        evidence.extend(evidence![bytes_in_flight: in_flight.round(), bytes_per_cycle: per_cycle]);
    }
    let is_in_doubt = case.machine.product.is_none() && is_held_by_memory(case);
    let remedy = if is_in_doubt { FOR_UNKNOWN_PEAK } else { REMEDY };
    Some(Proposal { claim, evidence, message, remedy })
}
