//! `att view`: answering the page's questions from indexes, while the first pass runs.

mod indexed;
mod queries;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fmt, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::html;
use crate::survey::{SourceText, survey};
use att_capture::sources::Audience;
use att_query::reports::DispatchInfo;
use att_query::{Error, ErrorKind, Health, Inspector};
use indexed::Indexed;

const MAX_DISPATCHES: usize = 64;
const ROWS: usize = 400_000;

/// How many traces keep their index. Each large one takes over 100 MB.
const MAX_INDEXED: usize = 8;
const MAX_LARGE_INDEXED: usize = 1;

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// There is no such question, trace or source file.
    NotFound,
    /// Its arguments make no sense, or the trace cannot be read.
    Failed(String),
}

/// What the first pass has found.
struct FirstPass {
    json: Vec<u8>,
    /// For each dispatch, the files that its listing names and where to find them.
    files: Vec<(Vec<String>, DispatchInfo)>,
}

/// The server's side of the viewer's page. It knows nothing of HTTP.
pub struct View {
    inspector: Inspector,
    /// The indices of the selected traces.
    traces: Vec<usize>,
    /// Of the first pass, in thousandths.
    progress: Arc<AtomicU64>,
    surveyed: Arc<OnceLock<Result<FirstPass, String>>>,
    /// The most recently used last.
    indexed: Mutex<VecDeque<Arc<Indexed>>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct ServerStatus<'a> {
    is_ready: bool,
    progress: f64,
    error: Option<&'a str>,
    /// The trace to show meanwhile.
    first_trace: Option<usize>,
}

#[derive(Deserialize)]
struct SourceQuestion {
    dispatch: usize,
    file: String,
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
        let progress = Arc::<AtomicU64>::default();
        let surveyed = Arc::<OnceLock<_>>::default();
        let thousandths = progress.clone();
        let watched = inspector.clone().with_progress(move |done| {
            let share = done.total_bytes.map_or(0, |total| 1000 * done.bytes / total.max(1));
            thousandths.store(share, Ordering::Relaxed);
        });
        let result = surveyed.clone();
        let work = move || {
            let found = first_pass(&watched, compare.as_ref(), report);
            result.get_or_init(|| found.map_err(|error| error.to_string()));
        };
        thread::Builder::new().spawn(work).map_err(Error::output)?;
        Ok(Self { inspector, traces, progress, surveyed, indexed: Mutex::default() })
    }

    /// The page.
    pub fn html(&self) -> String {
        html::page(None)
    }

    /// The JSON for a question of the page, whose `arguments` are as in an address.
    ///
    /// # Errors
    ///
    /// Fails if there is no answer.
    pub fn answer(&self, question: &str, arguments: &str) -> Result<Vec<u8>, Refusal> {
        let surveyed = self.surveyed.get();
        match (question, surveyed.and_then(|found| found.as_ref().ok())) {
            ("status", _) => json(&ServerStatus {
                is_ready: matches!(surveyed, Some(Ok(_))),
                progress: self.progress.load(Ordering::Relaxed) as f64 / 1000.0,
                error: surveyed.and_then(|found| found.as_ref().err()).map(String::as_str),
                first_trace: self.traces.first().copied(),
            }),
            ("capture", Some(surveyed)) => Ok(surveyed.json.clone()),
            ("source", Some(surveyed)) => {
                let SourceQuestion { dispatch, file } = parse(arguments)?;
                // Only what the debug information names can be had.
                let found = surveyed.files.get(dispatch).filter(|(files, _)| files.contains(&file));
                let (_, info) = found.ok_or(Refusal::NotFound)?;
                json(&SourceText::of(&info.source_file(&file, Audience::ThisMachine)))
            }
            ("timeline", _) => {
                json(&queries::timeline(&*self.indexed(arguments)?, &parse(arguments)?)?)
            }
            ("totals", _) => {
                json(&queries::totals(&*self.indexed(arguments)?, &parse(arguments)?)?)
            }
            ("find", _) => json(&queries::find(&*self.indexed(arguments)?, &parse(arguments)?)?),
            _ => Err(Refusal::NotFound),
        }
    }

    /// The trace that `arguments` name. It is indexed when it is first asked for.
    fn indexed(&self, arguments: &str) -> Result<Arc<Indexed>, Refusal> {
        #[derive(Deserialize)]
        struct Named {
            trace: usize,
        }
        let Named { trace } = parse(arguments)?;
        if !self.traces.contains(&trace) {
            return Err(Refusal::NotFound);
        }
        let mut all = self.indexed.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            all.iter().position(|one| one.number == trace).and_then(|place| all.remove(place));
        let indexed = known.map_or_else(|| Indexed::begin(&self.inspector, trace), Ok)?;
        all.push_back(indexed.clone());
        while all.len() > MAX_INDEXED
            || all.iter().filter(|one| one.is_large).count() > MAX_LARGE_INDEXED
        {
            if let Some(oldest) = all.pop_front() {
                oldest.cancellation.cancel();
            }
        }
        Ok(indexed)
    }
}

fn first_pass(
    inspector: &Inspector,
    compare: Option<&Inspector>,
    report: impl FnOnce(&Health),
) -> Result<FirstPass, Error> {
    let comparison = compare.map(|other| inspector.compare(other)).transpose()?;
    let mut survey = survey(inspector, MAX_DISPATCHES, |_| None)?;
    report(&survey.health);
    let page = survey.page(ROWS, comparison.as_ref());
    let files =
        page.dispatches.iter().map(|one| (one.listing.files.clone(), one.summary.info.clone()));
    let json = serde_json::to_vec(&page).map_err(|error| Error::output(error.into()))?;
    Ok(FirstPass { json, files: files.collect() })
}

#[cfg(feature = "schema")]
pub(crate) fn define_answers(generator: &mut schemars::SchemaGenerator) {
    generator.subschema_for::<ServerStatus<'_>>();
    generator.subschema_for::<queries::RangeTotals>();
    generator.subschema_for::<queries::Execution>();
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
