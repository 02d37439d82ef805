//! `att report`

mod timeline;

use std::collections::BTreeMap;
use std::io::Write;

use att_analysis::{Overview, TimeClass};
use att_decoder::{Pc, SourceFrame};
use clap::Args;
use serde_json::{Value, json};

use super::{annotate, summary};
use crate::args::Inputs;
use crate::counter_names::CounterNames;
use crate::describe;
use crate::gather::Run;
use crate::input::Passes;
use crate::listing::Row;
use crate::outcome::Outcome;
use crate::sources::Sources;
use crate::staging::{Content, Destination};
use crate::text::{self, counted, decimal, percent, share, shorten};
use timeline::Timeline;

const MAX_BYTES: usize = 9_500_000;
const MAX_DISPATCHES: usize = 8;
const MAX_ENGINES: usize = 4;
const MAX_LOOPS: usize = 12;

/// For the whole page. If it comes out too large, both are halved.
const CELLS: usize = 400_000;
const ROWS: usize = 24_000;

#[derive(Debug, Args)]
pub(crate) struct Options {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    counter_names: CounterNames,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::Several)?;
    options
        .destination
        .write_file(Content::Text, &input.files, output, |file| write(options, &input, file))
}

fn write(options: &Options, input: &crate::input::Input, file: &mut dyn Write) -> Outcome {
    let gathered = summary::gather(input);
    let shown = gathered.weightiest(MAX_DISPATCHES, summary::weight);
    let status = crate::health::warn(input, &gathered.healths)?;
    if shown.is_empty() {
        return Err(crate::outcome::Failure::Message(
            status.max(crate::outcome::Status::Damaged),
            "no wave was traced, so nothing was written; `att check` says why".to_owned(),
        ));
    }
    let left_out = (gathered.runs.len() > shown.len()).then(|| {
        format!(
            "This page has the {} with the most wave time, of {}.",
            counted(shown.len() as u64, "dispatch"),
            gathered.runs.len()
        )
    });
    let page = |halvings: usize| {
        let portion = shown.len() << halvings;
        let dispatches =
            shown.iter().map(|(run, overview)| dispatch(options, run, overview, portion));
        page(&json!({ "note": left_out, "dispatches": dispatches.collect::<Value>() }))
    };
    let page = (0..16).map(page).find(|page| page.len() < MAX_BYTES).unwrap_or_default();
    file.write_all(page.as_bytes()).map_err(|error| options.destination.failed(error))?;
    Ok(status)
}

/// Names come from untrusted files. They stand only in this JSON, and the script shows them as text.
fn page(data: &Value) -> String {
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data.to_string().replace('<', "\\u003c"),
        script = concat!(
            include_str!("timeline.js"),
            include_str!("listing.js"),
            include_str!("page.js")
        ),
    )
}

/// It gets one in `portion` of the page's cells and rows.
fn dispatch(options: &Options, run: &Run<'_>, overview: &Overview, portion: usize) -> Value {
    let (mut notes, time) = (Vec::new(), &overview.waves.waits.time);
    let classes = TimeClass::ALL
        .iter()
        .map(|&class| json!([class.name(), describe::class_label(class), time.share(class)]));
    let findings = overview.findings.iter().take(summary::SHOWN_FINDINGS).map(|finding| {
        let (headline, evidence) = describe::finding(run, overview, finding);
        let evidence = Vec::from_iter(evidence.iter().map(|line| shorten(line, 400)));
        json!({ "headline": headline, "evidence": evidence, "address": finding.pc.map(|pc| text::address(pc, run.entry)) })
    });
    let mut object = json!({
        "title": shorten(&run.title(), 400),
        "facts": describe::facts(run, overview),
        "time": classes.collect::<Value>(),
        "findings": findings.collect::<Value>(),
        "occupancy": { "name": "resident waves, all engines", "step": overview.residency.step_cycles, "values": overview.residency.over_time },
        "engines": engines(options, run, CELLS / portion, &mut notes),
        "loops": loops(run, overview),
    });
    text::extend(&mut object, listing(run, overview, ROWS / portion, &mut notes));
    object["notes"] = notes.into();
    object
}

