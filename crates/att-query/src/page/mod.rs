//! `att report`: one HTML page with the summary, a timeline and the listing.

mod timeline;

use std::collections::BTreeMap;
use std::io::Write;

use att_analysis::{Overview, TimeClass};
use att_decoder::Pc;
use serde_json::{Value, json};

use crate::gather::{Joined, gather};
use crate::pass::Pass;
use crate::reports::{DispatchInfo, ListingRow, LoopFigures, SourceLine};
use crate::request::Query;
use crate::requests::summary::summarise;
use crate::requests::{Summary, annotated};
use crate::words::{class_label, counted, decimal, grouped, percent, shorten};
use crate::{Error, Health, Inspector};
use timeline::Timeline;

const MAX_BYTES: usize = 9_500_000;
const MAX_DISPATCHES: usize = 8;
const MAX_ENGINES: usize = 4;
const MAX_LOOPS: usize = 12;
const SHOWN_FINDINGS: usize = 4;

/// For the whole page. If it comes out too large, both are halved.
const CELLS: usize = 400_000;
const ROWS: usize = 24_000;

impl Inspector {
    /// Writes a self-contained HTML page of under 10 MB about the heaviest dispatches.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if no wave was traced.
    pub fn write_page(&self, mut writer: impl Write) -> Result<Health, Error> {
        let mut pass = Pass::new(self)?;
        pass.wants_samples = Summary::WANTS_SAMPLES;
        let mut shown = Vec::new();
        let mut count = 0;
        let new = |trace: &att_decoder::Trace| Summary::new().analysis(trace);
        let healths = gather(
            &pass,
            &new,
            |dispatch, overview| (dispatch, overview),
            |one| {
                count += 1;
                shown.push(one);
                shown.retain(|(_, overview)| Summary::new().weight(overview) > 0);
                shown.sort_by_key(|(_, overview)| {
                    std::cmp::Reverse(Summary::new().weight(overview))
                });
                shown.truncate(MAX_DISPATCHES);
                Ok(())
            },
        )?;
        shown.sort_by_key(|(dispatch, _)| dispatch.order);
        let health = pass.health(&healths);
        if shown.is_empty() {
            return Err(Error::nothing(
                "no wave was traced, so nothing was written; `att check` says why",
            )
            .after(health));
        }
        let note = (count > shown.len()).then(|| {
            format!(
                "This page has the {} with the most wave time, of {count}.",
                counted(shown.len() as u64, "dispatch")
            )
        });
        let page = |halvings: usize| {
            let portion = shown.len() << halvings;
            let dispatches =
                shown.iter().map(|(dispatch, overview)| describe(dispatch, overview, portion));
            page(&json!({ "note": note, "dispatches": dispatches.collect::<Value>() }))
        };
        let page = (0..16).map(page).find(|page| page.len() < MAX_BYTES).unwrap_or_default();
        writer.write_all(page.as_bytes()).map_err(Error::output)?;
        Ok(health)
    }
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
fn describe(dispatch: &Joined<'_>, overview: &Overview, portion: usize) -> Value {
    let summary = summarise(dispatch, dispatch.info(), overview);
    let mut notes = Vec::new();
    let classes = TimeClass::ALL
        .iter()
        .map(|&class| json!([class.name(), class_label(class), summary.time_cycles.share(class)]));
    let findings = summary.findings.iter().take(SHOWN_FINDINGS).map(|finding| {
        let evidence = Vec::from_iter(finding.evidence.iter().map(|line| shorten(line, 400)));
        let address = finding.at.as_ref().map(|at| at.short_address(&summary.info));
        json!({ "headline": finding.message, "evidence": evidence, "address": address })
    });
    let engines = engines(dispatch, CELLS / portion, &mut notes);
    let (rows, lines) = listing(dispatch, &summary.info, overview, ROWS / portion, &mut notes);
    json!({
        "title": shorten(&summary.info.title(), 400),
        "facts": summary.facts,
        "time": classes.collect::<Value>(),
        "findings": findings.collect::<Value>(),
        "occupancy": { "name": "resident waves, all engines", "step": overview.residency.step_cycles, "values": overview.residency.over_time },
        "engines": engines,
        "loops": loops(dispatch, overview),
        "rows": rows,
        "lines": lines,
        "notes": notes,
    })
}

fn engines(dispatch: &Joined<'_>, cells: usize, notes: &mut Vec<String>) -> Value {
    let mut engines = Vec::new();
    let mut resolution = 0;
    let mut traces = dispatch.traces.iter();
    let names = dispatch.inspector.counter_names(dispatch.group);
    let names = Vec::from_iter(names.iter().map(|name| shorten(name, 60).into()));
    while engines.len() < MAX_ENGINES
        && let Some(trace) = traces.next()
    {
        let index = dispatch.record.map(|record| record.index);
        let mut timeline = Timeline::new(index, cells / dispatch.traces.len().min(MAX_ENGINES));
        // The first pass has reported any failure.
        let _ = trace.decode(&mut timeline);
        let name = trace.engine().map_or("trace".to_owned(), |engine| format!("SE {engine}"));
        engines.extend(timeline.json(&name, &names));
        resolution = resolution.max(timeline.resolution);
    }
    if traces.len() > 0 {
        notes.push(format!(
            "The timeline leaves out {}; choose with --se.",
            counted(traces.len() as u64, "shader engine")
        ));
    }
    if resolution > 0 {
        notes.push(format!(
            "The timeline is downsampled: states within {} cycles are shown as their mix.",
            grouped(resolution)
        ));
    }
    engines.into()
}

fn loops(dispatch: &Joined<'_>, overview: &Overview) -> Value {
    let mut loops = Vec::from_iter(&overview.flow.loops);
    loops.sort_by_key(|found| std::cmp::Reverse(found.cycles));
    let to_json = |found: &att_analysis::Loop| {
        let found = LoopFigures::of(found, overview.flow.cycles, dispatch.code());
        let [first, last] =
            [found.first, found.last].map(|end| dispatch.address(Pc::new(found.code_object, end)));
        let figures = format!(
            "{} × {} cycles",
            decimal(found.iterations_per_wave),
            decimal(found.iteration_cycles.mean)
        );
        json!({ "first": first, "last": last, "share": percent(found.share), "figures": figures })
    };
    loops.into_iter().take(MAX_LOOPS).map(to_json).collect()
}

/// The rows, and the source lines that they name by index.
fn listing(
    dispatch: &Joined<'_>,
    info: &DispatchInfo,
    overview: &Overview,
    most: usize,
    notes: &mut Vec<String>,
) -> (Value, Value) {
    let (rows, left_out) = annotated(dispatch, &overview.profile, &overview.flow, None, most);
    if left_out > 0 {
        notes.push(format!(
            "The listing leaves out {} far from its costliest instruction.",
            counted(left_out as u64, "row")
        ));
    }
    let mut lines = BTreeMap::<(String, u32), (usize, SourceLine)>::new();
    let to_json = |row: ListingRow| match row {
        ListingRow::Function { name } => json!({ "remark": format!("{}:", shorten(&name, 160)) }),
        ListingRow::Label { code_object, address, loop_note } => {
            json!({ "remark": format!(".L{}: {}", info.address_of(code_object, address), loop_note.unwrap_or_default()) })
        }
        ListingRow::Folded { instructions, .. } => {
            json!({ "remark": format!("  … {} not executed", counted(instructions as u64, "instruction")) })
        }
        ListingRow::Instruction(row) => {
            let count = lines.len();
            let source = row.at.source.first().map(|line| {
                lines.entry((line.file.clone(), line.line)).or_insert((count, line.clone())).0
            });
            json!([
                row.at.short_address(info),
                shorten(row.at.instruction.as_deref().unwrap_or_default(), 120),
                row.executions,
                row.total_cycles,
                row.stall_cycles,
                source,
                row.branch_target.map(|target| info.address_of(row.at.code_object, target)),
                row.taken_share.map(|taken| format!(", {} taken", percent(taken))),
            ])
        }
    };
    let rows: Value = rows.into_iter().map(to_json).collect();
    let lines = lines.values().map(|(index, line)| {
        json!([
            index,
            shorten(&line.to_string(), 60),
            shorten(&info.source_text(line).unwrap_or_default(), 120)
        ])
    });
    (rows, lines.collect())
}
