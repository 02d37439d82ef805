//! Failures that leave no report.

use std::{fmt, io};

use att_capture::cuts::CutError;

use crate::{Health, Status};

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An input cannot be read.
    Unreadable,
    /// An input is damaged, or is not what it was given as.
    Damaged,
    /// The inputs, or what is selected of them, hold nothing to report.
    Nothing,
    /// The request does not suit the inputs.
    WrongRequest,
    /// Writing the output failed.
    Output,
    /// The work was [called off](crate::Cancellation).
    Cancelled,
}

/// Why there is no report.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: Cause,
    health: Health,
}

#[derive(Debug)]
enum Cause {
    Text(String),
    Input(att_decoder::Error),
    Output(io::Error),
}

impl Error {
    fn new(kind: ErrorKind, cause: Cause) -> Self {
        Self(Box::new(Details { kind, cause, health: Health::default() }))
    }

    /// An error of this kind, in these words.
    pub fn said(kind: ErrorKind, message: impl ToString) -> Self {
        Self::new(kind, Cause::Text(message.to_string()))
    }

    pub(crate) fn nothing(message: impl ToString) -> Self {
        Self::said(ErrorKind::Nothing, message)
    }

    pub(crate) fn wrong(message: impl ToString) -> Self {
        Self::said(ErrorKind::WrongRequest, message)
    }

    pub(crate) fn cancelled() -> Self {
        Self::said(ErrorKind::Cancelled, "cancelled")
    }

    /// The failure of a writer.
    pub fn output(error: io::Error) -> Self {
        Self::new(ErrorKind::Output, Cause::Output(error))
    }

    /// A file that the caller named for a purpose is of no use, whatever is wrong with it.
    pub(crate) fn unusable(error: att_decoder::Error) -> Self {
        Self::new(ErrorKind::Unreadable, Cause::Input(error))
    }

    /// The same, with what had been found wrong before it.
    #[must_use]
    pub fn after(mut self, health: Health) -> Self {
        self.0.health = health;
        self
    }

    /// What kind it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What had been found wrong before the work was given up.
    pub fn health(&self) -> &Health {
        &self.0.health
    }

    /// The status with which `att` would exit.
    pub fn status(&self) -> Status {
        let own = match self.0.kind {
            ErrorKind::Damaged | ErrorKind::Nothing => Status::Damaged,
            _ => Status::Unusable,
        };
        own.max(self.0.health.status)
    }

    /// The decoder's error, which names the file, if an input is at fault.
    pub fn input_error(&self) -> Option<&att_decoder::Error> {
        match &self.0.cause {
            Cause::Input(error) => Some(error),
            _ => None,
        }
    }

    /// The writer's error, if the output is at fault.
    pub fn output_error(&self) -> Option<&io::Error> {
        match &self.0.cause {
            Cause::Output(error) => Some(error),
            _ => None,
        }
    }
}

impl From<att_decoder::Error> for Error {
    fn from(error: att_decoder::Error) -> Self {
        let kind = match error.kind() {
            att_decoder::ErrorKind::Cancelled => ErrorKind::Cancelled,
            att_decoder::ErrorKind::Io(_) => ErrorKind::Unreadable,
            _ => ErrorKind::Damaged,
        };
        Self::new(kind, Cause::Input(error))
    }
}

impl From<CutError> for Error {
    fn from(error: CutError) -> Self {
        match error {
            CutError::Input(error) => error.into(),
            CutError::Output(error) => Self::output(error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Cause::Text(message) => f.write_str(message),
            Cause::Input(error) => error.fmt(f),
            Cause::Output(error) => write!(f, "cannot write the output: {error}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.0.cause {
            Cause::Text(_) => None,
            Cause::Input(error) => Some(error),
            Cause::Output(error) => Some(error),
        }
    }
}

impl From<att_analysis::window::RangeError> for Error {
    fn from(error: att_analysis::window::RangeError) -> Self {
        Self::wrong(error)
    }
}
