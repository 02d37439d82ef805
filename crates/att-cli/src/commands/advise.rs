//! `att advise`

use std::io::{self, Write};

use att_query::Advise;
use att_query::reports::{Advice, DispatchAdvice, DispatchInfo, PoorSample, Rates};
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
        print_grounds(output, answer.poor_sample.as_ref(), answer.rates.as_ref())?;
        for (number, item) in (1..).zip(answer.advice.iter().take(options.top)) {
            print_item(output, number, item, &answer.info, SHOWN_PLACES)?;
            writeln!(output)?;
        }
        note_rest(output, answer.advice.len(), options.top)?;
        paragraph(output, "    ", &answer.outlook.message)
    };
    present(&Advise::new(), &options.inputs, options.format, output, print)
}

/// Prints what has to be known before any advice: whether the trace stands for the kernel, and how near that is to
/// the peaks of its GPU.
pub(super) fn print_grounds(
    output: &mut dyn Write,
    sample: Option<&PoorSample>,
    rates: Option<&Rates>,
) -> io::Result<()> {
    if let Some(sample) = sample {
        paragraph(
            output,
            "  ",
            &format!("{} Capture it again: {}.", sample.message, sample.remedy),
        )?;
        writeln!(output)?;
    }
    if let Some(rates) = rates {
        line(output, &format!("  whole GPU: {}", rates.in_words()))?;
        paragraph(output, "    ", &rates.assumptions)?;
        writeln!(output)?;
    }
    Ok(())
}

pub(super) fn paragraph(output: &mut dyn Write, indent: &str, text: &str) -> io::Result<()> {
    // An option such as `--att-target-cu` has to stay in one piece.
    let wrapping =
        textwrap::Options::new(WRAP_COLUMNS).word_splitter(textwrap::WordSplitter::NoHyphenation);
    writeln!(
        output,
        "{}",
        textwrap::fill(&plain(text), wrapping.initial_indent(indent).subsequent_indent(indent))
    )
}

/// Prints an item with at most so many of its `places`.
pub(super) fn print_item(
    output: &mut dyn Write,
    number: usize,
    item: &Advice,
    info: &DispatchInfo,
    places: usize,
) -> io::Result<()> {
    line(output, &format!("    {number}. {}", item.title))?;
    let mut heading =
        format!("{INDENT}{}: can save at most {}", item.rule, percent(item.gain_bound_share));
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
    paragraph(output, INDENT, &item.message)?;
    paragraph(output, INDENT, &format!("Remedy: {}", item.remedy))
}
