//! `att hotspots`

use std::fmt;

use att_analysis::measures::SourceCoverage;
use att_analysis::measures::hotspots::{HotspotInputs, Spot, SpotKey};
use att_analysis::named::Name;
use att_analysis::window::AddressRange;
use att_analysis::{Grouping, Ranking};
use att_analysis::{Overview, Parts};
use att_decoder::Pc;
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::figures::{Location, SourceLine};
use att_analysis::words::share;

/// Asks which instructions, source lines, functions, opcodes, blocks or phases cost the most cycles.
///
/// Without options, it ranks instructions by their exposed cycles.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[must_use]
pub struct Hotspots {
    #[serde(rename = "by")]
    grouping: Grouping,
    #[serde(rename = "sort")]
    ranking: Ranking,
    addresses: Vec<AddressRange>,
    #[serde(skip)]
    top: Option<usize>,
}

impl Hotspots {
    /// What to add up by.
    pub fn by(self, grouping: Grouping) -> Self {
        Self { grouping, ..self }
    }

    /// What to rank by.
    pub fn sort(self, ranking: Ranking) -> Self {
        Self { ranking, ..self }
    }

    /// Only so many of the costliest.
    pub fn top(self, most: usize) -> Self {
        Self { top: Some(most), ..self }
    }

    /// Keeps to the instructions at these addresses, and at any others that are named. Shares remain those of the
    /// whole dispatch.
    pub fn addresses(mut self, addresses: impl Into<AddressRange>) -> Self {
        self.addresses.push(addresses.into());
        self
    }
}

/// The answer to [`Hotspots`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchHotspots {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The share of the executed instructions that have a source line.
    pub instructions_with_source_share: f64,
    /// The share of the cycles that are theirs.
    pub cycles_with_source_share: f64,
    /// What is wrong with the source lines: `absent`, `unreadable`, `collapsed` or `patchy`.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub source_flaw: Option<Name>,
    /// The same in words, with the remedy.
    #[serde(skip)]
    pub source_note: Option<String>,
    /// Costliest first.
    pub hotspots: Vec<Hotspot>,
    /// How many cheaper ones are not among them.
    #[serde(skip)]
    pub hotspots_left_out: usize,
    /// The totals of each range of addresses that was asked for.
    pub ranges: Vec<Hotspot>,
}

att_analysis::equal_as_json!(DispatchHotspots);

/// What a hotspot is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum Subject {
    /// A phase of the code.
    #[non_exhaustive]
    Phase {
        /// Its kind: `matrix`, `memory`, `lds`, `vector`, `scalar` or `barrier`.
        phase: String,
        /// Its first instruction.
        #[serde(flatten)]
        first: Location,
    },
    /// An instruction, or the first of a block.
    Instruction(Location),
    /// A source line.
    #[non_exhaustive]
    Line {
        /// The line, and then each call through which it was inlined. It is empty for code without lines.
        source: Vec<SourceLine>,
    },
    /// All instructions with one mnemonic.
    #[non_exhaustive]
    Opcode {
        /// The mnemonic.
        opcode: String,
    },
    /// A function, with all that was inlined into it.
    #[non_exhaustive]
    Function {
        /// Its name.
        function: String,
    },
    /// The instructions in a range of addresses.
    #[non_exhaustive]
    Range {
        /// That range.
        addresses: AddressRange,
    },
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instruction(location) => location.fmt(f),
            Self::Line { source } if source.is_empty() => f.write_str("(no source line)"),
            Self::Line { source } => f.write_str(&SourceLine::chain(source)),
            Self::Opcode { opcode } => f.write_str(opcode),
            Self::Phase { phase, first } => write!(f, "{phase} phase from {first}"),
            Self::Function { function } => f.write_str(function),
            Self::Range { addresses } => addresses.fmt(f),
        }
    }
}

