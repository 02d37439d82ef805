//! The rows of a dispatch's listing, with the loops, phases and source lines that they belong to.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use att_analysis::model::effects;
use att_analysis::words::{counted, shorten, unit_name};
use att_analysis::{Loop, Overview};
use att_decoder::Pc;
use att_query::reports::{AnnotatedInstruction, ListingRow, LoopFigures, SourceLine, Subject};
use att_query::{Annotate, Grouping, Hotspots, JoinedDispatch, Request};
use serde::Serialize;

use crate::keys::key;

const TEXT_CHARACTERS: usize = 400;
const FUNCTION_CHARACTERS: usize = 120;
const MAX_LOOPS: usize = 200;

/// Executions, and total, stall and exposed cycles. The page cannot work out the last by itself.
pub(crate) type Figures = (u64, i64, i64, Option<i64>);

/// The index of a file, a line in it, and the function that this is in.
type Frame = (usize, u32, Option<String>);

/// The key of an access that a wait waited for, its part of the wait's cycles, and its mean latency.
type Awaited = (String, i64, Option<f32>);

/// An array, since there can be a hundred thousand.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
enum PageRow {
    Remark(String),
    /// Its key, text, unit and figures; the indices of its inline stack, its phase and its loops; the key of a
    /// branch's target and how often that is taken; and what a wait waited for, costliest first.
    Instruction(
        String,
        String,
        &'static str,
        Figures,
        usize,
        Option<usize>,
        Vec<usize>,
        Option<(String, f32)>,
        Vec<Awaited>,
    ),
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
struct PhaseRow {
    kind: String,
    range: String,
    instructions: usize,
    /// Its share of the exposed cycles.
    share: f64,
    #[serde(skip)]
    first: Pc,
    #[serde(skip)]
    last: Pc,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct PageListing {
    rows: Vec<PageRow>,
    /// How many more there are.
    pub(crate) rows_left_out: usize,
    /// Those of all instructions, with or without a row.
    exposed_cycles: i64,
    /// The source files that the rows name.
    pub(crate) files: Vec<String>,
    /// Source lines, each followed by the calls through which it was inlined.
    stacks: Vec<Vec<Frame>>,
    /// Those with the most cycles outside the loops within them first.
    loops: Vec<LoopRow>,
    loops_left_out: usize,
    /// Those that have any row, in order of address.
    phases: Vec<PhaseRow>,
    /// Why rows are missing.
    note: Option<String>,
    /// Why source lines are missing.
    source_note: Option<String>,
}

/// The loops of a listing, in its order.
pub(crate) fn listed_loops(overview: &Overview) -> Vec<&Loop> {
    let mut loops = Vec::from_iter(&overview.flow.loops);
    loops.sort_by_key(|found| Reverse(found.self_cycles));
    loops.truncate(MAX_LOOPS);
    loops
}

/// Numbers distinct values in the order in which they come.
struct Numbering<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Numbering<T> {
    fn number(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    fn into_values(self) -> Vec<T> {
        let mut numbered = Vec::from_iter(self.0);
        numbered.sort_by_key(|(_, number)| *number);
        numbered.into_iter().map(|(value, _)| value).collect()
    }
}

struct RowWriter<'a> {
    dispatch: &'a JoinedDispatch,
    overview: &'a Overview,
    loops: &'a [&'a Loop],
    phases: &'a [PhaseRow],
    files: Numbering<String>,
    stacks: Numbering<Vec<Frame>>,
}

impl RowWriter<'_> {
    fn row(&mut self, row: ListingRow) -> Option<PageRow> {
        match row {
            ListingRow::Function { name, .. } => {
                Some(PageRow::Remark(shorten(&name, TEXT_CHARACTERS).into_owned()))
            }
            ListingRow::Label { loop_note, .. } => loop_note.map(PageRow::Remark),
            ListingRow::Folded { instructions, .. } => {
                let count = counted(instructions as u64, "instruction");
                Some(PageRow::Remark(format!("{count} not executed")))
            }
            ListingRow::Instruction(row) => Some(self.instruction(row)),
            _ => None,
        }
    }

