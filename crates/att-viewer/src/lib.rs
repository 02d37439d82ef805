//! The viewer of thread traces: one page, which [`write_page`] writes with its data inside and a [`View`] serves.
//!
//! ```
//! use att_query::Inspector;
//! use att_viewer::{PageOptions, write_page};
//!
//! # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
//! let mut page = Vec::new();
//! write_page(&Inspector::open(folder)?, PageOptions::new(), &mut page)?;
//! assert!(page.starts_with(b"<!doctype html>"));
//! # Ok::<(), att_query::Error>(())
//! ```
//!
//! The page itself is in `web`, as modules that need no bundler. Its `types.js` is generated from the types here.

mod detail;
mod html;
mod keys;
mod lanes;
mod listing;
mod live;
mod page;
mod report;
#[cfg(feature = "server")]
mod server;
mod signals;
mod survey;
mod timeline;
mod units;

pub use live::{Refusal, View};
pub use report::{PageOptions, write_page};
#[cfg(feature = "server")]
pub use server::Server;

/// One JSON schema whose `$defs` have all that the page is given.
#[cfg(feature = "schema")]
pub fn schemas() -> serde_json::Value {
    let mut generator =
        schemars::generate::SchemaSettings::default().for_serialize().into_generator();
    generator.subschema_for::<report::EmbeddedData>();
    live::define_answers(&mut generator);
    serde_json::json!({ "$defs": generator.take_definitions(true) })
}
