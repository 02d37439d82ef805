//! `att skill`

use std::io::Write;

use att_query::Status;
use clap::Args;

use crate::outcome::Outcome;

#[derive(Debug, Args)]
pub(crate) struct Options {}

pub(crate) fn run(_: &Options, output: &mut dyn Write) -> Outcome {
    output.write_all(include_bytes!("../../SKILL.md"))?;
    Ok(Status::Done)
}
