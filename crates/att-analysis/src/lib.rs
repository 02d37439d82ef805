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
//! An analysis takes any number of streams of one process, one after another. To use several
//! threads, give each its own and [merge](Analysis::merge) them. [`ByDispatch`] keeps one analysis
//! for each dispatch of a stream.

mod by_dispatch;
pub mod markers;
mod site_table;
mod totals;

pub use by_dispatch::{ByDispatch, DispatchPart, MAX_SEPARATE_DISPATCHES};
pub use totals::{Profile, Sums, Totals};

/// A sink whose records add up to a result.
pub trait Analysis: att_decoder::Sink + Send + Sized {
    /// The result.
    type Output;

    /// Adds what `other` has taken from streams that have ended.
    fn merge(&mut self, other: Self);

    /// The result of all that was taken.
    fn finish(self) -> Self::Output;

    /// Frees working memory. It may be called whenever no wave is half delivered, and changes no
    /// result.
    fn compact(&mut self) {}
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
}
