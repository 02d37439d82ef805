//! `att stats`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use att_analysis::{Profile, Sums, Totals};
use att_decoder::{Code, Pc};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::args::Inputs;
use crate::gather::Run;
use crate::input::Passes;
use crate::outcome::{Failure, Outcome};
use crate::text::{self, Table, counted, grouped, line, percent, share};

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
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
    format: Format,
    /// How many instructions the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let gathered = input.gather(|_| Totals::default());
    match options.format {
        Format::Text => gathered
            .runs
            .iter()
            .try_for_each(|(run, profile)| print(output, run, profile, options.top))?,
        Format::Json => {
            let mut dispatches = gathered.runs.iter().map(|(run, profile)| to_json(run, profile));
            text::print_json_arrays(output, &mut [("dispatches", &mut dispatches)])?;
        }
        Format::Csv if input.traces.is_empty() => {}
        Format::Csv => print_csv(output, &gathered.runs)?,
    }
    gathered.conclude(
        gathered.runs.iter().any(|(_, profile)| profile.waves > 0),
        "no instruction was traced",
    )
}

fn print(output: &mut dyn Write, run: &Run<'_>, profile: &Profile, top: usize) -> io::Result<()> {
    let total: Sums = profile.instructions.values().chain(profile.unplaced.values()).copied().sum();
    line(output, &run.title())?;
    let (waves, hits) = (counted(profile.waves, "traced wave"), counted(total.hits, "instruction"));
    writeln!(output, "  {waves}, {hits}, {} cycles of latency", grouped(total.latency))?;

    let code = run.trace().code();
    let placed = profile.instructions.iter().map(|(&pc, sums)| (Ok(pc), sums));
    let mut rows: Vec<_> = placed
        .chain(profile.unplaced.iter().map(|(&category, sums)| (Err(category), sums)))
        .collect();
    rows.sort_by_key(|(_, sums)| Reverse(sums.latency));
    let mut table = Table::new(&[
        "address",
        "hits",
        "latency",
        "share",
        "stall",
        "idle",
        "instruction ",
        "source ",
    ]);
    for (place, sums) in rows.into_iter().take(top) {
        let (address, instruction, source) = match place {
            Ok(pc) => {
                let source = code.source(pc).first().map(text::short_source).unwrap_or_default();
                (text::address(pc, run.entry), code.text(pc).unwrap_or_default().0, source)
            }
            Err(category) => ("?".to_owned(), format!("(unplaced {category})"), String::new()),
        };
        let (hits, latency, share) = (
            grouped(sums.hits),
            grouped(sums.latency),
            percent(share(sums.latency, total.latency)),
        );
        table.row([
            address,
            hits,
            latency,
            share,
            grouped(sums.stall),
            grouped(sums.idle),
            text::shorten(&instruction, 64).into(),
            source,
        ]);
    }
    table.print(output)?;
    writeln!(output)
}

fn to_json(run: &Run<'_>, profile: &Profile) -> Value {
    let with_sums = |mut object: Value, sums: &Sums| {
        text::extend(
            &mut object,
            json!({ "hits": sums.hits, "latency_cycles": sums.latency, "stall_cycles": sums.stall, "idle_cycles": sums.idle }),
        );
        object
    };
    let placed = profile
        .instructions
        .iter()
        .map(|(&pc, sums)| with_sums(text::instruction_json(run.trace().code(), pc), sums));
    let unplaced = profile
        .unplaced
        .iter()
        .map(|(category, sums)| with_sums(json!({ "category": category.name() }), sums));
    run.json(json!({ "waves": profile.waves, "instructions": placed.collect::<Value>(), "unplaced": unplaced.collect::<Value>() }))
}

fn print_csv(output: &mut dyn Write, runs: &[(Run<'_>, Profile)]) -> Outcome<()> {
    let mut placed = runs
        .iter()
        .filter(|(_, profile)| !profile.instructions.is_empty())
        .map(|(run, _)| run.trace());
    let first = placed.next();
    if let Some((first, other)) =
        first.zip(placed.find(|other| Some(other.process()) != first.map(|first| first.process())))
    {
        return Err(Failure::unusable(format!(
            "{} and {} are from different processes, whose code objects the CSV cannot tell apart; \
             give one process's files or folder, select with --dispatch or --kernel, or use --format json",
            first.name(),
            other.name()
        )));
    }
    let mut totals: BTreeMap<Pc, Sums> = BTreeMap::new();
    for (&pc, &sums) in runs.iter().flat_map(|(_, profile)| &profile.instructions) {
        *totals.entry(pc).or_default() += sums;
    }
    Ok(att_export::write_stats_csv(
        &totals,
        first.map_or(&Code::new(), |trace| trace.code()),
        output,
    )?)
}
