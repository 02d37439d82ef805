//! In the hottest loop, other arithmetic takes longer than the matrix work.

use att_stream::Pc;
use att_stream::isa::Direction;
use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::whole;

pub(super) const RULE: Rule = Rule {
    relieves: &[Unit::Vector, Unit::Scalar],
    overlaps: &[super::late_refill::RULE, super::lockstep::RULE],
    ..Rule::new("loop_overhead", find)
};

const REMEDY: Remedy = Remedy::general(
    "Hoist what does not change out of the loop, use a larger tile, or choose a layout that needs \
     no conversion.",
)
.in_hip("compute offsets once before the loop, and advance only a base pointer.")
.in_triton_and_gluon(
    "advance pointers by a constant, drop masks that cannot fail for any size of the input, and \
     enlarge the blocks.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let flow = &case.overview.flow;
    let hottest = flow.hottest_loop()?;
    let matrix_cycles = hottest.matrix_cycles.filter(|&cycles| cycles > 0)? as f64;
    let is_overhead = |&pc: &Pc| match case.unit(pc) {
        Some(Unit::Vector | Unit::Scalar) => true,
        _ => case.access(pc).is_some_and(|access| access.direction == Direction::Shuffle),
    };
    let overhead = Vec::from_iter(hottest.body.iter().copied().filter(is_overhead));
    let issue_cycles = |pc: Pc| {
        let sums = case.overview.profile.sums(pc);
        sums.latency.saturating_sub(sums.stall) as f64
    };
    let overhead_cycles: f64 = overhead.iter().copied().map(issue_cycles).sum();
    if overhead_cycles <= matrix_cycles {
        return None;
    }

    // What runs beside the matrix work of other waves, or only shortens a wait for memory, costs nothing.
    let waves = case.waves_per_simd().max(1.0);
    let beside_others = hottest.matrix_busy().unwrap_or(0.0) * (1.0 - 1.0 / waves);
    let unfilled = (1.0 - beside_others) * (1.0 - case.covered_share());
    // A vector instruction also holds up those of the other waves.
    let cost = |pc: Pc| {
        let weight = if case.unit(pc) == Some(Unit::Vector) { waves } else { 1.0 };
        (issue_cycles(pc) * weight).min(flow.nodes[&pc].cycles as f64)
    };
    let claim = Claim::of(overhead.iter().map(|&pc| (pc, cost(pc) * unfilled)), case.wave_cycles);
    let per_iteration = |total: f64| (total / hottest.iterations.max(1) as f64).round();
    let instructions = per_iteration(overhead.iter().map(|&pc| case.executions(pc)).sum());
    let message = format!(
        "An iteration of the loop at {} has {} scalar, vector and shuffle instructions, which take {} cycles to \
         issue. Its matrix work takes {}.",
        case.address(hottest.head),
        whole(instructions),
        whole(per_iteration(overhead_cycles)),
        whole(per_iteration(matrix_cycles)),
    );
    let evidence = evidence![overhead_instructions: instructions, overhead_cycles: per_iteration(overhead_cycles), matrix_cycles: per_iteration(matrix_cycles)];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
