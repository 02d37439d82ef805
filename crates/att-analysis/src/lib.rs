//! Sinks that add up a thread trace while it is decoded.
//!
//! ```
//! use att_analysis::{Analysis, Totals};
//! use att_decoder::Capture;
//!
//! # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
//! let mut totals = Totals::default();
//! for trace in Capture::open(folder)?.traces() {
//!     trace.decode(&mut totals)?;
//! }
//! let profile = totals.finish();
//! let (pc, sums) = profile.instructions.iter().max_by_key(|(_, sums)| sums.stall).unwrap();
//! println!("{pc} stalls for {} cycles", sums.stall);
//! # Ok::<(), att_decoder::Error>(())
//! ```
//!
//! |Sink|Says|
//! |---|---|
//! |[`Summary`]|any of those below but markers, in one sink|
//! |[`Totals`]|each instruction's hits, latency, stall and idle cycles|
//! |[`HiddenLatency`]|how many of those cycles other waves' work hid|
//! |[`Flow`]|which way branches went, the basic blocks and the loops|
//! |[`Waits`]|where wave time goes, and what each wait and barrier waited for|
//! |[`Waves`]|the same, with lifetimes, outliers and the use of each SIMD|
//! |[`Residency`]|how many waves were resident|
//! |[`markers`]|the time in the scopes of instrumented code|
//!
//! An analysis takes any number of streams of one process, one after another. To use several
//! threads, give each its own and [merge](Analysis::merge) them. `att-query` runs any analysis for each
//! dispatch of a capture.
//!
//! The crate has three layers. The [`model`] says what each executed instruction did, the [`measures`] add
//! that up, and [`advice`] and [`compare`] draw conclusions from them.

pub mod advice;
mod analysis;
pub mod boxed;
pub mod compare;
mod dataflow;
mod distribution;
pub mod figures;
pub mod iteration;
pub mod markers;
pub mod measures;
pub mod model;
pub mod named;
mod shortfall;
pub mod window;
pub mod words;

pub use analysis::Analysis;
pub use compare::alignment::Alignment;
pub use distribution::Distribution;
pub use measures::flow::{Flow, FlowGraph, FlowNode, Loop};
pub use measures::hidden::{Exposure, HiddenLatency};
pub use measures::hotspots::{Grouping, Ranking};
pub use measures::residency::{Residency, ResidencyReport};
pub use measures::resources::{Limiter, NextOccupancy, Resources};
pub use measures::summary::{Overview, Parts, Summary};
pub use measures::totals::{Profile, Sums, Totals};
pub use measures::waits::{BarrierSums, Source, WaitReport, WaitSums, Waits};
pub use measures::waves::{LongWave, SimdUse, WaveReport, Waves};
pub use model::time_split::{TimeClass, TimeSplit};
pub use shortfall::{Shortfall, Shortfalls};
