//! `att waits`

use std::io::{self, Write};

use att_query::reports::{DispatchWaits, LastArrival};
use att_query::words::{class_label, decimal, grouped, known, percent};
use att_query::{TimeClass, Waits};
use clap::Args;

use crate::args::{Analysed, Format};
use crate::outcome::Outcome;
use crate::present::present;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::note_rest;

const SHOWN_SOURCES: usize = 8;
const SHOWN_LAST_ARRIVALS: usize = 3;
const INSTRUCTION_COLUMN: usize = 8;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many waits, and how many barriers, the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 6)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    present(&Waits::new(), &options.inputs, options.format, output, |output, answer| {
        print(output, answer, options.top)
    })
}

fn print(output: &mut dyn Write, answer: &DispatchWaits, top: usize) -> io::Result<()> {
    let time = &answer.time_cycles;
    let in_words = |class| format!("{} {}", percent(time.share(class)), class_label(class));
    if time.known(TimeClass::Memory).is_none() {
        let waiting = percent(time.share(TimeClass::UnknownWait));
        return writeln!(
            output,
            "  waves wait for {waiting} of their time; without the code it is unknown for what"
        );
    }
    writeln!(output, "  of wave time, {}", TimeClass::WAITS.map(in_words).join(", "))?;
    if answer.waits.is_empty() && answer.barriers.is_empty() {
        writeln!(output, "  no placed instruction waited")?;
    }
    print_waits(output, answer, top)?;
    if !answer.barriers.is_empty() {
        writeln!(output)?;
    }
    print_barriers(output, answer, top)
}

fn print_waits(output: &mut dyn Write, answer: &DispatchWaits, top: usize) -> io::Result<()> {
    let mut table = TextTable::new([
        Number("cycles"),
        Number("share"),
        Number("count"),
        Number("distance"),
        Number("latency min"),
        Number("median"),
        Number("p95"),
        Number("address"),
        Text("wait, and what it waited for"),
        Text("source"),
    ]);
    for wait in answer.waits.iter().take(top) {
        let figures = [grouped(wait.total_cycles), percent(wait.share), grouped(wait.executions)];
        let no_latency: [String; 4] = Default::default();
        let place = [
            wait.at.short_address(answer.info.code_object),
            wait.at.short_instruction(),
            wait.at.short_source(),
        ];
        table.row(figures.into_iter().chain(no_latency).chain(place));
        for source in wait.waited_for.iter().take(SHOWN_SOURCES) {
            let latency = source.latency_cycles;
            table.row([
                grouped(source.total_cycles),
                percent(source.share),
                grouped(latency.count),
                known(source.distance_cycles.median),
                known(latency.min),
                known(latency.median),
                known(latency.p95),
                source.at.short_address(answer.info.code_object),
                format!("  {}", source.at.short_instruction()),
                source.at.short_source(),
            ]);
        }
        match wait.waited_for.len() {
            0 => table.remark(INSTRUCTION_COLUMN, "  nothing in the trace".to_owned()),
            1..=SHOWN_SOURCES => {}
            count => {
                table.remark(INSTRUCTION_COLUMN, format!("  and {} more", count - SHOWN_SOURCES))
            }
        }
    }
    table.print(output)?;
    note_rest(output, answer.waits.len(), top)
}

fn print_barriers(output: &mut dyn Write, answer: &DispatchWaits, top: usize) -> io::Result<()> {
    let mut table = TextTable::new([
        Number("cycles"),
        Number("share"),
        Number("count"),
        Number("mean"),
        Number("median skew"),
        Number("barrier"),
        Text("last to arrive"),
        Text("source"),
    ]);
    for barrier in answer.barriers.iter().take(top) {
        let last =
            barrier.last_arrivals.iter().take(SHOWN_LAST_ARRIVALS).map(LastArrival::to_string);
        let last = match barrier.skew_cycles.count {
            0 => "no two traced waves met".to_owned(),
            _ => Vec::from_iter(last).join(", "),
        };
        table.row([
            grouped(barrier.total_cycles),
            percent(barrier.share),
            grouped(barrier.executions),
            decimal(barrier.mean_cycles),
            known(barrier.skew_cycles.median),
            barrier.at.short_address(answer.info.code_object),
            last,
            barrier.at.short_source(),
        ]);
    }
    table.print(output)?;
    note_rest(output, answer.barriers.len(), top)
}
