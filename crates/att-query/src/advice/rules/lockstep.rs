//! Barriers keep the waves of a SIMD in the same phase, so they want the same unit at the same time.

use att_decoder::isa::Unit;

use super::{Rule};
use crate::advice::{Case, Draft, Remedy};
use crate::words::{percent};

pub(super) const RULE: Rule = Rule::new("lockstep", find);

const REMEDY: Remedy = Remedy {
    general: "Let the waves of a SIMD take turns, one at memory while the other is at the matrix unit (ping-pong), \
              or use fewer barriers.",
    hip: "put a barrier between the two phases, send half of the waves through one more before the loop, and raise \
          `__builtin_amdgcn_s_setprio` around the matrix work.",
    triton: "try `TRITON_HIP_USE_BLOCK_PINGPONG=1`, or workgroups of 4 warps so that two run apart.",
};

/// The waves are in step if this share of their meetings is at one and the same barrier.
const MIN_IN_STEP_SHARE: f64 = 0.75;

/// Two waves of a SIMD that leave a barrier together are one meeting in two executions. Far fewer are chance.
const MIN_MEETINGS_PER_EXECUTION: f64 = 0.3;

/// A wave that passes fewer barriers has no phases to take turns at.
const MIN_BARRIERS_PER_WAVE: f64 = 4.0;

fn find(case: &Case<'_>) -> Option<Draft> {
    let barriers = case.overview.waves.waits.barriers.keys().copied();
    let sites = barriers.clone().filter_map(|pc| case.overview.delays.sites.get(&pc));
    let meetings: f64 = sites.clone().map(|site| site.meetings as f64).sum();
    let in_step_share = sites.map(|site| site.meetings_in_step as f64).sum::<f64>() / meetings.max(1.0);
    let executions: f64 = barriers.clone().map(|pc| case.executions(pc)).sum();
    let matrix = case.of_unit(Unit::Matrix);
    if in_step_share < MIN_IN_STEP_SHARE
        || meetings < MIN_MEETINGS_PER_EXECUTION * executions
        || executions < MIN_BARRIERS_PER_WAVE * case.overview.profile.waves as f64
        || matrix.clone().next().is_none()
    {
        return None;
    }
    let barrier_share = case.stall_share(barriers.clone());
    let mut claim = case.claim_all(barriers);
    let pc = claim.place()?;

    // Stalls for a unit that another wave holds are hidden by definition, and yet taking turns saves them.
    // A wave's own matrix instructions would hold it up anyway.
    let own_share = case.usage.busy(Unit::Matrix) / case.waves_per_simd().max(1.0);
    let hidden = |pc| (case.stalls(pc).cycles - case.stalls(pc).exposed) as f64 / case.wave_cycles;
    let contention_share = (matrix.chain(case.of_unit(Unit::Vector)).map(hidden).sum::<f64>() - own_share).max(0.0);
    claim.share += contention_share;
    let message = format!(
        "The waves of a SIMD leave the same barrier together at {} of their meetings, and then want the same unit \
         at once. Barriers take {} of wave time, most at {}.",
        percent(in_step_share),
        percent(barrier_share),
        case.address(pc),
    );
    let evidence = vec![
        ("in_step_share", in_step_share),
        ("barrier_share", barrier_share),
        ("contention_share", contention_share),
    ];
    Some(Draft { claim, evidence, message, remedy: REMEDY })
}