    fn instruction(&mut self, row: AnnotatedInstruction) -> PageRow {
        let pc = place_of(&row);
        let overview = self.overview;
        let text = row.at.instruction.as_deref().unwrap_or_default();
        let exposed = overview.exposure.get(&pc).map_or(0, |sums| sums.exposed);
        let phase = self.phases.partition_point(|phase| phase.last < pc);
        let is_in_loop = |index: &usize| self.loops[*index].body.binary_search(&pc).is_ok();
        let loops = (0..self.loops.len()).filter(is_in_loop).collect();
        let target = row.branch_target.map(|address| key(Pc::new(pc.code_object, address)));
        let sources =
            overview.waves.waits.waits.get(&pc).into_iter().flat_map(|wait| &wait.sources);
        let awaited = sources
            .map(|one| (key(one.pc), one.cycles, one.latency.mean().map(|mean| mean as f32)));
        PageRow::Instruction(
            key(pc),
            shorten(text, TEXT_CHARACTERS).into_owned(),
            effects(self.dispatch.code(), pc, overview.generation).unit.map_or("", unit_name),
            (
                row.executions,
                row.total_cycles,
                row.stall_cycles,
                Some(exposed.min(row.total_cycles)),
            ),
            self.stack(row.at.source),
            self.phases.get(phase).is_some_and(|own| own.first <= pc).then_some(phase),
            loops,
            target.map(|target| (target, row.taken_share.unwrap_or(0.0) as f32)),
            awaited.collect(),
        )
    }

    fn stack(&mut self, source: Vec<SourceLine>) -> usize {
        let frames = source.into_iter().map(|line| {
            let function =
                line.function.map(|name| shorten(&name, FUNCTION_CHARACTERS).into_owned());
            (self.files.number(line.file), line.line, function)
        });
        self.stacks.number(frames.collect())
    }
}

fn place_of(row: &AnnotatedInstruction) -> Pc {
    Pc::new(row.at.code_object, row.at.address)
}

/// All phases in order of address, and their exposed cycles.
fn phases(dispatch: &JoinedDispatch, overview: &Overview) -> (Vec<PhaseRow>, i64) {
    let answer = Hotspots::new().by(Grouping::Phase).answer(dispatch, dispatch.info(), overview);
    let exposed_cycles = answer.hotspots.iter().filter_map(|spot| spot.exposed_cycles).sum();
    let mut phases = Vec::new();
    for spot in answer.hotspots {
        let Subject::Phase { phase, first, .. } = spot.subject else { continue };
        let ends = [first.address, spot.last_address];
        phases.push(PhaseRow {
            kind: phase,
            range: ends.map(|end| answer.info.address_of(first.code_object, end)).join(" to "),
            instructions: spot.instructions,
            share: spot.share,
            first: Pc::new(first.code_object, first.address),
            last: Pc::new(first.code_object, spot.last_address),
        });
    }
    phases.sort_by_key(|phase| phase.first);
    (phases, exposed_cycles)
}

impl PageListing {
    pub(crate) fn of(dispatch: &JoinedDispatch, overview: &Overview, most: usize) -> Self {
        let (mut phases, exposed_cycles) = phases(dispatch, overview);
        let annotated = Annotate::new().rows(most).answer(dispatch, dispatch.info(), overview);
        let mut places = annotated.rows.iter().filter_map(|row| match row {
            ListingRow::Instruction(row) => Some(place_of(row)),
            _ => None,
        });
        let first = places.next().unwrap_or_default();
        let last = places.next_back().unwrap_or(first);
        phases.retain(|phase| phase.last >= first && phase.first <= last);

        let loops = listed_loops(overview);
        let mut writer = RowWriter {
            dispatch,
            overview,
            loops: &loops,
            phases: &phases,
            files: Numbering(HashMap::new()),
            stacks: Numbering(HashMap::new()),
        };
        let rows = Vec::from_iter(annotated.rows.into_iter().filter_map(|row| writer.row(row)));
        let loop_rows = loops.iter().map(|found| {
            let figures = LoopFigures::of(found, overview.flow.placed_cycles, dispatch.code());
            let range = figures.range(annotated.info.code_object);
            LoopRow { head_key: key(found.head), range, figures }
        });
        let has_code = !overview.flow.nodes.is_empty();
        Self {
            rows,
            rows_left_out: annotated.rows_left_out,
            exposed_cycles,
            files: writer.files.into_values(),
            stacks: writer.stacks.into_values(),
            loops: loop_rows.collect(),
            loops_left_out: overview.flow.loops.len() - loops.len(),
            phases,
            note: why_rows_are_missing(overview, annotated.rows_left_out),
            source_note: if has_code {
                annotated.source_note
            } else {
                Some("there are no source lines without the code".to_owned())
            },
        }
    }
}

fn why_rows_are_missing(overview: &Overview, left_out: usize) -> Option<String> {
    if overview.profile.waves == 0 {
        return Some("No instruction of this dispatch was traced.".to_owned());
    }
    if overview.flow.nodes.is_empty() {
        let remedy = "Put its code objects beside the traces, or give them with --code-object.";
        return Some(format!("The code of this kernel is missing. {remedy}"));
    }
    let rows = counted(left_out as u64, "row");
    (left_out > 0).then(|| format!("Left out: {rows} far from the costliest instruction."))
}
