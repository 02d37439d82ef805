//! `att check`

use std::collections::BTreeSet;
use std::io::{self, Write};

use att_analysis::{Analysis, Profile, Totals};
use att_decoder::{
    Diagnostic, DiagnosticKind, Distrust, ErrorKind, Occupancy, Severity, Sink, StreamInfo, Trace,
    Wants,
};
use clap::Args;
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::gather::Run;
use crate::health::{TraceHealth, describe};
use crate::input::Passes;
use crate::outcome::{Outcome, Status};
use crate::text::{self, counted, line, share};

/// How many findings of one kind the text shows for one file.
const SHOWN_PER_KIND: usize = 5;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

/// Which compute units were traced, and which ran waves.
#[derive(Default)]
struct Units {
    traced: BTreeSet<u8>,
    active: BTreeSet<u8>,
    traced_simd: Option<u8>,
    seats: BTreeSet<(u8, u8)>,
}

impl Sink for Units {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.traced.insert(stream.traced_cu);
        self.traced_simd = stream.traced_simd;
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.active.extend(batch.iter().map(|record| record.cu));
        self.seats.extend(batch.iter().map(|record| (record.cu, record.simd)));
    }
}

impl Analysis for Units {
    type Output = Self;

    fn merge(&mut self, other: Self) {
        self.traced.extend(other.traced);
        self.active.extend(other.active);
        self.seats.extend(other.seats);
    }

    fn finish(self) -> Self {
        self
    }
}

struct Finding {
    kind: &'static str,
    severity: Severity,
    message: String,
    remedy: Option<String>,
    byte_offset: Option<u64>,
    details: Value,
}

impl Units {
    fn explain_absence(&self) -> (String, String) {
        const MORE: &str =
            "trace more engines with --att-shader-engine-mask, or launch a larger grid";
        let traced = self.traced.first().copied().unwrap_or(0);
        let selectable = self.seats.iter().filter(|(cu, _)| *cu < 0x80);
        let Some(&(cu, simd)) = selectable.min_by_key(|(cu, _)| *cu != traced) else {
            let message = match self.seats.is_empty() {
                true => "no wave ran on the traced engines",
                false => {
                    "waves ran only in the second shader array, which cannot be selected for tracing"
                }
            };
            return (message.to_owned(), MORE.to_owned());
        };
        if let Some(traced_simd) = self.traced_simd.filter(|_| cu == traced) {
            return (
                format!(
                    "no wave ran on the traced SIMD {traced_simd} of CU {cu}, but some did on its SIMD {simd}"
                ),
                format!(
                    "trace that with rocprofv3's --att-simd-select {simd}, or launch a larger grid"
                ),
            );
        }
        let active: BTreeSet<u8> = self.active.iter().copied().filter(|&cu| cu < 0x80).collect();
        let select = match self.traced_simd {
            Some(_) => format!(" --att-simd-select {simd}"),
            None => String::new(),
        };
        (
            format!("no wave was traced on CU {traced}; waves ran on CUs {}", listed(&active)),
            format!(
                "trace a CU that runs waves with rocprofv3's --att-target-cu {cu}{select}, {MORE}"
            ),
        )
    }
}

const SAME_BUILD: &str =
    "use the code objects that were saved with this very capture, at the right id or address";

impl Finding {
    fn plain(kind: &'static str, severity: Severity, message: String, remedy: &str) -> Self {
        Self {
            kind,
            severity,
            message,
            remedy: Some(remedy.to_owned()),
            byte_offset: None,
            details: json!({}),
        }
    }

    fn of(diagnostic: &Diagnostic, trace: &Trace) -> Self {
        let (remedy, details) = explain(&diagnostic.kind, trace);
        let (kind, severity, message) =
            (diagnostic.name(), diagnostic.severity(), describe(diagnostic, trace));
        Self {
            kind,
            severity,
            message,
            remedy: remedy.map(str::to_owned),
            byte_offset: Some(diagnostic.byte_offset),
            details,
        }
    }

