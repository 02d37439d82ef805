//! `att diff`

use std::io::{self, Write};
use std::path::PathBuf;

use att_analysis::{Alignment, Loop, Overview, TimeClass};
use att_decoder::Pc;
use clap::Args;
use serde_json::{Value, json};

use super::{annotate, summary};
use crate::args::{Format, InputOptions};
use crate::describe;
use crate::gather::Run;
use crate::input::{Input, Passes};
use crate::outcome::{Failure, Outcome, Status};
use crate::present::note_rest;
use crate::select::DispatchChoice;
use crate::text::{self, Table, complain, counted, decimal, line, share};

const SHOWN_PAIRS: usize = 8;
const SHOWN_LOOPS: usize = 8;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The capture to compare with
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The capture to judge
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Exit with 1 if a kernel's mean wave lifetime has grown by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, allow_negative_numbers = true)]
    fail_above: Option<f64>,
    /// How many instructions the text shows for each kernel
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// --code-object for A alone
    #[arg(long, value_name = "FILE[@PLACE]")]
    code_object_a: Vec<PathBuf>,
    /// --code-object for B alone
    #[arg(long, value_name = "FILE[@PLACE]")]
    code_object_b: Vec<PathBuf>,
    /// --dispatch for A alone
    #[arg(long, value_name = "N")]
    dispatch_a: Option<DispatchChoice>,
    /// --dispatch for B alone
    #[arg(long, value_name = "N")]
    dispatch_b: Option<DispatchChoice>,
    #[command(flatten)]
    both: InputOptions,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent: &f64| percent.is_finite())
        .ok_or("not a number")
}

type Side<'a> = &'a (Run<'a>, Overview);

/// A figure of A and of B.
type Both = [Option<f64>; 2];

struct Pair<'a> {
    sides: [Side<'a>; 2],
    alignment: Alignment,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let open = |path: &PathBuf, code_objects: &[PathBuf], dispatch: Option<DispatchChoice>| {
        let mut own = options.both.clone();
        own.code_objects.extend_from_slice(code_objects);
        own.dispatches.extend(dispatch);
        Input::open(std::slice::from_ref(path), &own, Passes::One)
    };
    let inputs = [
        open(&options.before, &options.code_object_a, options.dispatch_a)?,
        open(&options.after, &options.code_object_b, options.dispatch_b)?,
    ];
    let gathered = inputs.each_ref().map(summary::gather);
    let [before, after] =
        gathered.each_ref().map(|side| side.weightiest(usize::MAX, summary::weight));
    let lack = |path: &PathBuf| format!("{}: no wave was traced", path.display());
    let status = gathered[0]
        .conclude(!before.is_empty(), &lack(&options.before))?
        .max(gathered[1].conclude(!after.is_empty(), &lack(&options.after))?);
    let (pairs, unpaired) = pair_up(&before, after.clone());
    if pairs.is_empty() && !before.is_empty() && !after.is_empty() {
        return Err(Failure::nothing(
            "the captures share no kernel name; choose one of each with --dispatch-a and --dispatch-b",
        ));
    }
    if options.format == Format::Json {
        text::print_json(
            output,
            json!({ "pairs": pairs.iter().map(Pair::json).collect::<Value>(), "unpaired_dispatches": unpaired }),
        )?;
    } else {
        pairs.iter().take(SHOWN_PAIRS).try_for_each(|pair| pair.print(output, options.top))?;
        if unpaired > 0 || pairs.len() > SHOWN_PAIRS {
            let more = counted(pairs.len().saturating_sub(SHOWN_PAIRS) as u64, "more pair");
            writeln!(
                output,
                "left out: {more}, and {} without a partner",
                counted(unpaired as u64, "dispatch")
            )?;
        }
    }
    let Some(limit) = options.fail_above else { return Ok(status) };
    let mut status = pairs.iter().map(|pair| pair.judge(limit)).fold(status, Status::max);
    for (index, (name, all)) in [("A", &before), ("B", &after)].into_iter().enumerate() {
        let heaviest = all
            .iter()
            .max_by_key(|(_, overview)| summary::weight(overview))
            .map(|(run, _)| run.kernel());
        let kernels: std::collections::BTreeSet<String> =
            all.iter().map(|(run, _)| run.kernel()).collect();
        for kernel in kernels {
            if pairs.iter().any(|pair| pair.sides[index].0.kernel() == kernel) {
                continue;
            }
            let is_heaviest = Some(&kernel) == heaviest.as_ref();
            let rank = if is_heaviest { ", the heaviest kernel" } else { "" };
            complain(
                if is_heaviest { "error" } else { "warning" },
                &format!(
                    "{}{rank} of {name}, has no partner, so it was not judged; pair it with --dispatch-a and --dispatch-b",
                    text::shorten(&kernel, 160)
                ),
            );
            if is_heaviest {
                status = status.max(Status::Damaged);
            }
        }
    }
    Ok(status)
}

/// Two lone dispatches are a pair. Otherwise the nth of a kernel goes with the nth of that name.
fn pair_up<'a>(before: &[Side<'a>], after: Vec<Side<'a>>) -> (Vec<Pair<'a>>, usize) {
    let (count, mut after) = (
        before.len() + after.len(),
        Vec::from_iter(after.into_iter().map(|side| (side.0.kernel(), side))),
    );
    let pair = |&one: &Side<'a>| {
        let name = one.0.kernel();
        let sides =
            [one, after.remove(after.iter().position(|(own, _)| count == 2 || *own == name)?).1];
        Some(Pair {
            sides,
            alignment: Alignment::of(
                sides.map(|(run, overview)| (&overview.flow, run.trace().code())),
            ),
        })
    };
    let pairs: Vec<Pair<'a>> = before.iter().filter_map(pair).collect();
    let unpaired = count - 2 * pairs.len();
    (pairs, unpaired)
}

