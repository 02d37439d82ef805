//! `att loops`

use std::io::{self, Write};

use att_query::Loops;
use att_query::reports::{
    DispatchInfo, DispatchLoops, IterationFigures, IterationPart, LoopFigures,
};
use att_query::words::{counted, decimal, percent};
use clap::Args;

use crate::args::{Analysed, Format};
use crate::outcome::Outcome;
use crate::present::present;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::{line, note_rest, weightiest};

/// The text shows what an iteration is made of for loops with this share of wave time.
const MIN_DETAILED_SHARE: f64 = 0.1;
const SHOWN_OPCODES: usize = 12;
const SHOWN_PHASES: usize = 40;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many loops the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    present(&Loops::new(), &options.inputs, options.format, output, |output, answer| {
        print(output, answer, options.top)
    })
}

fn print(output: &mut dyn Write, answer: &DispatchLoops, top: usize) -> io::Result<()> {
    for found in weightiest(&answer.loops, top, |found| found.total_cycles) {
        let indent = "  ".repeat(found.depth + 1);
        for text in lines(found, &answer.info) {
            line(output, &format!("{indent}{}", text.trim_end()))?;
        }
        if let Some(iteration) = &found.iteration
            && found.share >= MIN_DETAILED_SHARE
        {
            print_iteration(output, &indent, iteration, |address| {
                answer.info.address_of(found.code_object, address)
            })?;
        }
    }
    note_rest(output, answer.loops.len(), top)?;

    let mut busy = Vec::new();
    for simd in &answer.simds {
        if let Some(share) = simd.matrix_busy_share.filter(|&share| share > 0.0) {
            busy.push(format!("SIMD {} {}", simd.simd, percent(share)));
        }
    }
    if !answer.has_code {
        writeln!(output, "  no instruction was placed, so loops are unknown")
    } else if answer.loops.is_empty() {
        writeln!(output, "  no wave went round a loop")
    } else if !busy.is_empty() {
        writeln!(output, "  matrix unit busy over the whole kernel: {}", busy.join(", "))
    } else {
        Ok(())
    }
}

fn lines(found: &LoopFigures, info: &DispatchInfo) -> Vec<String> {
    let head = match found.head == found.first {
        true => String::new(),
        false => format!(", entered at {}", info.address_of(found.code_object, found.head)),
    };
    let size = counted(found.instructions as u64, "instruction");
    let source = found.source.as_ref().map(ToString::to_string).unwrap_or_default();
    let mut lines = vec![
        format!("loop {}{head}, {size}  {source}", found.range(info.code_object)),
        format!(
            "  {} iterations per wave, in {}",
            decimal(found.iterations_per_wave),
            counted(found.waves, "wave")
        ),
        format!("  cycles per iteration: {}", found.iteration_cycles),
        format!(
            "  wave time: {} before it, {} in it, {} after",
            percent(found.prologue_share),
            percent(found.share),
            percent(found.epilogue_share)
        ),
    ];
    if found.matrix_instructions > 0 {
        let busy = match found.matrix_busy_share {
            Some(share) => format!("keep a SIMD's matrix unit {} busy", percent(share)),
            None => "keep the matrix unit busy for an unknown share".to_owned(),
        };
        lines
            .push(format!("  {} {busy}", counted(found.matrix_instructions, "matrix instruction")));
    }
    lines
}

fn print_iteration(
    output: &mut dyn Write,
    indent: &str,
    iteration: &IterationFigures,
    address: impl Fn(u64) -> String,
) -> io::Result<()> {
    if let Some(share) = iteration.vector_beside_matrix_share {
        writeln!(
            output,
            "{indent}  {} of the vector work runs beside matrix work",
            percent(share)
        )?;
    }
    let whole: f64 = iteration.opcodes.iter().map(|part| part.cycles).sum();
    let named = |parts: &[IterationPart]| {
        Vec::from_iter(parts.iter().map(|part| (part.name.replace('_', " "), part.clone())))
    };
    let phases = iteration.phases.iter().map(|phase| {
        (
            format!("{}..{} {}", address(phase.first), address(phase.last), phase.part.name),
            phase.part.clone(),
        )
    });
    let opcodes = iteration.opcodes.iter().map(|part| (part.name.clone(), part.clone()));
    for (title, parts, most) in [
        ("phase", phases.collect(), SHOWN_PHASES),
        ("opcode", opcodes.collect(), SHOWN_OPCODES),
        ("vector and scalar work", named(&iteration.purposes), usize::MAX),
    ] {
        let mut table = TextTable::new([
            Number("share"),
            Number("cycles"),
            Number("instructions"),
            Text(title),
        ]);
        for (name, part) in parts.iter().take(most) {
            table.row([
                percent(part.cycles / whole.max(1.0)),
                decimal(part.cycles),
                decimal(part.executions),
                name.clone(),
            ]);
        }
        if !parts.is_empty() {
            writeln!(output)?;
            table.print(output)?;
        }
        if parts.len() > most {
            writeln!(output, "  and {} more, which `--format json` has", parts.len() - most)?;
        }
    }
    writeln!(output)
}
