//! Writes thread traces in the formats of other tools, while they are decoded.
//!
//! |For|Use|
//! |---|---|
//! |ROCprof Compute Viewer|[`ViewerFolder`], [`write_stats_csv`]|
//! |Perfetto|[`Perfetto`], with [`ClockReadings`] for real time|
//! |DuckDB, Polars or Spark|Arrow batches from `tables`, with the feature `tables`; `ParquetTables`, with `parquet`|
//! |scripts|[`JsonLines`], [`RecordText`]|
//! |flame graphs|[`write_folded_source`], [`write_folded_markers`]|
//!
//! A sink cannot fail, so each keeps its first error for `finish`.
//!
//! ```
//! use att_decoder::Capture;
//! use att_export::Perfetto;
//!
//! # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
//! let mut timeline = Perfetto::new(Vec::new());
//! for trace in Capture::open(folder)?.traces() {
//!     trace.decode(&mut timeline.stream(trace.name(), trace.code(), None))?;
//! }
//! assert!(!timeline.finish()?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod folded;
pub mod json;
mod jsonl;
pub mod limit;
mod listing;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod perfetto;
mod record_text;
#[cfg(feature = "tables")]
pub mod tables;
mod token_text;
mod viewer;

#[cfg(feature = "parquet")]
pub use self::parquet::{Encode, EncodedColumn, ParquetTables, UnencodedColumn};
pub use att_stream::{ClockCurve, ClockReadings};
pub use folded::{write_folded_markers, write_folded_source};
pub use jsonl::JsonLines;
pub use listing::write_stats_csv;
pub use perfetto::Perfetto;
pub use record_text::RecordText;
pub use token_text::{LineFormat, write_tokens};
pub use viewer::{ViewerFolder, is_viewer_export};

/// The version of all JSON that is written. It changes when a field goes or changes its meaning.
pub const SCHEMA: u32 = 2;
