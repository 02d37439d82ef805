//! `att view`: answering the page's questions from indexes, while the first pass runs.

mod dispatches;
mod drawing;
mod indexed;
mod iterations;
mod search;
mod shared_file;
mod totals;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, thread};

use att_query::{Error, ErrorKind, Health, Inspector};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::html;
use dispatches::Dispatches;
use indexed::{Indexed, IndexedDispatch};

/// How many traces keep their index. Each large one takes over 100 MB.
const MAX_INDEXED: usize = 8;
const MAX_LARGE_INDEXED: usize = 1;

/// So much of a capture is read for provisional advice. It takes well under a second.
const BEGINNING_BYTES: u64 = 24_000_000;

/// A capture of no more than this is soon read whole.
const QUICK_BYTES: u64 = 3 * BEGINNING_BYTES;

/// No trace has a later time, and sums of such times cannot overflow.
const MAX_TIME: i64 = 1 << 60;

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// There is no such question, dispatch, trace or source file.
    NotFound,
    /// Its arguments make no sense, or the trace cannot be read.
    Failed(String),
}

/// How far the first pass has come.
#[derive(Clone, Default)]
enum Stage {
    #[default]
    Reading,
    /// The beginning of the capture has been read.
    Provisional(Arc<Dispatches>),
    Ready(Arc<Dispatches>),
    Failed(String),
}

/// The server's side of the viewer's page. It knows nothing of HTTP.
pub struct View {
    inspector: Inspector,
    /// The indices of the selected traces.
    traces: Vec<usize>,
    /// Of the first pass, in thousandths.
    progress: Arc<AtomicU64>,
    stage: Arc<Mutex<Stage>>,
    /// The most recently used last.
    indexed: Mutex<VecDeque<Arc<Indexed>>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct ServerStatus {
    /// Whether there is a capture to ask for, and whether that is the whole.
    has_capture: bool,
    is_ready: bool,
    progress: f64,
    error: Option<String>,
}

/// The part of a question that says which waves it is about.
#[derive(Deserialize)]
struct Subject {
    trace: usize,
    /// That of their dispatch in the trace.
    position: u64,
}

impl View {
    /// Begins the first pass on a thread of its own, which tells `report` what it has found wrong. With a
    /// later capture to `compare` with, the page also has the two side by side.
    ///
    /// # Errors
    ///
    /// Fails if the selection admits no trace, or no thread can be started.
    pub fn new(
        inspector: Inspector,
        compare: Option<Inspector>,
        report: impl FnOnce(&Health) + Send + 'static,
    ) -> Result<Self, Error> {
        inspector.refuse_window()?;
        let traces = inspector.selected_traces()?;
        if traces.is_empty() {
            return Err(Error::said(ErrorKind::Nothing, "there is no trace to show")
                .after(inspector.health()));
        }
        let sizes = traces.iter().map(|&index| inspector.capture().traces()[index].size());
        let is_quick = sizes.sum::<Option<u64>>().is_some_and(|bytes| bytes <= QUICK_BYTES);
        let view = Self {
            inspector,
            traces,
            progress: Arc::default(),
            stage: Arc::default(),
            indexed: Mutex::default(),
        };
        let inspector = view.inspector.clone();
        let thousandths = view.progress.clone();
        let stage = view.stage.clone();
        let work = move || {
            // A beginning that has nothing to show is no fault.
            if !is_quick && let Ok(first) = Dispatches::of_beginning(&inspector, BEGINNING_BYTES) {
                *locked(&stage) = Stage::Provisional(Arc::new(first));
            }
            let watched = inspector.with_progress(move |done| {
                let share = done.total_bytes.map_or(0, |total| 1000 * done.bytes / total.max(1));
                thousandths.store(share, Ordering::Relaxed);
            });
            let outcome = match Dispatches::of(&watched, compare.as_ref(), report) {
                Ok(all) => Stage::Ready(Arc::new(all)),
                Err(error) => Stage::Failed(error.to_string()),
            };
            *locked(&stage) = outcome;
        };
        thread::Builder::new().spawn(work).map_err(Error::output)?;
        Ok(view)
    }

