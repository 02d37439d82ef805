//! Failures that leave nothing to decode.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use crate::{Diagnostic, Placement};

/// Why an input could not be used. It names the file, where there is one.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
}

/// The cause of an [`Error`].
#[derive(Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    Io(io::Error),
    /// The bytes are no trace. A sink has been given the same diagnostic.
    Invalid(Diagnostic),
    /// Compressed data are damaged or too large. What came before has been decoded.
    #[non_exhaustive]
    Compression {
        /// How many bytes came out.
        byte_offset: u64,
        /// What went wrong.
        cause: io::Error,
    },
    /// A code object, an offload bundle or an `.rgp` file is damaged or of a kind that is not read.
    Container(att_codeobj::Error),
    /// A line of a text file makes no sense.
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
    NoTraces,
    /// Code objects of several processes lie beside a trace whose name does not say which is its own.
    AmbiguousProcess,
    /// A code object fits the traced entry points in no way, or in each of these.
    AmbiguousPlacement(Vec<Placement>),
    /// The input is recognised, but cannot be used, or not for this.
    #[non_exhaustive]
    Unusable {
        /// What it is, or what it lacks.
        cause: String,
        /// What to do instead.
        remedy: &'static str,
        /// Where the fault is, if it has a place.
        byte_offset: Option<u64>,
    },
    /// The sink has [called the work off](crate::Stop::Cancelled).
    Cancelled,
    /// The sink has [failed](crate::Stop::Failed) with an error of its own.
    Sink(Arc<dyn std::error::Error + Send + Sync>),
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(cause) => cause.fmt(f),
            Self::Invalid(diagnostic) => diagnostic.fmt(f),
            Self::Compression { byte_offset, cause } => describe_compression(*byte_offset, cause, f),
            Self::Container(cause) => cause.fmt(f),
            Self::Syntax { line, byte_offset, expected } => write!(f, "line {line} (byte {byte_offset}): expected {expected}"),
            Self::NoTraces => f.write_str("no thread trace found (looked for .att and .rgp files, tinygrad's profiles and viewer folders)"),
            Self::AmbiguousProcess => f.write_str("code objects of several processes lie beside this trace, and its name fits none"),
            Self::AmbiguousPlacement(fits) => f.write_str(&describe_fits(fits)),
            Self::Unusable { cause, remedy, .. } => write!(f, "{cause}; {remedy}"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::Sink(cause) => cause.fmt(f),
        }
    }
}

impl std::error::Error for ErrorKind {}

impl From<att_codeobj::Error> for ErrorKind {
    fn from(cause: att_codeobj::Error) -> Self {
        Self::Container(cause)
    }
}

fn describe_compression(
    byte_offset: u64,
    cause: &io::Error,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(f, "byte {byte_offset} after decompression: {cause}")
}

/// A failure of decompression, on its way through [`io::Read`].
#[derive(Debug)]
pub struct BadCompression {
    /// How many bytes came out.
    pub byte_offset: u64,
    /// What went wrong.
    pub cause: io::Error,
}

impl fmt::Display for BadCompression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe_compression(self.byte_offset, &self.cause, f)
    }
}

impl std::error::Error for BadCompression {}

impl From<io::Error> for ErrorKind {
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            Ok(BadCompression { byte_offset, cause }) => Self::Compression { byte_offset, cause },
            Err(error) => Self::Io(error),
        }
    }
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

    /// Where in the file the fault is, if that is known.
    pub fn byte_offset(&self) -> Option<u64> {
        match &self.kind {
            ErrorKind::Invalid(diagnostic) => Some(diagnostic.byte_offset),
            ErrorKind::Compression { byte_offset, .. } => Some(*byte_offset),
            ErrorKind::Syntax { byte_offset, .. } => Some(*byte_offset as u64),
            ErrorKind::Container(cause) => Some(cause.offset()),
            ErrorKind::Unusable { byte_offset, .. } => *byte_offset,
            _ => None,
        }
    }

    /// The same error, about the file at `path` unless it names one already.
    #[must_use]
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// An [`ErrorKind::Unusable`].
    pub fn unusable(
        cause: impl Into<String>,
        remedy: &'static str,
        byte_offset: Option<u64>,
    ) -> Self {
        ErrorKind::Unusable { cause: cause.into(), remedy, byte_offset }.into()
    }

    /// An [`ErrorKind::Syntax`].
    pub fn syntax(line: usize, byte_offset: usize, expected: &'static str) -> Self {
        ErrorKind::Syntax { line, byte_offset, expected }.into()
    }

    /// `cause`, about the file at `path`.
    pub fn at(path: &Path, cause: impl Into<Self>) -> Self {
        cause.into().with_path(path)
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

impl std::error::Error for Error {
    /// The error of the reader, the decompressor, the container's parser or the sink.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.kind {
            ErrorKind::Io(cause) | ErrorKind::Compression { cause, .. } => Some(cause),
            ErrorKind::Container(cause) => Some(cause),
            ErrorKind::Sink(cause) => Some(&**cause),
            _ => None,
        }
    }
}
