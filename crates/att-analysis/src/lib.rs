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
//! |[`Summary`]|why a kernel is slow, from all below but hidden latency and markers|
//! |[`Totals`]|each instruction's hits, latency, stall and idle cycles|
//! |[`HiddenLatency`]|how many of those cycles other waves' work hid|
//! |[`Flow`]|which way branches went, the basic blocks and the loops|
//! |[`Waits`]|where wave time goes, and what each wait and barrier waited for|
//! |[`Waves`]|the same, with lifetimes, outliers and the use of each SIMD|
//! |[`Residency`]|how many waves were resident|
//! |[`markers`]|the time in the scopes of instrumented code|
//!
//! An analysis takes any number of streams of one process, one after another. To use several
//! threads, give each its own and [merge](Analysis::merge) them. [`ByDispatch`] keeps one analysis
//! for each dispatch of a stream.

mod access;
mod balance;
mod busy;
mod by_dispatch;
mod comparison;
mod delays;
mod distribution;
mod effects;
mod findings;
mod flow;
mod hidden;
#[doc(hidden)]
pub mod hotspots;
mod iterations;
#[doc(hidden)]
pub mod listing;
pub mod markers;
mod residency;
mod resources;
mod site_table;
mod source_coverage;
mod stretches;
mod summary;
mod time_split;
mod totals;
mod waits;
mod waves;

pub use by_dispatch::{ByDispatch, DispatchPart, MAX_SEPARATE_DISPATCHES};
pub use comparison::Alignment;
#[doc(hidden)]
pub use comparison::Outline;
pub use distribution::Distribution;
pub use findings::{Cause, Finding};
pub use flow::{Flow, FlowGraph, FlowNode, Loop};
pub use hidden::{Exposure, HiddenLatency};
pub use hotspots::{Grouping, Ranking};
pub use residency::{Residency, ResidencyReport};
pub use resources::{Limiter, Resources};
pub use summary::{Overview, Summary};
pub use time_split::{TimeClass, TimeSplit};
pub use totals::{Profile, Sums, Totals};
pub use waits::{BarrierSums, Source, WaitReport, WaitSums, Waits};
pub use waves::{LongWave, SimdUse, WaveReport, Waves};

/// What `att-query` makes its advice and schedules from. Not a stable interface.
#[doc(hidden)]
pub mod measures {
    pub use crate::access::{Access, Direction};
    pub use crate::balance::{Balance, EngineLoad, UnitLoad};
    pub use crate::delays::{
        ByUnit, DelayReport, DelaySums, Delays, LoadWait, MIN_GAP_CYCLES, SiteDelays, Stalls,
    };
    pub use crate::effects::{effects, mnemonic};
    pub use crate::iterations::{Iterations, LoopShape};
    pub use crate::resources::{Contradiction, launched_size};
    pub use crate::source_coverage::{SourceCoverage, SourceFlaw};
    pub use crate::waits::{Awaited, Classified, Classifier, Dependencies};
}

/// A sink whose records add up to a result.
pub trait Analysis: att_stream::Sink + Send + Sized {
    /// The result.
    type Output;

    /// Adds what `other` has taken from streams that have ended.
    fn merge(&mut self, other: Self);

    /// The result of all that was taken.
    fn finish(self) -> Self::Output;

    /// Frees working memory. It may be called whenever no wave is half delivered, after which waves
    /// that come later are not related to those before, as at barriers.
    fn compact(&mut self) {}

    /// Takes instructions that are not to be counted, but come before those of the same wave that are. It
    /// is the wave's last piece only if none follows. Not a stable interface.
    #[doc(hidden)]
    fn prime(&mut self, _: &att_stream::WavePiece<'_>) {}

    /// Whether [`split_off`](Self::split_off) gives any. Not a stable interface.
    #[doc(hidden)]
    const HAS_SHARES: bool = false;

    /// Takes out shares of its work for other threads. Until they [rejoin](Self::rejoin) it, it and each of
    /// them must get every call. Not a stable interface.
    #[doc(hidden)]
    fn split_off(&mut self) -> Vec<Self> {
        Vec::new()
    }

    /// Takes one of those shares back. Not a stable interface.
    #[doc(hidden)]
    fn rejoin(&mut self, _: Self) {}
}

/// A pair of analyses takes the same records.
impl<A: Analysis, B: Analysis> Analysis for (A, B) {
    type Output = (A::Output, B::Output);

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
        self.1.merge(other.1);
    }

    fn finish(self) -> Self::Output {
        (self.0.finish(), self.1.finish())
    }

    fn compact(&mut self) {
        self.0.compact();
        self.1.compact();
    }

    fn prime(&mut self, piece: &att_stream::WavePiece<'_>) {
        self.0.prime(piece);
        self.1.prime(piece);
    }
}
