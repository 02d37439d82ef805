//! Why a call was not recorded.

/// Why a call was not recorded. It prints as the C interface's string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No callback is bound for it.
    #[error("Function pointer not assigned")]
    NoBinding = 1,
    /// For callbacks to give. The caller sees [`Error::Internal`].
    #[error("Invalid value was provided")]
    BadValue = 2,
    /// The C interface was given a mode that does not exist.
    #[error("Invalid user binding category")]
    InvalidCategory = 3,
    /// Its callback failed.
    #[error("An unknown error occurred within rocprof-sys library")]
    Internal = 4,
}

impl Error {
    /// Its number in the C interface, where 0 is success.
    pub const fn code(self) -> i32 {
        self as i32
    }
}
