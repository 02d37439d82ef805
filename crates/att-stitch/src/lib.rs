//! Gives each executed instruction of an AMD GPU thread trace its program counter.
//!
//! The hardware names addresses only at launch and after indirect jumps. The rest follow from
//! walking the code in step with a wave's records.
//!
//! Programs should depend on `att-decoder`, which re-exports what is stable here.

mod barrier;
mod graph;
mod line;
mod stitcher;
mod text;
mod walk;

#[doc(hidden)]
pub use graph::MAX_SITES;
pub use line::{InstructionSource, Line, LineClass, NoCode};
pub use stitcher::Stitcher;
#[doc(hidden)]
pub use stitcher::{Stitched, UnfinishedWaves};
