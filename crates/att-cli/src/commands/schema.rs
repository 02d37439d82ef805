//! `att schema`

use std::io::Write;

use att_query::Status;
use clap::Args;
use serde_json::Value;

use crate::outcome::{Failure, Outcome};
use crate::text::print_json;

/// By command. `cargo xtask types` writes them, so that the program need not be built with a schema generator.
const SCHEMAS: &str = include_str!("../../schemas.json");

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The command, such as summary [default: list those that have a schema]
    #[arg(value_name = "COMMAND")]
    command: Option<String>,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let schemas: serde_json::Map<String, Value> =
        serde_json::from_str(SCHEMAS).expect("a test reads each of them");
    let names = Vec::from_iter(schemas.keys().map(String::as_str));
    let Some(command) = &options.command else {
        writeln!(output, "{}", names.join("\n"))?;
        return Ok(Status::Done);
    };
    let Some(schema) = schemas.get(command) else {
        return Err(Failure::unusable(format!(
            "{command} has no schema; these have: {}",
            names.join(", ")
        )));
    };
    print_json(output, schema)?;
    Ok(Status::Done)
}
