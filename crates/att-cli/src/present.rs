//! Printing the answer for each dispatch, as bounded text or as JSON.

use std::io::{self, Write};

use att_query::reports::DispatchInfo;
use att_query::words::counted;
use att_query::{Inspector, Report, Request};

use crate::args::{Analysed, Format, JsonLimit};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::progress;
use crate::text::line;

/// Text has this many dispatches in full. JSON has all.
pub(crate) const SHOWN_DISPATCHES: usize = 8;

/// Answers `request`. As text, `print` writes what stands below each dispatch's title.
pub(crate) fn present<R: Request>(
    request: &R,
    inputs: &Analysed,
    format: Format,
    output: &mut dyn Write,
    print: impl Fn(&mut dyn Write, &R::Answer) -> io::Result<()>,
) -> Outcome {
    if format == Format::Json {
        return print_json(request, inputs, output);
    }
    let report = ask(request, inputs, SHOWN_DISPATCHES)?;
    print_heaviest(&report, output, print)?;
    Ok(conclude(&report.health))
}

pub(crate) fn print_json(
    request: &impl Request,
    inputs: &Analysed,
    output: &mut dyn Write,
) -> Outcome {
    write_json(request, &inputs.open(&[], Reading::Streaming)?, inputs.json, output)
}

pub(crate) fn write_json(
    request: &impl Request,
    inspector: &Inspector,
    json: JsonLimit,
    output: &mut dyn Write,
) -> Outcome {
    let Some(most) = json.limit else {
        return Ok(conclude(&inspector.write_json(request, output)?));
    };
    let (report, health) = inspector.ask_limited(request, most)?;
    writeln!(output, "{report}")?;
    Ok(conclude(&health))
}

/// The answers for the `most` heaviest dispatches.
pub(crate) fn ask<R: Request>(
    request: &R,
    inputs: &Analysed,
    most: usize,
) -> Outcome<Report<R::Answer>> {
    let report = inputs.open(&[], Reading::OnePass)?.ask_heaviest(request, most)?;
    progress::clear();
    Ok(report)
}

pub(crate) fn titles<'a, T: AsRef<DispatchInfo> + 'a>(
    answers: impl IntoIterator<Item = &'a T>,
) -> Vec<String> {
    DispatchInfo::titles(&Vec::from_iter(answers.into_iter().map(T::as_ref)))
}

pub(crate) fn print_heaviest<T: AsRef<DispatchInfo>>(
    report: &Report<T>,
    output: &mut dyn Write,
    print: impl Fn(&mut dyn Write, &T) -> io::Result<()>,
) -> io::Result<()> {
    let shown = report.heaviest(SHOWN_DISPATCHES);
    for (index, (answer, title)) in shown.iter().zip(titles(shown.iter().copied())).enumerate() {
        if index > 0 {
            writeln!(output)?;
        }
        line(output, &title)?;
        print(output, answer)?;
    }
    match report.with_results - shown.len() as u64 {
        0 => Ok(()),
        more => writeln!(output, "\n{}", left_out(more)),
    }
}

pub(crate) fn left_out(dispatches: u64) -> String {
    format!(
        "{} left out; choose with --dispatch or --kernel",
        counted(dispatches, "lighter dispatch")
    )
}
