//! Values go from lane to lane through LDS, and waves wait for them.

use att_stream::isa::Unit;

use super::Rule;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::words::{percent, whole};

pub(super) const RULE: Rule = Rule {
    relieves: &[Unit::Lds],
    is_certain: true,
    ..Rule::new("shuffles", "Lanes exchange values through LDS", find)
};

const REMEDY: Remedy = Remedy::general(
    "Where the pattern of lanes is fixed, as in a reduction, use DPP within rows of 16 lanes and, where the chip has \
     them, the `v_permlane` instructions across rows. Neither goes through LDS. Otherwise shuffle several independent \
     values before waiting for any, or choose a layout that needs no exchange.",
)
.in_hip("`__builtin_amdgcn_update_dpp` gives the DPP forms.");

fn find(case: &Case<'_>) -> Option<Proposal> {
    let waits = case.waits_for(|pc| case.is_shuffle(pc));
    let claim = case.claim(waits.iter().copied());
    let mut sources = case.sources(claim.place()?).iter();
    let shuffle = sources.find(|source| case.is_shuffle(source.pc))?;
    let latency_cycles = shuffle.latency.mean()?.round();
    let shuffles = case.of_unit(Unit::Lds).filter(|&pc| case.is_shuffle(pc));
    let shuffles_per_wave = shuffles.map(|pc| case.executions(pc)).sum::<f64>() / case.waves();
    let wait_share = waits.iter().map(|&(_, cycles)| cycles as f64).sum::<f64>() / case.wave_cycles;
    let message = format!(
        "Each wave makes {} shuffles through LDS, such as {}, which takes {} cycles. Waits for them take {} of wave time.",
        whole(shuffles_per_wave),
        case.name(shuffle.pc),
        whole(latency_cycles),
        percent(wait_share),
    );
    Some(Proposal {
        claim,
        evidence: evidence![shuffles_per_wave, latency_cycles, wait_share],
        message,
        remedy: REMEDY,
    })
}
