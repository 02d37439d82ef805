//! `att markers`

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use att_analysis::markers::{
    Marker, MarkerEnd, MarkerName, MarkerSums, MarkerTotals, MarkerTree, Markers,
};
use att_decoder::{Pc, Trace};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::args::Inputs;
use crate::health::{self, TraceHealth};
use crate::input::{Input, Passes};
use crate::jobs::{Job, Progress};
use crate::outcome::{Failure, Outcome};
use crate::select::kernel_name;
use crate::text::{self, Table, complain, counted, grouped, line, percent, share};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Every scope and point with its wave and payload, as one JSON object a line
    Jsonl,
}

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

/// The markers of all that is selected.
#[derive(Default)]
pub(super) struct Found<'a> {
    /// By process, each with a trace that has its code.
    totals: BTreeMap<usize, (&'a Trace, MarkerTotals)>,
    pub(super) healths: Vec<TraceHealth>,
    foreign_words: u64,
    warnings: BTreeSet<String>,
}

struct Part {
    health: TraceHealth,
    totals: MarkerTotals,
    foreign_words: u64,
    warnings: Vec<String>,
}

fn read(job: &Job<'_>, mut also: impl FnMut(&Marker<'_>)) -> Part {
    let mut totals = MarkerTotals::default();
    let mut markers = Markers::new(job.trace.code().clone(), |marker| {
        totals.add(marker);
        also(marker);
    });
    let (health, foreign_words) = (job.decode(&mut markers), markers.foreign_words());
    let flaws = markers.maps().flat_map(|(id, map)| {
        map.warnings().iter().map(move |flaw| format!("code object {id}: {flaw}"))
    });
    let warnings = flaws.collect();
    Part { health, totals, foreign_words, warnings }
}

impl<'a> Found<'a> {
    fn add(&mut self, trace: &'a Trace, part: Part) {
        self.totals
            .entry(trace.process())
            .or_insert((trace, MarkerTotals::default()))
            .1
            .merge(part.totals);
        self.healths.push(part.health);
        self.foreign_words += part.foreign_words;
        self.warnings.extend(part.warnings);
    }

    pub(super) fn kernels(&self) -> impl Iterator<Item = (&'a Trace, &Pc, &MarkerTree)> {
        self.totals.values().flat_map(|(trace, totals)| {
            totals.kernels().iter().map(|(entry, tree)| (*trace, entry, tree))
        })
    }
}

pub(super) fn add_up(input: &Input) -> Found<'_> {
    let mut found = Found::default();
    input.in_parallel(|job| read(job, |_| {}), |trace, part| found.add(trace, part));
    found
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let (input, progress) = (options.inputs.open(Passes::One)?, Progress::hidden());
    let found = match options.format {
        Format::Jsonl => list(&input, &progress, output)?,
        _ => add_up(&input),
    };
    match options.format {
        Format::Text => found.kernels().try_for_each(|(trace, &entry, tree)| {
            print(output, &kernel_name(trace, entry), tree)
        })?,
        Format::Json => {
            let kernels: Value = found.kernels().map(to_json).collect();
            text::print_json(
                output,
                json!({ "kernels": kernels, "foreign_words": found.foreign_words }),
            )?;
        }
        Format::Jsonl => {}
    }
    found.warnings.iter().for_each(|warning| complain("warning", warning));
    let status = health::warn(&input, &found.healths)?;
    match (found.kernels().next(), found.foreign_words) {
        (Some(_), _) => Ok(status),
        _ if input.traces.is_empty() => Ok(status),
        (None, 0) => Err(Failure::nothing("no wave wrote a marker")),
        (None, words) => Err(Failure::nothing(format!(
            "{} of shader data, but no code object with a .sqtt_funcmap section names them; `att dump` prints them",
            counted(words, "word")
        ))),
    }
}

fn list<'a>(
    input: &'a Input,
    progress: &'a Progress,
    output: &mut dyn Write,
) -> io::Result<Found<'a>> {
    let (mut found, mut written) = (Found::default(), Ok(()));
    for job in input.in_turn(progress) {
        let print = |marker: &Marker<'_>| {
            let (wave, scope) = (marker.writer, marker.scope);
            let mut object = json!({
                "schema": text::SCHEMA, "trace": job.trace.name(), "cu": wave.cu, "simd": wave.simd, "slot": wave.slot,
                "wave_begin_cycles": wave.begin, "depth": marker.parents.len(), "begin_cycles": scope.begin,
                "end_cycles": marker.end, "ending": marker.ending.name(), "payload": scope.payload,
            });
            text::extend(&mut object, name_json(&scope.name));
            if written.is_ok() {
                written = writeln!(output, "{object}");
            }
        };
        found.add(job.trace, read(&job, print));
    }
    written.map(|()| found)
}

fn print(output: &mut dyn Write, kernel: &str, tree: &MarkerTree) -> io::Result<()> {
    let total: i128 = tree.children.values().map(|child| i128::from(child.sums.cycles)).sum();
    let mut table = Table::new(&[
        "count",
        "cycles",
        "share",
        "self",
        "mean",
        "longest",
        "marker ",
        "irregular ",
    ]);
    tree.walk(&mut |stack, sums| {
        let irregular = sums
            .counts
            .iter()
            .filter(|(end, _)| !matches!(end, MarkerEnd::Closed | MarkerEnd::Point));
        let irregular = Vec::from_iter(
            irregular.map(|(end, &count)| format!("{} {}", grouped(count), end.name())),
        );
        let name = match stack[stack.len() - 1] {
            _ if sums.counts.contains_key(&MarkerEnd::Unopened) => {
                "(exit without a scope)".to_owned()
            }
            name => name.label(),
        };
        let (cycles, mean) = (sums.cycles, sums.cycles / sums.count().max(1) as i64);
        let times = [
            grouped(cycles),
            percent(share(cycles, total)),
            grouped(sums.self_cycles),
            grouped(mean),
            grouped(sums.max_cycles),
        ];
        let times = times.map(|cell| if cycles == 0 { String::new() } else { cell });
        let name =
            format!("{}{}", "  ".repeat((stack.len() - 1).min(20)), text::shorten(&name, 80));
        table.row(
            [grouped(sums.count())].into_iter().chain(times).chain([name, irregular.join(", ")]),
        );
    });
    line(output, kernel)?;
    table.print(output)?;
    writeln!(output)
}

fn name_json(name: &MarkerName) -> Value {
    json!({ "id": name.id, "kind": name.kind.name(), "name": name.label(), "location": name.location })
}

fn to_json((trace, &entry, tree): (&Trace, &Pc, &MarkerTree)) -> Value {
    let mut markers = Vec::new();
    tree.walk(&mut |stack, sums: &MarkerSums| {
        let mut object = name_json(stack[stack.len() - 1]);
        let endings: Value = sums.counts.iter().map(|(end, &count)| (end.name(), count)).collect();
        let own = json!({
            "depth": stack.len() - 1, "count": sums.count(), "endings": endings, "total_cycles": sums.cycles,
            "self_cycles": sums.self_cycles, "max_cycles": sums.max_cycles,
        });
        text::extend(&mut object, own);
        markers.push(object);
    });
    json!({ "kernel": kernel_name(trace, entry), "process": trace.process(), "code_object": entry.code_object, "address": entry.address, "markers": markers })
}
