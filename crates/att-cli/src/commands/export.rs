//! `att export`

use std::io::Write;

use att_query::{PerfettoOptions, ViewerFolderOptions};
use clap::{Args, ValueEnum};

use crate::args::{CounterNames, Inputs};
use crate::input::Usage;
use crate::outcome::{Outcome, conclude};
use crate::staging::{Content, Destination, Shape};
use crate::text::complain;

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
    /// viewer: copy no source file. Otherwise those that came with the capture or lie under --source-root
    /// go in
    #[arg(long)]
    no_sources: bool,
    #[command(flatten)]
    counter_names: CounterNames,
    #[command(flatten)]
    inputs: Inputs,
}

fn warn_of_idle_flags(options: &Options) {
    let flags = [
        ("--instructions", options.instructions, Format::Perfetto),
        ("--stacks", options.stacks != Stacks::default(), Format::Folded),
        ("--no-sources", options.no_sources, Format::Viewer),
    ];
    for (flag, is_given, format) in flags {
        if is_given && format != options.format {
            complain("warning", &format!("{flag} has no effect on this format"));
        }
    }
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    warn_of_idle_flags(options);
    let Options { format, destination, inputs, .. } = options;
    let usage = match format {
        Format::Perfetto | Format::Parquet => Usage::SeveralPasses,
        _ => Usage::OnePass,
    };
    let inspector =
        inputs.options.open(&inputs.paths, &options.counter_names.counter_names, usage)?;
    let explain = |error| destination.explain(error);

    if matches!(format, Format::Viewer | Format::Parquet) {
        let staging = destination.stage(Shape::Folder, &inspector.files())?;
        let written = match format {
            Format::Viewer => {
                let wanted = ViewerFolderOptions::new().sources(!options.no_sources);
                inspector.write_viewer_folders(wanted, staging.path())
            }
            _ => inspector.write_parquet(staging.path()),
        };
        let status = conclude(&written.map_err(explain)?);
        staging.commit()?;
        return Ok(status);
    }
    let content = if *format == Format::Perfetto { Content::Binary } else { Content::Text };
    destination.write_file(content, &inspector.files(), output, |file| {
        let written = match (format, options.stacks) {
            (Format::Perfetto, _) => {
                let wanted = PerfettoOptions::new().instructions(options.instructions);
                inspector.write_perfetto(wanted, file)
            }
            (Format::Jsonl, _) => inspector.export_records(file),
            (_, Stacks::Source) => inspector.write_folded(att_query::Stacks::Source, file),
            (_, Stacks::Markers) => inspector.write_folded(att_query::Stacks::Markers, file),
        };
        Ok(conclude(&written.map_err(explain)?))
    })
}
