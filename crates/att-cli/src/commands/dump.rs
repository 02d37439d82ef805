//! `att dump`

use std::io::Write;

use clap::Args;

use crate::args::{Format, InputArguments};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Lines of numbers, or one JSON object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: InputArguments,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let inspector = options.inputs.open(Reading::Streaming)?;
    Ok(conclude(&inspector.write_records(options.format.into(), output)?))
}
