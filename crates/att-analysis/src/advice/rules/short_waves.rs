//! Waves do so little that starting and ending them takes much of their time.

use super::{Rule, Scope};
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::whole;

pub(super) const RULE: Rule = Rule {
    scope: Scope::Waves,
    shortens_latency: true,
    ..Rule::new("short_waves", "Starting and ending takes much of the time", find)
};

const REMEDY: Remedy =
    Remedy::general("Give each wave more to do, or fuse this kernel with its neighbours.")
        .in_hip("let each thread loop over several elements.")
        .in_triton_and_gluon("use larger blocks, or a persistent kernel that loops over tiles.");

/// Longer waves would be even fewer, and leave more of the GPU idle.
const FOR_ONE_ROUND: Remedy = Remedy::general(
    "The kernel is too short for its launch. Fuse it with its neighbours, or batch several calls into one.",
);

/// Every kernel has to start and end. Below this share, no change to the grid is worth it.
const MIN_SHARE: f64 = 0.15;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let delays = &case.overview.delays;
    let arguments = case.argument_waits();
    let waves = case.waves();
    let argument_cycles =
        (arguments.iter().map(|&(_, cycles)| cycles as f64).sum::<f64>() / waves).round();
    let launch_cycles = (delays.launches.cycles as f64 / waves).round();
    let ending_cycles = (delays.endings.cycles as f64 / waves).round();
    let lifetime = (case.wave_cycles / waves).round();

    let mut claim = case.claim(arguments);
    claim.share +=
        (delays.launches.unfilled as f64 + delays.endings.unfilled as f64) / case.wave_cycles;
    claim.places.clear();
    if claim.share < MIN_SHARE {
        return None;
    }
    let mut message = format!(
        "Of a wave's {} cycles, {} go into its launch, {} into waits for scalar loads \
         such as its arguments, and {} after its last instruction, until its stores are done and it has ended.",
        whole(lifetime),
        whole(launch_cycles),
        whole(argument_cycles),
        whole(ending_cycles),
    );
    let first_loads = case.load_waits().map(|(pc, wait)| (pc, wait.first.cycles));
    if let Some((pc, cycles)) = first_loads.max_by_key(|&(_, cycles)| cycles)
        && cycles as f64 >= MIN_SHARE * case.wave_cycles
    {
        message += &format!(
            " Another {} go into the wait at {} for its first loads, which no change to the kernel can issue much sooner.",
            whole(cycles as f64 / waves),
            case.address(pc),
        );
    }
    let evidence = evidence![lifetime_cycles: lifetime, launch_cycles, scalar_wait_cycles: argument_cycles, ending_cycles];
    Some(Proposal {
        claim,
        evidence,
        message,
        remedy: if case.has_rounds() { REMEDY } else { FOR_ONE_ROUND },
    })
}