fn engines(options: &Options, run: &Run<'_>, cells: usize, notes: &mut Vec<String>) -> Value {
    let (mut engines, mut resolution, mut traces) = (Vec::new(), 0, run.traces.iter());
    let names = options.counter_names.of(run.trace());
    let names = Vec::from_iter(names.iter().map(|name| shorten(name, 60).into()));
    while engines.len() < MAX_ENGINES
        && let Some(trace) = traces.next()
    {
        let mut timeline = Timeline::new(
            run.record.map(|record| record.index),
            cells / run.traces.len().min(MAX_ENGINES),
        );
        // The first pass has reported any failure.
        let _ = trace.decode(&mut timeline);
        let name = trace.engine().map_or("trace".to_owned(), |engine| format!("SE {engine}"));
        engines.extend(timeline.json(&name, &names));
        resolution = resolution.max(timeline.resolution);
    }
    notes.extend((traces.len() > 0).then(|| {
        format!(
            "The timeline leaves out {}; choose with --se.",
            counted(traces.len() as u64, "shader engine")
        )
    }));
    notes.extend((resolution > 0).then(|| {
        format!(
            "The timeline is downsampled: states within {} cycles are shown as their mix.",
            text::grouped(resolution)
        )
    }));
    engines.into()
}

fn loops(run: &Run<'_>, overview: &Overview) -> Value {
    let mut loops = Vec::from_iter(&overview.flow.loops);
    loops.sort_by_key(|found| std::cmp::Reverse(found.cycles));
    let to_json = |found: &att_analysis::Loop| {
        let [first, last] = describe::loop_ends(run, found);
        let figures = format!(
            "{} × {} cycles",
            decimal(describe::iterations_per_wave(found)),
            decimal(found.period.mean())
        );
        json!({ "first": first, "last": last, "share": percent(share(found.cycles, overview.flow.cycles)), "figures": figures })
    };
    loops.into_iter().take(MAX_LOOPS).map(to_json).collect()
}

/// The rows, and the source lines that they name by index.
fn listing(run: &Run<'_>, overview: &Overview, most: usize, notes: &mut Vec<String>) -> Value {
    let (Overview { profile, flow, .. }, code) = (overview, run.trace().code());
    let (rows, left_out) = annotate::window(run, profile, flow, None, most);
    notes.extend((left_out > 0).then(|| {
        format!(
            "The listing leaves out {} far from its costliest instruction.",
            counted(left_out as u64, "row")
        )
    }));
    let (address, mut lines) = (
        |pc: Pc| text::address(pc, run.entry),
        BTreeMap::<(String, u32), (usize, SourceFrame)>::new(),
    );
    let to_json = |row: Row| match row {
        Row::Function(name) => json!({ "remark": format!("{}:", shorten(&name, 160)) }),
        Row::Label(pc) => {
            json!({ "remark": format!(".L{}: {}", address(pc), annotate::loop_note(flow, pc).unwrap_or_default()) })
        }
        Row::Folded(_, count) => {
            json!({ "remark": format!("  … {} not executed", counted(count as u64, "instruction")) })
        }
        Row::Instruction(pc, target) => {
            let (node, count) = (flow.nodes.get(&pc), lines.len());
            let source = code.source(pc).into_iter().next().map(|frame| {
                lines.entry((frame.file.clone(), frame.line)).or_insert((count, frame)).0
            });
            let taken = target.and(node).map(describe::taken_note);
            json!([
                address(pc),
                shorten(&code.text(pc).unwrap_or_default().0, 120),
                node.map_or(0, |node| node.executions),
                annotate::cycles(profile, pc),
                profile.instructions.get(&pc).map_or(0, |sums| sums.stall),
                source,
                target.map(address),
                taken,
            ])
        }
    };
    let (rows, mut sources): (Value, _) =
        (rows.into_iter().map(to_json).collect(), Sources::default());
    let lines = lines.values().map(|(index, frame)| {
        json!([
            index,
            shorten(&text::short_source(frame), 60),
            shorten(sources.line(frame).unwrap_or_default(), 120)
        ])
    });
    json!({ "rows": rows, "lines": lines.collect::<Value>() })
}
