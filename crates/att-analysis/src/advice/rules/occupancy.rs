//! Registers or LDS leave room for too few waves to cover the waits that no earlier rule explains.

use crate::{Limiter, TimeClass};
use att_stream::Pc;

use super::{Rule, Scope};
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{decimal, percent};

pub(super) const RULE: Rule = Rule {
    scope: Scope::Waves,
    ..Rule::new("occupancy", "Too few waves fit to cover the waits", find)
};

const FOR_LDS: Remedy =
    Remedy::general("Use less LDS in each workgroup, so that another fits on the compute unit.")
        .in_triton("use smaller blocks, or lower `num_stages`.");

const FOR_REGISTERS: Remedy = Remedy::general(
    "Use fewer registers, so that another wave fits on each SIMD. A compiler that is forced to \
     can spill, which costs more than it gains.",
)
.in_hip("ask for that many waves with the second argument of `__launch_bounds__`.")
.in_triton_and_gluon("set `waves_per_eu` to that many waves, or use smaller blocks.");

const FOR_BOTH: Remedy = Remedy::general(
    "Use both fewer registers and less LDS, since either alone changes nothing. A smaller tile does that.",
);

/// Waves per SIMD that are too few to hide latency.
const FEW_WAVES: f64 = 2.0;

/// A SIMD that issues for more of the time, or whose matrix unit is busier, leaves little for more waves to gain.
const MAX_ISSUING_SHARE: f64 = 0.5;
const MAX_MATRIX_SHARE: f64 = 0.25;

fn is_starved(case: &Case<'_>) -> bool {
    let waves = &case.overview.waves;
    let simds = waves.all_simds();
    let issuing = waves.waits.time[TimeClass::Issuing] as f64 / simds.occupied_cycles.max(1) as f64;
    issuing < MAX_ISSUING_SHARE && simds.matrix_busy().is_some_and(|busy| busy < MAX_MATRIX_SHARE)
}

fn find(case: &Case<'_>) -> Option<Proposal> {
    let resources = &case.overview.resources;
    let (possible, limiter) = resources.possible?;
    let is_at_limit = f64::from(case.overview.residency.peak_per_simd) >= possible;
    if limiter == Limiter::Slots || possible > FEW_WAVES || !is_at_limit || !is_starved(case) {
        return None;
    }
    let next = resources.next?;
    // Without a second round there is no further workgroup to take the room. And LDS that holds tiles which are
    // loaded ahead covers more of the waits than another workgroup would.
    let needs_less_lds = next.fewer_lds_bytes > Some(0);
    let prefetches_into_lds = case.looped.iter().any(|&pc| case.is_load_into_lds(pc));
    if !case.has_rounds() || needs_less_lds && prefetches_into_lds {
        return None;
    }
    let report = &case.overview.waves.waits;
    // A wave that keeps loads in flight all the time covers its own latency as well as another would.
    let unpipelined = |&pc: &Pc| {
        let loads = case.overview.delays.sites.get(&pc).and_then(|site| site.loads.as_ref());
        (pc, case.stalls(pc).cycles - loads.map_or(0, |loads| loads.pipelined.cycles))
    };
    let claim = case.claim(report.waits.keys().map(unpipelined));
    let needs_fewer_registers = next.fewer_vgprs > 0 || next.fewer_sgprs > Some(0);
    let remedy = match (needs_less_lds, needs_fewer_registers) {
        (true, true) => FOR_BOTH,
        (true, false) => FOR_LDS,
        (false, _) => FOR_REGISTERS,
    };
    let message = format!(
        "A SIMD has room for {} waves, and stands idle for {} of wave time in waits that nothing else explains. With {}, \
         it would have room for {}.",
        decimal(possible),
        percent(claim.share),
        next.in_words(),
        decimal(next.waves_per_simd),
    );
    let mut evidence = evidence![possible_waves_per_simd: possible, wait_share: claim.share];
    for (name, amount) in
        [("lds_bytes", resources.lds_bytes), ("allocated_vgprs", resources.allocated_vgprs)]
    {
        evidence.extend(amount.map(|amount| (name, amount.into())));
    }
    Some(Proposal { claim, evidence, message, remedy })
}
