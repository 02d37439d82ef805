//! The process-wide callbacks, and the calls that go to them.

use std::fmt;
use std::sync::Arc;

use crate::table::{Shared, Table};
use crate::{Annotation, Error, Mode};

/// A closure that equals its clones.
struct Bound<F: ?Sized>(Arc<F>);

impl<F: ?Sized> Clone for Bound<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> PartialEq for Bound<F> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

type Switch = Bound<dyn Fn() -> Result<(), Error> + Send + Sync>;
type Named = Bound<dyn Fn(&str) -> Result<(), Error> + Send + Sync>;
type Annotated = Bound<dyn Fn(&str, &[Annotation<'_>]) -> Result<(), Error> + Send + Sync>;

static BOUND: Shared<Switch, Named, Annotated> = Shared::empty();

/// A callback or none for each call. A clone holds the same callbacks, as [`Mode::Intersect`] sees it.
///
/// To wrap what is bound, call the table that [`configure`] returns from callbacks of your own.
#[derive(Clone)]
pub struct Callbacks(Table<Switch, Named, Annotated>);

impl Callbacks {
    /// No callbacks.
    pub const fn new() -> Self {
        Self(Table::EMPTY)
    }
}

impl Default for Callbacks {
    fn default() -> Self {
        Self::new()
    }
}

/// Changes the process-wide callbacks in one step, and returns those that were bound before.
///
/// It may run while other threads call, and from a callback. A call that is under way finishes with
/// the callback that it began with.
pub fn configure(mode: Mode, callbacks: Callbacks) -> Callbacks {
    Callbacks(BOUND.configure(mode, &callbacks.0))
}

macro_rules! calls {
    ($($(#[$meta:meta])* $name:ident($($argument:ident: $type:ty),*) => $setter:ident;)*) => {
        $(
            $(#[$meta])*
            ///
            /// # Errors
            ///
            /// [`Error::NoBinding`] without a callback, and [`Error::Internal`] if that fails.
            pub fn $name($($argument: $type),*) -> Result<(), Error> {
                let callback = BOUND.get(|table| &table.$name).ok_or(Error::NoBinding)?;
                callback.0($($argument),*).or(Err(Error::Internal))
            }
        )*

        impl Callbacks {
            $(
                #[doc = concat!("Sets the callback for [`", stringify!($name), "`].")]
                #[must_use]
                pub fn $setter(mut self, callback: impl Fn($($type),*) -> Result<(), Error> + Send + Sync + 'static) -> Self {
                    self.0.$name = Some(Bound(Arc::new(callback)));
                    self
                }

                #[doc = concat!("Like [`", stringify!($name), "`], with this table's callback.")]
                ///
                /// # Errors
                ///
                /// The same.
                pub fn $name(&self, $($argument: $type),*) -> Result<(), Error> {
                    let callback = self.0.$name.as_ref().ok_or(Error::NoBinding)?;
                    callback.0($($argument),*).or(Err(Error::Internal))
                }
            )*
        }

        impl fmt::Debug for Callbacks {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let names = [$(self.0.$name.as_ref().map(|_| stringify!($name))),*];
                f.debug_set().entries(names.into_iter().flatten()).finish()
            }
        }
    };
}

calls! {
    /// Starts tracing of the process.
    start_trace() => on_start_trace;
    /// Stops tracing of the process.
    stop_trace() => on_stop_trace;
    /// Starts tracing of the calling thread.
    start_thread_trace() => on_start_thread_trace;
    /// Stops tracing of the calling thread.
    stop_thread_trace() => on_stop_thread_trace;
    /// Opens a region. [`Region`](crate::Region) closes it too.
    push_region(name: &str) => on_push_region;
    /// Closes a region.
    pop_region(name: &str) => on_pop_region;
    /// Marks a unit of progress, for causal profiling.
    progress(name: &str) => on_progress;
    /// Opens a region, with annotations.
    push_annotated_region(name: &str, annotations: &[Annotation<'_>]) => on_push_annotated_region;
    /// Closes a region, with annotations.
    pop_annotated_region(name: &str, annotations: &[Annotation<'_>]) => on_pop_annotated_region;
    /// Marks a unit of progress, with annotations.
    annotated_progress(name: &str, annotations: &[Annotation<'_>]) => on_annotated_progress;
}
