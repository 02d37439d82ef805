//! `att advise`

use std::io::{self, Write};

use att_query::Advise;
use att_query::reports::{Advice, DispatchAdvice, DispatchInfo};
use att_query::words::{percent, plain};
use clap::Args;

use crate::args::{Analysed, Format};
use crate::outcome::Outcome;
use crate::present::present;
use crate::text::{line, note_rest};

const SHOWN_PLACES: usize = 2;
const WRAP_COLUMNS: usize = 110;
const INDENT: &str = "       ";

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many items the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 6)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let print = |output: &mut dyn Write, answer: &DispatchAdvice| {
        for (number, item) in (1..).zip(answer.advice.iter().take(options.top)) {
            print_item(output, number, item, &answer.info, SHOWN_PLACES)?;
            writeln!(output)?;
        }
        note_rest(output, answer.advice.len(), options.top)?;
        line(output, &format!("    {}", answer.outlook.message))
    };
    present(&Advise::new(), &options.inputs, options.format, output, print)
}

/// Prints an item with at most so many of its `places`.
pub(super) fn print_item(
    output: &mut dyn Write,
    number: usize,
    item: &Advice,
    info: &DispatchInfo,
    places: usize,
) -> io::Result<()> {
    let mut heading =
        format!("    {number}. {}: can save at most {}", item.rule, percent(item.gain_bound_share));
    if let Some(found) = &item.in_loop {
        heading += &format!(", in the loop {}", found.range(info.code_object));
    }
    if !item.overlaps.is_empty() {
        heading += &format!(" (shares cycles with {})", item.overlaps.join(", "));
    }
    line(output, &heading)?;
    for at in item.locations.iter().take(places) {
        line(output, &format!("{INDENT}{}", at.in_words(info.code_object)))?;
    }
    let wrapping =
        textwrap::Options::new(WRAP_COLUMNS).initial_indent(INDENT).subsequent_indent(INDENT);
    for text in [item.message.clone(), format!("Remedy: {}", item.remedy)] {
        writeln!(output, "{}", textwrap::fill(&plain(&text), &wrapping))?;
    }
    Ok(())
}
