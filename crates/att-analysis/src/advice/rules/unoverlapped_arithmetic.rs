//! The vector and the matrix unit both have much to do, and each rests while the other works.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::extra_work::{ExtraWork, own_cycles};
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::dataflow::Purpose;
use crate::measures::phases::phases;
use crate::words::percent;

pub(super) const RULE: Rule = Rule {
    overlaps: &[
        super::lockstep::RULE,
        super::exp2_guard::RULE,
        super::loop_overhead::RULE,
        super::hazards::RULE,
    ],
    ..Rule::new("unoverlapped_arithmetic", "Vector and matrix work do not overlap", find)
};

const REMEDY: Remedy = Remedy::general(
    "Stagger the loop, so that the vector work on one tile stands between the matrix instructions of the next, as a \
     softmax can beside the next product. That takes registers for a second tile. Or let the two waves of a SIMD \
     take turns, one at each kind of work.",
);

/// With less vector work of the kernel's own, as a share of wave time, there is nothing to move.
const MIN_VECTOR_SHARE: f64 = 0.1;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let hottest =
        case.overview.flow.hottest_loop().filter(|found| found.matrix_instructions > 0)?;
    let own_work = ExtraWork::of(case, |pc, purpose| {
        purpose == Purpose::Own
            && case.unit(pc) == Some(Unit::Vector)
            && hottest.body.binary_search(&pc).is_ok()
    });
    if case.usage.is_matrix_exclusive || own_work.share < MIN_VECTOR_SHARE {
        return None;
    }
    let matrix_share = case.usage.busy(Unit::Matrix);
    let vector_share = case.usage.busy(Unit::Vector);
    let simds = case.overview.waves.all_simds();
    let either_share =
        case.overview.delays.arithmetic_cycles as f64 / simds.occupied_cycles.max(1) as f64;
    let both_share = (matrix_share + vector_share - either_share).max(0.0);
    // At best, the shorter of the two hides wholly behind the longer.
    let movable_share = matrix_share.min(own_work.share * case.waves_per_simd());
    let mut claim = Claim::of_share((movable_share - both_share) * (1.0 - case.covered_share()));

    let all = phases(&case.overview.flow, case.code(), case.overview.generation);
    let of_vector = all.iter().filter(|phase| {
        phase.kind == "vector" && hottest.body.binary_search(&phase.pcs[0]).is_ok()
    });
    let cycles = |pcs: &[_]| pcs.iter().map(|&pc| own_cycles(case, pc)).sum::<f64>();
    let longest = of_vector.max_by(|one, other| cycles(&one.pcs).total_cmp(&cycles(&other.pcs)));
    let mut message = format!(
        "The vector unit is at work {} of the time and the matrix unit {}, but both together only {}.",
        percent(vector_share),
        percent(matrix_share),
        percent(both_share),
    );
    if let Some([first, .., last]) = longest.map(|phase| &phase.pcs[..]) {
        message += &format!(
            " Of the phases without matrix work, the one with the most vector work is from {} to {}.",
            case.address(*first),
            case.address(*last)
        );
        claim.places.push(*first);
    }
    claim.places.push(hottest.head);
    Some(Proposal {
        claim,
        evidence: evidence![vector_share, matrix_share, both_share],
        message,
        remedy: REMEDY,
    })
}
