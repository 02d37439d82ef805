//! `att annotate`

use std::io::{self, Write};
use std::num::ParseIntError;

use att_analysis::{Flow, FlowGraph, Profile, Totals};
use att_decoder::{Generation, Pc};
use clap::Args;
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::describe;
use crate::gather::Run;
use crate::input::Passes;
use crate::listing::{self, Row};
use crate::outcome::{Failure, Outcome};
use crate::present::View;
use crate::sources::Sources;
use crate::text::{self, Table, counted, decimal, grouped, share};

const DEFAULT_ROWS: usize = 2000;
const DEFAULT_ROWS_AROUND: usize = 41;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Only the code near this hexadecimal address
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    around: Option<u64>,
    /// The most rows of a dispatch. A longer listing is cut around its costliest instruction
    /// [default: 2000, 41 with --around, and all for JSON]
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

fn parse_address(text: &str) -> Result<u64, ParseIntError> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16)
}

type Results = (Profile, FlowGraph);

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let mut gathered = input.gather(|trace| (Totals::default(), Flow::new(trace.code().clone())));
    if let Some(address) =
        options.around.filter(|_| gathered.runs.iter().any(|(_, (_, flow))| !flow.nodes.is_empty()))
    {
        gathered.runs.retain(|(run, (_, flow))| nearest(run, flow, address).is_some());
        if gathered.runs.is_empty() {
            return Err(Failure::nothing(format!("nothing was executed near {address:x}")));
        }
    }
    gathered.present(options, options.format, output)
}

/// The executed instruction at or near an address, which may count from the start of its code object.
fn nearest(run: &Run<'_>, flow: &FlowGraph, address: u64) -> Option<Pc> {
    let distance = |pc: &Pc| {
        let within = run.trace().code().locate(*pc).map_or(pc.address, |(_, within)| within);
        pc.address.abs_diff(address).min(within.abs_diff(address))
    };
    flow.nodes.keys().copied().min_by_key(distance).filter(|pc| distance(pc) < 1024)
}

pub(super) fn cycles(profile: &Profile, pc: Pc) -> i64 {
    profile.instructions.get(&pc).map_or(0, describe::total_cycles)
}

/// At most `most` rows around `centre` or else the costliest, and how many were left out.
pub(super) fn window(
    run: &Run<'_>,
    profile: &Profile,
    flow: &FlowGraph,
    centre: Option<Pc>,
    most: usize,
) -> (Vec<Row>, usize) {
    let mut rows = listing::rows(
        flow,
        run.trace().code(),
        run.trace().generation().unwrap_or(Generation::Gfx9),
    );
    let centre = centre.or(flow.nodes.keys().copied().max_by_key(|&pc| cycles(profile, pc)));
    let at =
        rows.iter().position(|row| matches!(*row, Row::Instruction(pc, _) if Some(pc) == centre));
    let left_out = rows.len().saturating_sub(most);
    rows.drain(..at.unwrap_or(0).saturating_sub(most / 2).min(left_out));
    rows.truncate(most);
    (rows, left_out)
}

/// What a label says of the loop that it heads.
pub(super) fn loop_note(flow: &FlowGraph, pc: Pc) -> Option<String> {
    let found = flow.loops.iter().find(|found| found.head == pc)?;
    Some(format!(
        "loop: {} iterations per wave, {} cycles each",
        decimal(describe::iterations_per_wave(found)),
        decimal(found.period.mean())
    ))
}

impl Options {
    fn rows(&self, run: &Run<'_>, (profile, flow): &Results) -> (Vec<Row>, usize) {
        let usual = match (self.around, self.format) {
            (Some(_), _) => DEFAULT_ROWS_AROUND,
            (None, Format::Text) => DEFAULT_ROWS,
            (None, Format::Json) => usize::MAX,
        };
        window(
            run,
            profile,
            flow,
            self.around.and_then(|address| nearest(run, flow, address)),
            self.rows.unwrap_or(usual),
        )
    }
}

impl View<Results> for Options {
    fn weight(&self, (_, flow): &Results) -> i64 {
        flow.cycles
    }

