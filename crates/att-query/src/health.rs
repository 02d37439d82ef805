//! What was found wrong on the way to a report.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use att_decoder::{
    Code, Diagnostic, DiagnosticKind, ErrorKind, Pc, Severity, StreamInfo, StreamSummary, Trace,
};
use serde::{Deserialize, Serialize};

use att_analysis::words::counted;

/// How many diagnostics of one kind in one trace become messages.
const MESSAGES_PER_KIND: u64 = 3;

/// How many messages about traces a report has. A training run can have thousands of damaged files.
const MAX_MESSAGES: usize = 200;

/// How far a report can be trusted. The worst of all inputs counts.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Nothing is lost.
    #[default]
    Done,
    /// An input is damaged or holds nothing to report.
    Damaged,
    /// An input cannot be read.
    Unusable,
}

impl Status {
    /// The exit status of `att`: 0, 1 or 2.
    pub const fn exit_code(self) -> u8 {
        self as u8
    }

    pub(crate) fn of(error: &att_decoder::Error) -> Self {
        if matches!(error.kind(), ErrorKind::Io(_)) { Self::Unusable } else { Self::Damaged }
    }
}

/// How much a [`Message`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Level {
    /// Nothing is wrong.
    Note,
    /// Part of the report is missing or in doubt.
    Warning,
    /// An input, or the request, came to nothing.
    Error,
}

impl Level {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One thing that a reader of the report should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Message {
    /// How much it matters.
    pub level: Level,
    /// All of it in words. Names in it come from the inputs, and can hold any character.
    pub text: String,
    /// The file at fault, if there is one.
    pub file: Option<String>,
    /// Where in that file.
    pub byte_offset: Option<u64>,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.level.name(), self.text)
    }
}

/// What was found wrong on the way to a report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Health {
    /// How far the report can be trusted.
    pub status: Status,
    /// Why, in order. Many of one kind are cut short, which [`check`](crate::Inspector::check) does not do.
    pub messages: Vec<Message>,
}

impl Health {
    pub(crate) fn say(&mut self, level: Level, text: impl ToString) {
        let text = text.to_string();
        self.messages.push(Message { level, text, file: None, byte_offset: None });
    }

    /// Adds messages that say nothing is wrong.
    pub fn add_notes(&mut self, notes: Vec<String>) {
        notes.into_iter().for_each(|note| self.say(Level::Note, note));
    }

    /// Notes something that makes the report worthless.
    pub(crate) fn fail(&mut self, text: impl ToString) {
        self.say(Level::Error, text);
        self.worsen(Status::Damaged);
    }

    pub(crate) fn worsen(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    pub(crate) fn add_error(&mut self, error: &att_decoder::Error) {
        self.messages.push(Message {
            level: Level::Error,
            text: error.to_string(),
            file: error.path().map(|path| path.display().to_string()),
            byte_offset: error.byte_offset(),
        });
        self.worsen(Status::of(error));
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.worsen(other.status);
        self.messages.extend(other.messages);
    }

    /// Adds what decoding found in each trace.
    pub(crate) fn add_traces<'a>(
        &mut self,
        traces: impl Iterator<Item = (&'a Trace, &'a TraceHealth)>,
    ) {
        let mut said = Said::default();
        let mut codes = CodeWarnings::default();
        let first = self.messages.len();
        let mut unmentioned = 0;
        for (trace, found) in traces {
            codes.add(trace.code());
            self.worsen(found.status());
            let before = self.messages.len();
            self.add_trace(trace, found, &mut said);
            if before - first >= MAX_MESSAGES && self.messages.len() > before {
                self.messages.truncate(before);
                unmentioned += 1;
            }
        }
        if unmentioned > 0 {
            let traces = counted(unmentioned, "more trace");
            self.say(Level::Warning, format!("findings in {traces} left out; see `att check`"));
        }
        codes.warnings.iter().for_each(|warning| self.say(Level::Warning, warning));
    }

