//! `att report`

use std::io::Write;

use att_viewer::{PageOptions, write_page};
use clap::Args;

use crate::args::PageArguments;
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::staging::{Content, OutputPath};

#[derive(Debug, Args)]
pub(crate) struct Options {
    #[command(flatten)]
    destination: OutputPath,
    /// Leave out all source text. Otherwise the page holds the files that came with the capture or lie
    /// under --source-root
    #[arg(long)]
    no_sources: bool,
    #[command(flatten)]
    shown: PageArguments,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let Options { destination, no_sources, shown } = options;
    let (inspector, later) = shown.open(Reading::SeveralPasses)?;
    let inputs = Vec::from_iter(later.iter().chain([&inspector]).flat_map(|one| one.files()));
    destination.write_file(Content::Text, &inputs, output, |file| {
        let comparison = later.map(|later| inspector.compare(&later)).transpose()?;
        let wanted = PageOptions::new().comparison(comparison.as_ref()).sources(!no_sources);
        let written = write_page(&inspector, wanted, file);
        let health = written.map_err(|error| destination.explain(error))?;
        let status = conclude(&health);
        // What is wrong with the first capture has just been said.
        let mut of_both =
            comparison.map(|comparison| comparison.health().clone()).unwrap_or_default();
        of_both.messages.retain(|message| !health.messages.contains(message));
        Ok(status.max(conclude(&of_both)))
    })
}