fn change([before, after]: Both) -> Option<f64> {
    Some(100.0 * (after? / before.filter(|&before| before > 0.0)? - 1.0))
}

fn difference([before, after]: Both) -> f64 {
    after.unwrap_or(0.0) - before.unwrap_or(0.0)
}

fn cells(both: Both) -> [String; 4] {
    let [before, after] = both.map(|figure| figure.map_or("-".to_owned(), decimal));
    let sign = if difference(both) > 0.0 { "+" } else { "" };
    [
        before,
        after,
        format!("{sign}{}", decimal(difference(both))),
        change(both).map(|percent| format!("{percent:+.1}%")).unwrap_or_default(),
    ]
}

fn both_json(both: Both) -> Value {
    json!({ "a": both[0], "b": both[1], "change_percent": change(both) })
}

impl Pair<'_> {
    fn both(&self, figure: impl Fn(&Overview) -> Option<f64>) -> Both {
        self.sides.map(|(_, overview)| figure(overview))
    }

    fn lifetime(&self) -> Both {
        self.both(|overview| overview.waves.lifetimes.mean())
    }

    fn class(&self, class: TimeClass) -> Both {
        self.both(|overview| {
            Some(&overview.waves.waits)
                .filter(|all| all.waves > 0)
                .map(|all| share(all.time[class], all.waves))
        })
    }

    fn executions(&self) -> Both {
        self.both(|overview| {
            Some(&overview.flow).filter(|all| !all.nodes.is_empty()).map(|all| {
                share(all.nodes.values().map(|node| node.executions).sum::<u64>(), all.waves)
            })
        })
    }

    fn loops(&self) -> impl Iterator<Item = [Option<&Loop>; 2]> {
        self.alignment
            .loops
            .iter()
            .map(|indices| [0, 1].map(|side| Some(&self.sides[side].1.flow.loops[indices[side]?])))
    }

    /// With their cycles per wave, those that changed most first.
    fn instructions(&self) -> Vec<([Option<Pc>; 2], Both)> {
        let cycles = |pcs: [Option<Pc>; 2], side: usize| {
            let profile = &self.sides[side].1.profile;
            Some(share(annotate::cycles(profile, pcs[side]?), profile.waves))
        };
        let mut rows = Vec::from_iter(
            self.alignment
                .instructions
                .iter()
                .map(|&pcs| (pcs, [0, 1].map(|side| cycles(pcs, side)))),
        );
        rows.sort_by(|a, b| difference(b.1).abs().total_cmp(&difference(a.1).abs()));
        rows
    }

    fn judge(&self, limit: f64) -> Status {
        let complaint = match change(self.lifetime()) {
            Some(percent) if percent <= limit => return Status::Done,
            Some(percent) => {
                format!("mean wave lifetime changed by {percent:+.1}%, which is above {limit}%")
            }
            None => "no wave ran from launch to end in both, so it cannot be judged".to_owned(),
        };
        complain("error", &format!("{}: {complaint}", self.sides[1].0.title()));
        Status::Damaged
    }

    fn print(&self, output: &mut dyn Write, top: usize) -> io::Result<()> {
        for (name, (run, overview)) in ["A", "B"].into_iter().zip(self.sides) {
            line(
                output,
                &format!(
                    "{name}  {}, {}",
                    run.title(),
                    counted(overview.waves.waves, "traced wave")
                ),
            )?;
        }
        let mut table = Table::new(&["per wave ", "A", "B", "difference", "change"]);
        let mut row = |label: String, both: Both| table.row([label].into_iter().chain(cells(both)));
        row("mean lifetime, cycles".to_owned(), self.lifetime());
        TimeClass::ALL.iter().for_each(|&class| {
            row(format!("  {}", describe::class_label(class)), self.class(class))
        });
        row("instructions".to_owned(), self.executions());
        let mut loops = Vec::from_iter(self.loops());
        loops.sort_by_key(|loops| {
            std::cmp::Reverse(loops.map(|found| found.map(|found| found.cycles)).into_iter().max())
        });
        for loops in loops.into_iter().take(SHOWN_LOOPS) {
            let [a, b] = [0, 1].map(|side| {
                loops[side].map_or("none".to_owned(), |found| {
                    describe::loop_range(&self.sides[side].0, found)
                })
            });
            row(
                format!("iterations of loop {a} | {b}"),
                loops.map(|found| found.map(describe::iterations_per_wave)),
            );
            row("  cycles for each".to_owned(), loops.map(|found| found?.period.mean()));
        }
        table.print(output)?;

        let (rows, mut table) = (
            self.instructions(),
            Table::new(&[
                "cycles A",
                "B",
                "difference",
                "change",
                "address A",
                "B",
                "instruction ",
            ]),
        );
        for &(pcs, both) in rows.iter().take(top) {
            let addresses = [0, 1].map(|side| {
                pcs[side].map_or("-".to_owned(), |pc| text::address(pc, self.sides[side].0.entry))
            });
            let name = [1, 0]
                .into_iter()
                .find_map(|side| Some(describe::instruction(&self.sides[side].0, pcs[side]?)));
            table.row(cells(both).into_iter().chain(addresses).chain(name));
        }
        writeln!(output)?;
        table.print(output)?;
        note_rest(output, rows.len(), top)?;
        writeln!(output)
    }

    fn json(&self) -> Value {
        let loops = self.loops().map(|loops| {
            let [a, b] = [0, 1].map(|side| {
                let overview = &self.sides[side].1;
                loops[side].map(|found| describe::loop_json(found, overview.flow.cycles))
            });
            json!({ "a": a, "b": b, "iteration_cycles": both_json(loops.map(|found| found?.period.mean())) })
        });
        let instructions = self.instructions().into_iter().map(|(pcs, both)| {
            let [a, b] = [0, 1].map(|side| {
                pcs[side].map(|pc| text::instruction_json(self.sides[side].0.trace().code(), pc))
            });
            json!({ "a": a, "b": b, "cycles_per_wave": both_json(both) })
        });
        let [a, b] =
            self.sides.map(|(run, overview)| run.json(json!({ "waves": overview.waves.waves })));
        json!({
            "a": a, "b": b, "mean_lifetime_cycles": both_json(self.lifetime()), "executions_per_wave": both_json(self.executions()),
            "time_cycles_per_wave": TimeClass::ALL.iter().map(|&class| (class.name(), both_json(self.class(class)))).collect::<Value>(),
            "loops": loops.collect::<Value>(), "instructions": instructions.collect::<Value>(),
        })
    }
}
