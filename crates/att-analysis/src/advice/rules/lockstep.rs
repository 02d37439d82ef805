//! Barriers keep the waves of a SIMD in the same phase, so they do the same kind of work at the same time.

use att_stream::isa::Unit;

use super::Rule;
use super::spills::spills_recur;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::percent;

pub(super) const RULE: Rule = Rule {
    overlaps: &[
        super::no_prefetch::RULE,
        super::shallow_pipeline::RULE,
        super::late_refill::RULE,
        super::narrow_access::RULE,
        super::memory_issue::RULE,
        super::lds_latency::RULE,
        super::lds_issue::RULE,
    ],
    ..Rule::new("lockstep", "Waves do the same kind of work at the same time", find)
};

const REMEDY: Remedy = Remedy::general(
    "Let the waves of a SIMD take turns, one at memory while the other is at the matrix unit \
     (ping-pong). For that, put a barrier between the two kinds of work, and send half of the waves \
     through one more barrier before the loop and the others through one more after it. No wave may \
     then write a buffer that the other half still reads. Or do more between two barriers.",
)
.in_hip(
    "keep all LDS accesses in one phase, which writes another buffer than it reads, and end each \
     phase with `__syncthreads()`. Send half of the waves through one more before the loop and the other half through one more after it, and \
     raise `__builtin_amdgcn_s_setprio` around the matrix work.",
)
.in_triton_and_gluon("try `num_warps=4`, with blocks so small that LDS holds two workgroups, which then run apart.");

/// Triton has its ping-pong pass on by default for these chips, and it needs MFMA.
const PING_PONG_CHIPS: [&str; 2] = ["gfx942", "gfx950"];
const WITH_PING_PONG_PASS: Remedy = REMEDY.in_triton(
    "the compiler does that by itself for a loop with one `tl.dot`, a `num_stages` of 2 or more \
     and a large tile, such as 256 by 128 by 64 for 8 warps. Otherwise try `num_warps=4`, with \
     blocks so small that LDS holds two workgroups, which then run apart.",
);

/// The waves are in step if this share of their meetings is at one and the same barrier.
const MIN_IN_STEP_SHARE: f64 = 0.75;

/// How many waves take turns.
const WAVES_IN_TURN: f64 = 2.0;

/// A wave that passes fewer barriers has no phases to take turns at.
const MIN_BARRIERS_PER_WAVE: f64 = 4.0;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let barriers = case.barriers();
    let in_step_share = case.in_step_share()?;
    let executions: f64 = barriers.clone().map(|pc| case.executions(pc)).sum();
    if in_step_share < MIN_IN_STEP_SHARE
        || executions < MIN_BARRIERS_PER_WAVE * case.overview.profile.waves as f64
    {
        return None;
    }
    // The waves then wait for scratch memory and not for each other, and taking turns needs still more registers.
    if spills_recur(case) {
        return None;
    }
    let barrier_share = case.stall_share(barriers.clone());
    let mut claim = case.claim_all(barriers);
    let pc = claim.place()?;
    // Other workgroups on the SIMD, at other points of their loops, do some of that already.
    let apart = case.waves_per_simd() / WAVES_IN_TURN;

    // Taking turns puts the matrix work of one wave beside the other work of its partner. That saves at
    // most the shorter of the two.
    let matrix_share = case.usage.busy(Unit::Matrix);
    let idle_share = 1.0 - matrix_share - case.usage.busy(Unit::Vector);
    claim.share = matrix_share.min(idle_share) / apart.max(1.0);
    let message = format!(
        "The waves of a SIMD leave the same barrier together at {} of their meetings, and then do the same kind of \
         work at once. Barriers take {} of wave time, most at {}.",
        percent(in_step_share),
        percent(barrier_share),
        case.address(pc),
    );
    let evidence = evidence![in_step_share, barrier_share, matrix_busy_share: matrix_share];
    let has_pass = case.chip().is_some_and(|chip| PING_PONG_CHIPS.contains(&chip));
    let remedy = if has_pass { WITH_PING_PONG_PASS } else { REMEDY };
    Some(Proposal { claim, evidence, message, remedy })
}
