//! The one pass that gives the page its dispatches.

use std::cmp::Reverse;

use att_analysis::words::{class_label, counted};
use att_analysis::{Analysis, Overview, Parts, TimeClass};
use att_capture::sources::{Lack, SourceFile};
use att_decoder::{Occupancy, Sink, Trace, Wants, WavePiece};
use att_query::reports::{DispatchSummary, LoopFigures, Pair};
use att_query::{
    Comparison, Error, ErrorKind, Health, Inspector, JoinedDispatch, Message, Request, Summary,
};
use serde::Serialize;

use crate::keys::key;
use crate::listing::PageListing;
use crate::timeline::{Picture, Timeline};
use crate::units::{ComputeUnits, UnitBins};

const MAX_LOOPS: usize = 12;

/// One engine's part of a dispatch.
#[derive(Debug)]
pub(crate) struct SurveyedEngine {
    name: String,
    units: ComputeUnits,
    traced_cu: Option<u8>,
    /// From the launch of its first wave with instructions to the end of the last.
    traced: Option<[i64; 2]>,
    pub(crate) timeline: Option<Timeline>,
}

/// An analysis that keeps each engine's part by itself.
struct EngineParts(Vec<SurveyedEngine>);

impl Sink for EngineParts {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS | Wants::OCCUPANCY
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let part = &mut self.0[0];
        if let Some(last) = piece.instructions().next_back() {
            let info = piece.info();
            let [begin, end] = part.traced.get_or_insert([info.begin, last.end()]);
            *begin = info.begin.min(*begin);
            *end = last.end().max(*end);
            part.traced_cu = Some(info.cu);
        }
        part.timeline.wave(piece);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.0[0].units.occupancy(batch);
    }
}

impl Analysis for EngineParts {
    type Output = Vec<SurveyedEngine>;

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn finish(self) -> Vec<SurveyedEngine> {
        self.0
    }
}

pub(crate) struct SurveyedDispatch {
    pub(crate) dispatch: JoinedDispatch,
    pub(crate) overview: Overview,
    pub(crate) parts: Vec<SurveyedEngine>,
}

pub(crate) struct Survey<'a> {
    pub(crate) inspector: &'a Inspector,
    /// The heaviest first.
    pub(crate) dispatches: Vec<SurveyedDispatch>,
    /// How many have traced waves.
    count: usize,
    pub(crate) health: Health,
}

