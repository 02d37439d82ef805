//! Opens thread traces as users have them: folders, archives, viewer folders, buffers and pipes.
//!
//! A [`Capture`] finds the traces among the files, the code that each ran, what the profiler's side files say
//! of it, and the source files. `att-decoder` re-exports what most programs need of this crate.

mod capture;
mod csv_table;
pub mod cuts;
mod gpu;
mod groups;
mod json;
mod launched;
mod launches;
pub mod limits;
pub mod listing;
mod provenance;
pub mod recapture;
mod side;
pub mod sources;
mod store;
pub mod text;
mod tinygrad;
mod trace;
mod viewer_folder;

pub use capture::{Capture, PassedOver};
pub use gpu::Gpu;
pub use groups::Group;
pub use launched::{LaunchedKernel, launched_kernels};
pub use launches::{Launch, Observed, OtherLaunches, UntracedLaunches};
pub use listing::totals::TotalsRow;
pub use provenance::{ExportNote, OuterClock, Tool};
pub use store::spool::{spool, temporary_file};
pub use trace::Trace;
