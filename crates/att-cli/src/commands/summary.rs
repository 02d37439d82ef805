//! `att summary`

use std::io::{self, Write};

use att_query::reports::DispatchSummary;
use att_query::words::{class_label, counted, decimal, grouped, percent, shorten_apart};
use att_query::{Inspector, Report, Summary, TimeClass};
use clap::Args;

use crate::args::{Analysed, CounterNames, Format};
use crate::commands::advise::{paragraph, print_grounds, print_item};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::{bar, line};
use crate::{present, progress};

const LISTED_DISPATCHES: usize = 40;
const SHOWN_ITEMS: usize = 3;
const KERNEL_CHARACTERS: usize = 60;
const BAR_CHARACTERS: usize = 40;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    counter_names: CounterNames,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let open = |usage| options.inputs.open(&options.counter_names.counter_names, usage);
    if options.format == Format::Json {
        let inspector = open(Reading::Streaming)?;
        return present::write_json(&Summary::new(), &inspector, options.inputs.json, output);
    }
    print_text(&open(Reading::OnePass)?, output)
}

pub(super) fn print_text(inspector: &Inspector, output: &mut dyn Write) -> Outcome {
    let report = inspector.ask_heaviest(&Summary::new(), LISTED_DISPATCHES)?;
    progress::clear();
    if report.selected > 1 {
        list(output, &report)?;
    }
    present::print_heaviest(&report, output, print)?;
    Ok(conclude(&report.health))
}

fn list(output: &mut dyn Write, report: &Report<DispatchSummary>) -> io::Result<()> {
    let mut table = TextTable::new([
        Text("run"),
        Number("dispatch"),
        Number("cycles"),
        Number("traced waves"),
        Number("mean lifetime"),
        Text("first advice"),
        Text("kernel"),
    ]);
    let kernels =
        Vec::from_iter(report.dispatches.iter().map(|summary| summary.info.kernel.as_str()));
    for (summary, kernel) in
        report.dispatches.iter().zip(shorten_apart(&kernels, KERNEL_CHARACTERS))
    {
        let first = summary.advice.first();
        let advice = first.map(|item| format!("{} {}", item.rule, percent(item.gain_bound_share)));
        table.row([
            summary.info.run.clone().unwrap_or_default(),
            summary.info.dispatch.clone(),
            summary.span_cycles.map_or("-".to_owned(), grouped),
            grouped(summary.waves),
            decimal(summary.lifetime_cycles.mean),
            advice.unwrap_or_default(),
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
    print_grounds(output, summary.poor_sample.as_ref(), summary.rates.as_ref())?;
    writeln!(output, "  advice")?;
    for (number, item) in (1..).zip(summary.advice.iter().take(SHOWN_ITEMS)) {
        print_item(output, number, item, &summary.info, 1)?;
    }
    let rest = match summary.advice.len().saturating_sub(SHOWN_ITEMS) {
        0 => String::new(),
        more => format!(" `att advise` has {}.", counted(more as u64, "more item")),
    };
    paragraph(output, "    ", &format!("{}{rest}", summary.outlook.message))?;
    writeln!(output)?;
    for (label, fact) in &summary.facts {
        line(output, &format!("  {label:12}  {fact}"))?;
    }
    let time = &summary.time_cycles;
    if time.total() > 0 {
        writeln!(output, "\n  wave time")?;
    }
    for &class in TimeClass::ALL {
        let Some(share) = time.share(class).filter(|&share| share > 0.0) else { continue };
        let text = format!(
            "    {:17} {:>6}  {}",
            class_label(class),
            percent(share),
            bar(share, BAR_CHARACTERS)
        );
        line(output, text.trim_end())?;
    }
    Ok(())
}
