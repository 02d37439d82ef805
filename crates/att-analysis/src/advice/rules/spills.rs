//! Registers are kept in scratch memory.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{counted, whole};

pub(super) const RULE: Rule = Rule { relieves: &[Unit::VectorMemory], ..Rule::new("spills", find) };

const REMEDY: Remedy = Remedy::general(
    "Keep fewer values alive at once, or allow each wave more registers.",
)
.in_hip(
    "give `__launch_bounds__` the largest workgroup that you launch, shrink the tile, and index \
     no local array with a variable.",
)
.in_triton_and_gluon("use smaller blocks or more `num_warps`, and remove any `waves_per_eu`.");

fn find(case: &Case<'_>) -> Option<Proposal> {
    let scratch =
        case.of_unit(Unit::VectorMemory).filter(|&pc| case.mnemonic(pc).starts_with("scratch_"));
    let scratch = Vec::from_iter(scratch);
    let at_issue = scratch.iter().map(|&pc| (pc, case.stalls(pc).cycles));
    let claim = case.claim(at_issue.chain(case.waits_for(|pc| scratch.binary_search(&pc).is_ok())));
    let executions: f64 = scratch.iter().map(|&pc| case.executions(pc)).sum();
    let per_wave = executions / case.overview.profile.waves.max(1) as f64;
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
