//! `att stats`

use std::cmp::Reverse;
use std::io::{self, Write};

use att_query::Stats;
use att_query::reports::{Costs, DispatchStats};
use att_query::words::{counted, grouped, percent, shorten};
use clap::{Args, ValueEnum};

use crate::args::Analysed;
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::present;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::line;

/// Its tables are short, so the text has more dispatches than that of other commands.
const SHOWN_DISPATCHES: usize = 20;

const INSTRUCTION_CHARACTERS: usize = 64;

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum StatsFormat {
    #[default]
    Text,
    Json,
    /// rocprofv3's table, with totals over all that is selected
    Csv,
}

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: StatsFormat,
    /// How many instructions the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    match options.format {
        StatsFormat::Json => present::print_json(&Stats::new(), &options.inputs, output),
        StatsFormat::Csv => {
            Ok(conclude(&options.inputs.open(&[], Reading::Streaming)?.write_stats_csv(output)?))
        }
        StatsFormat::Text => {
            let report = present::ask(&Stats::new(), &options.inputs, SHOWN_DISPATCHES)?;
            for (stats, title) in report.dispatches.iter().zip(present::titles(&report.dispatches))
            {
                line(output, &title)?;
                print(output, stats, options.top)?;
            }
            if let more @ 1.. = report.selected - report.dispatches.len() as u64 {
                writeln!(output, "{}", present::left_out(more))?;
            }
            Ok(conclude(&report.health))
        }
    }
}

struct StatsRow<'a> {
    costs: &'a Costs,
    address: String,
    instruction: String,
    source: String,
}

fn print(output: &mut dyn Write, stats: &DispatchStats, top: usize) -> io::Result<()> {
    let waves =
        stats.waves.map_or("a table of totals".to_owned(), |waves| counted(waves, "traced wave"));
    let hits = counted(stats.total.hits, "instruction");
    writeln!(
        output,
        "  {waves}, {hits}, {} cycles of latency",
        grouped(stats.total.latency_cycles)
    )?;

    let mut placed = Vec::from_iter(&stats.instructions);
    placed.sort_by_key(|one| Reverse(one.costs.latency_cycles));
    let placed = placed.into_iter().take(top).map(|one| StatsRow {
        costs: &one.costs,
        address: one.at.short_address(stats.info.code_object),
        instruction: one.at.instruction.clone().unwrap_or_default(),
        source: one.at.short_source(),
    });
    let unplaced = stats.unplaced.iter().map(|one| StatsRow {
        costs: &one.costs,
        address: "?".to_owned(),
        instruction: format!("(unplaced {})", one.category),
        source: String::new(),
    });
    let mut rows = Vec::from_iter(placed.chain(unplaced));
    rows.sort_by_key(|row| Reverse(row.costs.latency_cycles));
    let mut table = TextTable::new([
        Number("address"),
        Number("hits"),
        Number("latency"),
        Number("share"),
        Number("stall"),
        Number("idle"),
        Text("instruction"),
        Text("source"),
    ]);
    for StatsRow { costs, address, instruction, source } in rows.into_iter().take(top) {
        table.row([
            address,
            grouped(costs.hits),
            grouped(costs.latency_cycles),
            percent(costs.latency_share),
            grouped(costs.stall_cycles),
            grouped(costs.idle_cycles),
            shorten(&instruction, INSTRUCTION_CHARACTERS).into_owned(),
            source,
        ]);
    }
    table.print(output)?;
    writeln!(output)
}
