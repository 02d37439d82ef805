//! Errors and warnings.

use std::fmt;

use crate::limits::MAX_WARNINGS;

/// Something that could not be read, and where. Warnings have this type too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    offset: u64,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, offset: usize) -> Self {
        Self { kind, offset: offset as u64 }
    }

    /// Rebases an error in an embedded file on its container.
    pub(crate) fn inside(self, container_offset: usize) -> Self {
        Self { offset: self.offset.saturating_add(container_offset as u64), ..self }
    }

    /// Moves an error in expanded bytes, which have no place in the file, to their compressed form.
    pub(crate) fn moved_to(self, offset: usize) -> Self {
        Self::new(self.kind, offset)
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The offset, in the bytes that were parsed, of the field or structure at fault.
    pub fn offset(&self) -> u64 {
        self.offset
    }
}

/// The cause of an [`Error`]. The strings name a structure for people, and may change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There are no bytes at all.
    Empty,
    /// The signature of the named format is missing.
    WrongFormat(&'static str),
    /// The ELF file is for the machine with this `e_machine` number.
    WrongMachine(u16),
    /// The named variant of the format is recognised, but not read.
    Unsupported(&'static str),
    /// The named structure passes the end of the file, or of what holds it.
    Truncated(&'static str),
    /// The named structure makes no sense.
    Damaged(&'static str),
    /// The named structure is needed, but absent.
    Missing(&'static str),
    /// One of the [`limits`](crate::limits) was passed.
    Limit {
        /// What is counted.
        what: &'static str,
        /// How many are allowed.
        limit: usize,
    },
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("the file is empty"),
            Self::WrongFormat(format) => write!(f, "not {format}"),
            Self::WrongMachine(machine) => {
                write!(f, "an ELF file for machine {machine}, not an AMDGPU code object")
            }
            Self::Unsupported(what) => write!(f, "{what} is not supported"),
            Self::Truncated(what) => write!(f, "{what} is cut short"),
            Self::Damaged(what) => write!(f, "{what} is damaged"),
            Self::Missing(what) => write!(f, "{what} is missing"),
            Self::Limit { what, limit } => write!(f, "more than {limit} {what}"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at byte {})", self.kind, self.offset)
    }
}

impl std::error::Error for ErrorKind {}

impl std::error::Error for Error {}

/// The warnings about one part of a file, capped at [`MAX_WARNINGS`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings(Vec<Error>);

impl Warnings {
    pub(crate) fn add(&mut self, kind: ErrorKind, offset: usize) {
        self.push(Error::new(kind, offset));
    }

    pub(crate) fn push(&mut self, error: Error) {
        if self.0.len() < MAX_WARNINGS && self.0.last() != Some(&error) {
            self.0.push(error);
        }
    }

    pub(crate) fn as_slice(&self) -> &[Error] {
        &self.0
    }
}
