//! The rules, one in each file.

mod barrier_skew;
mod dependencies;
mod instruction_fetch;
mod late_refill;
mod lds_issue;
mod lds_latency;
mod lockstep;
mod loop_overhead;
pub(super) mod matrix_bound;
mod memory_issue;
mod memory_latency;
mod narrow_access;
mod needless_drain;
mod no_prefetch;
mod occupancy;
mod outlier;
mod scalar_latency;
mod shallow_pipeline;
mod short_waves;
mod small_grid;
mod spills;
mod tail;

use att_stream::isa::Unit;

use super::Proposal;
use super::case::Case;

pub(super) struct Rule {
    pub(super) name: &'static str,
    pub(super) find: fn(&Case<'_>) -> Option<Proposal>,
    /// The units that its remedy gives less to do. The busiest of the others caps its bound.
    pub(super) relieves: &'static [Unit],
    /// Whether it is about the dispatch as a whole, and so has nothing to say of a window.
    pub(super) is_about_whole: bool,
    /// The earlier rules whose cycles it may count again.
    pub(super) overlaps: &'static [Rule],
}

impl Rule {
    const fn new(name: &'static str, find: fn(&Case<'_>) -> Option<Proposal>) -> Self {
        Self { name, find, relieves: &[], is_about_whole: false, overlaps: &[] }
    }
}

/// For a remedy that puts idle compute units to work, whatever the busy ones do.
const ALL_UNITS: &[Unit] =
    &[Unit::Matrix, Unit::Vector, Unit::Scalar, Unit::VectorMemory, Unit::Lds];

/// Each rule can claim only the cycles that those before it have left, so causes stand before their symptoms.
pub(super) const ALL: &[Rule] = &[
    spills::RULE,
    needless_drain::RULE,
    late_refill::RULE,
    no_prefetch::RULE,
    shallow_pipeline::RULE,
    narrow_access::RULE,
    memory_issue::RULE,
    lds_latency::RULE,
    lds_issue::RULE,
    scalar_latency::RULE,
    instruction_fetch::RULE,
    lockstep::RULE,
    loop_overhead::RULE,
    dependencies::RULE,
    short_waves::RULE,
    occupancy::RULE,
    memory_latency::RULE,
    barrier_skew::RULE,
    outlier::RULE,
    small_grid::RULE,
    tail::RULE,
    matrix_bound::RULE,
];
