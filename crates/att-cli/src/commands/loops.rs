//! `att loops`

use std::cmp::Reverse;
use std::io::{self, Write};

use att_analysis::{Flow, FlowGraph, Loop, WaveReport, Waves};
use clap::Args;
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::describe;
use crate::gather::Run;
use crate::input::Passes;
use crate::outcome::Outcome;
use crate::present::{View, note_rest};
use crate::text::{self, counted, decimal, line, percent, share};

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many loops the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

type Results = (FlowGraph, WaveReport);

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let gathered =
        input.gather(|trace| (Flow::new(trace.code().clone()), Waves::new(trace.code().clone())));
    gathered.present(options, options.format, output)
}

fn lines(run: &Run<'_>, found: &Loop, (flow, _): &Results) -> Vec<String> {
    let of_time = |cycles: i64| percent(share(cycles, flow.cycles));
    let head = if found.head == found.body[0] {
        String::new()
    } else {
        format!(", entered at {}", text::address(found.head, run.entry))
    };
    let source = describe::source(run, found.body[found.body.len() - 1]);
    let mut lines = vec![
        format!(
            "loop {}{head}, {}  {source}",
            describe::loop_range(run, found),
            counted(found.body.len() as u64, "instruction")
        ),
        format!(
            "  {} iterations per wave, in {}",
            decimal(describe::iterations_per_wave(found)),
            counted(found.waves, "wave")
        ),
        format!("  cycles per iteration: {}", describe::spread(&found.period)),
        format!(
            "  wave time: {} before it, {} in it, {} after",
            of_time(found.prologue_cycles),
            of_time(found.cycles),
            of_time(found.epilogue_cycles)
        ),
    ];
    if found.matrix_instructions > 0 {
        let busy = found
            .matrix_busy()
            .map(|busy| format!("keep a SIMD's matrix unit {} busy", percent(busy)));
        lines.push(format!(
            "  {} {}",
            counted(found.matrix_instructions, "matrix instruction"),
            busy.unwrap_or("keep the matrix unit busy for an unknown share".to_owned())
        ));
    }
    lines
}

impl View<Results> for Options {
    fn weight(&self, (flow, _): &Results) -> i64 {
        flow.cycles
    }

    fn print(&self, output: &mut dyn Write, run: &Run<'_>, results: &Results) -> io::Result<()> {
        let (flow, waves) = results;
        let mut shown = Vec::from_iter(flow.loops.iter().enumerate());
        shown.sort_by_key(|(_, found)| Reverse(found.cycles));
        shown.truncate(self.top);
        shown.sort_by_key(|&(index, _)| index);
        for (_, found) in shown {
            let indent = "  ".repeat(found.depth + 1);
            lines(run, found, results)
                .iter()
                .try_for_each(|text| line(output, &format!("{indent}{}", text.trim_end())))?;
        }
        note_rest(output, flow.loops.len(), self.top)?;
        let busy = waves.simds.iter().filter_map(|(simd, used)| {
            Some((simd, used.matrix_busy().filter(|&busy| busy > 0.0)?))
        });
        let busy =
            Vec::from_iter(busy.map(|(simd, busy)| format!("SIMD {simd} {}", percent(busy))));
        match () {
            () if flow.nodes.is_empty() => {
                writeln!(output, "  no instruction was placed, so loops are unknown")
            }
            () if flow.loops.is_empty() => writeln!(output, "  no wave went round a loop"),
            () if busy.is_empty() => Ok(()),
            () => writeln!(output, "  matrix unit busy over the whole kernel: {}", busy.join(", ")),
        }
    }

    fn json(&self, _: &Run<'_>, (flow, waves): &Results) -> Value {
        let loops = flow.loops.iter().map(|found| describe::loop_json(found, flow.cycles));
        let simds = waves.simds.iter().map(|(simd, used)| {
            let busy = used.matrix_busy().filter(|_| !flow.nodes.is_empty());
            json!({ "simd": simd, "occupied_cycles": used.occupied_cycles, "matrix_busy_share": busy })
        });
        json!({ "waves": flow.waves, "loops": loops.collect::<Value>(), "simds": simds.collect::<Value>() })
    }
}
