//! `att annotate`

use std::io::{self, Write};
use std::num::ParseIntError;

use att_query::Annotate;
use att_query::reports::{
    AnnotatedInstruction, DispatchInfo, DispatchListing, ListingRow, SourceLine,
};
use att_query::words::{counted, grouped, percent, shorten};
use clap::Args;

use crate::args::{Analysed, Format};
use crate::outcome::Outcome;
use crate::present::present;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::{bar, line};

const DEFAULT_ROWS: usize = 2000;

const INSTRUCTION_COLUMN: usize = 5;
const HEAT_CHARACTERS: usize = 10;
const NAME_CHARACTERS: usize = 120;
const SOURCE_CHARACTERS: usize = 100;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Only the code near this hexadecimal address
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    around: Option<u64>,
    /// The most rows of a dispatch. A longer listing is cut around its costliest instruction
    /// [default: 2000, 41 with --around, and all for JSON]
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Analysed,
}

fn parse_address(text: &str) -> Result<u64, ParseIntError> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16)
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let mut request = match (options.around, options.format) {
        (Some(address), _) => Annotate::new().around(address),
        (None, Format::Text) => Annotate::new().rows(DEFAULT_ROWS),
        (None, Format::Json) => Annotate::new(),
    };
    if let Some(rows) = options.rows {
        request = request.rows(rows);
    }
    present(&request, &options.inputs, options.format, output, print)
}

fn print(output: &mut dyn Write, listing: &DispatchListing) -> io::Result<()> {
    let info = &listing.info;
    let mut table = TextTable::new([
        Number("hits"),
        Number("cycles"),
        Number("stall"),
        Text("heat"),
        Number("address"),
        Text("instruction"),
    ]);
    let mut previous_source = String::new();
    for row in &listing.rows {
        match row {
            ListingRow::Function { name, .. } => {
                table.remark(INSTRUCTION_COLUMN, format!("{}:", shorten(name, NAME_CHARACTERS)));
            }
            ListingRow::Label { code_object, address, loop_note, .. } => {
                let address = info.address_of(*code_object, *address);
                let note = loop_note.as_ref().map(|note| format!("  ; {note}")).unwrap_or_default();
                table.remark(INSTRUCTION_COLUMN, format!(".L{address}:{note}"));
            }
            ListingRow::Folded { instructions, .. } => {
                let count = counted(*instructions as u64, "instruction");
                table.remark(INSTRUCTION_COLUMN, format!("  ... {count} not executed"));
            }
            ListingRow::Instruction(row) => {
                let source = SourceLine::chain(&row.at.source);
                if let Some(line) = row.at.source.first()
                    && source != previous_source
                {
                    let text = info.source_text(line).unwrap_or_default();
                    table.remark(
                        INSTRUCTION_COLUMN,
                        format!("; {source}  {}", shorten(&text, SOURCE_CHARACTERS)),
                    );
                }
                previous_source = source;
                table.row(cells(row, info));
            }
            _ => {}
        }
    }
    table.print(output)?;
    let lines = listing.rows.iter().filter_map(|row| match row {
        ListingRow::Instruction(row) => row.at.source.first(),
        _ => None,
    });
    for note in info.stale_sources(lines) {
        line(output, &format!("  {note}"))?;
    }
    if let Some(note) = &listing.source_note {
        writeln!(output, "  {note}")?;
    }
    match listing.rows_left_out as u64 {
        0 if listing.rows.is_empty() => {
            writeln!(output, "  no instruction was placed; `att check` says why")
        }
        0 => Ok(()),
        rows => writeln!(output, "  {} left out; see --around and --rows", counted(rows, "row")),
    }
}

fn cells(row: &AnnotatedInstruction, info: &DispatchInfo) -> impl Iterator<Item = String> {
    let mut text = format!("  {}", row.at.instruction.as_deref().unwrap_or_default());
    if let Some(target) = row.branch_target {
        text += &format!("  ; to .L{}", info.address_of(row.at.code_object, target));
    }
    if let Some(taken) = row.taken_share {
        text += &format!(", {} taken", percent(taken));
    }
    let figures = match row.executions {
        0 => Default::default(),
        executions => [
            grouped(executions),
            grouped(row.total_cycles),
            grouped(row.stall_cycles),
            bar(row.heat, HEAT_CHARACTERS),
        ],
    };
    figures.into_iter().chain([row.at.short_address(info.code_object), text])
}
