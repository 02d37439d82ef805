//! The one pass that finds the dispatches of a capture, and measures the heaviest for the page.

use std::cmp::Reverse;

use att_analysis::advice::is_of_runtime;
use att_analysis::{Analysis, Overview, Parts};
use att_decoder::{Occupancy, Sink, Trace, Wants, WavePiece};
use att_query::reports::DispatchInfo;
use att_query::{Error, ErrorKind, Health, Inspector, JoinedDispatch, Request, Summary};

use crate::timeline::Timeline;
use crate::units::ComputeUnits;

/// One engine's part of a dispatch.
#[derive(Debug)]
pub(crate) struct SurveyedEngine {
    /// That of its trace.
    pub(crate) name: String,
    pub(crate) units: ComputeUnits,
    pub(crate) traced_cu: Option<u8>,
    /// From the launch of its first wave with instructions to the end of the last.
    pub(crate) traced: Option<[i64; 2]>,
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

    fn finish(mut self) -> Vec<SurveyedEngine> {
        for part in &mut self.0 {
            part.units.finish();
            part.timeline.iter_mut().for_each(Timeline::finish);
        }
        self.0
    }
}

/// Sorts the dispatches that matter most first. The runtime's own kernels come after all of the user's, even those
/// that have no traced wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_of_runtime: bool,
    wave_cycles: Reverse<i64>,
    span_cycles: Reverse<i64>,
    order: (usize, u64),
}

/// What is kept of every dispatch.
#[derive(Clone, Debug)]
pub(crate) struct FoundDispatch {
    /// Names it in the page's address and questions.
    pub(crate) id: String,
    pub(crate) info: DispatchInfo,
    pub(crate) span_cycles: Option<i64>,
    /// Those with instructions.
    pub(crate) traced_waves: u64,
    rank: Rank,
}

/// A dispatch with all that its page is made from.
pub(crate) struct MeasuredDispatch {
    pub(crate) found: FoundDispatch,
    pub(crate) dispatch: JoinedDispatch,
    pub(crate) overview: Overview,
    pub(crate) parts: Vec<SurveyedEngine>,
}

/// Makes any timeline that each engine of each dispatch is to have.
pub(crate) type NewTimeline = fn(&Trace) -> Option<Timeline>;

/// Both lists have the dispatches that matter most first.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) all: Vec<FoundDispatch>,
    pub(crate) measured: Vec<MeasuredDispatch>,
    pub(crate) health: Health,
    /// If it is of only the beginning of the capture, how many bytes that has.
    pub(crate) beginning_bytes: Option<u64>,
}

type Measures = (att_analysis::Summary, EngineParts);

fn measures(trace: &Trace, timeline: NewTimeline) -> Measures {
    let part = SurveyedEngine {
        name: trace.name().to_owned(),
        units: ComputeUnits::default(),
        traced_cu: None,
        traced: None,
        timeline: timeline(trace),
    };
    let summary = att_analysis::Summary::of_parts(trace.code().clone(), Parts::ALL);
    (summary.with_engine(trace.engine()), EngineParts(vec![part]))
}

impl Survey {
    /// Keeps the measures of the first `most` dispatches.
    pub(crate) fn of(
        inspector: &Inspector,
        most: usize,
        timeline: NewTimeline,
    ) -> Result<Self, Error> {
        inspector.refuse_window()?;
        let mut survey = Self::default();
        let health = inspector.analyse(
            |trace| measures(trace, timeline),
            |dispatch, results| survey.add(dispatch, results, most),
        )?;
        survey.all.sort_by_key(|found| found.rank);
        Ok(Self { health, ..survey })
    }

    /// The same for about the first so many `bytes`, without timelines.
    pub(crate) fn of_beginning(
        inspector: &Inspector,
        most: usize,
        bytes: u64,
    ) -> Result<Self, Error> {
        let mut survey = Self { beginning_bytes: Some(bytes), ..Self::default() };
        inspector.analyse_beginning(
            bytes,
            |trace| measures(trace, |_| None),
            |dispatch, results| survey.add(dispatch, results, most),
        )?;
        survey.all.sort_by_key(|found| found.rank);
        Ok(survey)
    }

    /// Refuses a capture in which no dispatch has a traced wave.
    pub(crate) fn with_any_wave(self) -> Result<Self, Error> {
        if self.all.iter().all(|found| found.rank.wave_cycles == Reverse(0)) {
            let lack = "no wave was traced, so there is nothing to show; `att check` says why";
            return Err(Error::said(ErrorKind::Nothing, lack).after(self.health));
        }
        Ok(self)
    }

    fn add(
        &mut self,
        dispatch: JoinedDispatch,
        (overview, parts): (Overview, Vec<SurveyedEngine>),
        most: usize,
    ) {
        let info = dispatch.info();
        let (group, position) = dispatch.order();
        let span_cycles = overview.residency.span();
        let rank = Rank {
            is_of_runtime: is_of_runtime(&info.kernel),
            wave_cycles: Reverse(Summary::new().weight(&overview)),
            span_cycles: Reverse(span_cycles.unwrap_or(0)),
            order: (group, position),
        };
        let id = format!("{group}.{position}");
        let found =
            FoundDispatch { id, info, span_cycles, traced_waves: overview.profile.waves, rank };
        self.all.push(found.clone());
        let place = self.measured.partition_point(|other| other.found.rank < rank);
        self.measured.insert(place, MeasuredDispatch { found, dispatch, overview, parts });
        self.measured.truncate(most);
    }
}
