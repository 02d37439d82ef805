//! Failures that leave nothing to decode.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::{Diagnostic, Placement};

/// Why an input could not be used. It names the file, where there is one.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The bytes are no trace. A sink has been given the same diagnostic.
    #[error("{0}")]
    Invalid(Diagnostic),
    /// Compressed data are damaged or too large. What came before has been decoded.
    #[error("byte {byte_offset} after decompression: {cause}")]
    #[non_exhaustive]
    Compression {
        /// How many bytes came out.
        byte_offset: u64,
        /// What went wrong.
        cause: io::Error,
    },
    /// A code object, an offload bundle or an `.rgp` file is damaged or of a kind that is not read.
    #[error(transparent)]
    Container(#[from] att_codeobj::Error),
    /// A line of a text file makes no sense.
    #[error("line {line} (byte {byte_offset}): expected {expected}")]
    #[non_exhaustive]
    Syntax {
        /// Counted from 1.
        line: usize,
        /// Where that line starts.
        byte_offset: usize,
        /// What it should hold.
        expected: &'static str,
    },
    /// A folder or container holds no trace.
    #[error("no thread trace found (looked for .att, .att.gz and .rgp files)")]
    NoTraces,
    /// Code objects of several processes lie beside a trace whose name does not say which is its own.
    #[error("code objects of several processes lie beside this trace, and its name fits none")]
    AmbiguousProcess,
    /// A code object fits the traced entry points in no way, or in each of these.
    #[error("{}", describe_fits(.0))]
    AmbiguousPlacement(Vec<Placement>),
}

fn describe_fits(fits: &[Placement]) -> String {
    const SHOWN: usize = 16;
    let shown: Vec<String> = fits.iter().take(SHOWN).map(|fit| format!("@{fit}")).collect();
    match fits.len() {
        0 => "the code object fits none of the traced entry points".to_owned(),
        count => format!(
            "the code object fits the traced entry points in {count} ways; add one of {}{}",
            shown.join(", "),
            if count > SHOWN { ", ..." } else { "" }
        ),
    }
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The file at fault.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn at(path: &Path, cause: impl Into<Self>) -> Self {
        let Self { kind, path: known } = cause.into();
        Self { kind, path: known.or_else(|| Some(path.to_owned())) }
    }
}

impl<T: Into<ErrorKind>> From<T> for Error {
    fn from(kind: T) -> Self {
        Self { kind: kind.into(), path: None }
    }
}

impl From<Diagnostic> for ErrorKind {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{}: {}", path.display(), self.kind),
            None => self.kind.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