    /// The page.
    pub fn html(&self) -> String {
        html::page(&serde_json::Value::Null)
    }

    /// The JSON for a question of the page, whose `arguments` are as in an address.
    ///
    /// # Errors
    ///
    /// Fails if there is no answer.
    pub fn answer(&self, question: &str, arguments: &str) -> Result<Vec<u8>, Refusal> {
        match question {
            "status" => json(&self.status()),
            "capture" => json(&self.dispatches()?.capture),
            "dispatch" => Ok(self.dispatches()?.opened(&parse(arguments)?)?.json.clone()),
            "source" => {
                json(&self.dispatches()?.opened(&parse(arguments)?)?.source(&parse(arguments)?)?)
            }
            "timeline" => json(&drawing::picture(&self.subject(arguments)?, &parse(arguments)?)?),
            "totals" => json(&totals::add_up(&self.subject(arguments)?, &parse(arguments)?)?),
            "find" => json(&search::find(&self.subject(arguments)?, &parse(arguments)?)?),
            "iterations" => {
                let opened = self.dispatches()?.opened(&parse(arguments)?)?;
                json(&iterations::bands(&self.subject(arguments)?, &opened, &parse(arguments)?)?)
            }
            _ => Err(Refusal::NotFound),
        }
    }

    fn status(&self) -> ServerStatus {
        let stage = locked(&self.stage).clone();
        ServerStatus {
            has_capture: matches!(stage, Stage::Provisional(_) | Stage::Ready(_)),
            is_ready: matches!(stage, Stage::Ready(_)),
            progress: self.progress.load(Ordering::Relaxed) as f64 / 1000.0,
            error: if let Stage::Failed(cause) = stage { Some(cause) } else { None },
        }
    }

    fn dispatches(&self) -> Result<Arc<Dispatches>, Refusal> {
        match &*locked(&self.stage) {
            Stage::Provisional(dispatches) | Stage::Ready(dispatches) => Ok(dispatches.clone()),
            Stage::Reading | Stage::Failed(_) => Err(Refusal::NotFound),
        }
    }

    /// The waves that `arguments` name. Their trace is indexed when it is first asked for.
    fn subject(&self, arguments: &str) -> Result<IndexedDispatch, Refusal> {
        let Subject { trace, position } = parse(arguments)?;
        if !self.traces.contains(&trace) {
            return Err(Refusal::NotFound);
        }
        let mut all = locked(&self.indexed);
        let known =
            all.iter().position(|one| one.number == trace).and_then(|place| all.remove(place));
        let indexed = known.map_or_else(|| Indexed::begin(&self.inspector, trace, position), Ok)?;
        all.push_back(indexed.clone());
        while all.len() > MAX_INDEXED
            || all.iter().filter(|one| one.is_large).count() > MAX_LARGE_INDEXED
        {
            if let Some(oldest) = all.pop_front() {
                oldest.cancellation.cancel();
            }
        }
        Ok(IndexedDispatch { indexed, position })
    }
}

#[cfg(feature = "schema")]
pub(crate) fn define_answers(generator: &mut schemars::SchemaGenerator) {
    generator.subschema_for::<ServerStatus>();
    generator.subschema_for::<totals::RangeTotals>();
    generator.subschema_for::<search::SearchResult>();
    generator.subschema_for::<iterations::IterationBands>();
}

/// The times of a question, which can be any numbers.
fn time_range(from: i64, to: i64) -> Range<i64> {
    let from = from.clamp(0, MAX_TIME);
    from..to.clamp(from + 1, MAX_TIME + 1)
}

/// What a thread that has panicked leaves behind is still good to show.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn parse<T: DeserializeOwned>(arguments: &str) -> Result<T, Refusal> {
    serde_urlencoded::from_str(arguments).map_err(Refusal::of)
}

fn json(answer: &impl Serialize) -> Result<Vec<u8>, Refusal> {
    serde_json::to_vec(answer).map_err(Refusal::of)
}

impl Refusal {
    fn of(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("inspector", &self.inspector).finish_non_exhaustive()
    }
}
