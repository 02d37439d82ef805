//! A load that is needed at once is issued after prefetches. Loads complete in order, so its wait is for all of them.

use att_stream::Pc;
use att_stream::isa::Operands;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{counted, percent, whole};

pub(super) const RULE: Rule =
    Rule::new("behind_prefetch", "A load that is needed now waits behind prefetches", find);

const REMEDY: Remedy = Remedy::general(
    "Issue this load before the prefetches, so that its wait can leave them in flight. Better still, load it one \
     step ahead too.",
);

/// A result that is used within so many instructions of the wait is what the wait is for. One that is not used within
/// the greater number is a prefetch.
const NEEDED_WITHIN: usize = 8;
const PREFETCH_BEYOND: usize = 64;

struct Overtaking {
    needed: Pc,
    prefetches: u64,
}

fn find(case: &Case<'_>) -> Option<Proposal> {
    let mut waits = case.costly_load_waits();
    waits.retain(|&pc| case.looped.contains(&pc) && overtaking(case, pc).is_some());
    let claim = case.claim_all(waits.iter().copied());
    let pc = claim.place()?;
    let Overtaking { needed, prefetches } = overtaking(case, pc)?;
    let wait_cycles = (case.stalls(pc).cycles as f64 / case.executions(pc).max(1.0)).round();
    let wait_share = case.stall_share(waits.into_iter());
    let message = format!(
        "The wait at {} is for {}, whose result is used at once. Loads complete in order, so it also waits for {} \
         issued just before, whose data is not needed yet. It takes {} cycles, and such waits {} of wave time.",
        case.address(pc),
        case.name(needed),
        counted(prefetches, "load"),
        whole(wait_cycles),
        percent(wait_share),
    );
    Some(Proposal {
        claim,
        evidence: evidence![prefetches, wait_cycles, wait_share],
        message,
        remedy: REMEDY,
    })
}

fn overtaking(case: &Case<'_>, wait: Pc) -> Option<Overtaking> {
    let after = Vec::from_iter(case.following(wait).take(PREFETCH_BEYOND));
    let next = Vec::from_iter(after.iter().map(|&pc| Operands::of(&case.text(pc))));
    let first_use = |load: Pc| {
        if case.is_load_into_lds(load) {
            return after.iter().position(|&pc| case.is_barrier(pc));
        }
        let results = Operands::of(&case.text(load)).written;
        next.iter().position(|own| {
            own.read.iter().chain(&own.stored).any(|register| results.contains(register))
        })
    };

    // The loads since the wait before that this one waits for, the latest first.
    let is_awaited =
        |pc: &Pc| case.is_load(*pc) && case.sources(wait).iter().any(|source| source.pc == *pc);
    let recent = case.preceding(wait).take_while(|&pc| !case.is_load_wait(pc));
    let loads = Vec::from_iter(recent.filter(is_awaited));
    let (&needed, earlier) = loads.split_first()?;
    if case.is_load_into_lds(needed) || first_use(needed)? >= NEEDED_WITHIN {
        return None;
    }
    let prefetches = earlier.iter().filter(|&&load| first_use(load).is_none()).count();
    // Otherwise the wait would be about as long in any order.
    (2 * prefetches >= loads.len()).then_some(Overtaking { needed, prefetches: prefetches as u64 })
}
