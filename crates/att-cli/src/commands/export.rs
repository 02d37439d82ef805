//! `att export`

use std::io::Write;

use att_query::{PerfettoOptions, ViewerFolderOptions};
use clap::{Args, ValueEnum};

use crate::args::{CounterNames, InputArguments};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::staging::{Content, OutputPath, OutputShape};
use crate::text::complain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum ExportFormat {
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
enum StackChoice {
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
    format: ExportFormat,
    #[command(flatten)]
    destination: OutputPath,
    /// perfetto: make a slice of each executed instruction
    #[arg(long)]
    instructions: bool,
    /// folded: what the stacks are made of
    #[arg(long, value_enum, default_value_t)]
    stacks: StackChoice,
    /// viewer: copy no source file. Otherwise those that came with the capture or lie under --source-root
    /// go in
    #[arg(long)]
    no_sources: bool,
    #[command(flatten)]
    counter_names: CounterNames,
    #[command(flatten)]
    inputs: InputArguments,
}

fn warn_of_idle_flags(options: &Options) {
    let flags = [
        ("--instructions", options.instructions, ExportFormat::Perfetto),
        ("--stacks", options.stacks != StackChoice::default(), ExportFormat::Folded),
        ("--no-sources", options.no_sources, ExportFormat::Viewer),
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
        ExportFormat::Perfetto | ExportFormat::Parquet => Reading::SeveralPasses,
        _ => Reading::OnePass,
    };
    let inspector =
        inputs.options.open(&inputs.paths, &options.counter_names.counter_names, usage)?;
    let explain = |error| destination.explain(error);

    if matches!(format, ExportFormat::Viewer | ExportFormat::Parquet) {
        let staging = destination.stage(OutputShape::Folder, &inspector.files())?;
        let written = match format {
            ExportFormat::Viewer => {
                let wanted = ViewerFolderOptions::new().sources(!options.no_sources);
                inspector.write_viewer_folders(wanted, staging.path())
            }
            _ => inspector.write_parquet(staging.path()),
        };
        let status = conclude(&written.map_err(explain)?);
        staging.commit()?;
        return Ok(status);
    }
    let content = if *format == ExportFormat::Perfetto { Content::Binary } else { Content::Text };
    destination.write_file(content, &inspector.files(), output, |file| {
        let written = match (format, options.stacks) {
            (ExportFormat::Perfetto, _) => {
                let wanted = PerfettoOptions::new().instructions(options.instructions);
                inspector.write_perfetto(wanted, file)
            }
            (ExportFormat::Jsonl, _) => inspector.export_records(file),
            (_, StackChoice::Source) => inspector.write_folded(att_query::Stacks::Source, file),
            (_, StackChoice::Markers) => inspector.write_folded(att_query::Stacks::Markers, file),
        };
        Ok(conclude(&written.map_err(explain)?))
    })
}
