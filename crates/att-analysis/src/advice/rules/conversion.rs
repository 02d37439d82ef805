//! Values change their type one at a time, or by way of integer arithmetic.

use super::Rule;
use crate::advice::extra_work::ExtraWork;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::dataflow::{Idiom, Purpose};

pub(super) const RULE: Rule =
    Rule::of_extra_work("conversion", "Conversions between types take many instructions", find);

const FOR_ROUNDING: Remedy = Remedy::general(
    "Convert once, at the end, and keep values in 32 bits until then. gfx950 rounds two values in one \
     `v_cvt_pk_bf16_f32`, which a cast to the compiler's own type gives. Elsewhere, if the loss of half a bit does no \
     harm and no value is a NaN, keep the upper 16 bits as they are.",
);

const FOR_SINGLES: Remedy = Remedy::general(
    "Convert what is used more than once only once, convert pairs with the `v_cvt_pk` instructions, or compute in the \
     narrow type with `v_pk`, `v_fma_mix` or `v_dot2` instructions where its precision will do.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    let rounding = ExtraWork::of(case, |_, purpose| purpose == Purpose::Idiom(Idiom::Bf16Rounding));
    let singles = ExtraWork::of(case, |pc, purpose| {
        purpose == Purpose::Conversion
            && case.looped.contains(&pc)
            && !case.mnemonic(pc).contains("_pk")
    });
    let (work, what, remedy) = if rounding.share >= singles.share {
        (rounding, "Integer instructions that round floats to bf16", FOR_ROUNDING)
    } else {
        (singles, "Conversions of one value at a time", FOR_SINGLES)
    };
    let claim = work.claim(case);
    let message =
        format!("{what}, such as {}, take {}.", case.name(claim.place()?), work.in_words());
    let evidence = evidence![instructions_per_wave: work.executions_per_wave, cycles_per_wave: work.cycles_per_wave];
    Some(Proposal { claim, evidence, message, remedy })
}
