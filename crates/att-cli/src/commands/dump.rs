//! `att dump`

use std::io::Write;

use att_export::{JsonLines, RecordText};
use clap::Args;

use crate::args::{Format, Inputs};
use crate::health;
use crate::input::Passes;
use crate::jobs::Progress;
use crate::outcome::Outcome;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Lines of numbers, or one JSON object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let (input, progress) = (options.inputs.open(Passes::One)?, Progress::hidden());
    let mut healths = Vec::new();
    for job in input.in_turn(&progress) {
        if options.format == Format::Json {
            let mut lines = JsonLines::new(&mut *output).numbering_from(healths.len() as u64);
            lines.name_trace(job.trace.name());
            healths.push(job.decode(&mut lines));
            lines.finish()?;
        } else {
            let mut lines = RecordText::new(&mut *output);
            lines.name_trace(job.trace.name());
            healths.push(job.decode(&mut lines));
            lines.finish()?;
        }
    }
    health::warn(&input, &healths)
}
