//! The hottest loop works out addresses anew, or values that never change.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::extra_work::ExtraWork;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::dataflow::Purpose;
use crate::words::{percent, whole};

pub(super) const RULE: Rule = Rule::of_extra_work(
    "loop_overhead",
    "The loop spends time on addresses and fixed values",
    find,
);

const FOR_ADDRESSES: Remedy = Remedy::general(
    "Work out each lane's offsets once before the loop. In the loop, advance only a base that all lanes share, and \
     reach the other accesses by constant offsets. Unrolling by the number of buffers makes their offsets constant too.",
)
.in_hip("compute offsets once before the loop, and advance only a base pointer.")
.in_triton_and_gluon("advance pointers by a constant, and drop masks that cannot fail for any size of the input.");

const FOR_INVARIANTS: Remedy = Remedy::general(
    "Compute those values before the loop. A compiler that is short of registers computes them again on purpose, so \
     that only helps if there are some to spare.",
);

/// Each access may need one instruction to move its address on.
const NEEDED_PER_ACCESS: f64 = 1.0;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let hottest = case.overview.flow.hottest_loop()?;
    let addresses = ExtraWork::of(case, |_, purpose| purpose == Purpose::Address);
    let invariants = ExtraWork::of(case, |_, purpose| purpose == Purpose::Invariant);
    let loads = hottest.body.iter().filter(|&&pc| case.unit(pc) == Some(Unit::VectorMemory));
    let needed =
        NEEDED_PER_ACCESS * loads.map(|&pc| case.executions(pc)).sum::<f64>() / case.waves();
    let spare_part = (1.0 - needed / addresses.executions_per_wave.max(1.0)).max(0.0);

    let mut of_addresses = addresses.claim(case);
    of_addresses.share *= spare_part;
    let of_invariants = invariants.claim(case);
    let (mut claim, rest, remedy) = if of_addresses.share >= of_invariants.share {
        (of_addresses, of_invariants, FOR_ADDRESSES)
    } else {
        (of_invariants, of_addresses, FOR_INVARIANTS)
    };
    claim.share += rest.share;
    claim.taken.extend(rest.taken);

    let per_iteration =
        |per_wave: f64| (per_wave * case.waves() / hottest.iterations.max(1) as f64).round();
    let address_instructions = per_iteration(addresses.executions_per_wave);
    let invariant_instructions = per_iteration(invariants.executions_per_wave);
    let overhead_cycles = per_iteration(addresses.cycles_per_wave + invariants.cycles_per_wave);
    let mut kinds = Vec::new();
    if address_instructions > 0.0 {
        kinds.push(format!("{} instructions only compute addresses", whole(address_instructions)));
    }
    if invariant_instructions > 0.0 {
        let count = whole(invariant_instructions);
        kinds.push(format!("{count} instructions compute the same as in every other iteration"));
    }
    if kinds.is_empty() {
        return None;
    }
    let message = format!(
        "In an iteration of the loop at {}, {}. They take {} cycles to issue, {} of wave time.",
        case.address(hottest.head),
        kinds.join(", and "),
        whole(overhead_cycles),
        percent(addresses.share + invariants.share),
    );
    let evidence = evidence![address_instructions, invariant_instructions, overhead_cycles];
    Some(Proposal { claim, evidence, message, remedy })
}
