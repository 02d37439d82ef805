//! Sinks that add up what the [model](crate::model) says of each instruction. `docs/metrics.md` has the rules.
//!
//! The usual ones are at the root of the crate. These are what advice, listings and schedules are made from.

mod balance;
mod busy;
mod by_simd;
pub(crate) mod compute_unit;
mod delays;
pub(crate) mod flow;
pub(crate) mod hidden;
pub mod hotspots;
pub mod listing;
mod own_sites;
mod pending;
pub mod phases;
pub(crate) mod residency;
pub(crate) mod resources;
mod samples;
pub mod schedule;
mod shared_units;
mod site_places;
mod site_table;
mod source_coverage;
mod stretches;
pub(crate) mod summary;
pub(crate) mod totals;
mod units;
pub(crate) mod waits;
pub(crate) mod waves;

pub use balance::{Balance, EngineLoad, UnitLoad};
pub use delays::{
    ByUnit, DelayReport, DelaySums, LoadWait, MIN_GAP_CYCLES, SiteDelays, WaitStalls,
};
pub use own_sites::OwnSites;
pub use resources::{Contradiction, launched_size};
pub use samples::{CounterTotals, SampleTotals, Samples};
pub use shared_units::{SharedCycles, SharedUnits};
pub use source_coverage::{SourceCoverage, SourceFlaw};
pub use units::ActiveUnits;
