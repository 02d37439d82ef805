//! The one pass that gives the page its dispatches.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_analysis::{Analysis, Exposure, HiddenLatency, Overview, TimeClass};
use att_decoder::{Occupancy, Pc, Sink, Trace, Wants, WavePiece};
use serde::Serialize;

use super::key;
use super::listing::Listing;
use super::timeline::{Picture, Timeline};
use super::units::{ComputeUnits, UnitBins};
use crate::gather::{Joined, gather};
use crate::pass::Pass;
use crate::reports::{DispatchSummary, LoopFigures, Pair};
use crate::request::Query;
use crate::requests::Summary;
use crate::requests::summary::summarise;
use crate::words::{class_label, counted};
use crate::{Comparison, Error, Health, Inspector, Message};
use att_capture::sources::{Found, Lack};

const MAX_LOOPS: usize = 12;

/// One engine's part of a dispatch.
#[derive(Debug)]
pub(super) struct Part {
    name: String,
    units: ComputeUnits,
    traced_cu: Option<u8>,
    /// From the launch of its first wave with instructions to the end of the last.
    traced: Option<[i64; 2]>,
    pub(super) timeline: Option<Timeline>,
}

/// An analysis that keeps each engine's part by itself.
struct Parts(Vec<Part>);

impl Sink for Parts {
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

impl Analysis for Parts {
    type Output = Vec<Part>;

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn finish(self) -> Vec<Part> {
        self.0
    }
}

pub(super) struct Surveyed<'a> {
    pub(super) dispatch: Joined<'a>,
    pub(super) overview: Overview,
    exposure: BTreeMap<Pc, Exposure>,
    pub(super) parts: Vec<Part>,
}

pub(super) struct Survey<'a> {
    /// The heaviest first.
    pub(super) dispatches: Vec<Surveyed<'a>>,
    /// How many have traced waves.
    count: usize,
    pub(super) health: Health,
}

/// Keeps the `most` heaviest dispatches, each engine of them with any timeline that `timeline` makes.
pub(super) fn survey<T>(
    inspector: &Inspector,
    most: usize,
    timeline: fn(&Trace) -> Option<Timeline>,
    then: impl FnOnce(Survey<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut pass = Pass::new(inspector)?;
    pass.wants_samples = Summary::WANTS_SAMPLES;
    let new = |trace: &Trace| {
        let name = trace.name().to_owned();
        let part = Part {
            name,
            units: ComputeUnits::default(),
            traced_cu: None,
            traced: None,
            timeline: timeline(trace),
        };
        (
            Summary::new().analysis(trace),
            (HiddenLatency::new(trace.code().clone()), Parts(vec![part])),
        )
    };
    let weight = |one: &Surveyed<'_>| Summary::new().weight(&one.overview);
    let mut dispatches = Vec::new();
    let mut count = 0;
    let healths = gather(
        &pass,
        &new,
        |dispatch, (overview, (exposure, parts))| Surveyed { dispatch, overview, exposure, parts },
        |one| {
            if weight(&one) > 0 {
                count += 1;
                dispatches.push(one);
                dispatches.sort_by_key(|one| (Reverse(weight(one)), one.dispatch.order));
                dispatches.truncate(most);
            }
            Ok(())
        },
    )?;
    let mut health = pass.health(&healths);
    pass.mention_unnamed_counters(&healths, &mut health);
    if dispatches.is_empty() {
        return Err(Error::nothing(
            "no wave was traced, so there is nothing to show; `att check` says why",
        )
        .after(health));
    }
    then(Survey { dispatches, count, health })
}

#[derive(Debug, Serialize)]
pub(super) struct EnginePage {
    /// The index of its trace in the capture.
    pub(super) trace: usize,
    name: String,
    /// From the first launch to the last end.
    pub(super) begin: i64,
    pub(super) end: i64,
    /// `None` if no wave of it has instructions.
    traced_cu: Option<u8>,
    occupancy: UnitBins,
    /// Only in a page that has its data inside.
    pub(super) picture: Option<Picture>,
}

#[derive(Debug, Serialize)]
struct LoopRow {
    head_key: String,
    range: String,
    #[serde(flatten)]
    figures: LoopFigures,
}

#[derive(Debug, Serialize)]
pub(super) struct DispatchPage {
    title: String,
    pub(super) summary: DispatchSummary,
    facts: Vec<(&'static str, String)>,
    loops: Vec<LoopRow>,
    pub(super) listing: Listing,
    pub(super) engines: Vec<EnginePage>,
    /// The text of the listing's files, in a page that has its data inside.
    pub(super) sources: Vec<SourceText>,
    /// With its partner in another capture.
    pair: Option<Pair>,
}

/// The text of a source file, or why there is none.
#[derive(Debug, Serialize)]
pub(super) struct SourceText {
    pub(super) text: Option<String>,
    pub(super) note: Option<&'static str>,
}

impl SourceText {
    pub(super) fn of(outcome: &Result<Found, Lack>) -> Self {
        match outcome {
            Ok(found) => Self { text: Some(att_capture::text::decode(&found.bytes)), note: None },
            Err(lack) => Self::lacking(lack.reason()),
        }
    }

    pub(super) fn lacking(note: &'static str) -> Self {
        Self { text: None, note: Some(note) }
    }
}

#[derive(Debug, Serialize)]
pub(super) struct CapturePage {
    /// The name and label of each class of time.
    classes: Vec<(&'static str, &'static str)>,
    pub(super) dispatches: Vec<DispatchPage>,
    messages: Vec<Message>,
    note: Option<String>,
    has_comparison: bool,
}

impl Survey<'_> {
    /// With listings of `rows` in all.
    pub(super) fn page(&mut self, rows: usize, comparison: Option<&Comparison>) -> CapturePage {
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
            dispatches: self.dispatches.iter_mut().map(|one| one.page(rows / shown, comparison)).collect(),
            messages: distinct,
            note: (self.count > shown).then(|| {
                let shown = counted(shown as u64, "dispatch");
                format!("These are the {shown} with the most wave time, of {}. Choose others with --dispatch or --kernel.", self.count)
            }),
            has_comparison: comparison.is_some(),
        }
    }
}

impl Surveyed<'_> {
    fn page(&mut self, rows: usize, comparison: Option<&Comparison>) -> DispatchPage {
        let Self { dispatch, overview, exposure, parts } = self;
        let summary = summarise(dispatch, dispatch.info(), overview);
        let mut loops = Vec::from_iter(&overview.flow.loops);
        loops.sort_by_key(|found| Reverse(found.self_cycles));
        let loops = loops.into_iter().take(MAX_LOOPS).map(|found| {
            let figures = LoopFigures::of(found, overview.flow.cycles, dispatch.code());
            LoopRow { head_key: key(found.head), range: figures.range(&summary.info), figures }
        });
        let traces = dispatch.inspector.capture().traces();
        let engine = |part: &mut Part| {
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
            listing: Listing::of(dispatch, overview, exposure, rows),
            engines: parts.iter_mut().map(engine).collect(),
            sources: Vec::new(),
            pair: comparison.and_then(|comparison| comparison.pair_of(&summary.info)),
            summary,
        }
    }
}