    fn json(&self) -> Value {
        let mut object = json!({
            "kind": self.kind,
            "severity": self.severity.name(),
            "message": self.message,
            "remedy": self.remedy,
            "byte_offset": self.byte_offset,
        });
        text::extend(&mut object, self.details.clone());
        object
    }
}

/// The remedy, and the fields for JSON.
fn explain(kind: &DiagnosticKind, trace: &Trace) -> (Option<&'static str>, Value) {
    const LESS_DATA: &str = "make the hardware write less: trace fewer SIMDs (--att-simd-select) or \
        engines (--att-shader-engine-mask), or sample counters less often";
    let (remedy, details) = match *kind {
        DiagnosticKind::Empty | DiagnosticKind::AllZero => (
            "the hardware wrote nothing: capture again, and check that the kernel ran (--kernel-include-regex), \
             that the GPU supports thread trace and that no other profiler holds it",
            json!({}),
        ),
        DiagnosticKind::NotATrace => {
            ("give the .att files that `rocprofv3 --att` wrote, or their folder", json!({}))
        }
        DiagnosticKind::PacketLoss { time, .. } => (LESS_DATA, json!({ "time_cycles": time })),
        DiagnosticKind::NoTracedWaves { traced_cu, ref active_cus, .. } => {
            return (None, json!({ "traced_cu": traced_cu, "active_cus": active_cus }));
        }
        DiagnosticKind::UnfinishedWaves { count, time, .. } => (
            "the buffer filled up or the file was cut: raise rocprofv3's --att-buffer-size, trace less, or copy the file again",
            json!({ "unfinished_waves": count, "time_cycles": time }),
        ),
        DiagnosticKind::MissingCode { pc, .. } => (
            match pc.code_object {
                0 => {
                    "give the kernel's ELF file with --code-object FILE, or FILE@0xBASE if its load address is known"
                }
                _ => {
                    "put rocprofv3's *_code_object_id_<id>.out beside the trace, or give it with --code-object FILE@ID"
                }
            },
            json!({ "code_object": pc.code_object, "address": pc.address }),
        ),
        DiagnosticKind::Mismatch { wave, index, pc, category, .. } => (
            SAME_BUILD,
            json!({
                "wave": wave, "index": index, "code_object": pc.code_object, "address": pc.address,
                "instruction": trace.code().text(pc).map(|(text, _)| text), "token": category.name(),
            }),
        ),
        DiagnosticKind::Untrusted { wave, ref instructions, cause, .. } => (
            if cause == Distrust::PacketLoss { LESS_DATA } else { SAME_BUILD },
            json!({ "wave": wave, "first_index": instructions.start, "end_index": instructions.end }),
        ),
        DiagnosticKind::UnknownInstruction { pc, word, .. } => (
            "the capture is not at fault: a later release of att may know the instruction, and a listing from your compiler's disassembler works with --isa",
            json!({ "code_object": pc.code_object, "address": pc.address, "word": word }),
        ),
        DiagnosticKind::DecodedRecords => {
            ("capture again with `rocprofv3 --att`, which keeps the tokens", json!({}))
        }
        DiagnosticKind::LimitReached(att_decoder::Limit::Cycles) => (
            "a wave stood still for about a second or more, as under a debugger or in a spin on the host: capture a run without that",
            json!({}),
        ),
        DiagnosticKind::PartialToken => return (None, json!({})),
        _ => ("the file is probably corrupt: copy it again, or capture again", json!({})),
    };
    (Some(remedy), details)
}

/// What is said about a file or a dispatch.
struct Verdict {
    title: String,
    identity: Value,
    waves: u64,
    instructions: u64,
    placed: u64,
    findings: Vec<Finding>,
}

