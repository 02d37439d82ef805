//! Regions, progress points and annotations for CPU code: the user API of ROCm Systems Profiler.
//!
//! It records nothing. Each call goes to one process-wide table of [`Callbacks`], which is empty until
//! a profiler is bound with [`configure`]. Until then every call gives [`Error::NoBinding`].
//!
//! ```
//! use att_user::{Callbacks, Mode, Region};
//!
//! let log = Callbacks::new().on_push_region(|name| Ok(println!("begin {name}")));
//! att_user::configure(Mode::Union, log.on_pop_region(|name| Ok(println!("end {name}"))));
//! {
//!     let _upload = Region::enter("upload");
//! }
//! assert_eq!(att_user::progress("frame"), Err(att_user::Error::NoBinding));
//! ```
//!
//! With the default feature `tracing`, `Callbacks::tracing` turns regions into spans.

mod annotation;
mod callbacks;
mod error;
mod region;
#[cfg(feature = "tracing")]
mod spans;
#[doc(hidden)]
pub mod table;

pub use annotation::{Annotation, Value};
pub use callbacks::*;
pub use error::Error;
pub use region::Region;
pub use table::Mode;
