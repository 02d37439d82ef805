//! `att hotspots`

use std::io::{self, Write};

use att_query::reports::{DispatchHotspots, DispatchInfo, Hotspot, Subject};
use att_query::words::{counted, grouped, percent, shorten};
use att_query::{AddressRange, Grouping, Hotspots, Ranking};
use clap::{Args, ValueEnum};

use crate::args::{Analysed, Format};
use crate::outcome::Outcome;
use crate::present::present;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::{line, note_rest};

const LINE_CHARACTERS: usize = 80;
const SOURCE_CHARACTERS: usize = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum By {
    #[default]
    Instruction,
    /// Source line, apart for each place that it was inlined at
    #[value(alias = "source")]
    Line,
    Opcode,
    /// Basic block
    Block,
    /// Stretch of code between barriers and changes of unit
    Phase,
    /// Function, with all that was inlined into it
    Function,
    /// Source line, with all that was inlined there
    CallSite,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Sort {
    /// Cycles that other work on the SIMD did not hide
    #[default]
    Exposed,
    /// Latency and idle cycles
    Total,
    Stall,
    Idle,
}

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to add up by
    #[arg(long, value_enum, default_value_t)]
    by: By,
    /// What to rank by
    #[arg(long, value_enum, default_value_t)]
    sort: Sort,
    /// Only the instructions at these addresses, in hexadecimal, with a total for each range
    #[arg(long, value_name = "A..B", value_delimiter = ',')]
    addresses: Vec<AddressRange>,
    /// How many rows the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let grouping = match options.by {
        By::Instruction => Grouping::Instruction,
        By::Line => Grouping::Line,
        By::Opcode => Grouping::Opcode,
        By::Block => Grouping::Block,
        By::Phase => Grouping::Phase,
        By::Function => Grouping::Function,
        By::CallSite => Grouping::CallSite,
    };
    let ranking = match options.sort {
        Sort::Exposed => Ranking::Exposed,
        Sort::Total => Ranking::Total,
        Sort::Stall => Ranking::Stall,
        Sort::Idle => Ranking::Idle,
    };
    let request = Hotspots::new().by(grouping).sort(ranking);
    let request = options.addresses.iter().copied().fold(request, Hotspots::addresses);
    let request = if options.format == Format::Json { request } else { request.top(options.top) };
    present(&request, &options.inputs, options.format, output, |output, answer| {
        options.print(output, answer)
    })
}

impl Options {
    fn print(&self, output: &mut dyn Write, answer: &DispatchHotspots) -> io::Result<()> {
        let has_none = answer.hotspots.is_empty() && answer.hotspots_left_out == 0;
        if has_none && !answer.ranges.is_empty() {
            return writeln!(output, "  no instruction at these addresses was executed");
        }
        if has_none {
            return writeln!(
                output,
                "  no instruction was placed; `att stats` has totals by category"
            );
        }
        writeln!(
            output,
            "  {} of the executed instructions have source lines, with {} of the cycles",
            percent(answer.instructions_with_source_share),
            percent(answer.cycles_with_source_share)
        )?;
        if let Some(note) = &answer.source_note {
            writeln!(output, "  {note}")?;
        }
        let name = if self.by == By::CallSite {
            "line".to_owned()
        } else {
            format!("{:?}", self.by).to_lowercase()
        };
        let mut table = TextTable::new([
            Number("share"),
            Number("exposed"),
            Number("total"),
            Number("stall"),
            Number("idle"),
            Number("executions"),
            Number("address"),
            Text(&name),
            Text("source"),
        ]);
        for spot in answer.ranges.iter().chain(answer.hotspots.iter()) {
            let figures = [
                percent(spot.share),
                spot.exposed_cycles.map_or("unknown".to_owned(), grouped),
                grouped(spot.total_cycles),
                grouped(spot.stall_cycles),
                grouped(spot.idle_cycles),
                grouped(spot.executions),
            ];
            table.row(figures.into_iter().chain(self.label(spot, &answer.info)));
        }
        table.print(output)?;
        let lines = answer.hotspots.iter().filter_map(|spot| match &spot.subject {
            Subject::Line { source, .. } => source.first(),
            _ => None,
        });
        for note in answer.info.stale_sources(lines) {
            line(output, &format!("  {note}"))?;
        }
        note_rest(output, answer.hotspots.len() + answer.hotspots_left_out, self.top)
    }

    /// Its address, name and source.
    fn label(&self, spot: &Hotspot, info: &DispatchInfo) -> [String; 3] {
        match &spot.subject {
            Subject::Instruction(at) if self.by == By::Block => {
                let last = info.address_of(at.code_object, spot.last_address);
                let size = counted(spot.instructions as u64, "instruction");
                [
                    at.short_address(info.code_object),
                    format!("to {last}, {size}"),
                    at.short_source(),
                ]
            }
            Subject::Phase { phase, first, .. } => {
                let last = info.address_of(first.code_object, spot.last_address);
                let size = counted(spot.instructions as u64, "instruction");
                [
                    first.short_address(info.code_object),
                    format!("to {last}: {phase}, {size}"),
                    first.short_source(),
                ]
            }
            Subject::Function { function, .. } => {
                let own = format!("{} cycles of its own", grouped(spot.own_cycles));
                [String::new(), shorten(function, LINE_CHARACTERS).into_owned(), own]
            }
            Subject::Range { addresses, .. } => {
                [String::new(), format!("all of {addresses}"), String::new()]
            }
            Subject::Instruction(at) => {
                [at.short_address(info.code_object), at.short_instruction(), at.short_source()]
            }
            Subject::Line { source, .. } => {
                let text =
                    source.first().and_then(|line| info.source_text(line)).unwrap_or_default();
                let name = shorten(&spot.subject.to_string(), LINE_CHARACTERS).into_owned();
                [String::new(), name, shorten(&text, SOURCE_CHARACTERS).into_owned()]
            }
            other => [String::new(), other.to_string(), String::new()],
        }
    }
}
