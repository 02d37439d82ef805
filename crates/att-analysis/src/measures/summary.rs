//! Any of the measures of a kernel in one sink, which can split itself over threads.

use std::collections::BTreeMap;
use std::ops::BitOr;

use att_records::raw::ANY_WAVES;
use att_stream::isa::{Target, Unit};
use att_stream::{
    Code, Dispatch, Generation, Occupancy, OtherSimd, Pc, Sink, StreamInfo, StreamSummary, Wants,
    WavePiece,
};

use super::balance::{Balance, EngineLoad};
use super::by_simd::BySimd;
use super::compute_unit::ComputeUnit;
use super::delays::{DelayReport, Delays};
use super::resources::ChipSigns;
use super::units::ActiveUnits;
use crate::Shortfalls;
use crate::model::{Retimer, effects};
use crate::{
    Analysis, Exposure, Flow, FlowGraph, HiddenLatency, Profile, Residency, ResidencyReport,
    Resources, Totals, WaveReport, Waves,
};

/// Which fields of an [`Overview`] are measured. Join them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parts(u8);

impl Parts {
    /// `profile`
    pub const TOTALS: Self = Self(1 << 0);
    /// `flow`
    pub const FLOW: Self = Self(1 << 1);
    /// `waves`
    pub const WAVES: Self = Self(1 << 2);
    /// `residency`, `engines` and `active_units`, none of which needs code.
    pub const OCCUPANCY: Self = Self(1 << 3);
    /// `exposure`
    pub const EXPOSURE: Self = Self(1 << 4);
    const DELAYS: Self = Self(1 << 5);
    /// All but `exposure`, which is what advice needs. Only this has `delays`, `mix` and `resources`.
    pub const ADVICE: Self =
        Self(Self::TOTALS.0 | Self::FLOW.0 | Self::WAVES.0 | Self::OCCUPANCY.0 | Self::DELAYS.0);
    /// Every field.
    pub const ALL: Self = Self(Self::ADVICE.0 | Self::EXPOSURE.0);

    /// Whether it has all of `other`.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Parts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The result of [`Summary`]. What is not among its [`Parts`] is empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// Whether it was measured from waves. Otherwise it is [of totals](Summary::of_totals), and has only its `profile`.
    pub has_waves: bool,
    /// The format of the trace.
    pub generation: Generation,
    /// What the kernel takes, and the occupancy that this allows.
    pub resources: Resources,
    /// The occupancy achieved.
    pub residency: ResidencyReport,
    /// What each compute unit of each engine did.
    pub engines: Vec<EngineLoad>,
    /// Where waves ran, and where they were traced.
    pub active_units: ActiveUnits,
    /// Lifetimes, time classes, waits and barriers.
    pub waves: WaveReport,
    /// Totals of each instruction.
    pub profile: Profile,
    /// The same as AMD's tools give them, where that differs. They leave the time of a wait on gfx10 to the next
    /// instruction.
    pub recorded_profile: Option<Profile>,
    /// How many of those cycles other waves' work hid.
    pub exposure: BTreeMap<Pc, Exposure>,
    /// Branches and loops.
    pub flow: FlowGraph,
    /// Executions of placed instructions, by their unit.
    pub mix: BTreeMap<Unit, u64>,
    /// Where waves were held up while their SIMD computed nothing.
    pub delays: DelayReport,
}

impl Overview {
    /// The totals of each instruction, as AMD's tools give them.
    pub fn as_recorded(&self) -> &Profile {
        self.recorded_profile.as_ref().unwrap_or(&self.profile)
    }

    /// The chip, or the newest of its generation if that is not known.
    pub fn target_or_newest(&self) -> Target {
        self.resources.target.unwrap_or_else(|| att_stream::chip::newest_of(self.generation))
    }

    /// About how much memory it takes.
    pub fn size_in_bytes(&self) -> usize {
        /// An entry in each of the tables by instruction, with the nodes of their trees.
        const INSTRUCTION_BYTES: usize = 512;
        /// The histograms of an access that a wait waited for, of a barrier, or of a loop.
        const HISTOGRAM_BYTES: usize = 2 << 10;
        /// The longest waves, and the loads of the compute units.
        const FIXED_BYTES: usize = 16 << 10;

        let waits = &self.waves.waits;
        let sources: usize = waits.waits.values().map(|wait| wait.sources.len()).sum();
        let histograms = sources + waits.barriers.len() + self.flow.loops.len();
        let bodies: usize = self.flow.loops.iter().map(|found| size_of_val(&found.body[..])).sum();
        FIXED_BYTES
            + INSTRUCTION_BYTES * self.profile.instructions.len()
            + HISTOGRAM_BYTES * histograms
            + bodies
    }
}

