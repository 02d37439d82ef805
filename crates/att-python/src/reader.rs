//! One reading of a table: batches, as they are decoded, for Python or for a consumer of Arrow streams.

use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use att_export::tables::Table;
use att_query::Inspector;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use serde_json::Value;

use crate::batches::{cell, schema, with_plain_text};
use crate::failure::PythonFailure;
use crate::work::Worker;

/// What the worker hands over.
#[derive(Debug)]
enum Delivery {
    Rows(RecordBatch),
    /// The health, as JSON.
    End(String),
}

fn table_named(name: &str) -> Result<Table, PythonFailure> {
    let table = Table::ALL.into_iter().find(|table| table.name() == name);
    table.ok_or_else(|| PythonFailure::wrong_request(format!("there is no table `{name}`")))
}

/// A capsule with the table's columns.
#[pyfunction]
pub(crate) fn table_schema<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyCapsule>> {
    let exported = FFI_ArrowSchema::try_from(&*schema(table_named(name)?));
    PyCapsule::new_with_value(py, exported.map_err(PythonFailure::internal)?, c"arrow_schema")
}

/// The names of the table's columns.
#[pyfunction]
pub(crate) fn table_columns(name: &str) -> PyResult<Vec<String>> {
    Ok(schema(table_named(name)?).fields().iter().map(|field| field.name().clone()).collect())
}

fn stream_capsule(
    py: Python<'_>,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
) -> PyResult<Bound<'_, PyCapsule>> {
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

#[derive(Debug)]
struct Reading {
    worker: Worker<Delivery>,
    /// Taken early, so that a capture which yields nothing raises the package's own exception.
    first: Option<Delivery>,
    /// Takes the health. It is `None` once the reading is over.
    on_end: Option<Py<PyAny>>,
    /// The thread that began the reading.
    home: ThreadId,
}

impl Reading {
    fn next_attached(&mut self, py: Python<'_>) -> PyResult<Option<RecordBatch>> {
        let Some(on_end) = self.on_end.take() else { return Ok(None) };
        match self.first.take().map_or_else(|| self.worker.wait(py), Ok)? {
            Delivery::Rows(batch) => {
                self.on_end = Some(on_end);
                Ok(Some(batch))
            }
            Delivery::End(health) => on_end.call1(py, (health,)).map(|_| None),
        }
    }

    /// A consumer's own thread must not wait for the GIL, which the consumer may be holding.
    fn next_detached(&mut self) -> Result<Option<RecordBatch>, PythonFailure> {
        let Some(on_end) = self.on_end.take() else { return Ok(None) };
        let mut next = self.first.take().map(Ok);
        let piece = loop {
            match next {
                Some(piece) => break piece?,
                None => next = self.worker.poll(),
            }
        };
        match piece {
            Delivery::Rows(batch) => {
                self.on_end = Some(on_end);
                Ok(Some(batch))
            }
            Delivery::End(health) => {
                let tell = move |py: Python<'_>| {
                    on_end.call1(py, (health,)).map_err(|error| error.write_unraisable(py, None))
                };
                thread::Builder::new().spawn(|| drop(Python::try_attach(tell)))?;
                Ok(None)
            }
        }
    }
}

/// For a consumer of the C interface, which takes errors only as text.
impl Iterator for Reading {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = match thread::current().id() == self.home {
            false => self.next_detached().map_err(|failure| failure.message().to_owned()),
            true => Python::attach(|py| {
                self.next_attached(py).map_err(|error| {
                    let text = error.to_string();
                    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
                        // It is raised again once the consumer has returned.
                        drop(py.import("_thread").and_then(|it| it.call_method0("interrupt_main")));
                    }
                    text
                })
            }),
        };
        // The interface ends a text at its first zero.
        next.map_err(|text| ArrowError::ExternalError(text.replace('\0', " ").into())).transpose()
    }
}

#[derive(Debug)]
#[pyclass(frozen, module = "att_decoder._native")]
pub(crate) struct Reader {
    schema: SchemaRef,
    /// `None` while a batch is awaited, and once it has become a stream.
    reading: Mutex<Option<Reading>>,
}

impl Reader {
    pub(crate) fn start(
        py: Python<'_>,
        inspector: Inspector,
        name: &str,
        on_end: Py<PyAny>,
    ) -> PyResult<Self> {
        let table = table_named(name)?;
        let worker = Worker::start(move |outlet| {
            let schema = schema(table);
            let mut fault = None;
            let inspector = inspector.with_cancellation(outlet.cancellation.clone());
            let health =
                inspector.read_table(table, |batch| match with_plain_text(&batch, &schema) {
                    Ok(batch) => outlet.send(Delivery::Rows(batch)),
                    Err(error) => fault = Some(PythonFailure::internal(error)),
                })?;
            fault.map_or(Ok(Delivery::End(serde_json::to_string(&health)?)), Err)
        })?;
        let first = Some(worker.wait(py)?);
        let reading = Reading { worker, first, on_end: Some(on_end), home: thread::current().id() };
        Ok(Self { schema: schema(table), reading: Mutex::new(Some(reading)) })
    }

    fn replace(&self, reading: Option<Reading>) -> Option<Reading> {
        std::mem::replace(&mut self.reading.lock().unwrap_or_else(PoisonError::into_inner), reading)
    }

    fn take(&self) -> Result<Reading, PythonFailure> {
        self.replace(None).ok_or_else(|| PythonFailure::wrong_request("the table is being read"))
    }
}

#[pymethods]
impl Reader {
    fn next_batch(&self, py: Python<'_>) -> PyResult<Option<Batch>> {
        let mut reading = self.take()?;
        let batch = reading.next_attached(py)?;
        self.replace(Some(reading));
        Ok(batch.map(Batch))
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        stream_capsule(py, self.schema.clone(), self.take()?)
    }
}

#[derive(Debug)]
#[pyclass(frozen, module = "att_decoder._native")]
pub(crate) struct Batch(RecordBatch);

#[pymethods]
impl Batch {
    fn rows(&self) -> usize {
        self.0.num_rows()
    }

    /// The first `count` rows, as a JSON array of arrays.
    fn first_rows(&self, count: usize) -> String {
        let row = |row| self.0.columns().iter().map(|column| cell(column, row)).collect::<Value>();
        (0..count.min(self.0.num_rows())).map(row).collect::<Value>().to_string()
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        stream_capsule(py, self.0.schema(), std::iter::once(Ok(self.0.clone())))
    }
}