/// Keeps the `most` heaviest dispatches, each engine of them with any timeline that `timeline` makes.
pub(crate) fn survey(
    inspector: &Inspector,
    most: usize,
    timeline: fn(&Trace) -> Option<Timeline>,
) -> Result<Survey<'_>, Error> {
    inspector.refuse_window()?;
    let new = |trace: &Trace| {
        let part = SurveyedEngine {
            name: trace.name().to_owned(),
            units: ComputeUnits::default(),
            traced_cu: None,
            traced: None,
            timeline: timeline(trace),
        };
        let measures = att_analysis::Summary::of_parts(trace.code().clone(), Parts::ALL);
        (measures.with_engine(trace.engine()), EngineParts(vec![part]))
    };
    let weight = |one: &SurveyedDispatch| Summary::new().weight(&one.overview);
    let mut dispatches = Vec::new();
    let mut count = 0;
    let health = inspector.analyse(new, |dispatch, (overview, parts)| {
        let one = SurveyedDispatch { dispatch, overview, parts };
        if weight(&one) > 0 {
            count += 1;
            dispatches.push(one);
            dispatches.sort_by_key(|one| (Reverse(weight(one)), one.dispatch.order()));
            dispatches.truncate(most);
        }
    })?;
    if dispatches.is_empty() {
        let lack = "no wave was traced, so there is nothing to show; `att check` says why";
        return Err(Error::said(ErrorKind::Nothing, lack).after(health));
    }
    Ok(Survey { inspector, dispatches, count, health })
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

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct LoopRow {
    head_key: String,
    range: String,
    #[serde(flatten)]
    figures: LoopFigures,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct DispatchPage {
    title: String,
    pub(crate) summary: DispatchSummary,
    facts: Vec<(&'static str, String)>,
    loops: Vec<LoopRow>,
    pub(crate) listing: PageListing,
    pub(crate) engines: Vec<EnginePage>,
    /// The text of the listing's files, in a page that has its data inside.
    pub(crate) sources: Vec<SourceText>,
    /// With its partner in another capture.
    pair: Option<Pair>,
}

/// The text of a source file, or why there is none.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct SourceText {
    pub(crate) text: Option<String>,
    pub(crate) note: Option<&'static str>,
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
pub(crate) struct CapturePage {
    /// The name and label of each class of time.
    classes: Vec<(&'static str, &'static str)>,
    pub(crate) dispatches: Vec<DispatchPage>,
    messages: Vec<Message>,
    note: Option<String>,
    has_comparison: bool,
}

impl Survey<'_> {
    /// With listings of `rows` in all.
    pub(crate) fn page(&mut self, rows: usize, comparison: Option<&Comparison>) -> CapturePage {
        const MAX_MESSAGES: usize = 40;

        let shown = self.dispatches.len();
        let messages = self
            .health
            .messages
            .iter()
            .chain(comparison.iter().flat_map(|one| &one.health().messages));
        let mut distinct: Vec<Message> = Vec::new();
        for message in messages {
            if !distinct.contains(message) && distinct.len() < MAX_MESSAGES {
                distinct.push(message.clone());
            }
        }
        CapturePage {
            classes: TimeClass::ALL.iter().map(|&class| (class.name(), class_label(class))).collect(),
            dispatches: self.dispatches.iter_mut().map(|one| one.page(self.inspector, rows / shown, comparison)).collect(),
            messages: distinct,
            note: (self.count > shown).then(|| {
                let shown = counted(shown as u64, "dispatch");
                format!("These are the {shown} with the most wave time, of {}. Choose others with --dispatch or --kernel.", self.count)
            }),
            has_comparison: comparison.is_some(),
        }
    }
}

impl SurveyedDispatch {
    fn page(
        &mut self,
        inspector: &Inspector,
        rows: usize,
        comparison: Option<&Comparison>,
    ) -> DispatchPage {
        let Self { dispatch, overview, parts } = self;
        let summary = Summary::new().answer(dispatch, dispatch.info(), overview);
        let mut loops = Vec::from_iter(&overview.flow.loops);
        loops.sort_by_key(|found| Reverse(found.self_cycles));
        let loops = loops.into_iter().take(MAX_LOOPS).map(|found| {
            let figures = LoopFigures::of(found, overview.flow.placed_cycles, dispatch.code());
            LoopRow {
                head_key: key(found.head),
                range: figures.range(summary.info.code_object),
                figures,
            }
        });
        let traces = inspector.capture().traces();
        let engine = |part: &mut SurveyedEngine| {
            let index = traces.iter().position(|trace| trace.name() == part.name).unwrap_or(0);
            let spans = part.units.span.into_iter().chain(part.traced);
            EnginePage {
                trace: index,
                name: traces[index]
                    .engine()
                    .map_or("the trace".to_owned(), |engine| format!("SE {engine}")),
                begin: part.units.span.or(part.traced).map_or(0, |[begin, _]| begin),
                end: spans.map(|[_, end]| end).max().unwrap_or(0),
                traced_cu: part.traced_cu,
                occupancy: part.units.bins(),
                picture: None,
            }
        };
        DispatchPage {
            title: summary.info.title(),
            facts: summary.facts.clone(),
            loops: loops.collect(),
            listing: PageListing::of(dispatch, overview, rows),
            engines: parts.iter_mut().map(engine).collect(),
            sources: Vec::new(),
            pair: comparison.and_then(|comparison| comparison.pair_of(&summary.info)),
            summary,
        }
    }
}
