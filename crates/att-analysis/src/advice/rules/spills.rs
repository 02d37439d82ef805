//! Registers are kept in scratch memory.

use std::collections::BTreeSet;

use att_stream::Pc;
use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{counted, whole};

pub(super) const RULE: Rule = Rule {
    relieves: &[Unit::VectorMemory],
    ..Rule::new("spills", "Registers spill to memory", find)
};

const REMEDY: Remedy = Remedy::general(
    "Keep fewer values alive at once, or allow each wave more registers.",
)
.in_hip(
    "give `__launch_bounds__` the largest workgroup that you launch, shrink the tile, and index \
     no local array with a variable.",
)
.in_triton_and_gluon("use smaller blocks or more `num_warps`, and remove any `waves_per_eu`.");

/// Whether the waves spill again and again. That upsets their timing, so that it shows little else.
pub(in crate::advice) fn spills_recur(case: &Case<'_>) -> bool {
    scratch_accesses(case).iter().any(|&pc| case.is_recurring(pc))
}

fn find(case: &Case<'_>) -> Option<Proposal> {
    let scratch = scratch_accesses(case);
    let at_issue = scratch.iter().map(|&pc| (pc, case.stalls(pc).cycles));
    let is_scratch = |pc: Pc| scratch.binary_search(&pc).is_ok();
    // Loads complete in order, so the wait for a value that was just reloaded is also for all loads before it.
    let whole_if_reloaded = |(wait, cycles): (Pc, i64)| {
        let latest = case.sources(wait).iter().min_by_key(|source| source.distance.quantile(0.5));
        let is_for_reload =
            latest.is_some_and(|source| is_scratch(source.pc) && case.is_load(source.pc));
        // A value that is loaded only to be spilled has to be waited for at once.
        let is_for_spill =
            case.following(wait).next().is_some_and(|next| is_scratch(next) && !case.is_load(next));
        (wait, if is_for_reload || is_for_spill { case.stalls(wait).cycles } else { cycles })
    };
    let claim =
        case.claim(at_issue.chain(case.waits_for(is_scratch).into_iter().map(whole_if_reloaded)));
    let executions: f64 = scratch.iter().map(|&pc| case.executions(pc)).sum();
    let per_wave = executions / case.waves();
    let mut evidence = evidence![scratch_accesses_per_wave: per_wave];
    let mut message = format!(
        "Each wave makes {} accesses to scratch memory, and waits for them.",
        whole(per_wave)
    );
    if let Some(spills @ 1..) = case.overview.resources.vgpr_spills {
        evidence.push(("vgpr_spills", spills.into()));
        message += &format!(" The compiler counted {}.", counted(spills.into(), "spill"));
    }
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}

/// In order of address.
fn scratch_accesses(case: &Case<'_>) -> Vec<Pc> {
    let accesses = case.of_unit(Unit::VectorMemory);
    let resources = &case.overview.resources;
    let may_use_buffers =
        resources.target.is_none_or(|target| target.behaviour().spills_through_buffers)
            && resources.scratch_bytes != Some(0);
    // The descriptor of scratch memory adds each lane's place by itself. Only with that does it make sense for all
    // lanes to store without an address of their own.
    let mut descriptors = BTreeSet::new();
    for text in accesses.clone().filter(|_| may_use_buffers).map(|pc| case.text(pc)) {
        if let ["off", descriptor, ..] = buffer_operands(&text)[..]
            && text.starts_with("buffer_store")
        {
            descriptors.insert(descriptor.to_owned());
        }
    }
    let is_scratch = |&pc: &Pc| {
        let text = case.text(pc);
        text.starts_with("scratch_")
            || buffer_operands(&text).get(1).is_some_and(|&own| descriptors.contains(own))
    };
    accesses.filter(is_scratch).collect()
}

/// The address, the descriptor and the offset of a buffer instruction. Any other has none.
fn buffer_operands(text: &str) -> Vec<&str> {
    text.split(", ").skip(1).filter(|_| text.starts_with("buffer_")).collect()
}