    fn print(&self, output: &mut dyn Write, run: &Run<'_>, results: &Results) -> io::Result<()> {
        let ((profile, flow), (rows, left_out), code) =
            (results, self.rows(run, results), run.trace().code());
        let hottest = flow.nodes.keys().map(|&pc| cycles(profile, pc)).max().unwrap_or(0);
        let mut table =
            Table::new(&["hits", "cycles", "stall", "heat ", "address", "instruction "]);
        let remark = |text: String| std::iter::repeat_n(String::new(), 5).chain([text]);
        let (mut sources, mut previous, address) =
            (Sources::default(), String::new(), |pc: Pc| text::address(pc, run.entry));
        for row in rows {
            let (pc, target) = match row {
                Row::Instruction(pc, target) => (pc, target),
                Row::Function(name) => {
                    table.row(remark(format!("{}:", text::shorten(&name, 120))));
                    continue;
                }
                Row::Label(pc) => {
                    let note = loop_note(flow, pc).map(|note| format!("  ; {note}"));
                    table.row(remark(format!(".L{}:{}", address(pc), note.unwrap_or_default())));
                    continue;
                }
                Row::Folded(_, count) => {
                    table.row(remark(format!(
                        "  ... {} not executed",
                        counted(count as u64, "instruction")
                    )));
                    continue;
                }
            };
            let frames = code.source(pc);
            let chain = text::inline_chain(&frames);
            if let Some(frame) = frames.first().filter(|_| chain != previous) {
                table.row(remark(format!(
                    "; {chain}  {}",
                    text::shorten(sources.line(frame).unwrap_or_default(), 100)
                )));
            }
            let (node, cycles) = (flow.nodes.get(&pc), cycles(profile, pc));
            let taken = node.map(describe::taken_note);
            let branch = target
                .map(|target| format!("  ; to .L{}{}", address(target), taken.unwrap_or_default()));
            let figures = node.zip(profile.instructions.get(&pc)).map(|(node, sums)| {
                [
                    grouped(node.executions),
                    grouped(cycles),
                    grouped(sums.stall),
                    text::bar(share(cycles, hottest), 10),
                ]
            });
            let instruction =
                format!("  {}{}", code.text(pc).unwrap_or_default().0, branch.unwrap_or_default());
            table.row(figures.unwrap_or_default().into_iter().chain([address(pc), instruction]));
            previous = chain;
        }
        table.print(output)?;
        if let Some(flaw) = att_analysis::SourceCoverage::of(profile, code).flaw {
            writeln!(output, "  {flaw}")?;
        }
        match left_out {
            0 if flow.nodes.is_empty() => {
                writeln!(output, "  no instruction was placed; `att check` says why")
            }
            0 => Ok(()),
            _ => writeln!(
                output,
                "  {} left out; see --around and --rows",
                counted(left_out as u64, "row")
            ),
        }
    }

    fn json(&self, run: &Run<'_>, results: &Results) -> Value {
        let ((profile, flow), (rows, left_out)) = (results, self.rows(run, results));
        let to_json = |row: Row| match row {
            Row::Function(name) => json!({ "kind": "function", "name": name }),
            Row::Label(pc) => {
                json!({ "kind": "label", "code_object": pc.code_object, "address": pc.address })
            }
            Row::Folded(pc, count) => {
                json!({ "kind": "folded", "code_object": pc.code_object, "address": pc.address, "instructions": count })
            }
            Row::Instruction(pc, target) => {
                let (node, sums) = (
                    flow.nodes.get(&pc),
                    profile.instructions.get(&pc).copied().unwrap_or_default(),
                );
                let mut object = json!({
                    "kind": "instruction", "executions": node.map_or(0, |node| node.executions),
                    "total_cycles": cycles(profile, pc), "stall_cycles": sums.stall, "idle_cycles": sums.idle,
                    "branch_target": target.map(|target| target.address),
                    "taken_share": target.and(node).map(|node| share(node.taken, node.executions)),
                });
                text::extend(&mut object, text::instruction_json(run.trace().code(), pc));
                object
            }
        };
        json!({ "rows_left_out": left_out, "rows": rows.into_iter().map(to_json).collect::<Value>() })
    }
}
