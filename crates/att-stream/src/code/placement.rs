//! Where a code object was loaded.

use std::fmt;

/// How a trace refers to a code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Placement {
    /// By the id in its load markers.
    Id(u64),
    /// By GPU addresses, the object's own address 0 being here.
    Address(u64),
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "{id}"),
            Self::Address(address) => write!(f, "{address:#x}"),
        }
    }
}
