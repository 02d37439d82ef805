//! Waves wait for LDS: it answers slowly, or they ask too late.

use crate::TimeClass;
use att_stream::Pc;
use att_stream::isa::{Direction, Unit};

use super::Rule;
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::{percent, whole};

pub(super) const RULE: Rule =
    Rule { relieves: &[Unit::Lds], ..Rule::new("lds_latency", "Waves wait for LDS", find) };

const FOR_SLOW: Remedy = Remedy::general(
    "Pad the rows in LDS or swizzle their addresses, alike for writes and reads, so that lanes \
     read from different banks. A load into LDS puts its lanes side by side, so there swizzle the \
     addresses that it loads from. If lanes do not collide, LDS is simply full: read less, or \
     earlier.",
)
.in_hip(
    "add 16 bytes to each row of the `__shared__` array, or XOR the column with bits of the row.",
)
.in_triton("the compiler chooses the swizzle: try other block sizes.");

/// Triton forces `kpack` to 1 on gfx950, and both options are only about MFMA.
const FOR_SLOW_MFMA: Remedy = FOR_SLOW.in_triton(
    "the compiler chooses the swizzle: try other block sizes, or `matrix_instr_nonkdim` of 16 or \
     32.",
);
const FOR_SLOW_MFMA_WITH_KPACK: Remedy = FOR_SLOW.in_triton(
    "the compiler chooses the swizzle: try other block sizes, `kpack=2`, or \
     `matrix_instr_nonkdim` of 16 or 32.",
);

const FOR_LATE: Remedy = Remedy::general(
    "Put work between the reads and their wait: issue them first in their step, and wait only before \
     the first use. If there are registers to spare, read one step ahead. A read must stay behind \
     the barrier that follows the write of its data.",
)
.in_hip(
    "read the next fragments before the work on the current ones, and hold that order with \
     `__builtin_amdgcn_sched_barrier(0)`.",
)
.in_triton(
    "the compiler orders these reads: larger blocks for each warp give it more work to put \
     between.",
);

const FOR_CHAINS: Remedy =
    Remedy::general("Issue all reads of a step together, and wait once after the last.").in_hip(
        "take any wait out of the inline assembly that reads, and read into separate variables \
     before using any.",
    );

/// Waits are a chain if no more than so many reads, and nothing else, stand between them.
const MAX_CHAINED_READS: usize = 2;

/// An access that takes this many times as long as its width needs is slow. The waves of the other SIMDs
/// explain less than that.
const SLOW_RATIO: f64 = 2.0;

/// One wait for a write before a barrier and one for a read after it are no steps yet.
const MIN_WAITS_PER_WAVE: f64 = 3.0;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let waits = &case.overview.waves.waits.waits;
    let waited = waits.iter().map(|(&pc, wait)| (pc, wait.lds_cycles));
    let mut claim = case.claim(waited.clone());
    let awaited = case.awaited(&claim, Unit::Lds)?;
    let needed = needed_cycles(case, claim.place()?);
    // An access that is waited for late seems to take as long as the work before the wait.
    let stall = awaited.latency - awaited.distance;
    let is_slow = awaited.latency >= SLOW_RATIO * needed && stall >= needed;
    // Without steps there is nothing to read ahead of.
    let executions =
        waited.clone().filter(|&(_, cycles)| cycles > 0).map(|(pc, _)| case.executions(pc));
    if !is_slow && executions.sum::<f64>() < MIN_WAITS_PER_WAVE * case.waves() {
        return None;
    }
    let wait_share = case.overview.waves.waits.time.share(TimeClass::Lds)?;
    let name = case.name(awaited.pc);
    let mut message = match is_slow {
        true => format!(
            "LDS accesses such as {name} take {} cycles, where their widths need about {}.",
            whole(awaited.latency),
            whole(needed),
        ),
        false => format!(
            "LDS accesses such as {name} are waited for {} cycles after their issue, and take {}.",
            whole(awaited.distance),
            whole(awaited.latency),
        ),
    };
    message += &awaited.averaging_note(case);
    message += &format!(" Waits for LDS take {} of wave time.", percent(wait_share));
    if is_slow {
        // Slow accesses also back up to the issue.
        let at_issue = case.of_unit(Unit::Lds).map(|pc| (pc, case.stalls(pc).cycles));
        claim = Claim { places: claim.places, ..case.claim(waited.chain(at_issue)) };
    }
    let evidence = evidence![latency_cycles: awaited.latency, needed_cycles: needed, distance_cycles: awaited.distance, wait_share];
    let has_mfma = case.of_unit(Unit::Matrix).any(|pc| case.mnemonic(pc).starts_with("v_mfma"));
    let remedy = match case.chip() {
        _ if !is_slow && claim.place().is_some_and(|wait| is_in_chain(case, wait)) => FOR_CHAINS,
        _ if !is_slow => FOR_LATE,
        Some("gfx90a" | "gfx942") if has_mfma => FOR_SLOW_MFMA_WITH_KPACK,
        _ if has_mfma => FOR_SLOW_MFMA,
        _ => FOR_SLOW,
    };
    Some(Proposal { claim, evidence, message, remedy })
}

/// Whether only a read or two part this wait from another for LDS, so that each read is a round trip of its own.
fn is_in_chain(case: &Case<'_>, wait: Pc) -> bool {
    let is_read = |pc: Pc| {
        case.unit(pc) == Some(Unit::Lds)
            && case.access(pc).is_some_and(|access| access.direction == Direction::Load)
    };
    let is_lds_wait = |pc: &Pc| case.sources(*pc).iter().any(|source| is_read(source.pc));
    let leads_to_a_wait = |neighbours: &mut dyn Iterator<Item = Pc>| {
        let mut nearest = neighbours.take(MAX_CHAINED_READS + 1).enumerate();
        let after_reads = nearest.find(|&(_, pc)| !is_read(pc));
        after_reads.is_some_and(|(reads, pc)| reads > 0 && pc != wait && is_lds_wait(&pc))
    };
    leads_to_a_wait(&mut case.preceding(wait)) || leads_to_a_wait(&mut case.following(wait))
}

/// What the accesses of this wait would take by themselves, without conflicts.
fn needed_cycles(case: &Case<'_>, wait: Pc) -> f64 {
    let lanes = f64::from(case.overview.resources.wave_size);
    let mut bytes = 0.0;
    for source in case.sources(wait).iter().filter(|source| case.unit(source.pc) == Some(Unit::Lds))
    {
        let width = case.access(source.pc).and_then(|access| access.bytes).unwrap_or(0);
        bytes += f64::from(width) * lanes * source.latency.count() as f64;
    }
    let chip = case.behaviour();
    let passing = bytes / case.executions(wait).max(1.0) / f64::from(chip.lds_bytes_per_cycle);
    (f64::from(chip.lds_latency_cycles) + passing).round()
}
