//! `att completions`

use std::io::Write;

use att_query::Status;
use clap::{Args, CommandFactory};

use crate::commands::Arguments;
use crate::outcome::Outcome;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The shell
    shell: clap_complete::Shell,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    // The generator panics if writing fails.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut Arguments::command(), "att", &mut script);
    output.write_all(&script)?;
    Ok(Status::Done)
}
