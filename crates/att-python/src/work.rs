//! Working while the interpreter goes on.
//!
//! Only the main thread can run Python's signal handlers. So the work gets a thread of its own, and the
//! caller waits for it without the GIL, and looks for Ctrl-C now and then.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use att_query::Cancellation;
use pyo3::prelude::*;

use crate::failure::PythonFailure;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// As much as a main thread has, which is what the command works with.
const STACK_BYTES: usize = 8 << 20;

/// What a worker hands over at once, and no more, before it waits for the caller.
const QUEUED_RESULTS: usize = 1;

/// A thread that makes results. Dropping it calls the work off.
#[derive(Debug)]
pub(crate) struct Worker<T> {
    results: Mutex<Receiver<Result<T, PythonFailure>>>,
    cancellation: Cancellation,
}

/// The worker's end.
pub(crate) struct Outlet<T> {
    results: SyncSender<Result<T, PythonFailure>>,
    pub(crate) cancellation: Cancellation,
}

impl<T> Outlet<T> {
    /// Hands over a result that is not the last.
    pub(crate) fn send(&self, result: T) {
        // If the caller has gone, the work has been called off too.
        drop(self.results.send(Ok(result)));
    }
}

impl<T: Send + 'static> Worker<T> {
    /// What `work` returns is its last result.
    pub(crate) fn start(
        work: impl FnOnce(&Outlet<T>) -> Result<T, PythonFailure> + Send + 'static,
    ) -> Result<Self, PythonFailure> {
        let (sender, receiver) = sync_channel(QUEUED_RESULTS);
        let cancellation = Cancellation::new();
        let outlet = Outlet { results: sender, cancellation: cancellation.clone() };
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let last = catch_unwind(AssertUnwindSafe(|| work(&outlet)));
            drop(
                outlet
                    .results
                    .send(last.unwrap_or_else(|panic| Err(PythonFailure::of_panic(&*panic)))),
            );
        })?;
        Ok(Self { results: Mutex::new(receiver), cancellation })
    }

    /// The next result, if it comes soon.
    pub(crate) fn poll(&self) -> Option<Result<T, PythonFailure>> {
        let results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        match results.recv_timeout(SIGNAL_INTERVAL) {
            Ok(result) => Some(result),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => {
                Some(Err(PythonFailure::internal("the work is over")))
            }
        }
    }

    /// The next result, or the exception of a signal handler.
    pub(crate) fn wait(&self, py: Python<'_>) -> PyResult<T> {
        loop {
            let result = py.detach(|| self.poll());
            py.check_signals()?;
            if let Some(result) = result {
                return Ok(result?);
            }
        }
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}

/// Does work that has one result.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(Cancellation) -> Result<T, PythonFailure> + Send + 'static,
) -> PyResult<T> {
    Worker::start(|outlet| work(outlet.cancellation.clone()))?.wait(py)
}

/// The same for work that writes files, which has stopped by the time an exception is raised.
pub(crate) fn run_to_its_end<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(Cancellation) -> Result<T, PythonFailure> + Send + 'static,
) -> PyResult<T> {
    let worker = Worker::start(|outlet| work(outlet.cancellation.clone()))?;
    worker.wait(py).inspect_err(|_| {
        worker.cancellation.cancel();
        py.detach(|| while worker.poll().is_none() {});
    })
}
