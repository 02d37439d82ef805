//! Waves do so little that starting and ending them takes much of their time.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::whole;

pub(super) const RULE: Rule = Rule { is_about_whole: true, ..Rule::new("short_waves", find) };

const REMEDY: Remedy = Remedy::general(
    "Give each wave more to do, or fuse this kernel with its neighbours. No single instruction is \
     at fault.",
)
.in_hip("let each thread loop over several elements.")
.in_triton_and_gluon("use larger blocks, or a persistent kernel that loops over tiles.");

fn find(case: &Case<'_>) -> Option<Proposal> {
    let delays = &case.overview.delays;
    let mut arguments = case.waits_for(|pc| case.unit(pc) == Some(Unit::ScalarMemory));
    arguments.retain(|&(pc, cycles)| cycles > 0 && !case.looped.contains(&pc));
    let waves = case.overview.profile.waves.max(1) as f64;
    let argument_cycles =
        (arguments.iter().map(|&(_, cycles)| cycles as f64).sum::<f64>() / waves).round();
    let launch_cycles = (delays.launches.cycles as f64 / waves).round();
    let ending_cycles = (delays.endings.cycles as f64 / waves).round();
    let lifetime = (case.wave_cycles / waves).round();

    let mut claim = case.claim(arguments);
    claim.share +=
        (delays.launches.unfilled as f64 + delays.endings.unfilled as f64) / case.wave_cycles;
    claim.places.clear();
    let message = format!(
        "Of a wave's {} cycles, {} go into its launch, {} into waits for scalar loads \
         such as its arguments, and {} after its last instruction, until its stores are done and it has ended.",
        whole(lifetime),
        whole(launch_cycles),
        whole(argument_cycles),
        whole(ending_cycles),
    );
    let evidence = evidence![lifetime_cycles: lifetime, launch_cycles, scalar_wait_cycles: argument_cycles, ending_cycles];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
