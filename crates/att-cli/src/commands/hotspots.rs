//! `att hotspots`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use att_analysis::{Exposure, Flow, FlowGraph, HiddenLatency, Profile, Sums, Totals};
use att_decoder::{Pc, SourceFrame};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::describe;
use crate::gather::Run;
use crate::input::Passes;
use crate::outcome::Outcome;
use crate::present::{View, note_rest};
use crate::sources::Sources;
use crate::text::{self, Table, grouped, percent, share};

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
    /// How many rows the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

type Results = ((Profile, BTreeMap<Pc, Exposure>), FlowGraph);

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let gathered = input.gather(|trace| {
        (
            (Totals::default(), HiddenLatency::new(trace.code().clone())),
            Flow::new(trace.code().clone()),
        )
    });
    gathered.present(options, options.format, output)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Place(Pc),
    Line(Vec<SourceFrame>),
    Opcode(String),
}

#[derive(Default)]
struct Spot {
    pcs: Vec<Pc>,
    executions: u64,
    sums: Sums,
    exposed: i64,
}

impl Spot {
    fn total(&self) -> i64 {
        describe::total_cycles(&self.sums)
    }
}

impl Options {
    fn measure(&self, spot: &Spot) -> i64 {
        match self.sort {
            Sort::Exposed => spot.exposed,
            Sort::Total => spot.total(),
            Sort::Stall => spot.sums.stall,
            Sort::Idle => spot.sums.idle,
        }
    }

    /// Costliest first, and the sum of what they are ranked by.
    fn spots(
        &self,
        run: &Run<'_>,
        ((profile, exposures), flow): &Results,
    ) -> (Vec<(Key, Spot)>, i128) {
        let (code, starts, mut spots) =
            (run.trace().code(), flow.block_starts(), BTreeMap::<Key, Spot>::new());
        for (&pc, &sums) in &profile.instructions {
            let key = match self.by {
                By::Instruction => Key::Place(pc),
                By::Block => Key::Place(starts.range(..=pc).next_back().copied().unwrap_or(pc)),
                By::Opcode => Key::Opcode(
                    code.text(pc)
                        .unwrap_or_default()
                        .0
                        .split(' ')
                        .next()
                        .unwrap_or_default()
                        .to_owned(),
                ),
                By::Line => {
                    let mut frames = code.source(pc);
                    frames.iter_mut().for_each(|frame| frame.column = 0);
                    Key::Line(frames)
                }
            };
            let (spot, executions) = (
                spots.entry(key).or_default(),
                flow.nodes.get(&pc).map_or(0, |node| node.executions),
            );
            spot.executions +=
                if self.by == By::Block && !spot.pcs.is_empty() { 0 } else { executions };
            spot.exposed +=
                exposures.get(&pc).map_or(0, |own| own.exposed).min(describe::total_cycles(&sums));
            spot.sums += sums;
            spot.pcs.push(pc);
        }
        let mut spots = Vec::from_iter(spots);
        spots.sort_by_key(|(_, spot)| Reverse(self.measure(spot)));
        let whole = spots.iter().map(|(_, spot)| i128::from(self.measure(spot))).sum();
        (spots, whole)
    }

    /// Its address, name and source.
    fn label(&self, run: &Run<'_>, key: &Key, spot: &Spot, sources: &mut Sources) -> [String; 3] {
        let address = |pc: Pc| text::address(pc, run.entry);
        match key {
            Key::Place(pc) if self.by == By::Block => {
                let size = format!(
                    "to {}, {}",
                    address(spot.pcs[spot.pcs.len() - 1]),
                    text::counted(spot.pcs.len() as u64, "instruction")
                );
                [address(*pc), size, describe::source(run, *pc)]
            }
            Key::Place(pc) => {
                [address(*pc), describe::instruction(run, *pc), describe::source(run, *pc)]
            }
            Key::Opcode(name) => [String::new(), name.clone(), String::new()],
            Key::Line(frames) if frames.is_empty() => {
                [String::new(), "(no source line)".to_owned(), String::new()]
            }
            Key::Line(frames) => {
                let chain = text::inline_chain(frames);
                [
                    String::new(),
                    text::shorten(&chain, 80).into(),
                    text::shorten(sources.line(&frames[0]).unwrap_or_default(), 60).into(),
                ]
            }
        }
    }
}

impl View<Results> for Options {
    fn weight(&self, (_, flow): &Results) -> i64 {
        flow.cycles
    }

    fn print(&self, output: &mut dyn Write, run: &Run<'_>, results: &Results) -> io::Result<()> {
        let (spots, whole) = self.spots(run, results);
        let att_analysis::SourceCoverage { instructions, cycles, flaw, .. } =
            att_analysis::SourceCoverage::of(&results.0.0, run.trace().code());
        if spots.is_empty() {
            return writeln!(
                output,
                "  no instruction was placed; `att stats` has totals by category"
            );
        }
        writeln!(
            output,
            "  {} of the executed instructions have source lines, with {} of the cycles",
            percent(instructions),
            percent(cycles)
        )?;
        if let Some(flaw) = flaw {
            writeln!(output, "  {flaw}")?;
        }
        let name = format!("{:?} ", self.by).to_lowercase();
        let mut table = Table::new(&[
            "share",
            "exposed",
            "total",
            "stall",
            "idle",
            "executions",
            "address",
            &name,
            "source ",
        ]);
        let mut sources = Sources::default();
        for (key, spot) in spots.iter().take(self.top) {
            let cycles = [spot.exposed, spot.total(), spot.sums.stall, spot.sums.idle].map(grouped);
            let cells = [percent(share(self.measure(spot), whole))]
                .into_iter()
                .chain(cycles)
                .chain([grouped(spot.executions)]);
            table.row(cells.chain(self.label(run, key, spot, &mut sources)));
        }
        table.print(output)?;
        note_rest(output, spots.len(), self.top)
    }

    fn json(&self, run: &Run<'_>, results: &Results) -> Value {
        let (spots, whole) = self.spots(run, results);
        let att_analysis::SourceCoverage { instructions, cycles, flaw, .. } =
            att_analysis::SourceCoverage::of(&results.0.0, run.trace().code());
        let to_json = |(key, spot): &(Key, Spot)| {
            let mut object = match key {
                Key::Place(pc) => text::instruction_json(run.trace().code(), *pc),
                Key::Line(frames) => json!({ "source": text::source_json(frames) }),
                Key::Opcode(name) => json!({ "opcode": name }),
            };
            let figures = json!({
                "instructions": spot.pcs.len(), "executions": spot.executions, "share": share(self.measure(spot), whole),
                "exposed_cycles": spot.exposed, "total_cycles": spot.total(), "stall_cycles": spot.sums.stall, "idle_cycles": spot.sums.idle,
            });
            text::extend(&mut object, figures);
            object
        };
        json!({
            "instructions_with_source_share": instructions, "cycles_with_source_share": cycles, "source_flaw": flaw.map(|flaw| flaw.name()),
            "hotspots": spots.iter().map(to_json).collect::<Value>(),
        })
    }
}
