//! How a result crosses to Python.

use att_query::Health;
use pyo3::prelude::*;

use crate::failure::PythonFailure;

/// What a command would print, and its health as JSON.
#[derive(Debug, IntoPyObject)]
pub(crate) struct Printed(Vec<u8>, String);

impl Printed {
    pub(crate) fn new(output: Vec<u8>, health: &Health) -> Result<Self, PythonFailure> {
        Ok(Self(output, serde_json::to_string(health)?))
    }
}
