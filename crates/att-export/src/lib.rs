//! Writes thread traces in the formats of other tools, while they are decoded.

mod jsonl;
mod listing;
mod output;
mod record_text;

pub use jsonl::JsonLines;
pub use listing::write_stats_csv;
pub use record_text::RecordText;
