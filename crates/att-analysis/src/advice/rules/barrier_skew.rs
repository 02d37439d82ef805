//! Waves wait at barriers for others that have more to do.

use att_stream::Pc;
use att_stream::isa::Unit;

use super::Rule;
use super::spills::spills_recur;
use crate::Loop;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{percent, whole};

pub(super) const RULE: Rule =
    Rule::new("barrier_skew", "Waves wait for each other at barriers", find);

const REMEDY: Remedy = Remedy::general(
    "Share the work between two barriers evenly among the waves, or do more between two barriers \
     so that fewer are needed.",
);

const FOR_TURNS: Remedy = Remedy::general(
    "The waves take turns already, so each stretch without matrix work has to be as short as the matrix work beside \
     it. Take waits and vector work out of the longest one, or give each turn more matrix work. `att schedule` shows \
     the turns side by side.",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    // The time of a sleep shows at the instruction after it.
    let follows_sleep =
        |pc| case.preceding(pc).next().is_some_and(|before| case.mnemonic(before) == "s_sleep");
    // Half of the waves pass one more barrier to begin their turns, and one to end them. There they wait for
    // the others' first loads or last stores, however well the turns are balanced.
    let takes_turns = case.takes_turns();
    let shifts_turns = |pc| takes_turns && case.executions(pc) < case.waves();
    let claim =
        case.claim_all(case.barriers().filter(|&pc| !follows_sleep(pc) && !shifts_turns(pc)));
    // Whatever holds up one wave makes the others wait for it. Then the barrier is only a symptom. Where
    // waves take turns, the items have had those cycles already, unless spills upset the turns.
    if claim.share <= case.granted_share && (spills_recur(case) || !takes_turns) {
        return None;
    }
    let pc = claim.place()?;
    let wait_cycles = (case.stalls(pc).cycles as f64 / case.executions(pc).max(1.0)).round();
    let mut message = format!(
        "For {} of wave time, waves stand at barriers while their SIMD computes nothing, and no other item \
         accounts for it. At {} the mean wave waits {} cycles.",
        percent(claim.share),
        case.address(pc),
        whole(wait_cycles),
    );
    if let Some(hottest) = case.overview.flow.hottest_loop().filter(|_| takes_turns) {
        // Turns that are balanced already leave nothing to change.
        message += &longest_other_phase(case, hottest)?;
    }
    let evidence = evidence![unfilled_share: claim.share, wait_cycles];
    Some(Proposal {
        claim,
        evidence,
        message,
        remedy: if takes_turns { FOR_TURNS } else { REMEDY },
    })
}

/// Where waves take turns, the matrix unit rests while a stretch without matrix work outlasts the partner's with it.
fn longest_other_phase(case: &Case<'_>, hottest: &Loop) -> Option<String> {
    // A stretch can run from the end of one iteration into the next.
    let mut round = Vec::from_iter(hottest.round());
    let first_barrier = round.iter().position(|&pc| case.is_barrier(pc))?;
    round.rotate_left(first_barrier);
    let cycles = |pcs: &[Pc]| {
        pcs.iter().map(|&pc| case.overview.profile.sums(pc).total_cycles() as f64).sum::<f64>()
            / hottest.iterations.max(1) as f64
    };
    let stretches = round.split(|&pc| case.is_barrier(pc)).filter(|pcs| !pcs.is_empty());
    let (with_matrix, others): (Vec<&[Pc]>, Vec<&[Pc]>) =
        stretches.partition(|pcs| pcs.iter().any(|&pc| case.unit(pc) == Some(Unit::Matrix)));
    let longest = others.into_iter().max_by(|one, other| cycles(one).total_cmp(&cycles(other)))?;
    let matrix_cycles =
        with_matrix.iter().map(|pcs| cycles(pcs)).sum::<f64>() / with_matrix.len().max(1) as f64;
    (cycles(longest) > matrix_cycles).then(|| {
        format!(
            " Between barriers, the mean stretch with matrix work takes {} cycles, and the longest without, from {} to {}, takes {}.",
            whole(matrix_cycles),
            case.address(longest[0]),
            case.address(longest[longest.len() - 1]),
            whole(cycles(longest)),
        )
    })
}
