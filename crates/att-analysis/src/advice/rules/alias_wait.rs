//! The compiler waits for loads into LDS before a read from LDS, because it cannot tell their buffers apart.

use att_stream::Pc;
use att_stream::isa::{Counter, Direction, Operands, Unit};

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::model::effects;
use crate::words::{counted, percent, whole};

pub(super) const RULE: Rule = Rule {
    is_certain: true,
    ..Rule::new("alias_wait", "The compiler waits for loads that an LDS read may alias", find)
};

const REMEDY: Remedy = Remedy::general(
    "If the read is of another buffer than the loads fill, let the compiler see that: make each buffer an LDS \
     variable of its own, or give the accesses alias scopes, and choose no buffer by a value that is known only at \
     run time. Or issue the loads after the last read of the step. If it is the same buffer, the wait has to stay.",
)
.in_hip("give each buffer a `__shared__` array of its own, and unroll the loop so that each step names its array. \
     Then check that each barrier still has the wait for its tile before it.");

fn find(case: &Case<'_>) -> Option<Proposal> {
    let mut waits = case.costly_load_waits();
    waits.retain(|&pc| aliased_read(case, pc).is_some());
    let claim = case.claim_all(waits.iter().copied());
    let pc = claim.place()?;
    let awaited = case.awaited(&claim, Unit::VectorMemory)?;
    let wait_cycles = (case.stalls(pc).cycles as f64 / case.executions(pc).max(1.0)).round();
    let wait_share = case.stall_share(waits.iter().copied());
    let message = format!(
        "The wait at {} stands between loads into LDS, such as {}, and {}, with no barrier between them. Compilers \
         add such a wait where the two may alias. It takes {} cycles. In all, {} of this kind take {} of wave time.",
        case.address(pc),
        case.name(awaited.pc),
        case.name(aliased_read(case, pc)?),
        whole(wait_cycles),
        counted(waits.len() as u64, "wait"),
        percent(wait_share),
    );
    let evidence = evidence![waits: waits.len() as u64, wait_cycles, wait_share];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}

/// The read from LDS for whose sake the wait is there. A wait that an author writes is followed by a barrier, since
/// other waves load parts of the tile too.
fn aliased_read(case: &Case<'_>, wait: Pc) -> Option<Pc> {
    let drains =
        effects(case.code(), wait, case.overview.generation).waits.contains(&(Counter::Load, 0));
    let next = case.following(wait).next()?;
    let is_read =
        case.unit(next) == Some(Unit::Lds) && case.access(next)?.direction == Direction::Load;
    let address = Operands::of(&case.text(next)).read;
    let brings_address =
        |load: Pc| Operands::of(&case.text(load)).written.iter().any(|own| address.contains(own));
    if !drains || !is_read || case.sources(wait).iter().any(|source| brings_address(source.pc)) {
        return None;
    }
    let is_awaited = |pc: Pc| case.sources(wait).iter().any(|source| source.pc == pc);
    let mut since_barrier = case.preceding(wait).take_while(|&pc| !case.is_barrier(pc));
    since_barrier.any(|pc| case.is_load_into_lds(pc) && is_awaited(pc)).then_some(next)
}
