//! Loads are issued one step ahead, and that step is shorter than they take.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{percent, whole};

pub(super) const RULE: Rule =
    Rule::new("shallow_pipeline", "Loads are not issued far enough ahead", find);

const REMEDY: Remedy = Remedy::general(
    "Load two steps ahead (another pipeline stage), or do more work in a step (a larger tile).",
)
.in_hip(
    "rotate through three buffers that are variables of their own, with three steps in the body \
     of the loop. The compiler then waits only for the oldest.",
)
.in_triton(
    "raise `num_stages` by one from its default of 2, or enlarge the blocks, as far as LDS \
     allows. A loop without a `tl.dot` takes it as `tl.range(..., num_stages=3)`.",
);

/// Where the work covers so little of the latency, there may be no pipeline yet to deepen.
const LITTLE_COVER: f64 = 0.125;

const FOR_LITTLE_COVER: Remedy = Remedy::general(
    "Little work stands between these loads and their wait. Issue them at least a whole step before they are needed \
     (double buffering), or do more work in a step (a larger tile).",
);

fn find(case: &Case<'_>) -> Option<Proposal> {
    // What `late_refill` has not claimed of these waits.
    let mut waits = case.recurring_load_waits();
    // Without a loop there are no steps to load ahead of. A window can be too short to show the loop.
    waits.retain(|(pc, _)| case.looped.contains(pc) || !case.subject.is_whole);
    let claim = case.claim(waits.iter().map(|&(pc, wait)| (pc, wait.shallow.cycles)));
    let awaited = case.awaited(&claim, Unit::VectorMemory)?;
    let wait_share =
        waits.iter().map(|(_, wait)| wait.shallow.cycles as f64).sum::<f64>() / case.wave_cycles;
    let mut message = format!(
        "Loads are issued {} cycles before their wait, but take {}. Each step waits for loads of its latest \
         burst, for {} of wave time.",
        whole(awaited.distance),
        whole(awaited.latency),
        percent(wait_share),
    );
    // Two stages become three.
    let resources = &case.overview.resources;
    let capacity = resources.target.and_then(|target| target.capacity());
    if let Some((own, capacity)) = resources.lds_bytes.zip(capacity)
        && case.is_load_into_lds(awaited.pc)
        && own.saturating_add(own / 2) > capacity.lds_bytes
    {
        message += " LDS has no room for another stage of this size, so the stages would have to be smaller.";
    }
    let evidence =
        evidence![distance_cycles: awaited.distance, latency_cycles: awaited.latency, wait_share];
    let is_little = awaited.distance < LITTLE_COVER * awaited.latency;
    Some(Proposal {
        claim,
        evidence,
        message,
        remedy: if is_little { FOR_LITTLE_COVER } else { REMEDY },
    })
}