    fn add_trace(&mut self, trace: &Trace, found: &TraceHealth, said: &mut Said) {
        if let Some(error) = &found.error {
            self.add_error(error);
            // The diagnostic says the same.
            if matches!(error.kind(), ErrorKind::Invalid(_)) {
                return;
            }
        }
        if found.has_lost_samples {
            let loss = "its microseconds and counters come after its many dispatches, which are reported without them; \
                        save it as a file, or cut the dispatch out";
            self.say(Level::Warning, format!("{}: {loss}", trace.name()));
        }
        let mut counts = HashMap::<&str, u64>::new();
        let mut omitted = found.summary.omitted_diagnostics;
        for diagnostic in &found.diagnostics {
            // Every engine of a process lacks the same code, and passes the same instructions.
            let is_news = match diagnostic.kind {
                DiagnosticKind::MissingCode { pc, .. } => {
                    said.missing.insert((trace.process(), pc.code_object))
                }
                DiagnosticKind::UnknownInstruction { pc, .. } => {
                    said.unknown.insert((trace.process(), pc))
                }
                _ => diagnostic.severity() > Severity::Note,
            };
            if !is_news {
                continue;
            }
            let count = counts.entry(diagnostic.name()).or_default();
            *count += 1;
            let is_missing_code = matches!(diagnostic.kind, DiagnosticKind::MissingCode { .. });
            if *count > MESSAGES_PER_KIND && !is_missing_code {
                omitted += 1;
                continue;
            }
            let offset = diagnostic.byte_offset;
            self.messages.push(Message {
                level: Level::Warning,
                text: format!("{}: byte {offset}: {}", trace.name(), describe(diagnostic, trace)),
                file: Some(trace.name().to_owned()),
                byte_offset: Some(offset),
            });
        }
        if omitted > 0 {
            let more = counted(omitted, "more finding");
            self.say(Level::Warning, format!("{}: {more} left out; see `att check`", trace.name()));
        }
    }
}

/// What has been said about each process.
#[derive(Default)]
struct Said {
    missing: HashSet<(usize, u64)>,
    unknown: HashSet<(usize, Pc)>,
}

/// The flaws of the code objects of many traces, most of which share them.
#[derive(Default)]
pub(crate) struct CodeWarnings {
    pub(crate) warnings: BTreeSet<String>,
    previous: Option<Code>,
}

impl CodeWarnings {
    pub(crate) fn add(&mut self, code: &Code) {
        if !self.previous.as_ref().is_some_and(|previous| previous.shares_objects_with(code)) {
            self.warnings.extend(code.warnings());
            self.previous = Some(code.clone());
        }
    }
}

/// What decoding found in one trace.
#[derive(Clone, Debug, Default)]
pub(crate) struct TraceHealth {
    pub(crate) stream: Option<StreamInfo>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) summary: StreamSummary,
    /// Whether counters were asked for, and any came.
    pub(crate) has_counters: bool,
    /// Whether its dispatches lack the clock readings or counters that it has.
    pub(crate) has_lost_samples: bool,
    pub(crate) error: Option<Arc<att_decoder::Error>>,
}

impl TraceHealth {
    pub(crate) fn status(&self) -> Status {
        let is_damaged = self.diagnostics.iter().any(|found| found.severity() == Severity::Damage);
        let of_diagnostics = if is_damaged { Status::Damaged } else { Status::Done };
        self.error.as_deref().map_or(of_diagnostics, Status::of)
    }
}

/// A diagnostic in words, with the instruction where the code disagrees.
pub(crate) fn describe(diagnostic: &Diagnostic, trace: &Trace) -> String {
    match diagnostic.kind {
        DiagnosticKind::Mismatch { pc, .. } => {
            let (text, _) = trace.code().text(pc).unwrap_or_default();
            format!("{}: `{text}`", diagnostic.kind)
        }
        ref kind => kind.to_string(),
    }
}
