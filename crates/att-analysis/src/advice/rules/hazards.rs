//! The compiler pauses with `s_nop` where a result is not yet safe to use.

use super::Rule;
use crate::advice::extra_work::{ExtraWork, own_cycles};
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::dataflow::Purpose;
use crate::words::percent;

pub(super) const RULE: Rule =
    Rule::of_extra_work("hazards", "The compiler pauses for results with s_nop", find);

const REMEDY: Remedy = Remedy::general(
    "Give the compiler independent work to put between the two, such as the same step for another row or tile, and \
     remove any scheduling barrier or inline assembly that holds them together.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    // An `s_nop` without a hazard is a pause that its author wants.
    let hazards = &case.purposes.hazards;
    let work =
        ExtraWork::of(case, |pc, purpose| purpose == Purpose::Hazard && hazards.contains_key(&pc));
    let mut claim = work.claim(case);
    claim.places.sort_by(|&one, &other| own_cycles(case, other).total_cmp(&own_cycles(case, one)));
    let (source, user) = hazards[&claim.place()?];
    let message = format!(
        "The hardware does not check whether some results are ready, so the compiler pauses. That takes {} of wave \
         time. The costliest pause is between {} and {}, which uses its result.",
        percent(work.share),
        case.name(source),
        case.name(user),
    );
    let evidence =
        evidence![pauses_per_wave: work.executions_per_wave, cycles_per_wave: work.cycles_per_wave];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