/// The totals of an instruction or a group of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hotspot {
    /// What it is.
    #[serde(flatten)]
    pub subject: Subject,
    /// How many instructions of the code it has.
    pub instructions: usize,
    /// How often they were executed, or for a block how often it was. A table of totals has only the records, of
    /// which a gfx9 `s_barrier` leaves two.
    pub executions: u64,
    /// Its share of what the hotspots are ranked by.
    pub share: f64,
    /// The cycles that other work on the SIMD did not hide. A table of totals does not say, and its hotspots are
    /// then ranked by their total.
    pub exposed_cycles: Option<i64>,
    /// Latency and idle cycles.
    pub total_cycles: i64,
    /// The part of those that is not of code inlined into the function or line.
    pub own_cycles: i64,
    /// Stall cycles.
    pub stall_cycles: i64,
    /// Idle cycles.
    pub idle_cycles: i64,
    /// The address of its last instruction.
    pub last_address: u64,
}

impl Request for Hotspots {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchHotspots;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        let plan = Plan::measures(Parts::TOTALS | Parts::EXPOSURE | Parts::FLOW);
        Ok(if self.grouping.needs_flow() { plan } else { plan.taking_totals() })
    }

    fn weight(&self, overview: &Overview) -> i64 {
        let totals = overview.profile.instructions.values().map(|sums| sums.total_cycles());
        if overview.has_waves { overview.flow.cycles } else { totals.sum() }
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchHotspots {
        let Overview { profile, exposure: exposures, flow, .. } = overview;
        let code = dispatch.code();
        let lacks_ranking = self.ranking == Ranking::Exposed && !overview.has_waves;
        let ranking = if lacks_ranking { Ranking::Total } else { self.ranking };
        let inputs =
            HotspotInputs { profile, exposures, flow, code, generation: overview.generation };
        let whole = ranking.measure(&inputs.total(|_| true));
        let hotspot = |subject: Subject, spot: Spot| Hotspot {
            subject,
            instructions: spot.instructions,
            executions: if overview.has_waves { spot.executions } else { spot.sums.hits },
            share: share(ranking.measure(&spot), whole),
            exposed_cycles: overview.has_waves.then_some(spot.exposed),
            total_cycles: spot.sums.total_cycles(),
            own_cycles: spot.own_cycles,
            stall_cycles: spot.sums.stall,
            idle_cycles: spot.sums.idle,
            last_address: spot.last.address,
        };
        let is_meant = |pc: Pc| {
            self.addresses.is_empty()
                || self.addresses.iter().any(|range| range.contains(pc.address))
        };
        let spots = inputs.spots(self.grouping, ranking, is_meant);
        let most = self.top.unwrap_or(usize::MAX);
        let hotspots_left_out = spots.len().saturating_sub(most);
        let hotspots = spots.into_iter().take(most).map(|(key, spot)| {
            let subject = match key {
                SpotKey::Place(pc) => Subject::Instruction(dispatch.location(pc)),
                SpotKey::Line(frames) => Subject::Line { source: SourceLine::stack(frames) },
                SpotKey::Opcode(opcode) => Subject::Opcode { opcode },
                SpotKey::Phase(pc, kind) => {
                    Subject::Phase { phase: kind.to_owned(), first: dispatch.location(pc) }
                }
                SpotKey::Function(function) => Subject::Function { function },
            };
            hotspot(subject, spot)
        });
        let ranges = self.addresses.iter().map(|&addresses| {
            hotspot(Subject::Range { addresses }, inputs.total(|pc| addresses.contains(pc.address)))
        });
        let coverage = SourceCoverage::of(profile, code);
        DispatchHotspots {
            info,
            instructions_with_source_share: coverage.instructions,
            cycles_with_source_share: coverage.cycles,
            source_flaw: coverage.flaw.map(|flaw| flaw.name()),
            source_note: coverage.flaw.map(|flaw| flaw.to_string()),
            hotspots: hotspots.collect(),
            hotspots_left_out,
            ranges: ranges.collect(),
        }
    }
}
