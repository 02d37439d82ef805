//! A wait empties the queue of loads, although an earlier wait was content to leave some in flight.

use crate::measures::LoadWait;
use crate::model::effects;
use att_stream::Pc;
use att_stream::isa::{Counter, Operands, Unit};

use super::Rule;
use crate::advice::case::MAX_FOLLOWED;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::whole;

pub(super) const RULE: Rule =
    Rule::new("needless_drain", "A wait drains loads that could stay in flight", find);

const FOR_REGISTERS: Remedy = Remedy::general(
    "Nothing uses what these loads return before the next wait. Make this wait leave the same \
     loads in flight as the earlier one, and wait for the last of them after the loop.",
);

/// A trace has no addresses, so it cannot show which buffer a read uses.
const FOR_LDS: Remedy = Remedy::general(
    "In the source, see which buffer is read from LDS after this wait. If the loads in flight fill \
     another buffer, make this wait leave them in flight, as the earlier one does. If they fill the \
     same buffer, the wait has to stay.",
)
.in_hip(
    "give each buffer a `__shared__` array of its own, so that the compiler can tell them apart. \
     `__syncthreads()` also waits for every load. In its place write `asm volatile(\"s_waitcnt \
     vmcnt(N) lgkmcnt(0)\\ns_barrier\" ::: \"memory\")`, where \
     N counts the load instructions that were issued after those of the tile that is read next. \
     In the last steps of the loop there are fewer.",
)
.in_triton_and_gluon(
    "the compiler adds such a wait if it cannot tell that an LDS read and the loads in flight use \
     different buffers: look for a read beside those of the pipelined tiles, such as a change of \
     layout.",
);

/// Parts of the mnemonics that write back or invalidate a cache. The wait before one is part of a fence.
const CACHE_CONTROLS: [&str; 2] = ["_inv", "_wb"];

fn find(case: &Case<'_>) -> Option<Proposal> {
    let drains = |(pc, wait): (Pc, &LoadWait)| (pc, wait.drains.cycles);
    let suspects = case.costly_load_waits();
    let needless = case.load_waits().filter(|&(pc, wait)| {
        wait.drains.cycles > 0 && suspects.contains(&pc) && is_needless(case, pc, wait.earlier_wait)
    });
    let needless = Vec::from_iter(needless);
    let claim = case.claim(needless.iter().copied().map(drains));
    let &(pc, wait) = needless.iter().find(|&&(pc, _)| Some(pc) == claim.place())?;
    let mean = |cycles: i64, count: f64| (cycles as f64 / count.max(1.0)).round();
    let stall = mean(wait.drains.cycles, wait.drains.executions as f64);
    let earlier = wait.earlier_wait;
    let earlier_stall = mean(case.overview.profile.sums(earlier).stall, case.executions(earlier));
    let message = format!(
        "The wait at {} leaves loads in flight and takes {} cycles. With no load between, the wait at {} \
         then empties the queue and takes {}.",
        case.address(earlier),
        whole(earlier_stall),
        case.address(pc),
        whole(stall),
    );
    let evidence = evidence![wait_cycles: stall, earlier_wait_address: earlier.address, earlier_wait_cycles: earlier_stall];
    let fills_lds = case.sources(pc).iter().any(|source| case.is_load_into_lds(source.pc));
    let remedy = if fills_lds { FOR_LDS } else { FOR_REGISTERS };
    Some(Proposal { claim, evidence, message, remedy })
}

/// Compilers also count down from wait to wait as each load's result is needed. That is no fault, and
/// without such a wait the kernel would compute something else.
fn is_needless(case: &Case<'_>, wait: Pc, earlier: Pc) -> bool {
    // A wait for a store orders it before what follows, which other waves can rely on.
    let awaited = case.sources(wait).iter().map(|source| source.pc);
    let awaited = Vec::from_iter(awaited.filter(|&pc| case.unit(pc) == Some(Unit::VectorMemory)));
    if !awaited.iter().all(|&pc| case.is_load(pc)) {
        return false;
    }
    let (to_lds, to_registers): (Vec<Pc>, Vec<Pc>) =
        awaited.iter().partition(|&&pc| case.is_load_into_lds(pc));

    // The next wait for loads would have to wait for them in its place.
    let is_before_next_wait = |&pc: &Pc| pc != earlier && !case.is_load_wait(pc);
    let after = Vec::from_iter(case.following(wait).take_while(is_before_next_wait));
    let is_cache_control =
        |&pc: &Pc| CACHE_CONTROLS.iter().any(|part| case.mnemonic(pc).contains(part));
    if after.iter().any(is_cache_control) || uses_a_result(case, &after, &to_registers) {
        return false;
    }
    to_lds.is_empty() || is_for_a_later_tile(case, wait, earlier, &after)
}

fn uses_a_result(case: &Case<'_>, instructions: &[Pc], loads: &[Pc]) -> bool {
    let operands = |pc: Pc| Operands::of(&case.text(pc));
    let results = Vec::from_iter(loads.iter().flat_map(|&pc| operands(pc).written));
    instructions.iter().any(|&pc| {
        let Operands { written, read, stored, .. } = operands(pc);
        // The data of a later load arrives after that of an earlier one. Any other write could come first.
        let overwritten = written.iter().filter(|_| !case.is_load(pc));
        overwritten.chain(&read).chain(&stored).any(|register| results.contains(register))
    })
}

/// Whether the loads into LDS that `wait` waits for seem to fill another buffer than the one that is read
/// `after` it.
fn is_for_a_later_tile(case: &Case<'_>, wait: Pc, earlier: Pc, after: &[Pc]) -> bool {
    let is_read = |pc: &Pc| case.unit(*pc) == Some(Unit::Lds);
    let is_barrier = |pc: &Pc| case.is_barrier(*pc);
    let round = Vec::from_iter(case.following(earlier));
    let between = &round[..round.iter().position(|&pc| pc == wait).unwrap_or(round.len())];

    // Loads into LDS are counted down on purpose if each wait is followed by a barrier and by reads.
    let has_own_barrier = after.iter().take_while(|pc| !is_read(pc)).any(is_barrier);
    if between.iter().any(is_read) && has_own_barrier {
        return false;
    }

    // For profiling, a compiler can turn one wait into a row that counts down. That still is one wait.
    let waits = effects(case.code(), earlier, case.overview.generation).waits;
    let Some(&(_, left)) = waits.iter().find(|&&(counter, _)| counter == Counter::Load) else {
        return false;
    };
    let left = left as usize;
    if between.is_empty() && left <= 1 {
        return false;
    }

    // Without a loop there is no telling which loads belong together.
    if case.loop_around(earlier).is_none() {
        return false;
    }
    // Going back from the earlier wait, the loads that it leaves in flight must be whole tiles. So a barrier,
    // or the end of a step, lies between the oldest of them and the load before it.
    let mut backward = round.iter().rev().cycle().take(MAX_FOLLOWED);
    let oldest = backward.by_ref().filter(|&&pc| case.is_load(pc)).nth(left.saturating_sub(1));
    let mut until_next_load = backward.take_while(|&&pc| !case.is_load(pc));
    oldest.is_some() && until_next_load.any(|pc| is_barrier(pc) || *pc == wait)
}
