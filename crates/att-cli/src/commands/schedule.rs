//! `att schedule`

use std::io::{self, Write};

use att_query::Schedule;
use att_query::reports::{
    Beside, DispatchInfo, DispatchSchedule, ScheduledInstruction, ScheduledStretch,
};
use att_query::words::{counted, grouped, shorten, unit_label};
use clap::Args;

use crate::args::{Analysed, Format};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::line;
use crate::{present, progress};

const SHOWN_WAVES: usize = 3;
const SHOWN_ACCESSES: usize = 3;
const INSTRUCTION_CHARACTERS: usize = 48;
const MNEMONIC_CHARACTERS: usize = 22;

/// The column that the remarks on waits stand in.
const INSTRUCTION_COLUMN: usize = 4;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many instructions the text shows
    #[arg(long, value_name = "N", default_value_t = 1000)]
    rows: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    if options.format == Format::Json {
        let inspector = options.inputs.open(&[], Reading::StreamingAfterPasses)?;
        return crate::present::write_json(
            &Schedule::new(),
            &inspector,
            options.inputs.json,
            output,
        );
    }
    let report =
        options.inputs.open(&[], Reading::SeveralPasses)?.ask_heaviest(&Schedule::new(), 1)?;
    progress::clear();
    present::print_heaviest(&report, output, |output, schedule| {
        print(output, schedule, options.rows)
    })?;
    Ok(conclude(&report.health))
}

fn heading(stretch: &ScheduledStretch) -> String {
    let engine = stretch.engine.map(|engine| format!("SE {engine} ")).unwrap_or_default();
    let wave =
        format!("wave {} on {engine}SIMD {} slot {}", stretch.wave, stretch.simd, stretch.slot);
    let (subject, kind) = match stretch.iteration {
        Some(number) => (format!("iteration {number} of {wave}"), "iteration"),
        None => (wave, "wave"),
    };
    let among = match stretch.median_of {
        1 => String::new(),
        count => format!(", the median of {}", counted(count, kind)),
    };
    let length = grouped(stretch.length_cycles);
    format!("  {subject}: {length} cycles from cycle {}{among}", grouped(stretch.begin_cycles))
}

fn print(output: &mut dyn Write, schedule: &DispatchSchedule, rows: usize) -> io::Result<()> {
    let Some(stretch) = &schedule.stretch else { return Ok(()) };
    line(output, &heading(stretch))?;
    let others =
        Vec::from_iter(stretch.other_waves.iter().take(SHOWN_WAVES).map(|id| format!("wave {id}")));
    let own = [
        Number("start"),
        Number("stall"),
        Text("unit"),
        Number("address"),
        Text("instruction"),
        Text("source"),
    ];
    let mut table =
        TextTable::new(Vec::from_iter(own.into_iter().chain(others.iter().map(|name| Text(name)))));
    for one in schedule.instructions.iter().take(rows) {
        let text = one.at.as_ref().and_then(|at| at.instruction.as_deref()).unwrap_or_default();
        let own = [
            grouped(one.start_cycles),
            if one.stall_cycles == 0 { String::new() } else { grouped(one.stall_cycles) },
            unit_label(one.unit),
            one.at
                .as_ref()
                .map(|at| at.short_address(schedule.info.code_object))
                .unwrap_or_default(),
            shorten(text, INSTRUCTION_CHARACTERS).into_owned(),
            one.at.as_ref().map(|at| at.short_source()).unwrap_or_default(),
        ];
        table.row(own.into_iter().chain(one.beside.iter().take(SHOWN_WAVES).map(beside)));
        if let Some(remark) = awaited(one, &schedule.info) {
            table.remark(INSTRUCTION_COLUMN, remark);
        }
    }
    table.print(output)?;
    if schedule.instructions.iter().any(|one| !one.waited_for.is_empty()) {
        writeln!(
            output,
            "  Below a wait stand the latest accesses that it waited for, each with the cycle of its issue."
        )?;
    }
    if !others.is_empty() {
        writeln!(
            output,
            "  The other waves are shown as of each issue; an instruction in brackets is stalled."
        )?;
    }
    if let more @ 1.. = stretch.other_waves.len() - others.len() {
        writeln!(output, "  {} left out; JSON has all", counted(more as u64, "other wave"))?;
    }
    match schedule.instructions.len().saturating_sub(rows) as u64 + schedule.instructions_left_out {
        0 => Ok(()),
        more => writeln!(
            output,
            "  {} left out; see --rows, --time and --iterations",
            counted(more, "instruction")
        ),
    }
}

fn beside(other: &Option<Beside>) -> String {
    let Some(other) = other else { return String::new() };
    let mnemonic = shorten(&other.mnemonic, MNEMONIC_CHARACTERS);
    if other.is_stalled { format!("[{mnemonic}]") } else { mnemonic.into_owned() }
}

/// The latest accesses that a wait waited for, each with when it was issued.
fn awaited(wait: &ScheduledInstruction, info: &DispatchInfo) -> Option<String> {
    let latest = wait.waited_for.iter().rev().take(SHOWN_ACCESSES).map(|access| {
        format!(
            "{} ({})",
            info.address_of(access.code_object, access.address),
            grouped(access.issue_cycles)
        )
    });
    let more = match wait.waited_for.len().checked_sub(1)?.saturating_sub(SHOWN_ACCESSES - 1) {
        0 => String::new(),
        more => format!(" +{more}"),
    };
    Some(format!("  for {}{more}", Vec::from_iter(latest).join(", ")))
}
