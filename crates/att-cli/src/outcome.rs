//! How a command ends.

use std::io;
use std::process::ExitCode;

use att_decoder::{Error, ErrorKind};

/// The exit status. The worst of a run counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    #[default]
    Done = 0,
    /// An input is damaged or holds nothing to report.
    Damaged = 1,
    /// The call is wrong, or an input cannot be read.
    Unusable = 2,
}

impl Status {
    pub(crate) fn of(error: &Error) -> Self {
        if matches!(error.kind(), ErrorKind::Io(_)) { Self::Unusable } else { Self::Damaged }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Why a command stopped early.
#[derive(Debug)]
pub(crate) enum Failure {
    OutputClosed,
    Message(Status, String),
}

pub(crate) type Outcome<T = Status> = Result<T, Failure>;

impl Failure {
    pub(crate) fn unusable(message: impl ToString) -> Self {
        Self::Message(Status::Unusable, message.to_string())
    }

    pub(crate) fn nothing(message: impl ToString) -> Self {
        Self::Message(Status::Damaged, message.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::unusable(format!("cannot write the output: {error}")),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Message(Status::of(&error), error.to_string())
    }
}
