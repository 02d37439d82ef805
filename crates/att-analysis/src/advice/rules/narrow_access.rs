//! Many narrow accesses fill the path to memory, which takes as long for each as for a wide one.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::{percent, whole};

pub(super) const RULE: Rule = Rule {
    relieves: &[Unit::VectorMemory],
    ..Rule::new("narrow_access", "Accesses to memory are narrow", find)
};

const REMEDY: Remedy = Remedy::general(
    "Move 16 bytes for each lane at once, with neighbouring lanes at neighbouring addresses. If \
     the layout forbids that, load whole tiles into LDS and pick from there.",
)
.in_hip(
    "load and store through a 16-byte type such as `float4`, wherever the address is aligned to \
     16 bytes and all 16 lie within the array.",
)
.in_triton(
    "make the innermost dimension contiguous. `tl.multiple_of` and `tl.max_contiguous` state what \
     the compiler cannot see, but are not checked, so use them only where they always hold.",
);

/// An access is narrow if a lane moves no more than this. It could move 16 bytes.
const NARROW_BYTES: u32 = 4;

/// Narrow accesses that stall for less than this on average are not held up, and wider ones would gain nothing.
const MIN_STALL_CYCLES: f64 = 16.0;

/// With this share of all accesses, the narrow ones are what holds up the wide ones too.
const MOST_ACCESSES: f64 = 0.5;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let bytes =
        |pc| case.access(pc).and_then(|access| access.bytes).filter(|&bytes| bytes <= NARROW_BYTES);
    let all = case.of_unit(Unit::VectorMemory);
    // An atomic has no wider form.
    let narrow =
        all.clone().filter(|&pc| bytes(pc).is_some() && !case.mnemonic(pc).contains("atomic"));
    let narrow = Vec::from_iter(narrow);
    let executions: f64 = narrow.iter().map(|&pc| case.executions(pc)).sum();
    let access_share = executions / all.clone().map(|pc| case.executions(pc)).sum::<f64>().max(1.0);
    let stall_share = case.stall_share(narrow.iter().copied());
    let stall = (stall_share * case.wave_cycles / executions.max(1.0)).round();
    if stall < MIN_STALL_CYCLES {
        return None;
    }
    let mut claim = case.claim_all(narrow);
    if access_share >= MOST_ACCESSES {
        claim = Claim { places: claim.places, ..case.claim_all(all) };
    }
    let pc = claim.place()?;
    let message = format!(
        "{} of the accesses to memory move at most {NARROW_BYTES} bytes a lane, such as {}. They stall for {} \
         cycles on average at issue, {} of wave time in all.",
        percent(access_share),
        case.name(pc),
        whole(stall),
        percent(stall_share),
    );
    let evidence =
        evidence![bytes_per_lane: bytes(pc)?, access_share, stall_cycles: stall, stall_share];
    Some(Proposal { claim, evidence, message, remedy: REMEDY })
}