impl Verdict {
    fn word(&self) -> &'static str {
        match self.findings.iter().map(|finding| finding.severity).max() {
            Some(Severity::Damage) if self.instructions == 0 => "unusable",
            Some(Severity::Damage) => "damaged",
            Some(Severity::Warning) => "incomplete",
            _ if self.instructions == 0 => "empty",
            _ => "ok",
        }
    }

    fn is_sound(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity == Severity::Note)
    }

    fn of_file(name: String, findings: Vec<Finding>) -> Self {
        Self {
            identity: json!({ "trace": name }),
            title: name,
            waves: 0,
            instructions: 0,
            placed: 0,
            findings,
        }
    }

    fn of_trace(trace: &Trace, health: &TraceHealth) -> Self {
        let mut findings: Vec<Finding> =
            health.findings.diagnostics.iter().map(|found| Finding::of(found, trace)).collect();
        if let Some(error) =
            health.error.as_ref().filter(|error| !matches!(error.kind(), ErrorKind::Invalid(_)))
        {
            findings.push(unreadable(error.kind().to_string()));
        }
        let summary = &health.findings.summary;
        let mut verdict = Self {
            waves: summary.waves,
            instructions: summary.instructions,
            placed: summary.placed_instructions,
            ..Self::of_file(trace.name().to_owned(), findings)
        };
        let generation = health.findings.stream.map(|stream| stream.generation.name());
        text::extend(
            &mut verdict.identity,
            json!({
                "generation": generation, "engine": trace.engine(), "bytes": summary.bytes,
                "omitted_findings": summary.omitted_diagnostics,
            }),
        );
        verdict
    }

    /// A dispatch that was captured `on_purpose` is no use without instructions.
    fn of_dispatch(run: &Run<'_>, (profile, units): &(Profile, Units), on_purpose: bool) -> Self {
        let placed: u64 = profile.instructions.values().map(|sums| sums.hits).sum();
        let unplaced: u64 = profile.unplaced.values().map(|sums| sums.hits).sum();
        let mut findings: Vec<Finding> =
            run.diagnostics.iter().map(|(trace, found)| Finding::of(found, trace)).collect();
        for found in run.contradictions() {
            findings.push(Finding::plain(
                "contradiction",
                Severity::Damage,
                found.to_string(),
                SAME_BUILD,
            ));
        }
        let severity = if on_purpose { Severity::Damage } else { Severity::Note };
        if run.waves == 0 {
            let (message, remedy) = units.explain_absence();
            let details = json!({ "traced_cu": units.traced.first(), "active_cus": units.active });
            findings.push(Finding {
                details,
                ..Finding::plain("no_traced_waves", severity, message, &remedy)
            });
        } else if profile.waves == 0 {
            let (message, remedy) = (
                "the waves were traced for occupancy only",
                "enable instruction tracing on an engine and SIMD that run waves (--att-simd-select)",
            );
            findings.push(Finding::plain("no_instructions", severity, message.to_owned(), remedy));
        } else if unplaced > 0 && findings.iter().all(|found| found.severity == Severity::Note) {
            let message = format!("{} could not be placed", counted(unplaced, "instruction"));
            let remedy = "waves that began before the trace, or lost their address, have no PCs; see also the files below";
            let severity = if placed == 0 { Severity::Warning } else { Severity::Note };
            findings.push(Finding::plain("unplaced", severity, message, remedy));
        }
        Self {
            title: run.title(),
            identity: run.json(json!({})),
            waves: run.waves,
            instructions: placed + unplaced,
            placed,
            findings,
        }
    }

    fn json(&self) -> Value {
        let mut object = self.identity.clone();
        text::extend(
            &mut object,
            json!({
                "verdict": self.word(),
                "waves": self.waves,
                "instructions": self.instructions,
                "placed_instructions": self.placed,
                "placed_share": (self.instructions > 0).then(|| share(self.placed, self.instructions)),
                "findings": self.findings.iter().map(Finding::json).collect::<Value>(),
            }),
        );
        object
    }

    /// Each kind of finding is shown up to `most` times. Its remedy is given once in all.
    fn print(
        &self,
        output: &mut dyn Write,
        most: usize,
        advised: &mut BTreeSet<String>,
    ) -> io::Result<()> {
        line(output, &format!("{:<10} {}", self.word(), self.title))?;
        if self.instructions > 0 {
            // Rounding down keeps 100% for all.
            let placed =
                text::percent((share(self.placed, self.instructions) * 1000.0).floor() / 1000.0);
            let (waves, instructions) =
                (counted(self.waves, "wave"), counted(self.instructions, "instruction"));
            writeln!(output, "{:10}   {waves}, {instructions}, {placed} placed", "")?;
        }
        let kinds: BTreeSet<_> = self
            .findings
            .iter()
            .map(|finding| (std::cmp::Reverse(finding.severity), finding.kind))
            .collect();
        for (_, kind) in kinds {
            let alike: Vec<&Finding> =
                self.findings.iter().filter(|finding| finding.kind == kind).collect();
            for finding in alike.iter().take(most) {
                let place = finding
                    .byte_offset
                    .filter(|&offset| offset > 0)
                    .map(|offset| format!(" (byte {offset})"));
                line(
                    output,
                    &format!("{:10}   {}{}", "", finding.message, place.unwrap_or_default()),
                )?;
            }
            if alike.len() > most {
                writeln!(output, "{:10}   and {} more like that", "", alike.len() - most)?;
            }
            if let Some(remedy) = alike[0].remedy.clone().filter(|remedy| {
                alike[0].severity > Severity::Note && advised.insert(remedy.clone())
            }) {
                writeln!(output, "{:10}   remedy: {remedy}", "")?;
            }
        }
        Ok(())
    }
}

