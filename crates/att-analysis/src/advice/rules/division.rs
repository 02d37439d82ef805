//! Exact divisions and square roots, each of which is a row of about ten instructions.

use super::Rule;
use crate::advice::extra_work::ExtraWork;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::dataflow::{Idiom, Purpose};

pub(super) const RULE: Rule =
    Rule::of_extra_work("division", "Exact divisions or square roots take many instructions", find);

const FOR_FLOATS: Remedy = Remedy::general(
    "Where many values have one divisor, take its reciprocal once and multiply. If an error in the last bit does no \
     harm, use the bare `v_rcp`, `v_sqrt` or `v_rsq`. Either rounds a little differently.",
)
.in_hip("call `__builtin_amdgcn_rcpf`.");

const FOR_INTEGERS: Remedy = Remedy::general(
    "Make the divisor a constant of the compilation, carry quotient and remainder along from step to step, or pass a \
     multiplier and a shift that the host has worked out.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let of = |idioms: &[Idiom]| {
        ExtraWork::of(case, |_, purpose| idioms.iter().any(|&own| purpose == Purpose::Idiom(own)))
    };
    let floats = of(&[Idiom::FloatDivision, Idiom::SquareRoot]);
    let integers = of(&[Idiom::IntegerDivision]);
    let (work, what, remedy) = if floats.share >= integers.share {
        (floats, "The steps that round divisions and square roots of floats correctly", FOR_FLOATS)
    } else {
        (integers, "The steps that correct divisions of integers by a variable", FOR_INTEGERS)
    };
    let claim = work.claim(case);
    let message =
        format!("{what}, such as {}, take {}.", case.name(claim.place()?), work.in_words());
    let evidence = evidence![instructions_per_wave: work.executions_per_wave, cycles_per_wave: work.cycles_per_wave];
    Some(Proposal { claim, evidence, message, remedy })
}
