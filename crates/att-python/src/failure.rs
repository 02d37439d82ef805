//! From Rust's errors to the package's exceptions.

use std::any::Any;

use att_query::{Error, ErrorKind, Health};
use pyo3::prelude::*;

/// Why a call has no result. Any thread can make one, since it needs no interpreter.
#[derive(Debug)]
pub(crate) struct PythonFailure {
    /// The name of a class in `att_decoder.errors`.
    class: &'static str,
    message: String,
    file: Option<String>,
    byte_offset: Option<u64>,
}

impl PythonFailure {
    fn new(class: &'static str, message: impl ToString) -> Self {
        Self { class, message: message.to_string(), file: None, byte_offset: None }
    }

    pub(crate) fn wrong_request(message: impl ToString) -> Self {
        Self::new("RequestError", message)
    }

    /// Bytes in memory that do not begin as a trace does.
    pub(crate) fn bad_header(message: impl ToString) -> Self {
        Self { byte_offset: Some(0), ..Self::new("DamagedError", message) }
    }

    pub(crate) fn output(error: std::io::Error) -> Self {
        Self::new("OutputError", format!("cannot write the output: {error}"))
    }

    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new("InternalError", format!("a fault in att-decoder, please report it: {cause}"))
    }

    pub(crate) fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Self::internal(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }
}

impl From<Error> for PythonFailure {
    fn from(error: Error) -> Self {
        let class = match error.kind() {
            ErrorKind::Unreadable => "UnreadableError",
            ErrorKind::Damaged => "DamagedError",
            ErrorKind::Nothing => "NothingToReportError",
            ErrorKind::WrongRequest => "RequestError",
            ErrorKind::Output => "OutputError",
            _ => "Error",
        };
        let mut failure = Self::new(class, &error);
        if let Some(cause) = error.input_error() {
            failure.file = cause.path().map(|path| path.display().to_string());
            failure.byte_offset = cause.byte_offset();
        } else if let Some(cause) = first_error(error.health()) {
            // The error says only that nothing came of it.
            failure.message = format!("{error}: {}", cause.text);
            failure.file = cause.file.clone();
            failure.byte_offset = cause.byte_offset;
        }
        failure
    }
}

fn first_error(health: &Health) -> Option<&att_query::Message> {
    health.messages.iter().find(|message| message.level == att_query::Level::Error)
}

/// Writing JSON to memory cannot fail, but its signatures say that it can.
impl From<std::io::Error> for PythonFailure {
    fn from(error: std::io::Error) -> Self {
        Self::internal(error)
    }
}

impl From<serde_json::Error> for PythonFailure {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<PythonFailure> for PyErr {
    fn from(failure: PythonFailure) -> Self {
        Python::attach(|py| {
            let class = py.import("att_decoder.errors")?.getattr(failure.class)?;
            let exception = class.call1((failure.message, failure.file, failure.byte_offset))?;
            Ok(Self::from_value(exception))
        })
        .unwrap_or_else(|error: Self| error)
    }
}
