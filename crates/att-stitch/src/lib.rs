//! Gives each executed instruction of an AMD GPU thread trace its program counter.
//!
//! The hardware names addresses only at launch and after indirect jumps. The rest follow from
//! walking the code in step with a wave's records.
//!
//! A [`Stitcher`] takes waves from a generation's crate, such as `att-gfx9`, or from anywhere else through
//! [`RawPiece::new`](records::RawPiece::new). It reads the code from an [`InstructionSource`].

mod barrier;
#[cfg(feature = "code-object")]
pub mod chip;
#[cfg(feature = "code-object")]
mod code_object;
mod graph;
mod latest_end;
mod line;
mod stitcher;
#[cfg(test)]
mod tests;
mod text;
mod walk;

pub use att_records as records;
#[doc(hidden)]
pub use graph::MAX_SITES;
pub use line::{InstructionSource, Line, LineClass, NoCode, Snapshot};
pub use stitcher::Stitcher;
#[doc(hidden)]
pub use stitcher::{Preparation, Stitched, UnfinishedWaves};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
