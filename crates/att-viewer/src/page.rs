//! What the page is given of a capture, and of each of its dispatches.

use att_analysis::TimeClass;
use att_analysis::words::{class_label, counted, grouped};
use att_capture::sources::{Lack, SourceFile};
use att_decoder::Trace;
use att_query::reports::{DispatchInfo, DispatchSummary, Pair};
use att_query::{Comparison, Inspector, Message, Request, Summary};
use serde::Serialize;

use crate::listing::PageListing;
use crate::survey::{MeasuredDispatch, Survey, SurveyedEngine};
use crate::timeline::Picture;
use crate::units::UnitBins;

const MAX_MESSAGES: usize = 40;

/// The labels of the facts that a beginning of a capture would get wrong, since it looks like one that was cut off.
const FACTS_OF_THE_WHOLE: [&str; 3] = ["trace", "waves", "counters"];

/// A row of the list of dispatches.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct DispatchEntry {
    id: String,
    /// What `--dispatch` calls it.
    name: String,
    title: String,
    /// Its first trace, and its place in that.
    trace: String,
    position: u64,
    span_cycles: Option<i64>,
    /// Those with instructions.
    traced_waves: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct CapturePage {
    /// What messages call its inputs.
    name: String,
    /// The name and label of each class of time.
    classes: Vec<(&'static str, &'static str)>,
    /// Those that matter most first.
    dispatches: Vec<DispatchEntry>,
    /// How many more there are.
    dispatches_left_out: usize,
    messages: Vec<Message>,
    messages_left_out: usize,
    /// If it is of only the beginning of the capture, that in words.
    provisional: Option<String>,
    /// The name of the capture that it is compared with.
    compared_with: Option<String>,
}

