//! Waves wait for memory, and no earlier rule finds a fault in how they load.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{decimal, whole};

pub(super) const RULE: Rule = Rule::new("memory_latency", find);

const REMEDY: Remedy = Remedy::general(
    "Have more bytes in flight, with wider or more loads before each wait, or find more of them in a cache. If \
     the GPU's bandwidth is already used up, only moving fewer bytes helps.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let waits = case.waits_for(|pc| case.unit(pc) == Some(Unit::VectorMemory));
    let claim = case.claim(waits);
    let awaited = case.awaited(&claim, Unit::VectorMemory)?;
    let traffic = case.usage.traffic?;
    let mut message = format!(
        "Accesses such as {} at {} are waited for {} cycles after their issue, and take {}.",
        case.mnemonic(awaited.pc),
        case.address(awaited.pc),
        whole(awaited.distance),
        whole(awaited.latency),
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
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
