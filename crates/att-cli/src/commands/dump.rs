//! `att dump`

use std::io::Write;

use clap::Args;

use crate::args::{Format, Inputs};
use crate::input::Usage;
use crate::outcome::{Outcome, conclude};

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Lines of numbers, or one JSON object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let inspector = options.inputs.open(Usage::Streaming)?;
    Ok(conclude(&inspector.write_records(options.format.into(), output)?))
}
