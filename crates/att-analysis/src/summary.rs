//! The analyses that together say why a kernel is slow.

use std::collections::BTreeMap;

use att_stream::isa::Unit;
use att_stream::{
    Code, Dispatch, Generation, Occupancy, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

use crate::balance::{Balance, EngineLoad};
use crate::delays::{DelayReport, Delays};
use crate::effects::effects;
use crate::{
    Analysis, Finding, Flow, FlowGraph, Profile, Residency, ResidencyReport, Resources, Totals,
    WaveReport, Waves, findings,
};

/// The result of [`Summary`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// The format of the trace.
    pub generation: Generation,
    /// What the kernel takes, and the occupancy that this allows.
    pub resources: Resources,
    /// The occupancy achieved.
    pub residency: ResidencyReport,
    /// Lifetimes, time classes, waits and barriers.
    pub waves: WaveReport,
    /// Totals of each instruction.
    pub profile: Profile,
    /// Branches and loops.
    pub flow: FlowGraph,
    /// Executions of placed instructions, by their unit.
    pub mix: BTreeMap<Unit, u64>,
    /// What costs the time, weightiest first.
    pub findings: Vec<Finding>,
    /// These two are empty unless they were [asked for](Summary::with_measures).
    #[doc(hidden)]
    pub delays: DelayReport,
    #[doc(hidden)]
    pub engines: Vec<EngineLoad>,
}

/// Gives the [`Overview`] of one kernel. Put it in a [`ByDispatch`](crate::ByDispatch) for streams that
/// may hold several.
#[derive(Clone, Debug)]
pub struct Summary {
    code: Code,
    generation: Generation,
    record: Option<Dispatch>,
    entry: Pc,
    totals: Totals,
    waves: Waves,
    flow: Flow,
    residency: Residency,
    measures: Option<(Delays, Balance)>,
    share: Share,
}

/// Which of its parts a summary feeds. The last three take about equally long, and share nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Share {
    All,
    Counts,
    Waves,
    Measures,
}

impl Summary {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            generation: Generation::Gfx9,
            record: None,
            entry: Pc::NULL,
            totals: Totals::default(),
            waves: Waves::new(code.clone()),
            flow: Flow::new(code.clone()),
            residency: Residency::default(),
            measures: None,
            share: Share::All,
            code,
        }
    }

    fn parts(&mut self) -> impl Iterator<Item = &mut dyn Sink> {
        let own = self.share;
        let all: [(Share, &mut dyn Sink); 5] = [
            (Share::Counts, &mut self.totals),
            (Share::Counts, &mut self.flow),
            (Share::Counts, &mut self.residency),
            (Share::Waves, &mut self.waves),
            (Share::Measures, &mut self.measures),
        ];
        let fed = all.into_iter().filter(move |(share, _)| own == Share::All || own == *share);
        fed.map(|(_, part)| part)
    }

    /// Also measures what advice is made from. Not a stable interface.
    #[doc(hidden)]
    #[must_use]
    pub fn with_measures(self) -> Self {
        Self { measures: Some((Delays::new(self.code.clone()), Balance::default())), ..self }
    }

    /// Labels the waves that it will take with the number of their shader engine.
    #[must_use]
    pub fn with_engine(mut self, engine: Option<u32>) -> Self {
        self.waves = self.waves.with_engine(engine);
        self
    }

    fn note_entry(&mut self, entry: Pc) {
        self.entry = self.entry.or_better_entry(entry);
    }
}

impl Sink for Summary {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS | Wants::OCCUPANCY
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
        self.parts().for_each(|part| part.begin(stream));
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.record.get_or_insert(*dispatch);
        self.note_entry(dispatch.entry);
        self.parts().for_each(|part| part.dispatch(dispatch));
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.note_entry(piece.info().entry);
        self.parts().for_each(|part| part.wave(piece));
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.parts().for_each(|part| part.occupancy(batch));
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.parts().for_each(|part| part.end(summary));
    }
}

impl Analysis for Summary {
    type Output = Overview;

    fn merge(&mut self, other: Self) {
        self.record = self.record.or(other.record);
        self.note_entry(other.entry);
        self.totals.merge(other.totals);
        self.waves.merge(other.waves);
        self.flow.merge(other.flow);
        self.residency.merge(other.residency);
        if let Some((own, other)) = self.measures.as_mut().zip(other.measures) {
            own.merge(other);
        }
    }

    fn finish(self) -> Overview {
        let Self { code, generation, record, entry, .. } = self;
        let profile = self.totals.finish();
        let waves = self.waves.finish();
        let flow = self.flow.finish();
        let residency = self.residency.finish();
        let (delays, engines) = self.measures.map(Analysis::finish).unwrap_or_default();
        let mut mix = BTreeMap::new();
        for (&pc, node) in &flow.nodes {
            if let Some(unit) = effects(&code, pc, generation).unit {
                *mix.entry(unit).or_default() += node.executions;
            }
        }
        let mut resources = Resources::of(&code, entry, record.as_ref(), generation, waves.lanes);
        resources.hold_against(residency.peak_per_cu);
        let overview = Overview {
            generation,
            resources,
            residency,
            waves,
            profile,
            flow,
            mix,
            findings: Vec::new(),
            delays,
            engines,
        };
        Overview { findings: findings::of(&overview, &code), ..overview }
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        self.waves.prime(piece);
        self.measures.iter_mut().for_each(|measures| measures.prime(piece));
    }

    const HAS_SHARES: bool = true;

    fn split_off(&mut self) -> Vec<Self> {
        let mut shares = [Share::Waves, Share::Measures]
            .map(|share| Self { share, ..Self::new(self.code.clone()) });
        let [waves, measures] = &mut shares;
        std::mem::swap(&mut self.waves, &mut waves.waves);
        measures.measures = self.measures.take();
        self.share = Share::Counts;
        shares.into()
    }

    fn rejoin(&mut self, other: Self) {
        match other.share {
            Share::Waves => self.waves = other.waves,
            _ => self.measures = other.measures,
        }
        self.share = Share::All;
    }

    fn compact(&mut self) {
        self.totals.compact();
        self.waves.compact();
        self.flow.compact();
        self.measures.iter_mut().for_each(Analysis::compact);
    }
}
