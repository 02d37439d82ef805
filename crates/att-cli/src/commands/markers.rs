//! `att markers`

use std::io::{self, Write};

use att_query::reports::{KernelMarkers, MarkerReport, MarkerRow};
use att_query::words::{counted, grouped, percent, shorten, shorten_apart};
use clap::{Args, ValueEnum};

use crate::args::{InputArguments, JsonLimit};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::present::SHOWN_DISPATCHES;
use crate::progress;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::{line, note_rest, weightiest};

const MAX_INDENT_LEVELS: usize = 20;
const MARKER_CHARACTERS: usize = 80;
const KERNEL_CHARACTERS: usize = 160;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum MarkersFormat {
    #[default]
    Text,
    Json,
    /// Every scope and point with its wave and payload, as one JSON object a line
    Jsonl,
}

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many markers the text shows for each kernel
    #[arg(long, value_name = "N", default_value_t = 40)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: MarkersFormat,
    #[command(flatten)]
    json: JsonLimit,
    #[command(flatten)]
    inputs: InputArguments,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    if options.format == MarkersFormat::Jsonl {
        return Ok(conclude(&options.inputs.open(Reading::Streaming)?.write_markers(output)?));
    }
    let report = options.inputs.open(Reading::OnePass)?.markers()?;
    progress::clear();
    match options.format {
        MarkersFormat::Json => options.json.print(output, &report)?,
        _ => print(output, &report, options.top)?,
    }
    Ok(conclude(&report.health))
}

fn print(output: &mut dyn Write, report: &MarkerReport, top: usize) -> io::Result<()> {
    let shown = weightiest(&report.kernels, SHOWN_DISPATCHES, |kernel| kernel.total_cycles);
    let names = Vec::from_iter(shown.iter().map(|kernel| kernel.kernel.as_str()));
    for (kernel, name) in shown.iter().zip(shorten_apart(&names, KERNEL_CHARACTERS)) {
        line(output, &name)?;
        print_kernel(output, kernel, top)?;
        writeln!(output)?;
    }
    match (report.kernels.len() - shown.len()) as u64 {
        0 => Ok(()),
        more => {
            writeln!(output, "{} left out; choose with --kernel", counted(more, "lighter kernel"))
        }
    }
}

fn print_kernel(output: &mut dyn Write, kernel: &KernelMarkers, top: usize) -> io::Result<()> {
    let mut table = TextTable::new([
        Number("count"),
        Number("cycles"),
        Number("share"),
        Number("self"),
        Number("mean"),
        Number("longest"),
        Text("marker"),
        Text("irregular"),
    ]);
    // A scope is at least as long as those within it, so no row is shown without its parents.
    for row in weightiest(&kernel.markers, top, |row| row.total_cycles) {
        let times = match row.total_cycles {
            0 => Default::default(),
            cycles => [
                grouped(cycles),
                percent(row.share),
                grouped(row.self_cycles),
                grouped(row.mean_cycles),
                grouped(row.max_cycles),
            ],
        };
        table.row([grouped(row.count)].into_iter().chain(times).chain([name(row), irregular(row)]));
    }
    table.print(output)?;
    note_rest(output, kernel.markers.len(), top)
}

fn name(row: &MarkerRow) -> String {
    let is_unopened = row.endings.iter().any(|&(ending, _)| ending == "unopened");
    let name = if is_unopened { "(exit without a scope)" } else { &row.marker.name };
    format!("{}{}", "  ".repeat(row.depth.min(MAX_INDENT_LEVELS)), shorten(name, MARKER_CHARACTERS))
}

fn irregular(row: &MarkerRow) -> String {
    let endings = row.endings.iter().filter(|(ending, _)| !["closed", "point"].contains(ending));
    Vec::from_iter(endings.map(|(ending, count)| format!("{} {ending}", grouped(*count))))
        .join(", ")
}
