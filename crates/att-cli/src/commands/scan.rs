//! `att scan`

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use att_query::reports::ScanReport;
use att_query::words::shorten_apart;
use clap::Args;

use crate::args::{Format, InputArguments, JsonLimit};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::progress;
use crate::text::line;

const KERNEL_CHARACTERS: usize = 100;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    json: JsonLimit,
    #[command(flatten)]
    inputs: InputArguments,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let report = options.inputs.open(Reading::OnePass)?.scan()?;
    progress::clear();
    match options.format {
        Format::Json if options.json.limit.is_some() => options.json.print(output, &report)?,
        Format::Json => report.write_json(output)?,
        Format::Text => print(output, &report)?,
    }
    Ok(conclude(&report.health))
}

fn print(output: &mut dyn Write, report: &ScanReport) -> io::Result<()> {
    let kernels =
        BTreeSet::from_iter(report.dispatches.iter().map(|dispatch| dispatch.kernel.as_str()));
    let kernels = Vec::from_iter(kernels);
    let short: HashMap<&str, String> =
        kernels.iter().copied().zip(shorten_apart(&kernels, KERNEL_CHARACTERS)).collect();
    let row = |byte: u64, me: u8, pipe: u8, what: &str| {
        format!("  byte {byte:<10}  me {me} pipe {pipe}  {what}")
    };

    let mut dispatches = report.dispatches.iter().peekable();
    let mut events = report.events.iter().peekable();
    for trace in &report.traces {
        let mut rows = Vec::new();
        while let Some(one) = dispatches.next_if(|next| next.trace == *trace) {
            let what = format!("dispatch {}: {}", one.dispatch, short[one.kernel.as_str()]);
            rows.push((one.bit_offset, row(one.byte_offset, one.me, one.pipe, &what)));
        }
        while let Some(one) = events.next_if(|next| next.trace == *trace) {
            rows.push((one.bit_offset, row(one.byte_offset, one.me, one.pipe, one.kind)));
        }
        rows.sort_by_key(|&(bit_offset, _)| bit_offset);
        line(output, trace)?;
        rows.iter().try_for_each(|(_, text)| line(output, text))?;
    }
    Ok(())
}
