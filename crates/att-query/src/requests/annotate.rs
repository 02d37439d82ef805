//! `att annotate`

use att_analysis::FlowGraph;
use att_analysis::measures::SourceCoverage;
use att_analysis::measures::listing::{self, CodeLine};
use att_analysis::{Overview, Parts};
use att_decoder::Pc;
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::Plan;
use crate::info::DispatchInfo;
use crate::request::Request;
use crate::{Error, Inspector};
use att_analysis::figures::Location;
use att_analysis::words::{decimal, share};

/// How many rows there are around an address, unless another number is asked for.
const ROWS_AROUND: usize = 41;

/// Asks for the executed code with its hits, cycles and source lines.
///
/// Without options, it lists every function that ran, whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[must_use]
pub struct Annotate {
    around: Option<u64>,
    rows: Option<usize>,
}

impl Annotate {
    /// Only the dispatches that executed code near this address, which is then the middle of the rows.
    /// There are 41 of those, unless [`rows`](Self::rows) says otherwise.
    pub fn around(self, address: u64) -> Self {
        Self { around: Some(address), ..self }
    }

    /// At most so many rows, around that address or else the costliest instruction.
    pub fn rows(self, most: usize) -> Self {
        Self { rows: Some(most), ..self }
    }
}

/// The answer to [`Annotate`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchListing {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// How many rows did not fit.
    pub rows_left_out: usize,
    /// The code, in order of address.
    pub rows: Vec<ListingRow>,
    /// What is wrong with the source lines, and the remedy.
    #[serde(skip)]
    pub source_note: Option<String>,
}

att_analysis::equal_as_json!(DispatchListing);

/// A row of a listing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ListingRow {
    /// A function begins.
    #[non_exhaustive]
    Function {
        /// Its name, demangled.
        name: String,
    },
    /// A branch goes here.
    #[non_exhaustive]
    Label {
        /// The id of the code object.
        code_object: u64,
        /// The address there.
        address: u64,
        /// If it heads a loop, its iterations and their cycles in words.
        #[serde(skip)]
        loop_note: Option<String>,
    },
    /// Code that was not executed.
    #[non_exhaustive]
    Folded {
        /// The id of the code object.
        code_object: u64,
        /// Where it begins.
        address: u64,
        /// How many instructions it has.
        instructions: usize,
    },
    /// An instruction.
    Instruction(AnnotatedInstruction),
}

att_analysis::equal_as_json!(ListingRow);

/// An instruction with its totals over all waves.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AnnotatedInstruction {
    /// How often it was executed.
    pub executions: u64,
    /// Latency and idle cycles.
    pub total_cycles: i64,
    /// Stall cycles.
    pub stall_cycles: i64,
    /// Idle cycles.
    pub idle_cycles: i64,
    /// Where it goes, if it is a branch.
    pub branch_target: Option<u64>,
    /// How often it went there.
    pub taken_share: Option<f64>,
    /// The instruction.
    #[serde(flatten)]
    pub at: Location,
    /// Its cycles as a share of those of the costliest instruction.
    #[serde(skip)]
    pub heat: f64,
}

att_analysis::equal_as_json!(AnnotatedInstruction);

/// At most `most` rows around `centre` or else the costliest instruction, and how many were left out.
fn annotated(
    dispatch: &JoinedDispatch,
    Overview { profile, flow, generation, .. }: &Overview,
    centre: Option<Pc>,
    most: usize,
) -> (Vec<ListingRow>, usize) {
    let costliest = listing::costliest(flow, profile);
    let most_cycles = costliest.map_or(0, |pc| profile.sums(pc).total_cycles());
    let mut rows = listing::rows(flow, dispatch.code(), *generation);
    let left_out = listing::narrow(&mut rows, centre.or(costliest), most);
    let describe = |row: CodeLine| match row {
        CodeLine::Function(name) => ListingRow::Function { name },
        CodeLine::Label(pc) => ListingRow::Label {
            code_object: pc.code_object,
            address: pc.address,
            loop_note: loop_note(flow, pc),
        },
        CodeLine::Folded(pc, instructions) => {
            ListingRow::Folded { code_object: pc.code_object, address: pc.address, instructions }
        }
        CodeLine::Instruction(pc, target) => {
            let node = flow.nodes.get(&pc);
            let sums = profile.sums(pc);
            ListingRow::Instruction(AnnotatedInstruction {
                executions: node.map_or(0, |node| node.executions),
                total_cycles: sums.total_cycles(),
                stall_cycles: sums.stall,
                idle_cycles: sums.idle,
                branch_target: target.map(|target| target.address),
                taken_share: target.and(node).map(|node| share(node.taken, node.executions)),
                at: dispatch.location(pc),
                heat: share(sums.total_cycles(), most_cycles),
            })
        }
    };
    (rows.into_iter().map(describe).collect(), left_out)
}

fn loop_note(flow: &FlowGraph, head: Pc) -> Option<String> {
    let found = flow.loops.iter().find(|found| found.head == head)?;
    let iterations = decimal(found.iterations_per_wave());
    let cycles = decimal(found.period.mean());
    Some(format!("loop: {iterations} iterations per wave, {cycles} cycles each"))
}

impl Request for Annotate {
    type Analysis = att_analysis::Summary;
    type Answer = DispatchListing;

    fn plan(&self, _: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error> {
        Ok(Plan::measures(Parts::TOTALS | Parts::FLOW))
    }

    fn weight(&self, Overview { flow, .. }: &Overview) -> i64 {
        flow.cycles
    }

    fn is_about(&self, dispatch: &JoinedDispatch, Overview { flow, .. }: &Overview) -> bool {
        // Without its code there is no telling where a dispatch ran.
        let lacks_code = flow.nodes.is_empty() && flow.waves > 0;
        self.around.is_none_or(|address| {
            lacks_code || listing::nearest(flow, dispatch.code(), address).is_some()
        })
    }

    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        overview: &Overview,
    ) -> DispatchListing {
        let Overview { profile, flow, .. } = overview;
        let code = dispatch.code();
        let centre = self.around.and_then(|address| listing::nearest(flow, code, address));
        let most =
            self.rows.unwrap_or(if self.around.is_some() { ROWS_AROUND } else { usize::MAX });
        let (rows, rows_left_out) = annotated(dispatch, overview, centre, most);
        let source_note = SourceCoverage::of(profile, code).flaw.map(|flaw| flaw.to_string());
        DispatchListing { info, rows_left_out, rows, source_note }
    }

    fn lack(&self) -> String {
        match self.around {
            Some(address) => format!("nothing was executed near {address:x}"),
            None => crate::request::NO_INSTRUCTIONS.to_owned(),
        }
    }
}
