//! An opened capture, with a selection and a way of working.

use std::fmt;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use att_decoder::{Cancellation, Capture};

use crate::groups::Groups;
use crate::side::SideFiles;
use crate::sources::Sources;
use crate::{Error, Health, Inputs, Level, Selection};

/// More threads than any host has cores only cost memory.
const MAX_THREADS: usize = 256;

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
    /// The inputs that could not be used at all.
    pub(crate) failures: Vec<att_decoder::Error>,
    named_files: Vec<PathBuf>,
    pub(crate) groups: Groups,
    pub(crate) side_files: SideFiles,
    pub(crate) sources: Arc<Sources>,
}

impl Opened {
    pub(crate) fn new(
        capture: Capture,
        failures: Vec<att_decoder::Error>,
        named_files: Vec<PathBuf>,
        counter_names: Vec<String>,
    ) -> Self {
        Self {
            groups: Groups::of(capture.traces()),
            side_files: SideFiles::new(counter_names),
            sources: Arc::default(),
            capture,
            failures,
            named_files,
        }
    }

    /// What is wrong with files that could not be used, or only in part.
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
    pub(crate) threads: usize,
    pub(crate) progress: Option<Arc<ProgressCallback>>,
    pub(crate) cancellation: Cancellation,
}

impl Inspector {
    pub(crate) fn new(opened: Opened) -> Self {
        let cores = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        let inspector = Self {
            opened: Arc::new(opened),
            selection: Selection::new(),
            threads: 1,
            progress: None,
            cancellation: Cancellation::new(),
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
        for file in self.capture().passed_over() {
            health.say(Level::Note, file);
        }
        health
    }

    pub(crate) fn counter_names(&self, trace: &att_decoder::Trace) -> Vec<String> {
        self.opened.side_files.counter_names(self.capture(), trace)
    }

    /// Every file and folder on disk that it may read, which no output should replace.
    pub fn files(&self) -> Vec<PathBuf> {
        let found = self.capture().files().into_iter().map(Path::to_owned);
        found.chain(self.opened.named_files.iter().cloned()).collect()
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
