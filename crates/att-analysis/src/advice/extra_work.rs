//! What it would save to execute fewer vector and scalar instructions.

use att_stream::Pc;
use att_stream::isa::Unit;

use super::case::Case;
use super::claim::Claim;
use crate::dataflow::Purpose;
use crate::words::{percent, whole};

/// Instructions that a kernel could do without.
pub(super) struct ExtraWork {
    /// In order of address.
    pub(super) pcs: Vec<Pc>,
    /// How many of them the mean wave executes.
    pub(super) executions_per_wave: f64,
    /// The cycles that it takes to issue them.
    pub(super) cycles_per_wave: f64,
    /// Those as a share of wave time.
    pub(super) share: f64,
    /// The part of all vector instructions' cycles that is theirs.
    vector_share: f64,
}

impl ExtraWork {
    pub(super) fn of(case: &Case<'_>, is_extra: impl Fn(Pc, Purpose) -> bool) -> Self {
        let extra = case.purposes.by_pc.iter().filter(|&(&pc, &purpose)| is_extra(pc, purpose));
        let pcs = Vec::from_iter(extra.map(|(&pc, _)| pc));
        let cycles: f64 = pcs.iter().map(|&pc| own_cycles(case, pc)).sum();
        let is_vector = |pc: &Pc| case.unit(*pc) == Some(Unit::Vector);
        let of_vector: f64 =
            pcs.iter().filter(|pc| is_vector(pc)).map(|&pc| own_cycles(case, pc)).sum();
        let all_vector = *case
            .vector_cycles
            .get_or_init(|| case.of_unit(Unit::Vector).map(|pc| own_cycles(case, pc)).sum());
        Self {
            vector_share: of_vector.abs() / all_vector.max(1.0),
            executions_per_wave: pcs.iter().map(|&pc| case.executions(pc)).sum::<f64>()
                / case.waves(),
            cycles_per_wave: cycles / case.waves(),
            share: cycles / case.wave_cycles,
            pcs,
        }
    }

    /// Its places are in order of address among those that run most often. The instructions cost about the same, so
    /// any order by cycles would change from capture to capture.
    pub(super) fn claim(&self, case: &Case<'_>) -> Claim {
        // What runs beside the matrix work of other waves, or only shortens a wait for memory, costs nothing.
        let waves = case.waves_per_simd().max(1.0);
        let can_overlap = !case.usage.is_matrix_exclusive;
        let beside_others =
            if can_overlap { case.usage.busy(Unit::Matrix) * (1.0 - 1.0 / waves) } else { 0.0 };
        let unfilled = (1.0 - beside_others) * (1.0 - case.covered_share());
        let others_compute = case.usage.busy(Unit::Vector) * (1.0 - 1.0 / waves);
        let cost = |pc: Pc| {
            // A vector instruction also holds up the other waves, as far as they want its unit. Any other lets them run.
            let is_vector = case.unit(pc) == Some(Unit::Vector);
            let weight =
                if is_vector { 1.0 + others_compute * waves } else { 1.0 - others_compute };
            own_cycles(case, pc) * weight * unfilled
        };
        let mut claim = Claim::of(self.pcs.iter().map(|&pc| (pc, cost(pc))), case.wave_cycles);
        claim.places.clone_from(&self.pcs);
        claim
            .places
            .sort_by(|&one, &other| case.executions(other).total_cmp(&case.executions(one)));
        claim
    }

    /// Its figures, as the end of a sentence.
    pub(super) fn in_words(&self) -> String {
        format!(
            "{} instructions and {} cycles for each wave, which is {} of wave time and {} of the vector unit's work",
            whole(self.executions_per_wave),
            whole(self.cycles_per_wave),
            percent(self.share),
            percent(self.vector_share),
        )
    }
}

/// The cycles of an instruction without its stalls, which are the doing of others. An `s_nop` has only its own.
pub(super) fn own_cycles(case: &Case<'_>, pc: Pc) -> f64 {
    let sums = case.overview.profile.sums(pc);
    let stall = if case.unit(pc) == Some(Unit::Sequencer) { 0 } else { sums.stall };
    // From gfx10 on a record lasts until the result is there, while the next instructions are already issued.
    let until_next = case.overview.flow.nodes.get(&pc).map_or(0, |node| node.cycles);
    sums.latency.min(until_next).saturating_sub(stall).max(0) as f64
}
