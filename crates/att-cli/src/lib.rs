//! The `att` command. The library exists so that the Python package can install it too, and has no
//! stable interface.

mod args;
mod commands;
mod input;
mod interrupt;
mod lent;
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
    let command = commands::Arguments::read(arguments).command;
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
        Err(Failure::OfProgram(code, message)) => {
            text::complain("error", &message);
            return code;
        }
    };
    status.exit_code()
}

/// What `att` prints as text for these `arguments`, which name no input. `captures` take the place of the inputs, with
/// their selections and windows. Nothing goes to standard error. `None` if the command fails.
pub fn text_of(arguments: &[String], captures: Vec<att_query::Inspector>) -> Option<String> {
    let inputs = captures.iter().map(|capture| capture.name().to_owned());
    let all = ["att"].into_iter().chain(arguments.iter().map(String::as_str)).chain(["--"]);
    let command =
        commands::Arguments::try_parse_from(all.map(str::to_owned).chain(inputs)).ok()?.command;
    let mut text = Vec::new();
    let outcome = lent::with_captures(captures, || command.run(&mut text));
    outcome.ok().and(String::from_utf8(text).ok())
}
