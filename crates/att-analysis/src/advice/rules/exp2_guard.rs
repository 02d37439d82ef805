//! The compiler surrounds each exponential with instructions for inputs that the kernel may never have.

use super::Rule;
use crate::advice::extra_work::ExtraWork;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::dataflow::{Idiom, Purpose};

pub(super) const RULE: Rule =
    Rule::of_extra_work("exp2_guard", "The compiler guards every exponential", find);

const FOR_GUARD: Remedy = Remedy::general(
    "If results below 2^-126 may be 0, as in a softmax, use the bare `v_exp_f32`, which is LLVM's \
     `llvm.amdgcn.exp2`.",
)
.in_hip("call `__builtin_amdgcn_exp2f`.");

const FOR_REDUCTION: Remedy = Remedy::general(
    "If a few bits of error do no harm, as in a softmax, multiply by log2(e) and use the bare `v_exp_f32`, which is \
     LLVM's `llvm.amdgcn.exp2`.",
)
.in_hip("call `__builtin_amdgcn_exp2f`.");

fn find(case: &Case<'_>) -> Option<Proposal> {
    let of = |idioms: &[Idiom]| {
        ExtraWork::of(case, |_, purpose| idioms.iter().any(|&own| purpose == Purpose::Idiom(own)))
    };
    let work = of(&[Idiom::Exp2Guard, Idiom::ExpReduction]);
    let claim = work.claim(case);
    claim.place()?;
    let (what, remedy) = if 2.0 * of(&[Idiom::Exp2Guard]).share >= work.share {
        (
            "Each `exp2` has a guard for results too small to be normal numbers: a compare, two selects, an addition and a scaling",
            FOR_GUARD,
        )
    } else {
        (
            "Each `exp` splits its argument and checks its range, to be exact for any input",
            FOR_REDUCTION,
        )
    };
    let message = format!("{what}. That takes {}.", work.in_words());
    let evidence = evidence![instructions_per_wave: work.executions_per_wave, cycles_per_wave: work.cycles_per_wave];
    Some(Proposal { claim, evidence, message, remedy })
}
