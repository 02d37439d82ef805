//! `att export`

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use att_analysis::Totals;
use att_decoder::{Sink, Trace};
use att_export::{ClockCurve, ClockReadings, JsonLines, ParquetTables, Perfetto, ViewerFolder};
use clap::{Args, ValueEnum};

use super::markers;
use crate::args::Inputs;
use crate::counter_names::CounterNames;
use crate::health::{self, TraceHealth};
use crate::input::{Input, Passes};
use crate::jobs::{Job, Progress};
use crate::outcome::{Failure, Outcome, Status};
use crate::select::kernel_name;
use crate::staging::{Content, Destination, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A folder for ROCprof Compute Viewer, as rocprofv3 writes it
    Viewer,
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// A folder of tables for DuckDB, Polars or Spark
    Parquet,
    /// Every record, as one JSON object a line
    Jsonl,
    /// Stacks for flame-graph tools
    Folded,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Stacks {
    /// Latency by inlined function, source line and instruction
    #[default]
    Source,
    /// Cycles by the scopes of in-kernel markers
    Markers,
}

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to write
    #[arg(long, value_enum)]
    format: Format,
    #[command(flatten)]
    destination: Destination,
    /// perfetto: make a slice of each executed instruction
    #[arg(long)]
    instructions: bool,
    /// folded: what the stacks are made of
    #[arg(long, value_enum, default_value_t)]
    stacks: Stacks,
    /// viewer: do not copy the source files that the debug information names
    #[arg(long)]
    no_sources: bool,
    #[command(flatten)]
    counter_names: CounterNames,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(if options.format == Format::Perfetto {
        Passes::Several
    } else {
        Passes::One
    })?;
    let destination = &options.destination;
    let conclude = |written: Written| {
        let healths = written.map_err(|error| destination.failed(error))?;
        let status = health::warn(&input, &healths)?;
        if healths.iter().all(|health| health.findings.stream.is_none()) {
            return Err(nothing(status));
        }
        Ok(status)
    };
    if matches!(options.format, Format::Viewer | Format::Parquet) {
        let staging = destination.stage(Shape::Folder, &input.files)?;
        let status = conclude(match options.format {
            Format::Viewer => viewer(options, &input, staging.path()),
            _ => parquet(&input, staging.path()),
        })?;
        staging.commit()?;
        return Ok(status);
    }
    let content = if options.format == Format::Perfetto { Content::Binary } else { Content::Text };
    destination.write_file(content, &input.files, output, |file| match options.format {
        Format::Perfetto => conclude(perfetto(options, &input, file)),
        Format::Jsonl => conclude(jsonl(&input, file)),
        _ => {
            let mut stacks = Vec::new();
            let status = conclude(folded(options.stacks, &input, &mut stacks))?;
            if stacks.is_empty() {
                return Err(nothing(status));
            }
            file.write_all(&stacks).map_err(|error| destination.failed(error))?;
            Ok(status)
        }
    })
}

fn nothing(status: Status) -> Failure {
    let message = "there is nothing to export, so nothing was written";
    Failure::Message(status.max(Status::Damaged), message.to_owned())
}

type Written = io::Result<Vec<TraceHealth>>;

fn jsonl(input: &Input, file: impl Write) -> Written {
    let (mut lines, progress) = (JsonLines::new(file), Progress::new(&input.traces));
    let write = |job: Job<'_>| {
        lines.name_trace(job.trace.name());
        job.decode(&mut lines)
    };
    let healths = input.in_turn(&progress).map(write).collect();
    lines.finish().map(|_| healths)
}

fn parquet(input: &Input, folder: &Path) -> Written {
    let (mut tables, progress) = (ParquetTables::create(folder)?, Progress::new(&input.traces));
    let write = |job: Job<'_>| job.decode(&mut tables.stream(job.trace.name(), job.trace.code()));
    let healths = input.in_turn(&progress).map(write).collect();
    tables.finish().map(|()| healths)
}

fn folded(stacks: Stacks, input: &Input, mut file: impl Write) -> Written {
    let healths = match stacks {
        Stacks::Source => {
            let gathered = input.gather(|_| Totals::default());
            for (run, profile) in &gathered.runs {
                att_export::write_folded_source(
                    &run.kernel(),
                    profile,
                    run.trace().code(),
                    &mut file,
                )?;
            }
            gathered.healths
        }
        Stacks::Markers => {
            let found = markers::add_up(input);
            for (trace, &entry, tree) in found.kernels() {
                att_export::write_folded_markers(&kernel_name(trace, entry), tree, &mut file)?;
            }
            found.healths
        }
    };
    file.flush().map(|()| healths)
}

