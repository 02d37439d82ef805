//! Registers or LDS leave room for too few waves to cover the waits that no earlier rule explains.

use att_analysis::{Cause, Limiter};
use att_decoder::Pc;

use super::Rule;
use crate::advice::{Case, Draft, Remedy};
use crate::words::{decimal, percent};

pub(super) const RULE: Rule = Rule { is_about_whole: true, ..Rule::new("occupancy", find) };

const FOR_LDS: Remedy =
    Remedy::general("Use less LDS in each workgroup, so that another fits on the compute unit.")
        .in_triton("use smaller blocks, or lower `num_stages`.");

const FOR_REGISTERS: Remedy = Remedy::general(
    "Use fewer registers, so that another wave fits on each SIMD. A compiler that is forced to \
     can spill, which costs more than it gains.",
)
.in_hip("ask for that many waves with the second argument of `__launch_bounds__`.")
.in_triton_and_gluon("set `waves_per_eu` to that many waves, or use smaller blocks.");

fn find(case: &Case<'_>) -> Option<Draft> {
    case.finding(Cause::Occupancy)?;
    let resources = &case.overview.resources;
    let (possible, limiter) = resources.possible?;
    let report = &case.overview.waves.waits;
    // A wave that keeps loads in flight all the time covers its own latency as well as another would.
    let unpipelined = |&pc: &Pc| {
        let loads = case.overview.delays.sites.get(&pc).and_then(|site| site.loads.as_ref());
        (pc, case.stalls(pc).cycles - loads.map_or(0, |loads| loads.pipelined.cycles))
    };
    let claim = case.claim(report.waits.keys().map(unpipelined));
    let (resource, field, amount, remedy) = match limiter {
        Limiter::Lds => ("LDS", "lds_bytes", resources.lds_bytes, FOR_LDS),
        Limiter::Sgprs => ("SGPRs", "sgprs", resources.sgprs, FOR_REGISTERS),
        _ => ("VGPRs", "allocated_vgprs", resources.allocated_vgprs, FOR_REGISTERS),
    };
    let message = format!(
        "The kernel's use of {resource} leaves room for {} waves on a SIMD. That stands idle in waits which \
         nothing else explains, for {} of wave time.",
        decimal(possible),
        percent(claim.share),
    );
    let mut evidence = vec![("possible_waves_per_simd", possible), ("wait_share", claim.share)];
    if let Some(amount) = amount {
        evidence.push((field, amount.into()));
    }
    Some(Draft { claim, evidence, message, remedy })
}
