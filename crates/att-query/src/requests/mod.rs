//! One module for each request: what is asked, how it is analysed, and the answer.

mod advise;
mod annotate;
mod dispatches;
mod hotspots;
mod loops;
mod schedule;
mod stats;
pub(crate) mod summary;
mod waits;
mod waves;

pub use advise::Advise;
pub use annotate::Annotate;
pub(crate) use annotate::annotated;
pub use dispatches::Dispatches;
pub use hotspots::Hotspots;
pub use loops::Loops;
pub use schedule::Schedule;
pub use stats::Stats;
pub use summary::Summary;
pub use waits::Waits;
pub use waves::Waves;

/// The types of the answers.
pub(crate) mod reports {
    pub use super::advise::DispatchAdvice;
    pub use super::annotate::{AnnotatedInstruction, DispatchListing, ListingRow};
    pub use super::dispatches::DispatchEntry;
    pub use super::hotspots::{DispatchHotspots, Hotspot, Subject};
    pub use super::loops::{DispatchLoops, SimdFigures};
    pub use super::schedule::{
        Beside, DispatchSchedule, ScheduledAccess, ScheduledInstruction, ScheduledStretch,
    };
    pub use super::stats::{Costs, DispatchStats, InstructionStats, UnplacedStats};
    pub use super::summary::{
        CounterTotal, DispatchHealth, DispatchSummary, Finding, OccupancyFigures, ResourceFigures,
    };
    pub use super::waits::{Awaited, Barrier, DispatchWaits, LastArrival, Wait};
    pub use super::waves::{CostlyInstruction, DispatchWaves, LifetimeBin, LongWave, Residency};
}
