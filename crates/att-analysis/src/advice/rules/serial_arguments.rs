//! A wave waits for some of its arguments before it asks for the next.

use att_stream::Pc;
use att_stream::isa::{Operands, Register, Unit};

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{counted, percent, whole};

pub(super) const RULE: Rule =
    Rule::new("serial_arguments", "Arguments are loaded one after another", find);

const REMEDY: Remedy = Remedy::general(
    "Load all arguments at the start, before any wait or branch, and pass fewer and smaller ones so that they share \
     cache lines. On gfx942 and gfx950, LLVM's `-amdgpu-kernarg-preload-count` has the first few arrive in registers.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let waits = case.argument_waits();
    let (&(first, _), later) = waits.split_first()?;
    // Loads through the same pointer as the first do not depend on what that one brings.
    let pointer = pointer_of(case, scalar_sources(case, first).next()?);
    let is_independent =
        |wait: Pc| scalar_sources(case, wait).all(|load| pointer_of(case, load) == pointer);
    let later = Vec::from_iter(later.iter().copied().filter(|&(wait, _)| is_independent(wait)));
    let claim = case.claim(later.iter().copied());
    let awaited = case.awaited(&claim, Unit::ScalarMemory)?;
    let cycles: f64 = later.iter().map(|&(_, cycles)| cycles as f64).sum();
    let wait_cycles = (cycles / case.waves()).round();
    let message = format!(
        "Scalar loads such as {} go through the same pointer as the first ones, but are issued only after the wait \
         for those. That adds {} and {} cycles to each wave, {} of wave time.",
        case.name(awaited.pc),
        counted(later.len() as u64, "wait"),
        whole(wait_cycles),
        percent(cycles / case.wave_cycles),
    );
    Some(Proposal {
        claim,
        evidence: evidence![later_waits: later.len() as u64, wait_cycles],
        message,
        remedy: REMEDY,
    })
}

fn scalar_sources(case: &Case<'_>, wait: Pc) -> impl Iterator<Item = Pc> {
    let sources = case.sources(wait).iter().map(|source| source.pc);
    sources.filter(|&pc| case.unit(pc) == Some(Unit::ScalarMemory))
}

fn pointer_of(case: &Case<'_>, load: Pc) -> Vec<Register> {
    Operands::of(&case.text(load)).read
}