impl CapturePage {
    /// It lists at most `most` dispatches.
    pub(crate) fn of(
        inspector: &Inspector,
        survey: &Survey,
        comparison: Option<&Comparison>,
        most: usize,
    ) -> Self {
        let of_comparison = comparison.iter().flat_map(|one| &one.health().messages);
        let mut messages: Vec<Message> = Vec::new();
        let mut messages_left_out = 0;
        for message in survey.health.messages.iter().chain(of_comparison) {
            if messages.contains(message) {
                continue;
            }
            if messages.len() < MAX_MESSAGES {
                messages.push(message.clone());
            } else {
                messages_left_out += 1;
            }
        }
        let listed = &survey.all[..most.min(survey.all.len())];
        let titles = DispatchInfo::titles(&Vec::from_iter(listed.iter().map(|found| &found.info)));
        let entries = listed.iter().zip(titles).map(|(found, title)| DispatchEntry {
            id: found.id.clone(),
            name: found.info.dispatch.clone(),
            title,
            trace: found.info.traces.first().cloned().unwrap_or_default(),
            position: found.info.position,
            span_cycles: found.span_cycles,
            traced_waves: found.traced_waves,
        });
        Self {
            name: inspector.name().to_owned(),
            classes: TimeClass::ALL
                .iter()
                .map(|&class| (class.name(), class_label(class)))
                .collect(),
            dispatches: entries.collect(),
            dispatches_left_out: survey.all.len() - listed.len(),
            messages,
            messages_left_out,
            provisional: survey.beginning_bytes.map(|bytes| {
                format!(
                    "Provisional: from only the first {} MB of the capture.",
                    grouped(bytes / 1_000_000)
                )
            }),
            compared_with: comparison.and_then(|one| Some(one.verdicts().next()?.variant.clone())),
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct EnginePage {
    /// The index of its trace in the capture.
    pub(crate) trace: usize,
    name: String,
    /// From the first launch to the last end.
    pub(crate) begin: i64,
    pub(crate) end: i64,
    /// `None` if no wave of it has instructions.
    traced_cu: Option<u8>,
    occupancy: UnitBins,
    /// Only in a page that has its data inside.
    pub(crate) picture: Option<Picture>,
}

impl EnginePage {
    fn of(part: &SurveyedEngine, traces: &[Trace]) -> Self {
        let trace = traces.iter().position(|trace| trace.name() == part.name).unwrap_or(0);
        let spans = part.units.span.into_iter().chain(part.traced);
        Self {
            trace,
            name: traces[trace]
                .engine()
                .map_or("the trace".to_owned(), |engine| format!("SE {engine}")),
            begin: part.units.span.or(part.traced).map_or(0, |[begin, _]| begin),
            end: spans.map(|[_, end]| end).max().unwrap_or(0),
            traced_cu: part.traced_cu,
            occupancy: part.units.bins(),
            picture: None,
        }
    }
}

/// The text of a source file, or why there is none.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct SourceText {
    text: Option<String>,
    note: Option<&'static str>,
}

impl SourceText {
    pub(crate) fn of(outcome: &Result<SourceFile, Lack>) -> Self {
        match outcome {
            Ok(found) => Self { text: Some(att_capture::text::decode(&found.bytes)), note: None },
            Err(lack) => Self::lacking(lack.reason()),
        }
    }

    pub(crate) fn lacking(note: &'static str) -> Self {
        Self { text: None, note: Some(note) }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct DispatchPage {
    id: String,
    pub(crate) summary: DispatchSummary,
    facts: Vec<(&'static str, String)>,
    /// Why none of its instructions was traced, and what to capture in its place.
    absence: Option<String>,
    /// The mean rate of the shader clock, if the trace has readings of real time.
    cycles_per_microsecond: Option<f64>,
    pub(crate) listing: PageListing,
    pub(crate) engines: Vec<EnginePage>,
    /// The text of the listing's files, in a page that has its data inside.
    pub(crate) sources: Vec<SourceText>,
    /// With its partner in another capture.
    pair: Option<Pair>,
    /// How many of that pair's instructions are left out. They are those that changed least.
    pair_rows_left_out: usize,
}

impl DispatchPage {
    /// Its listing and its comparison have at most so many `rows`.
    pub(crate) fn of(
        measured: &MeasuredDispatch,
        inspector: &Inspector,
        comparison: Option<&Comparison>,
        rows: usize,
    ) -> Self {
        let MeasuredDispatch { found, dispatch, overview, parts } = measured;
        let summary = Summary::new().answer(dispatch, dispatch.info(), overview);
        let span =
            summary.span_cycles.zip(summary.span_microseconds).filter(|(_, time)| *time > 0.0);
        let absence = dispatch.absence(overview).map(|finding| match finding.remedy {
            Some(remedy) => format!("{}. Capture it again: {remedy}.", finding.message),
            None => format!("{}.", finding.message),
        });
        let traces = inspector.capture().traces();
        let mut page = Self {
            id: found.id.clone(),
            facts: summary.facts.clone(),
            absence,
            cycles_per_microsecond: span.map(|(cycles, microseconds)| cycles as f64 / microseconds),
            listing: PageListing::of(dispatch, overview, rows),
            engines: parts.iter().map(|part| EnginePage::of(part, traces)).collect(),
            sources: Vec::new(),
            pair: comparison.and_then(|comparison| comparison.pair_of(&summary.info)),
            pair_rows_left_out: 0,
            summary,
        };
        page.shorten_pair(rows);
        page
    }

    /// Leaves it at most so many `rows`.
    pub(crate) fn shorten(&mut self, measured: &MeasuredDispatch, rows: usize) {
        self.listing = PageListing::of(&measured.dispatch, &measured.overview, rows);
        self.shorten_pair(rows);
    }

    fn shorten_pair(&mut self, rows: usize) {
        let Some(pair) = &mut self.pair else { return };
        self.pair_rows_left_out += pair.instructions.len().saturating_sub(rows);
        pair.instructions.truncate(rows);
        // The page shows no source lines there, and those are most of the bytes.
        let places =
            pair.instructions.iter_mut().flat_map(|row| row.a.iter_mut().chain(&mut row.b));
        places.for_each(|at| at.source = Vec::new());
    }

    /// Drops what only the whole capture can say.
    pub(crate) fn make_provisional(&mut self) {
        self.facts.retain(|(label, _)| !FACTS_OF_THE_WHOLE.contains(label));
    }

    /// What its listing leaves out, for the one who writes the page.
    pub(crate) fn omission(&self) -> Option<String> {
        let rows = counted(self.listing.rows_left_out as u64, "row");
        (self.listing.rows_left_out > 0).then(|| {
            let title = self.summary.info.title();
            format!("{title}: the page leaves out {rows} of the listing, far from the costliest instruction")
        })
    }
}
