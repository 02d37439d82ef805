//! In-kernel markers: the scopes and points that instrumented code writes as shader data.
//!
//! A code object's [`FunctionMap`] names them. [`Markers`] turns the data into [`Marker`]s, and
//! [`MarkerTotals`] adds those up.

mod map;
mod rows;
mod scopes;
mod totals;
mod words;

pub use map::{FunctionMap, MarkerKind, MarkerName};
pub use rows::{MarkerRow, NamedMarker};
pub use scopes::{MAX_DEPTH, MAX_PAYLOAD_WORDS, Marker, MarkerEnd, Markers, Scope};
pub use totals::{MarkerSums, MarkerTotals, MarkerTree};
pub use words::{MarkerWords, MarkerWriter, Word};