fn unreadable(message: String) -> Finding {
    Finding::plain(
        "unreadable",
        Severity::Damage,
        message,
        "check the path, or copy the file again",
    )
}

fn listed(units: &BTreeSet<u8>) -> String {
    units.iter().map(u8::to_string).collect::<Vec<String>>().join(", ")
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let gathered = input.gather(|_| (Totals::default(), Units::default()));
    let has_instructions = gathered.runs.iter().any(|(_, (profile, _))| profile.waves > 0);
    let judge = |(run, result): &(Run<'_>, _)| {
        let has_own_files = run.key.number.is_some_and(|number| run.label == number.to_string());
        Verdict::of_dispatch(run, result, has_own_files || !has_instructions)
    };
    let dispatches: Vec<Verdict> = gathered.runs.iter().map(judge).collect();
    if dispatches.is_empty() && input.selection.picks_dispatches() {
        return Err(input.selection.matched_nothing());
    }
    let unread = input.problems.iter().map(|(path, cause)| {
        Verdict::of_file(path.display().to_string(), vec![unreadable(cause.clone())])
    });
    let traces = input
        .traces
        .iter()
        .zip(&gathered.healths)
        .map(|(trace, health)| Verdict::of_trace(trace, health));
    let files: Vec<Verdict> = traces.chain(unread).collect();
    let code_warnings: BTreeSet<String> =
        input.traces.iter().flat_map(|trace| trace.code().warnings()).collect();
    let is_sound = has_instructions && dispatches.iter().chain(&files).all(Verdict::is_sound);

    if options.format == Format::Json {
        let [dispatches, files] =
            [&dispatches, &files].map(|all| all.iter().map(Verdict::json).collect::<Value>());
        text::print_json(
            output,
            json!({ "ok": is_sound, "dispatches": dispatches, "files": files, "code_warnings": code_warnings }),
        )?;
    } else {
        let mut advised = BTreeSet::new();
        dispatches.iter().try_for_each(|verdict| verdict.print(output, 1, &mut advised))?;
        files.iter().try_for_each(|verdict| verdict.print(output, SHOWN_PER_KIND, &mut advised))?;
        code_warnings
            .iter()
            .try_for_each(|warning| line(output, &format!("{:<10} {warning}", "code")))?;
        writeln!(
            output,
            "\n{}",
            if is_sound { "The capture is sound." } else { "The capture is not sound." }
        )?;
    }
    let status = gathered.healths.iter().map(TraceHealth::status).fold(input.status, Status::max);
    Ok(status.max(if is_sound { Status::Done } else { Status::Damaged }))
}
