//! One module for each request: what is asked, what it needs measured, and the answer.
//!
//! To add one, write its module and name it in the lists below.

mod advise;
mod annotate;
mod dispatches;
mod hotspots;
mod loops;
mod schedule;
mod stats;
mod summary;
mod waits;
mod waves;

use std::io::Write;

use serde::{Deserialize, Serialize};

use crate::info::DispatchInfo;
use crate::{Error, Health, Inspector};

/// Exports each request, and lets a [`Question`](crate::Question) ask for it by its name in snake case.
macro_rules! requests {
    ($($module:ident::$request:ident => $answer:ident,)*) => {
        $(
            pub use $module::$request;

            impl $request {
                /// The request, with no option set.
                pub fn new() -> Self {
                    Self::default()
                }
            }

            impl AsRef<DispatchInfo> for $module::$answer {
                fn as_ref(&self) -> &DispatchInfo {
                    &self.info
                }
            }
        )*

        /// Any request that has an answer for each dispatch.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(tag = "ask", rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum AnyRequest {
            $(
                #[doc = concat!("[`", stringify!($request), "`]")]
                $request($request),
            )*
        }

        impl AnyRequest {
            pub(crate) fn write_json(&self, inspector: &Inspector, writer: &mut dyn Write) -> Result<Health, Error> {
                match self {
                    $(Self::$request(request) => inspector.write_json(request, writer),)*
                }
            }

            /// The name of each request, and the schema of its report.
            #[cfg(feature = "schema")]
            pub(crate) fn report_schemas(generator: &mut schemars::SchemaGenerator) -> Vec<(&'static str, schemars::Schema)> {
                use schemars::JsonSchema;
                vec![$((stringify!($request), crate::request::Report::<$module::$answer>::json_schema(generator)),)*]
            }
        }
    };
}

requests! {
    advise::Advise => DispatchAdvice,
    annotate::Annotate => DispatchListing,
    dispatches::Dispatches => DispatchEntry,
    hotspots::Hotspots => DispatchHotspots,
    loops::Loops => DispatchLoops,
    schedule::Schedule => DispatchSchedule,
    stats::Stats => DispatchStats,
    summary::Summary => DispatchSummary,
    waits::Waits => DispatchWaits,
    waves::Waves => DispatchWaves,
}

/// The types of the answers.
pub(crate) mod answers {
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
        CounterTotal, DispatchHealth, DispatchSummary, OccupancyFigures, ResourceFigures,
    };
    pub use super::waits::{Awaited, Barrier, DispatchWaits, LastArrival, Wait};
    pub use super::waves::{CostlyInstruction, DispatchWaves, LifetimeBin, LongWave, Residency};
}
