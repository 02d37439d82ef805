//! The rows of a dispatch's listing.

use att_analysis::Overview;
use att_analysis::model::effects;
use att_analysis::words::{counted, shorten, unit_name};
use att_decoder::Pc;
use att_query::reports::{AnnotatedInstruction, ListingRow};
use att_query::{Annotate, JoinedDispatch, Request};
use serde::Serialize;

use crate::keys::key;

const TEXT_CHARACTERS: usize = 400;

/// How many of the accesses that a wait waited for get an arrow.
const MAX_SOURCES: usize = 16;

/// Executions, and total, stall and exposed cycles. The page cannot work out the last by itself.
pub(crate) type Figures = (u64, i64, i64, Option<i64>);

/// An array, since there can be a hundred thousand.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
enum PageRow {
    Remark(String),
    /// Its key, text, unit and figures; the index of its file and its line; the key of a branch's target and
    /// how often that is taken; and the keys of what a wait waited for.
    Instruction(
        String,
        String,
        &'static str,
        Figures,
        Option<(usize, u32)>,
        Option<(String, f32)>,
        Vec<String>,
    ),
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct PageListing {
    rows: Vec<PageRow>,
    /// The source files that the rows name.
    pub(crate) files: Vec<String>,
    /// Why rows are missing.
    note: Option<String>,
    /// Why source lines are missing.
    source_note: Option<String>,
}

impl PageListing {
    pub(crate) fn of(dispatch: &JoinedDispatch, overview: &Overview, most: usize) -> Self {
        let annotated = Annotate::new().rows(most).answer(dispatch, dispatch.info(), overview);
        let left_out = annotated.rows_left_out;
        let mut files = Vec::new();
        let mut instruction = |row: AnnotatedInstruction| {
            let pc = Pc::new(row.at.code_object, row.at.address);
            let source = row.at.source.iter().find(|line| line.line > 0).map(|line| {
                let known = files.iter().position(|file| *file == line.file).unwrap_or(files.len());
                if known == files.len() {
                    files.push(line.file.clone());
                }
                (known, line.line)
            });
            let exposed = overview.exposure.get(&pc).map_or(0, |sums| sums.exposed);
            let target = row.branch_target.map(|address| key(Pc::new(pc.code_object, address)));
            let sources =
                overview.waves.waits.waits.get(&pc).into_iter().flat_map(|wait| &wait.sources);
            PageRow::Instruction(
                key(pc),
                shorten(row.at.instruction.as_deref().unwrap_or_default(), TEXT_CHARACTERS)
                    .into_owned(),
                effects(dispatch.code(), pc, overview.generation).unit.map_or("", unit_name),
                (row.executions, row.total_cycles, row.stall_cycles, Some(exposed)),
                source,
                target.map(|target| (target, row.taken_share.unwrap_or(0.0) as f32)),
                sources.take(MAX_SOURCES).map(|source| key(source.pc)).collect(),
            )
        };
        let rows = annotated.rows.into_iter().filter_map(|row| match row {
            ListingRow::Function { name, .. } => {
                Some(PageRow::Remark(shorten(&name, TEXT_CHARACTERS).into_owned()))
            }
            ListingRow::Label { loop_note, .. } => loop_note.map(PageRow::Remark),
            ListingRow::Folded { instructions, .. } => Some(PageRow::Remark(format!(
                "{} not executed",
                counted(instructions as u64, "instruction")
            ))),
            ListingRow::Instruction(row) => Some(instruction(row)),
            _ => None,
        });
        let rows = Vec::from_iter(rows);

        let has_code = !overview.flow.nodes.is_empty();
        let note = if overview.profile.waves == 0 {
            Some("No instruction of this dispatch was traced. `att check` says why.".to_owned())
        } else if !has_code {
            Some("The code of this kernel is missing. Put its code objects beside the traces, or give them with --code-object.".to_owned())
        } else {
            (left_out > 0).then(|| {
                format!(
                    "{} far from the costliest instruction are left out.",
                    counted(left_out as u64, "row")
                )
            })
        };
        let source_note = if has_code {
            annotated.source_note
        } else {
            Some("There are no source lines without the code.".to_owned())
        };
        Self { rows, files, note, source_note }
    }
}
