//! Opens thread traces as users have them: folders, archives, viewer folders, buffers and pipes.
//!
//! A [`Capture`] finds the traces among the files, the code that each ran, what the profiler's side files say
//! of it, and the source files. `att-decoder` re-exports what most programs need of this crate.

mod capture;
mod groups;
mod json;
pub mod limits;
pub mod listing;
mod side;
pub mod sources;
mod store;
pub mod text;
mod trace;
mod viewer_folder;

pub use capture::{Capture, PassedOver};
pub use groups::Group;
pub use side::{Gpu, Launch, Observed, OtherLaunches, UntracedLaunches};
pub use store::spool::spool;
pub use trace::Trace;
