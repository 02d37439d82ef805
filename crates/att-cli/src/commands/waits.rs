//! `att waits`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use att_analysis::{TimeClass, WaitReport, Waits};
use att_decoder::Pc;
use clap::Args;
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::describe::{self, quantile};
use crate::gather::Run;
use crate::input::Passes;
use crate::outcome::Outcome;
use crate::present::{View, note_rest};
use crate::text::{self, Table, decimal, grouped, percent, share};

const SHOWN_SOURCES: usize = 8;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many waits, and how many barriers, the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 6)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    input.gather(|trace| Waits::new(trace.code().clone())).present(options, options.format, output)
}

fn ranked<T>(sums: &BTreeMap<Pc, T>, cycles: fn(&T) -> i64) -> Vec<(Pc, &T)> {
    let mut ranked = Vec::from_iter(sums.iter().map(|(&pc, sums)| (pc, sums)));
    ranked.sort_by_key(|(_, sums)| Reverse(cycles(sums)));
    ranked
}

impl Options {
    fn print_waits(
        &self,
        output: &mut dyn Write,
        run: &Run<'_>,
        report: &WaitReport,
    ) -> io::Result<()> {
        let mut table = Table::new(&[
            "cycles",
            "share",
            "count",
            "distance",
            "latency min",
            "median",
            "p95",
            "address",
            "wait, and what it waited for ",
            "source ",
        ]);
        let row = |pc: Pc, cycles: i64, count: u64, latency: [String; 4], indent: &str| {
            let place = [
                text::address(pc, run.entry),
                format!("{indent}{}", describe::instruction(run, pc)),
                describe::source(run, pc),
            ];
            [grouped(cycles), percent(share(cycles, report.time.total())), grouped(count)]
                .into_iter()
                .chain(latency)
                .chain(place)
        };
        for (pc, wait) in ranked(&report.waits, |wait| wait.cycles).into_iter().take(self.top) {
            table.row(row(pc, wait.cycles, wait.executions, Default::default(), ""));
            for source in wait.sources.iter().take(SHOWN_SOURCES) {
                let [min, median, p95] =
                    [0.0, 0.5, 0.95].map(|share| quantile(&source.latency, share));
                let latency = [quantile(&source.distance, 0.5), min, median, p95];
                table.row(row(source.pc, source.cycles, source.latency.count(), latency, "  "));
            }
            let note = match wait.sources.len() {
                0 => "  nothing in the trace".to_owned(),
                1..=SHOWN_SOURCES => continue,
                count => format!("  and {} more", count - SHOWN_SOURCES),
            };
            table.row(std::iter::repeat_n(String::new(), 8).chain([note]));
        }
        table.print(output)?;
        note_rest(output, report.waits.len(), self.top)
    }

    fn print_barriers(
        &self,
        output: &mut dyn Write,
        run: &Run<'_>,
        report: &WaitReport,
    ) -> io::Result<()> {
        let mut table = Table::new(&[
            "cycles",
            "share",
            "count",
            "mean",
            "median skew",
            "barrier",
            "last to arrive ",
            "source ",
        ]);
        for (pc, barrier) in
            ranked(&report.barriers, |barrier| barrier.cycles).into_iter().take(self.top)
        {
            let last = if barrier.skew.count() == 0 {
                "no two traced waves met".to_owned()
            } else {
                describe::last_arrivals(barrier, 3)
            };
            table.row([
                grouped(barrier.cycles),
                percent(share(barrier.cycles, report.time.total())),
                grouped(barrier.executions),
                decimal(share(barrier.cycles, barrier.executions)),
                quantile(&barrier.skew, 0.5),
                text::address(pc, run.entry),
                last,
                describe::source(run, pc),
            ]);
        }
        write!(output, "{}", if report.barriers.is_empty() { "" } else { "\n" })?;
        table.print(output)?;
        note_rest(output, report.barriers.len(), self.top)
    }
}

impl View<WaitReport> for Options {
    fn weight(&self, report: &WaitReport) -> i64 {
        report.time.total()
    }

    fn print(&self, output: &mut dyn Write, run: &Run<'_>, report: &WaitReport) -> io::Result<()> {
        let classes = [TimeClass::Memory, TimeClass::Lds, TimeClass::Barrier, TimeClass::OtherWait];
        let shares = classes.map(|class| {
            format!("{} {}", percent(report.time.share(class)), describe::class_label(class))
        });
        writeln!(output, "  of wave time, {}", shares.join(", "))?;
        if report.waits.is_empty() && report.barriers.is_empty() {
            writeln!(output, "  no placed instruction waited")?;
        }
        self.print_waits(output, run, report)?;
        self.print_barriers(output, run, report)
    }

    fn json(&self, run: &Run<'_>, report: &WaitReport) -> Value {
        let at = |pc: Pc, cycles: i64, own: Value| {
            let mut object = text::instruction_json(run.trace().code(), pc);
            text::extend(
                &mut object,
                json!({ "total_cycles": cycles, "share": share(cycles, report.time.total()) }),
            );
            text::extend(&mut object, own);
            object
        };
        let waits = ranked(&report.waits, |wait| wait.cycles).into_iter().map(|(pc, wait)| {
            let sources = wait.sources.iter().map(|source| at(source.pc, source.cycles, json!({ "latency_cycles": describe::distribution_json(&source.latency), "distance_cycles": describe::distribution_json(&source.distance) })));
            at(pc, wait.cycles, json!({ "executions": wait.executions, "lds_cycles": wait.lds_cycles, "waited_for": sources.collect::<Value>() }))
        });
        let barriers = ranked(&report.barriers, |barrier| barrier.cycles).into_iter().map(|(pc, barrier)| {
            let mut last = Vec::from_iter(&barrier.last_arrivals);
last.sort_by_key(|&(_, &count)| Reverse(count));
let last = last.into_iter().map(|((simd, slot), count)| json!({ "simd": simd, "slot": slot, "count": count }));
            let skew = describe::distribution_json(&barrier.skew);
            at(pc, barrier.cycles, json!({ "executions": barrier.executions, "skew_cycles": skew, "last_arrivals": last.collect::<Value>() }))
        });
        json!({
            "waves": report.waves, "time_cycles": describe::time_json(&report.time),
            "waits": waits.collect::<Value>(), "barriers": barriers.collect::<Value>(),
        })
    }
}
