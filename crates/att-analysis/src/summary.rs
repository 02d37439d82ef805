//! The analyses that together say why a kernel is slow.

use std::collections::BTreeMap;

use att_decoder::isa::Unit;
use att_decoder::{
    Code, Dispatch, Generation, Occupancy, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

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
}

/// Gives the [`Overview`] of one kernel. Put it in a [`ByDispatch`](crate::ByDispatch) for streams that
/// may hold several.
#[derive(Clone, Debug)]
pub struct Summary {
    code: Code,
    generation: Generation,
    record: Option<Dispatch>,
    entry: Pc,
    parts: ((Totals, Waves), (Flow, Residency)),
}

impl Summary {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        let parts = (
            (Totals::default(), Waves::new(code.clone())),
            (Flow::new(code.clone()), Residency::default()),
        );
        Self { code, generation: Generation::Gfx9, record: None, entry: Pc::NULL, parts }
    }

    /// Labels the waves that it will take with the number of their shader engine.
    #[must_use]
    pub fn with_engine(mut self, engine: Option<u32>) -> Self {
        self.parts.0.1 = self.parts.0.1.with_engine(engine);
        self
    }

    /// A load marker can come after the dispatch, so a later sighting can be the better one.
    fn note_entry(&mut self, entry: Pc) {
        if self.entry.is_null() || self.entry.code_object == 0 && entry.code_object != 0 {
            self.entry = entry;
        }
    }
}

impl Sink for Summary {
    fn wants(&self) -> Wants {
        self.parts.wants()
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
        self.parts.begin(stream);
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.record.get_or_insert(*dispatch);
        self.note_entry(dispatch.entry);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.note_entry(piece.info().entry);
        self.parts.wave(piece);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.parts.occupancy(batch);
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.parts.end(summary);
    }
}

impl Analysis for Summary {
    type Output = Overview;

    fn merge(&mut self, other: Self) {
        self.record = self.record.or(other.record);
        self.note_entry(other.entry);
        self.parts.merge(other.parts);
    }

    fn finish(self) -> Overview {
        let Self { code, generation, record, entry, parts } = self;
        let (((profile, waves), (flow, residency)), mut mix) = (parts.finish(), BTreeMap::new());
        for (&pc, node) in &flow.nodes {
            if let Some(unit) = effects(&code, pc, generation).unit {
                *mix.entry(unit).or_default() += node.executions;
            }
        }
        let resources = Resources::of(&code, entry, record.as_ref(), generation, waves.lanes);
        let overview = Overview {
            generation,
            resources,
            residency,
            waves,
            profile,
            flow,
            mix,
            findings: Vec::new(),
        };
        Overview { findings: findings::of(&overview, &code), ..overview }
    }

    fn compact(&mut self) {
        self.parts.compact();
    }
}