/// Gives the [`Overview`] of one kernel. `att-query` keeps one for each dispatch of a stream.
#[derive(Clone, Debug)]
pub struct Summary {
    code: Code,
    generation: Generation,
    record: Option<Dispatch>,
    entry: Pc,
    retimer: Retimer,
    totals: Option<Totals>,
    recorded_totals: Option<Totals>,
    /// The totals, where they are given and not measured.
    given: Option<Profile>,
    flow: Option<Flow>,
    occupancy: Option<(Residency, (Balance, ActiveUnits))>,
    compute_unit: Option<ComputeUnit>,
    /// Each of these takes longer than all of the above.
    waves: BySimd<Waves>,
    exposure: BySimd<HiddenLatency>,
}

impl Summary {
    /// An analysis of streams that ran `code`, with [`Parts::ADVICE`].
    pub fn new(code: Code) -> Self {
        Self::of_parts(code, Parts::ADVICE)
    }

    /// The same with other parts.
    pub fn of_parts(code: Code, parts: Parts) -> Self {
        let mut waves = parts.contains(Parts::WAVES).then(|| Waves::new(code.clone()));
        if let Some(waves) = &mut waves {
            waves.waits.delays = parts.contains(Parts::DELAYS).then(Delays::default);
        }
        Self {
            // The first stream says which it is.
            generation: Generation::Gfx9,
            record: None,
            entry: Pc::NULL,
            retimer: Retimer::new(&code, Generation::Gfx9),
            recorded_totals: None,
            given: None,
            totals: parts.contains(Parts::TOTALS).then(Totals::default),
            flow: parts.contains(Parts::FLOW).then(|| Flow::new(code.clone())),
            occupancy: parts.contains(Parts::OCCUPANCY).then(Default::default),
            compute_unit: waves.as_mut().and_then(|waves| waves.waits.compute_unit.take()),
            waves: BySimd::new(waves),
            exposure: BySimd::new(
                parts.contains(Parts::EXPOSURE).then(|| HiddenLatency::new(code.clone())),
            ),
            code,
        }
    }

    /// One that measures nothing, and gives the totals that a profiler has already added up.
    pub fn of_totals(code: Code, profile: Profile) -> Self {
        Self { given: Some(profile), ..Self::of_parts(code, Parts(0)) }
    }

    /// Labels the waves that it will take with the number of their shader engine.
    #[must_use]
    pub fn with_engine(mut self, engine: Option<u32>) -> Self {
        self.waves.each().for_each(|waves| waves.engine = engine);
        self
    }

    fn sinks(&mut self) -> [&mut dyn Sink; 6] {
        let Self { totals, flow, occupancy, compute_unit, waves, exposure, .. } = self;
        [totals, flow, occupancy, compute_unit, waves, exposure]
    }

    fn note_entry(&mut self, entry: Pc) {
        self.entry = self.entry.or_better_entry(entry);
    }

    fn without_parts(&self) -> Self {
        Self { retimer: self.retimer.clone(), ..Self::of_parts(self.code.clone(), Parts(0)) }
    }
}

impl Sink for Summary {
    fn wants(&self) -> Wants {
        // Only a sink that wants waves is told of those that ran before the first dispatch.
        ANY_WAVES
            | self.compute_unit.wants()
            | self.totals.wants()
            | self.flow.wants()
            | self.occupancy.wants()
            | self.waves.wants()
            | self.exposure.wants()
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
        self.retimer = Retimer::new(&self.code, stream.generation);
        if self.retimer.is_needed() && self.totals.is_some() {
            self.recorded_totals.get_or_insert_default();
        }
        self.sinks().into_iter().for_each(|sink| sink.begin(stream));
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.record.get_or_insert(*dispatch);
        self.note_entry(dispatch.entry);
        self.sinks().into_iter().for_each(|sink| sink.dispatch(dispatch));
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.note_entry(piece.info().entry);
        self.recorded_totals.wave(piece);
        let Self { retimer, totals, flow, compute_unit, waves, exposure, .. } = self;
        ((totals, flow, compute_unit), (waves, exposure)).wave(&retimer.retime(piece));
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.sinks().into_iter().for_each(|sink| sink.occupancy(batch));
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        self.exposure.other_simd(batch);
    }

    fn end(&mut self, summary: &StreamSummary) {
        // The later ones free the most memory, and the flow takes the most for its result.
        self.sinks().into_iter().rev().for_each(|sink| sink.end(summary));
        self.recorded_totals.end(summary);
    }
}

