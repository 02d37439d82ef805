//! The rules, one in each file.

mod alias_wait;
mod barrier_skew;
mod behind_prefetch;
mod conversion;
mod dependencies;
mod division;
mod exp2_guard;
mod hazards;
mod instruction_fetch;
mod late_refill;
mod lds_issue;
mod lds_latency;
mod lockstep;
mod loop_overhead;
mod memory_issue;
mod memory_latency;
mod narrow_access;
mod needless_drain;
mod no_prefetch;
mod occupancy;
mod outlier;
mod polling;
mod scalar_latency;
mod serial_arguments;
mod shallow_pipeline;
mod short_waves;
mod shuffles;
mod small_grid;
pub(super) mod spills;
mod tail;
mod unoverlapped_arithmetic;

use att_stream::isa::Unit;

use super::Proposal;
use super::case::Case;

/// What a rule goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// The traced instructions, of a whole dispatch or of a window.
    Instructions,
    /// The whole lives of the traced waves.
    Waves,
    /// The launches and ends on all compute units of the traced engines.
    Grid,
}

pub(super) struct Rule {
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    pub(super) find: fn(&Case<'_>) -> Option<Proposal>,
    pub(super) scope: Scope,
    /// The units that its remedy gives less to do. The busiest of the others caps its bound.
    pub(super) relieves: &'static [Unit],
    /// Whether its remedy escapes the cap by the latency of a wave.
    pub(super) shortens_latency: bool,
    /// Whether the code shows its cause beyond doubt. It then keeps its cycles even if they are too few for an item.
    pub(super) is_certain: bool,
    /// The earlier rules whose cycles it may count again.
    pub(super) overlaps: &'static [Rule],
}

impl Rule {
    const fn new(
        name: &'static str,
        title: &'static str,
        find: fn(&Case<'_>) -> Option<Proposal>,
    ) -> Self {
        Self {
            name,
            title,
            find,
            scope: Scope::Instructions,
            relieves: &[],
            shortens_latency: false,
            is_certain: false,
            overlaps: &[],
        }
    }

    /// For a remedy that takes vector and scalar instructions out.
    const fn of_extra_work(
        name: &'static str,
        title: &'static str,
        find: fn(&Case<'_>) -> Option<Proposal>,
    ) -> Self {
        Self {
            relieves: &[Unit::Vector, Unit::Scalar],
            overlaps: &[late_refill::RULE, lockstep::RULE],
            ..Self::new(name, title, find)
        }
    }
}

/// For a remedy that puts idle compute units to work, whatever the busy ones do.
const ALL_UNITS: &[Unit] =
    &[Unit::Matrix, Unit::Vector, Unit::Scalar, Unit::VectorMemory, Unit::Lds];

/// Each rule can claim only the cycles that those before it have left, so causes stand before their symptoms.
pub(super) const ALL: &[Rule] = &[
    spills::RULE,
    polling::RULE,
    needless_drain::RULE,
    alias_wait::RULE,
    behind_prefetch::RULE,
    late_refill::RULE,
    no_prefetch::RULE,
    shallow_pipeline::RULE,
    narrow_access::RULE,
    memory_issue::RULE,
    shuffles::RULE,
    lds_latency::RULE,
    lds_issue::RULE,
    serial_arguments::RULE,
    scalar_latency::RULE,
    instruction_fetch::RULE,
    lockstep::RULE,
    exp2_guard::RULE,
    division::RULE,
    conversion::RULE,
    loop_overhead::RULE,
    hazards::RULE,
    unoverlapped_arithmetic::RULE,
    dependencies::RULE,
    short_waves::RULE,
    occupancy::RULE,
    memory_latency::RULE,
    barrier_skew::RULE,
    outlier::RULE,
    small_grid::RULE,
    tail::RULE,
];
