//! An opened capture, with a selection and a way of working.

use std::fmt;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use att_decoder::{Cancellation, Capture, Group};

use crate::recording::Recordings;
use crate::task_log::TaskLog;
use crate::{Error, Health, Inputs, Level, Selection, Window};

/// More threads than any host has cores only cost memory.
const MAX_THREADS: usize = 256;

/// How many notes about the inputs a report has. Each of thousands of traces can have a copy.
const MAX_NOTES: usize = 20;

/// How far one pass over the traces has come. Some requests make several, each of which starts at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes that have been decoded.
    pub bytes: u64,
    /// Bytes in all, unless a trace is compressed or a pipe.
    pub total_bytes: Option<u64>,
}

pub(crate) type ProgressCallback = dyn Fn(Progress) + Send + Sync;

/// What the clones of an inspector share.
pub(crate) struct Opened {
    pub(crate) capture: Capture,
    /// The inputs that gave nothing.
    pub(crate) failures: Vec<att_decoder::Error>,
    /// What the caller calls the first input.
    pub(crate) name: String,
    pub(crate) counter_names: Vec<String>,
}

impl Opened {
    pub(crate) fn problems(&self) -> impl Iterator<Item = &att_decoder::Error> {
        self.failures.iter().chain(self.capture.problems())
    }
}

/// A capture that answers requests. Each request decodes what it needs, and nothing is kept between them.
///
/// A clone is cheap, and can have a selection of its own.
#[derive(Clone)]
pub struct Inspector {
    pub(crate) opened: Arc<Opened>,
    pub(crate) selection: Selection,
    pub(crate) window: Window,
    pub(crate) threads: usize,
    pub(crate) progress: Option<Arc<ProgressCallback>>,
    pub(crate) cancellation: Cancellation,
    pub(crate) task_log: Option<Arc<TaskLog>>,
    /// Empty, except within a request that makes two passes.
    pub(crate) recordings: Arc<Recordings>,
}

impl Inspector {
    pub(crate) fn new(opened: Opened) -> Self {
        let cores = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        let inspector = Self {
            opened: Arc::new(opened),
            selection: Selection::new(),
            window: Window::new(),
            threads: 1,
            progress: None,
            cancellation: Cancellation::new(),
            task_log: None,
            recordings: Arc::default(),
        };
        inspector.with_threads(cores)
    }

    /// Opens one file or folder. [`Inputs`] has the other ways.
    ///
    /// # Errors
    ///
    /// Fails if `path` cannot be read or holds no trace.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Inputs::new().path(path.as_ref()).open()
    }

    /// The same capture with this selection in place of any earlier one.
    #[must_use]
    pub fn select(&self, selection: Selection) -> Self {
        Self { selection, ..self.clone() }
    }

    /// Uses so many threads rather than one for each core. Reports do not depend on it. Without the
    /// feature `threads` there is always one.
    #[must_use]
    pub fn with_threads(self, threads: NonZero<usize>) -> Self {
        let most = if cfg!(feature = "threads") { MAX_THREADS } else { 1 };
        Self { threads: threads.get().min(most), ..self }
    }

    /// Calls `callback`, from any thread, as traces are decoded.
    #[must_use]
    pub fn with_progress(self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(callback)), ..self }
    }

    /// Lets `cancellation` call off its requests.
    #[must_use]
    pub fn with_cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation, ..self }
    }

    /// The traces and their code, whatever is selected.
    pub fn capture(&self) -> &Capture {
        &self.opened.capture
    }

    /// What was found wrong in opening the inputs. Every report's health begins with it.
    pub fn health(&self) -> Health {
        let mut health = Health::default();
        self.opened.problems().for_each(|error| health.add_error(error));
        let passed_over = self.capture().passed_over();
        let notes = passed_over
            .iter()
            .map(ToString::to_string)
            .chain(self.capture().notes().iter().cloned());
        notes.take(MAX_NOTES).for_each(|note| health.say(Level::Note, note));
        if let more @ 1.. =
            (passed_over.len() + self.capture().notes().len()).saturating_sub(MAX_NOTES)
        {
            health.say(Level::Note, format!("and {more} more like those"));
        }
        health
    }

    pub(crate) fn counter_names(&self, group: &Group) -> Vec<String> {
        match self.opened.counter_names.is_empty() {
            true => group.counter_names(),
            false => self.opened.counter_names.clone(),
        }
    }

    /// Every file and folder on disk that it may read, which no output should replace.
    pub fn files(&self) -> Vec<PathBuf> {
        self.capture().files().into_iter().map(Path::to_owned).collect()
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector")
            .field("traces", &self.capture().traces().len())
            .field("selection", &self.selection)
            .finish_non_exhaustive()
    }
}
