//! An opened capture, with a selection and a way of working.

use std::fmt;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use att_analysis::window::Window;
use att_decoder::{Cancellation, Capture, Group};

use crate::cache::Cache;
use crate::health::{Health, Level};
use crate::opened::Opened;
use crate::recording::Recordings;
use crate::selection::Selection;
#[cfg(feature = "task-log")]
use crate::task_log::TaskLog;

/// The measures of about 200,000 distinct instructions, or of a few thousand small dispatches.
const DEFAULT_CACHE_BYTES: usize = 128 << 20;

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

/// A capture that answers requests. The first measures all that most requests need, and the inspector
/// [keeps that](Self::with_cache), so a second about the same dispatches does not decode them again.
///
/// A clone is cheap, shares what is kept, and can have a selection of its own.
#[derive(Clone)]
pub struct Inspector {
    pub(crate) opened: Arc<Opened>,
    pub(crate) selection: Selection,
    pub(crate) window: Window,
    pub(crate) threads: usize,
    pub(crate) progress: Option<Arc<ProgressCallback>>,
    pub(crate) cancellation: Cancellation,
    pub(crate) cache: Arc<Cache>,
    #[cfg(feature = "task-log")]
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
            cache: Arc::new(Cache::new(DEFAULT_CACHE_BYTES)),
            #[cfg(feature = "task-log")]
            task_log: None,
            recordings: Arc::default(),
        };
        inspector.with_threads(cores)
    }

    /// The same capture with this selection in place of any earlier one.
    #[must_use]
    pub fn select(&self, selection: Selection) -> Self {
        Self { selection, ..self.clone() }
    }

    /// The same capture with this window in place of any earlier one. It then refuses all that is neither a
    /// request nor a comparison, such as an export.
    #[must_use]
    pub fn within(&self, window: Window) -> Self {
        Self { window, ..self.clone() }
    }

    /// Starts afresh, and keeps at most about so many bytes of measures between requests, in place of 128 MiB.
    /// With 0 each request measures only what it needs, which is faster if there is only one.
    #[must_use]
    pub fn with_cache(self, bytes: usize) -> Self {
        Self { cache: Arc::new(Cache::new(bytes)), ..self }
    }

    /// The same capture on one thread, which runs every task as many threads would, so that none waits or is
    /// disturbed. It notes their times in `log`.
    #[cfg(feature = "task-log")]
    #[must_use]
    pub fn with_task_log(&self, log: Arc<TaskLog>) -> Self {
        Self { task_log: Some(log), threads: 1, ..self.clone() }.with_cache(0)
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

    /// The names of the streamed counters in one group of its traces, in order.
    pub fn counter_names(&self, group: &Group) -> Vec<String> {
        self.opened.counter_names(group)
    }

    /// How many threads it uses.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// What calls off its requests.
    pub fn cancellation(&self) -> &Cancellation {
        &self.cancellation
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

impl Inspector {
    /// What messages call its inputs.
    pub fn name(&self) -> &str {
        &self.opened.name
    }
}
