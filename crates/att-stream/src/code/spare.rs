//! A listing that stands in where code objects are missing.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::{Error, Listing};

type Read = dyn Fn() -> Result<Arc<Listing>, Error> + Send + Sync;

/// A listing that is read only when a wave runs code that no code object has.
pub struct SpareListing {
    read: Box<Read>,
    listing: OnceLock<Result<Arc<Listing>, Error>>,
}

impl SpareListing {
    /// The listing that `read` will give.
    pub fn new(
        read: impl Fn() -> Result<Arc<Listing>, Error> + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { read: Box::new(read), listing: OnceLock::new() })
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        self.listing.get_or_init(&self.read).as_deref().ok()
    }

    /// What went wrong, if it has been needed.
    pub(super) fn error(&self) -> Option<&Error> {
        self.listing.get()?.as_ref().err()
    }
}

impl fmt::Debug for SpareListing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpareListing").field("is_read", &self.listing.get().is_some()).finish()
    }
}
