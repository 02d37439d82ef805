//! `att report`

use std::io::Write;

use clap::Args;

use crate::args::{CounterNames, Inputs};
use crate::input::Usage;
use crate::outcome::{Outcome, conclude};
use crate::staging::{Content, Destination};

#[derive(Debug, Args)]
pub(crate) struct Options {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    counter_names: CounterNames,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let Options { destination, counter_names, inputs } = options;
    let inspector =
        inputs.options.open(&inputs.paths, &counter_names.counter_names, Usage::SeveralPasses)?;
    destination.write_file(Content::Text, &inspector.files(), output, |file| {
        let health = inspector.write_page(file).map_err(|error| destination.explain(error))?;
        Ok(conclude(&health))
    })
}
