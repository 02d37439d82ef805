//! `att summary`

use std::io::{self, Write};

use att_query::reports::DispatchSummary;
use att_query::words::{class_label, counted, decimal, grouped, percent, shorten_apart};
use att_query::{Report, Summary, TimeClass};
use clap::Args;

use crate::args::{Format, Inputs};
use crate::outcome::{Outcome, conclude};
use crate::present;
use crate::table::Column::{Number, Text};
use crate::table::Table;
use crate::text::{bar, line};

const LISTED_DISPATCHES: usize = 40;
const SHOWN_FINDINGS: usize = 4;
const KERNEL_CHARACTERS: usize = 60;
const BAR_CHARACTERS: usize = 40;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    if options.format == Format::Json {
        return present::print_json(&Summary::new(), &options.inputs, output);
    }
    let report = present::ask(&Summary::new(), &options.inputs, LISTED_DISPATCHES)?;
    if report.selected > 1 {
        list(output, &report)?;
    }
    present::print_heaviest(&report, output, print)?;
    Ok(conclude(&report.health))
}

fn list(output: &mut dyn Write, report: &Report<DispatchSummary>) -> io::Result<()> {
    let mut table = Table::new([
        Text("run"),
        Number("dispatch"),
        Number("cycles"),
        Number("traced waves"),
        Number("mean lifetime"),
        Text("first finding"),
        Text("kernel"),
    ]);
    let kernels =
        Vec::from_iter(report.dispatches.iter().map(|summary| summary.info.kernel.as_str()));
    for (summary, kernel) in
        report.dispatches.iter().zip(shorten_apart(&kernels, KERNEL_CHARACTERS))
    {
        let finding = summary
            .findings
            .first()
            .map(|first| format!("{} {}", first.cause, percent(first.share)));
        table.row([
            summary.info.run.clone().unwrap_or_default(),
            summary.info.dispatch.clone(),
            grouped(summary.span_cycles),
            grouped(summary.waves),
            decimal(summary.lifetime_cycles.mean),
            finding.unwrap_or_default(),
            kernel,
        ]);
    }
    let is_whole = report.dispatches.len() as u64 == report.selected;
    let rest = if is_whole { "" } else { ", of which these have the most wave time" };
    writeln!(output, "{}{rest}", counted(report.selected, "dispatch"))?;
    table.print(output)?;
    writeln!(output)
}

fn print(output: &mut dyn Write, summary: &DispatchSummary) -> io::Result<()> {
    for (label, fact) in &summary.facts {
        line(output, &format!("  {label:12}  {fact}"))?;
    }
    let time = &summary.time_cycles;
    if time.total() > 0 {
        writeln!(output, "\n  wave time")?;
    }
    for &class in TimeClass::ALL.iter().filter(|&&class| time[class] > 0) {
        let share = time.share(class);
        let text = format!(
            "    {:17} {:>6}  {}",
            class_label(class),
            percent(share),
            bar(share, BAR_CHARACTERS)
        );
        line(output, text.trim_end())?;
    }
    if !summary.findings.is_empty() {
        writeln!(output, "\n  findings")?;
    }
    for (number, finding) in (1..).zip(summary.findings.iter().take(SHOWN_FINDINGS)) {
        writeln!(output, "    {number}. {}", finding.message)?;
        finding.evidence.iter().try_for_each(|text| line(output, &format!("       {text}")))?;
    }
    Ok(())
}
