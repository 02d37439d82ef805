//! `att man`

use std::io::Write;

use att_query::Status;
use clap::{Args, CommandFactory};
use clap_mangen::Man;

use crate::commands::Arguments;
use crate::outcome::Outcome;

#[derive(Debug, Args)]
pub(crate) struct Options {}

/// One page, with a section for each command.
pub(crate) fn run(_: &Options, output: &mut dyn Write) -> Outcome {
    let mut program = Arguments::command().disable_help_subcommand(true);
    program.build();
    let page = Man::new(program.clone());
    for section in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_extra_section,
    ] {
        section(&page, output)?;
    }
    for command in program.get_subcommands() {
        let page = Man::new(command.clone());
        let mut text = Vec::new();
        for section in [
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ] {
            section(&page, &mut text)?;
        }
        let subsections = String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS ");
        write!(output, ".SH \"ATT {}\"\n{subsections}", command.get_name().to_uppercase())?;
    }
    Ok(Status::Done)
}
