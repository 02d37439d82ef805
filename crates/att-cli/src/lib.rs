//! The `att` command. The library exists so that the Python package can install it too, and has no
//! stable interface.

mod args;
mod commands;
mod input;
mod interrupt;
mod outcome;
mod present;
mod progress;
mod staging;
mod stdout;
mod table;
mod text;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use clap::Parser;

use outcome::Failure;

const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

/// Runs the command, and returns its exit status. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = commands::Arguments::parse_from(arguments).command;
    let standard_output: Box<dyn Write> = match command.prints_as_it_goes() {
        true => Box::new(io::stdout().lock()),
        false => Box::new(stdout::Tolerant(io::stdout().lock())),
    };
    let mut output = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, standard_output);
    let outcome = command.run(&mut output);
    let outcome = match output.flush().map_err(Failure::from) {
        Ok(()) | Err(Failure::OutputClosed) => outcome,
        Err(failure) => Err(failure),
    };
    progress::clear();
    let status = match outcome {
        Ok(status) => status,
        // The reader has seen enough, as `head` does.
        Err(Failure::OutputClosed) => att_query::Status::Done,
        Err(Failure::Message(status, message)) => {
            text::complain("error", &message);
            status
        }
    };
    status.exit_code()
}
