//! Files that look like part of a capture, but are not used.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file that a [`Capture`](crate::Capture) does not use, although nothing is wrong with it. It prints as
/// its name and the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassedOver {
    pub(super) path: PathBuf,
    pub(super) reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    /// It is a link to this trace, or a copy of it.
    Copy(PathBuf),
    /// It is code in which no wave began.
    FitsNowhere,
    Other(String),
}

impl PassedOver {
    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.path.display())?;
        match &self.reason {
            Reason::Copy(original) => {
                write!(f, "the same trace as {}, so it counts once", original.display())
            }
            Reason::Other(reason) => f.write_str(reason),
            Reason::FitsNowhere => {
                f.write_str("not used, since it fits none of the traced entry points")
            }
        }
    }
}