fn perfetto(options: &Options, input: &Input, file: impl Write) -> Written {
    let mut timebases: Vec<Option<ClockCurve>> = Vec::new();
    let read_clock = |job: &Job<'_>| {
        let mut clock = ClockReadings::default();
        job.trace.realtime_frequency().inspect(|&hertz| clock.realtime_frequency(hertz));
        job.decode(&mut clock);
        clock.curve()
    };
    input.in_parallel(read_clock, |_, timebase| timebases.push(timebase));
    // Each GPU has a clock of its own.
    let mut origins: HashMap<Option<u64>, i128> = HashMap::new();
    for (trace, timebase) in iter::zip(&input.traces, &timebases) {
        if let Some(start) = timebase.as_ref().map(|own| own.picoseconds(0)) {
            let origin = origins.entry(trace.agent()).or_insert(start);
            *origin = start.min(*origin);
        }
    }
    let names =
        input.traces.first().map(|trace| options.counter_names.of(trace)).unwrap_or_default();
    let mut timeline =
        Perfetto::new(file).with_instructions(options.instructions).with_counter_names(names);
    let progress = Progress::new(&input.traces);
    let write = |(job, timebase): (Job<'_>, &Option<ClockCurve>)| {
        let (trace, timebase) =
            (job.trace, timebase.clone().map(|own| own.since(origins[&job.trace.agent()])));
        let name = match (trace.dispatch_number(), trace.engine(), trace.agent()) {
            (Some(dispatch), Some(engine), Some(agent)) => {
                format!("GPU {agent}, dispatch {dispatch}, SE {engine:02}")
            }
            _ => trace.name().to_owned(),
        };
        job.decode(&mut timeline.stream_with_clock(&name, trace.code(), timebase))
    };
    let healths = input.in_turn(&progress).zip(&timebases).map(write).collect();
    timeline.finish().map(|_| healths)
}

/// The traces that share a viewer folder: the engines of one dispatch.
fn dispatches<'a>(jobs: impl Iterator<Item = Job<'a>>) -> Vec<Vec<(usize, Job<'a>)>> {
    let key = |trace: &'a Trace| {
        (trace.process(), trace.agent(), trace.dispatch_number(), trace.path().parent())
    };
    let mut jobs: Vec<(usize, Job<'a>)> = jobs.enumerate().collect();
    jobs.sort_by_key(|(_, job)| key(job.trace));
    let mut groups: Vec<Vec<(usize, Job<'a>)>> = Vec::new();
    for (index, job) in jobs {
        let fits = |(_, other): &(usize, Job<'a>)| {
            key(other.trace) == key(job.trace)
                && other.trace.engine().unwrap_or(0) != job.trace.engine().unwrap_or(0)
        };
        match groups.last_mut().filter(|group| group.iter().all(fits)) {
            Some(group) => group.push((index, job)),
            None => groups.push(vec![(index, job)]),
        }
    }
    groups
}

fn viewer(options: &Options, input: &Input, root: &Path) -> Written {
    let (progress, mut healths, mut taken) =
        (Progress::new(&input.traces), Vec::new(), HashSet::new());
    for (position, mut jobs) in (1..).zip(dispatches(input.in_turn(&progress))) {
        jobs.sort_by_key(|(_, job)| job.trace.engine());
        let first = jobs[0].1.trace;
        let name = format!(
            "ui_output_agent_{}_dispatch_{}",
            first.agent().unwrap_or(0),
            first.dispatch_number().unwrap_or(position)
        );
        // Two processes can number their GPUs and dispatches alike.
        let mut places =
            iter::once(root.to_owned()).chain((2..).map(|n| root.join(format!("capture_{n}"))));
        let place: PathBuf =
            places.find(|place| taken.insert(place.join(&name))).unwrap_or_default();
        if place != root && !place.exists() {
            fs::create_dir(&place)?;
        }
        let mut folder = ViewerFolder::create(place.join(&name), first.code().clone())?
            .with_counter_names(options.counter_names.of(first))
            .with_sources(!options.no_sources);
        for (index, job) in jobs {
            let mut engine = folder.engine(job.trace.engine().unwrap_or(0));
            job.trace.realtime_frequency().inspect(|&hertz| engine.realtime_frequency(hertz));
            healths.push((index, job.decode(&mut engine)));
        }
        let (profile, csv) = (folder.finish()?, place.join(format!("stats_{name}.csv")));
        att_export::write_stats_csv(
            &profile.instructions,
            first.code(),
            fs::File::create_new(csv)?,
        )?;
    }
    healths.sort_by_key(|&(index, _)| index);
    Ok(healths.into_iter().map(|(_, health)| health).collect())
}
