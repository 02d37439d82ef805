//! Waves stand idle where their code crosses into another line of the instruction cache.

use crate::measures::MIN_GAP_CYCLES;
use att_stream::Pc;

use super::Rule;
use crate::advice::{Case, Claim, Proposal, Remedy, evidence};
use crate::words::{grouped, percent};

pub(super) const RULE: Rule = Rule::new("instruction_fetch", "Waves wait for their code", find);

const REMEDY: Remedy = Remedy::general(
    "Trace a later dispatch of this kernel, when the cache is warm. If the gaps stay, make the \
     code smaller by unrolling less.",
)
.in_hip("use `#pragma unroll` with a smaller count.")
.in_triton("use `range` in place of `tl.static_range`, and remove any `loop_unroll_factor`.");

const WITH_PREFETCH: Remedy = REMEDY.with_general(
    "Trace a later dispatch of this kernel, when the cache is warm. If the gaps stay, ask for the code ahead with \
     `s_prefetch_inst`, or make it smaller by unrolling less.",
);

/// An instruction is decoded together with the words after it, so one this near the end of a line
/// already needs the next.
const LOOK_AHEAD_BYTES: u64 = 8;

/// By chance up to a quarter of all instructions are at an edge. This share of the gaps is no chance.
const MIN_EDGE_SHARE: f64 = 0.6;

/// Nor is one miss, which any first wave has.
const MIN_PLACES: usize = 2;

fn is_at_edge(pc: Pc, line_bytes: u64) -> bool {
    let offset = pc.address % line_bytes;
    offset == 0 || offset + LOOK_AHEAD_BYTES >= line_bytes
}

fn find(case: &Case<'_>) -> Option<Proposal> {
    let line_bytes = case.behaviour().code_line_bytes.into();
    let with_gaps = case.overview.delays.sites.iter().filter(|(_, site)| site.gaps.count > 0);
    let all: u64 = with_gaps.clone().map(|(_, site)| site.gaps.count).sum();
    let edges = Vec::from_iter(with_gaps.filter(|&(&pc, _)| is_at_edge(pc, line_bytes)));
    let at_edges: u64 = edges.iter().map(|(_, site)| site.gaps.count).sum();
    if edges.len() < MIN_PLACES || (at_edges as f64) < MIN_EDGE_SHARE * all as f64 {
        return None;
    }
    let gap_share =
        edges.iter().map(|(_, site)| site.gaps.cycles as f64).sum::<f64>() / case.wave_cycles;
    let unfilled = edges.iter().map(|&(&pc, site)| (pc, site.gaps.unfilled as f64));
    // Gaps are no stalls, so those of the same instructions stay unclaimed.
    let claim = Claim { taken: Vec::new(), ..Claim::of(unfilled, case.wave_cycles) };
    let message = format!(
        "{} of {} gaps of {MIN_GAP_CYCLES} cycles or more come before an instruction at the edge of a \
         {line_bytes}-byte line, and take {} of wave time. They are probably misses of the instruction cache.",
        grouped(at_edges),
        grouped(all),
        percent(gap_share),
    );
    let evidence = evidence![gaps: all as f64, gaps_at_edges: at_edges as f64, gap_share];
    let remedy = if case.behaviour().can_prefetch_code { WITH_PREFETCH } else { REMEDY };
    Some(Proposal { claim, evidence, message, remedy })
}
