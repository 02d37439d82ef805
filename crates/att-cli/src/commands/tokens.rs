//! `att tokens`

use std::io::Write;

use clap::Args;

use crate::args::{Format, InputArguments};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// A token a line, as its bit offset, time, name and fields; or one JSON object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: InputArguments,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let inspector = options.inputs.open(Reading::Streaming)?;
    Ok(conclude(&inspector.write_tokens(options.format.into(), output)?))
}
