//! What decoding found wrong, as warnings and as an exit status.

use std::collections::{BTreeSet, HashMap};

use att_decoder::{
    Diagnostic, DiagnosticKind, Error, ErrorKind, Severity, Sink, StreamInfo, StreamSummary, Trace,
    Wants,
};

use crate::input::Input;
use crate::outcome::{Outcome, Status};
use crate::text::{complain, counted};

/// How many findings of one kind in one trace are printed as warnings.
const SHOWN_PER_KIND: u64 = 3;

#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub(crate) stream: Option<StreamInfo>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) summary: StreamSummary,
}

impl Sink for Findings {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.stream = Some(*stream);
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        self.diagnostics.push(diagnostic.clone());
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.summary = *summary;
    }
}

#[derive(Debug)]
pub(crate) struct TraceHealth {
    pub(crate) findings: Findings,
    pub(crate) error: Option<Error>,
    /// Whether the selection took anything.
    pub(crate) matched: bool,
}

impl TraceHealth {
    pub(crate) fn status(&self) -> Status {
        let is_damaged =
            self.findings.diagnostics.iter().any(|found| found.severity() == Severity::Damage);
        let of_findings = if is_damaged { Status::Damaged } else { Status::Done };
        self.error.as_ref().map_or(of_findings, Status::of)
    }
}

/// A diagnostic in words, with the instruction where the code disagrees.
pub(crate) fn describe(diagnostic: &Diagnostic, trace: &Trace) -> String {
    match diagnostic.kind {
        DiagnosticKind::Mismatch { pc, .. } => {
            format!("{}: `{}`", diagnostic.kind, trace.code().text(pc).unwrap_or_default().0)
        }
        ref kind => kind.to_string(),
    }
}

/// Prints what was found in each trace, and returns the status that follows.
pub(crate) fn warn(input: &Input, healths: &[TraceHealth]) -> Outcome {
    let (mut missing, mut flaws) = (BTreeSet::new(), BTreeSet::new());
    let mut unknown = BTreeSet::new();
    for (trace, health) in input.traces.iter().zip(healths) {
        health.error.iter().for_each(|error| complain("error", &error.to_string()));
        flaws.extend(trace.code().warnings());
        if health.error.as_ref().is_some_and(|error| matches!(error.kind(), ErrorKind::Invalid(_)))
        {
            continue;
        }
        let (mut counts, mut omitted) =
            (HashMap::<&str, u64>::new(), health.findings.summary.omitted_diagnostics);
        for found in health.findings.diagnostics.iter().filter(|found| {
            found.severity() > Severity::Note
                || matches!(found.kind, DiagnosticKind::UnknownInstruction { .. })
        }) {
            // Every engine of a process lacks the same code.
            if let DiagnosticKind::MissingCode { pc, .. } = found.kind
                && !missing.insert((trace.process(), pc.code_object))
            {
                continue;
            }
            if let DiagnosticKind::UnknownInstruction { pc, .. } = found.kind
                && !unknown.insert((trace.process(), pc))
            {
                continue;
            }
            let count = counts.entry(found.name()).or_default();
            *count += 1;
            if *count <= SHOWN_PER_KIND || found.name() == "missing_code" {
                complain(
                    "warning",
                    &format!(
                        "{}: byte {}: {}",
                        trace.name(),
                        found.byte_offset,
                        describe(found, trace)
                    ),
                );
            } else {
                omitted += 1;
            }
        }
        if omitted > 0 {
            complain(
                "warning",
                &format!(
                    "{}: {} left out; see `att check`",
                    trace.name(),
                    counted(omitted, "more finding")
                ),
            );
        }
    }
    flaws.iter().for_each(|flaw| complain("warning", flaw));
    let status = healths.iter().map(TraceHealth::status).fold(input.status, Status::max);
    if status == Status::Done
        && input.selection.picks_dispatches()
        && !healths.iter().any(|health| health.matched)
    {
        return Err(input.selection.matched_nothing());
    }
    Ok(status)
}
