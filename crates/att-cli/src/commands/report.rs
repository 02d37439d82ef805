//! `att report`

use std::io::Write;

use clap::Args;

use crate::args::Shown;
use crate::input::Usage;
use crate::outcome::{Outcome, conclude};
use crate::staging::{Content, Destination};

#[derive(Debug, Args)]
pub(crate) struct Options {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    shown: Shown,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let Options { destination, shown } = options;
    let (inspector, later) = shown.open(Usage::SeveralPasses)?;
    let inputs = Vec::from_iter(later.iter().chain([&inspector]).flat_map(|one| one.files()));
    destination.write_file(Content::Text, &inputs, output, |file| {
        let comparison = later.map(|later| inspector.compare(&later)).transpose()?;
        let written = inspector.write_page(comparison.as_ref(), file);
        let health = written.map_err(|error| destination.explain(error))?;
        Ok(conclude(&health))
    })
}