impl Analysis for Summary {
    type Output = Overview;

    fn merge(&mut self, other: Self) {
        self.record = self.record.or(other.record);
        self.note_entry(other.entry);
        self.totals.merge(other.totals);
        self.recorded_totals.merge(other.recorded_totals);
        self.flow.merge(other.flow);
        self.occupancy.merge(other.occupancy);
        self.compute_unit.merge(other.compute_unit);
        self.waves.merge(other.waves);
        self.exposure.merge(other.exposure);
    }

    fn finish(self) -> Overview {
        let mut waves = self.waves.joined();
        let delays = waves.as_mut().and_then(|waves| waves.waits.delays.take());
        let Self { code, generation, record, entry, .. } = self;
        let is_for_advice = delays.is_some();
        let (residency, (engines, active_units)) = self.occupancy.finish().unwrap_or_default();
        let mut overview = Overview {
            has_waves: self.given.is_none(),
            generation,
            resources: Resources::default(),
            residency,
            engines,
            active_units,
            waves: waves.finish().unwrap_or_default(),
            profile: self.given.or(self.totals.finish()).unwrap_or_default(),
            recorded_profile: self.recorded_totals.finish(),
            exposure: self.exposure.joined().finish().unwrap_or_default(),
            flow: self.flow.finish().unwrap_or_default(),
            mix: BTreeMap::new(),
            delays: delays.map(Delays::finish).unwrap_or_default(),
        };
        let mut shared = self.compute_unit.finish().unwrap_or_default();
        shared.complete_waits(&mut overview.waves.waits);
        if is_for_advice {
            shared.complete_delays(&mut overview.delays);
            for (&pc, node) in &overview.flow.nodes {
                if let Some(unit) = effects(&code, pc, generation).unit {
                    *overview.mix.entry(unit).or_default() += node.executions;
                }
            }
            let signs = ChipSigns {
                executed: &Vec::from_iter(overview.flow.nodes.keys().copied()),
                units_per_engine: overview
                    .engines
                    .iter()
                    .map(|engine| engine.len() as u32)
                    .max()
                    .unwrap_or(0),
            };
            overview.resources = Resources::of(
                &code,
                entry,
                record.as_ref(),
                generation,
                overview.waves.lanes,
                signs,
            );
            overview.resources.hold_against(overview.residency.peak_per_cu);
        }
        overview
    }

    fn shortfalls(overview: &Overview) -> Shortfalls {
        &overview.flow.shortfalls | &overview.waves.waits.shortfalls
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        if let Some(waves) = self.waves.taker_of(piece) {
            waves.prime(piece);
        }
    }

    fn has_shares(&self) -> bool {
        !self.waves.is_empty() || !self.exposure.is_empty()
    }

    /// The first call takes out the two heavy measures. Further calls split those by SIMD, and the light ones from
    /// each other.
    fn split_off(&mut self) -> Vec<Self> {
        let none = self.without_parts();
        let with_waves = |waves| Self { waves, ..none.clone() };
        let with_exposure = |exposure| Self { exposure, ..none.clone() };
        let has_light_ones =
            self.totals.is_some() || self.flow.is_some() || self.compute_unit.is_some();
        let mut shares = Vec::new();
        if !has_light_ones {
            shares.extend(self.waves.split_off().into_iter().map(with_waves));
            shares.extend(self.exposure.split_off().into_iter().map(with_exposure));
        } else if self.has_shares() {
            shares.extend(
                (!self.waves.is_empty()).then(|| with_waves(std::mem::take(&mut self.waves))),
            );
            shares.extend(
                (!self.exposure.is_empty())
                    .then(|| with_exposure(std::mem::take(&mut self.exposure))),
            );
        } else if self.totals.is_some() {
            shares.extend(self.flow.take().map(|flow| Self { flow: Some(flow), ..none.clone() }));
            shares.extend(
                self.compute_unit
                    .take()
                    .map(|own| Self { compute_unit: Some(own), ..none.clone() }),
            );
        }
        shares
    }

    fn rejoin(&mut self, other: Self) {
        self.flow = self.flow.take().or(other.flow);
        self.compute_unit = self.compute_unit.take().or(other.compute_unit);
        self.waves.rejoin(other.waves);
        self.exposure.rejoin(other.exposure);
    }

    fn compact(&mut self) {
        self.totals.compact();
        self.recorded_totals.compact();
        self.flow.compact();
        self.compute_unit.compact();
        self.waves.each().for_each(Waves::compact);
        self.exposure.each().for_each(HiddenLatency::compact);
    }
}
