//! `att diff`

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use att_query::reports::{Change, DispatchInfo, Location, LoopFigures, Pair};
use att_query::words::{class_label, counted, decimal};
use att_query::{Comparison, DispatchChoice, TimeClass};
use clap::Args;

use crate::args::{Format, InputOptions};
use crate::input::Usage;
use crate::outcome::{Outcome, conclude};
use crate::progress;
use crate::table::Column::{Number, Text};
use crate::table::Table;
use crate::text::{line, note_rest, print_json};

const SHOWN_PAIRS: usize = 8;
const SHOWN_LOOPS: usize = 8;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The capture to compare with
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The capture to judge
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Exit with 1 if a kernel's mean wave lifetime has grown by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, allow_negative_numbers = true)]
    fail_above: Option<f64>,
    /// How many instructions the text shows for each kernel
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// --code-object for A alone
    #[arg(long, value_name = "FILE[@PLACE]")]
    code_object_a: Vec<PathBuf>,
    /// --code-object for B alone
    #[arg(long, value_name = "FILE[@PLACE]")]
    code_object_b: Vec<PathBuf>,
    /// --dispatch for A alone
    #[arg(long, value_name = "N")]
    dispatch_a: Option<DispatchChoice>,
    /// --dispatch for B alone
    #[arg(long, value_name = "N")]
    dispatch_b: Option<DispatchChoice>,
    #[command(flatten)]
    both: InputOptions,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(percent) if percent.is_finite() => Ok(percent),
        _ => Err("not a number"),
    }
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let open = |path: &PathBuf, code_objects: &[PathBuf], dispatch: Option<DispatchChoice>| {
        let mut own = options.both.clone();
        own.code_objects.extend_from_slice(code_objects);
        own.dispatches.extend(dispatch);
        own.open(std::slice::from_ref(path), &[], Usage::OnePass)
    };
    let before = open(&options.before, &options.code_object_a, options.dispatch_a)?;
    let after = open(&options.after, &options.code_object_b, options.dispatch_b)?;
    let comparison = before.compare(&after)?;
    progress::clear();
    let status = conclude(comparison.health());
    match options.format {
        Format::Json => print_json(output, &comparison)?,
        Format::Text => print(output, &comparison, options.top)?,
    }
    Ok(match options.fail_above {
        Some(percent) => status.max(conclude(&comparison.gate(percent))),
        None => status,
    })
}

fn print(output: &mut dyn Write, comparison: &Comparison, top: usize) -> io::Result<()> {
    for pair in comparison.pairs().take(SHOWN_PAIRS) {
        let titles = DispatchInfo::titles(&[&pair.a.info, &pair.b.info]);
        line(output, &format!("A  {}, {}", titles[0], counted(pair.a.waves, "traced wave")))?;
        line(output, &format!("B  {}, {}", titles[1], counted(pair.b.waves, "traced wave")))?;
        print_figures(output, &pair)?;
        writeln!(output)?;
        print_instructions(output, &pair, top)?;
        writeln!(output)?;
    }
    let more = comparison.pairs().len().saturating_sub(SHOWN_PAIRS) as u64;
    let unpaired = comparison.unpaired_dispatches() as u64;
    if more > 0 || unpaired > 0 {
        let more = counted(more, "more pair");
        writeln!(
            output,
            "left out: {more}, and {} without a partner",
            counted(unpaired, "dispatch")
        )?;
    }
    Ok(())
}

fn cells(change: &Change) -> [String; 4] {
    let [a, b] = [change.a, change.b].map(|figure| figure.map_or("-".to_owned(), decimal));
    let sign = if change.difference() > 0.0 { "+" } else { "" };
    let percent =
        change.change_percent.map(|percent| format!("{percent:+.1}%")).unwrap_or_default();
    [a, b, format!("{sign}{}", decimal(change.difference())), percent]
}

fn print_figures(output: &mut dyn Write, pair: &Pair) -> io::Result<()> {
    let mut table = Table::new([
        Text("per wave"),
        Number("A"),
        Number("B"),
        Number("difference"),
        Number("change"),
    ]);
    let mut row = |label: &str, change: &Change| {
        table.row([label.to_owned()].into_iter().chain(cells(change)))
    };
    row("mean lifetime, cycles", &pair.mean_lifetime_cycles);
    for (&class, (_, change)) in TimeClass::ALL.iter().zip(&pair.time_cycles_per_wave) {
        row(&format!("  {}", class_label(class)), change);
    }
    row("instructions", &pair.executions_per_wave);

    let cycles = |found: &Option<LoopFigures>| found.as_ref().map(|found| found.total_cycles);
    let range = |found: &Option<LoopFigures>, info| {
        found.as_ref().map_or("none".to_owned(), |found| found.range(info))
    };
    let mut loops = Vec::from_iter(&pair.loops);
    loops.sort_by_key(|loops| Reverse(cycles(&loops.a).max(cycles(&loops.b))));
    for loops in loops.into_iter().take(SHOWN_LOOPS) {
        let a = range(&loops.a, &pair.a.info);
        let b = range(&loops.b, &pair.b.info);
        row(&format!("iterations of loop {a} | {b}"), &loops.iterations_per_wave);
        row("  cycles for each", &loops.iteration_cycles);
    }
    table.print(output)
}

fn print_instructions(output: &mut dyn Write, pair: &Pair, top: usize) -> io::Result<()> {
    let mut table = Table::new([
        Number("cycles A"),
        Number("B"),
        Number("difference"),
        Number("change"),
        Number("address A"),
        Number("B"),
        Text("instruction"),
    ]);
    let address = |at: &Option<Location>, info| {
        at.as_ref().map_or("-".to_owned(), |at| at.short_address(info))
    };
    for row in pair.instructions.iter().take(top) {
        let text =
            row.b.as_ref().or(row.a.as_ref()).map(Location::short_instruction).unwrap_or_default();
        let place = [address(&row.a, &pair.a.info), address(&row.b, &pair.b.info), text];
        table.row(cells(&row.cycles_per_wave).into_iter().chain(place));
    }
    table.print(output)?;
    note_rest(output, pair.instructions.len(), top)
}
