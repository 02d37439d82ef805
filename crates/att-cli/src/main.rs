//! `att`: the command line of att-decoder.

mod args;
mod commands;
mod counter_names;
mod describe;
mod gather;
mod health;
mod input;
mod jobs;
mod listing;
mod outcome;
mod present;
mod select;
mod sources;
mod staging;
mod text;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;

use outcome::{Failure, Status};

fn main() -> ExitCode {
    let command = args::Arguments::parse().command;
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let outcome = command.run(&mut output);
    match output.flush().map_err(Failure::from).and(outcome) {
        Ok(status) => status.into(),
        // The reader has seen enough, as `head` does.
        Err(Failure::OutputClosed) => Status::Done.into(),
        Err(Failure::Message(status, message)) => {
            text::complain("error", &message);
            status.into()
        }
    }
}
