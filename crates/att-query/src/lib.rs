//! Answers questions about AMD GPU thread traces: everything that the `att` command can say, as typed
//! reports that serialise to the JSON that it prints.
//!
//! ```
//! use att_query::{Hotspots, Inspector};
//!
//! # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
//! let report = Inspector::open(folder)?.ask(&Hotspots::new())?;
//! let top = &report.dispatches[0].hotspots[0];
//! println!("{:.0}% at {}", 100.0 * top.share, top.subject);
//! # Ok::<(), att_query::Error>(())
//! ```
//!
//! |To|Use|
//! |---|---|
//! |open a file or folder|[`Inspector::open`]|
//! |open several, buffers or a pipe, or add code|[`Inputs`]|
//! |keep to some dispatches, kernels or engines|[`Selection`]|
//! |keep to some waves, cycles or iterations|[`Window`]|
//! |get a report on each dispatch|[`Inspector::ask`] with a [`Request`]|
//! |run an analysis of your own on each dispatch|[`Inspector::analyse`]|
//! |ask in JSON|[`Question`]|
//! |learn whether a capture can be trusted|[`Inspector::check`], and each report's [`Health`]|
//! |compare two captures|[`Inspector::compare`]|
//! |export|the `write_` methods of [`Inspector`]|
//! |read a code object|[`Disassembly`]|
//!
//! A damaged trace is no error: the report has all that could be decoded, and its [`Health`] says what
//! was wrong.

mod cache;
mod check;
mod cut;
mod diff;
mod disassembly;
mod dispatch;
mod driver;
mod error;
mod export;
mod filter;
mod health;
mod info;
mod inputs;
mod inspector;
mod limit;
mod markers;
mod opened;
mod pass;
mod question;
mod recording;
pub mod reports;
mod request;
mod requests;
mod scan;
mod selection;
#[cfg(feature = "task-log")]
pub mod task_log;
mod tokens;

pub use att_analysis as analysis;
pub use att_analysis::window::{AddressRange, NumberRange, Window};
pub use att_analysis::{Grouping, Ranking, TimeClass, TimeSplit, words};
pub use att_capture::cuts::CutFiles;
pub use att_decoder as decoder;
pub use att_decoder::{Cancellation, Placement, limits};
pub use att_export::{LineFormat, SCHEMA};
pub use att_stream::disassembly::{DisassemblyOptions, DisassemblyRow};
pub use cut::Cuts;
pub use diff::Comparison;
pub use disassembly::Disassembly;
pub use dispatch::JoinedDispatch;
pub use driver::Plan;
pub use error::{Error, ErrorKind};
pub use export::{PerfettoOptions, Stacks, ViewerFolderOptions};
pub use health::{Health, Level, Message, Status};
pub use inputs::Inputs;
pub use inspector::{Inspector, Progress};
pub use limit::limited;
#[cfg(feature = "schema")]
pub use question::schemas;
pub use question::{Answer, Asked, Question};
pub use request::{Output, Report, Request};
pub use requests::*;
pub use selection::{DispatchChoice, Selection};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
