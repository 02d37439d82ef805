//! How a command ends.

use std::io;

use att_query::{Error, Health, Status};

use crate::text::complain;

/// Why a command stopped early.
#[derive(Debug)]
pub(crate) enum Failure {
    OutputClosed,
    Message(Status, String),
    /// A program that the command ran has failed, with this exit status.
    OfProgram(u8, String),
}

pub(crate) type Outcome<T = Status> = Result<T, Failure>;

impl Failure {
    pub(crate) fn unusable(message: impl ToString) -> Self {
        Self::Message(Status::Unusable, message.to_string())
    }
}

/// Prints what was found wrong, and returns the status that follows from it.
pub(crate) fn conclude(health: &Health) -> Status {
    for message in &health.messages {
        complain(message.level.name(), &message.text);
    }
    health.status
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::unusable(format!("cannot write the output: {error}")),
        }
    }
}

/// What had been found before the error is printed on the way.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        conclude(error.health());
        match error.output_error() {
            Some(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Message(error.status(), error.to_string()),
        }
    }
}
