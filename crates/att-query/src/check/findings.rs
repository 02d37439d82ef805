//! What was found wrong, each with its remedy.

use att_analysis::measures::Contradiction;
use att_analysis::named::Name;
use att_decoder::{Diagnostic, DiagnosticKind, ErrorKind, Limit, Pc, Severity, Tool, Trace};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Recapture;
use crate::health::describe;

const SAME_BUILD: &str =
    "use the code objects that were saved with this very capture, at the right id or address";

/// Something that is wrong with a dispatch or a file, or deserves a remark.
///
/// Its JSON has further fields, which depend on the kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CheckFinding {
    /// A short name in snake case, such as `packet_loss`.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub kind: Name,
    /// How much it matters.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub remedy: Option<String>,
    /// The same as a value, if it takes another capture.
    #[serde(skip)]
    pub recapture: Option<Recapture>,
    /// Where in the stream it was found.
    pub byte_offset: Option<u64>,
    #[serde(flatten)]
    details: Map<String, Value>,
}

att_analysis::equal_as_json!(CheckFinding);

impl CheckFinding {
    pub(super) fn new(
        kind: &'static str,
        severity: Severity,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            severity,
            message: message.into(),
            remedy: Some(remedy.into()),
            recapture: None,
            byte_offset: None,
            details: Map::new(),
        }
    }

    /// One that only another capture than that of `trace` can mend.
    pub(super) fn of_capture(
        kind: &'static str,
        severity: Severity,
        message: impl Into<String>,
        recapture: Recapture,
        trace: &Trace,
    ) -> Self {
        let remedy = recapture.in_words(trace.tool(), trace.generation());
        Self { recapture: Some(recapture), ..Self::new(kind, severity, message, remedy) }
    }

    #[must_use]
    pub(super) fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    #[must_use]
    fn at(self, pc: Pc) -> Self {
        self.with("code_object", pc.code_object).with("address", pc.address)
    }

    pub(super) fn contradiction(found: Contradiction) -> Self {
        Self::new("contradiction", Severity::Damage, found.to_string(), SAME_BUILD)
    }

    pub(super) fn unreadable(error: &att_decoder::Error) -> Self {
        let mut finding = match error.kind() {
            ErrorKind::Unusable { cause, remedy, byte_offset, .. } => {
                let kind = if *byte_offset == Some(0) { "not_a_trace" } else { "unreadable" };
                Self::new(kind, Severity::Damage, cause, *remedy)
            }
            ErrorKind::NoTraces => {
                let remedy = "give the folder that `rocprofv3 --att` wrote, a viewer's folder, or an archive of either";
                Self::new("unreadable", Severity::Damage, error.kind().to_string(), remedy)
            }
            other => Self::new(
                "unreadable",
                Severity::Damage,
                other.to_string(),
                "check the path, or copy the file again",
            ),
        };
        finding.byte_offset = error.byte_offset();
        finding
    }

    pub(super) fn of(diagnostic: &Diagnostic, trace: &Trace) -> Self {
        let recapture = Recapture::for_diagnostic(&diagnostic.kind);
        let in_words =
            recapture.map(|recapture| recapture.in_words(trace.tool(), trace.generation()));
        let finding = Self {
            kind: diagnostic.name(),
            severity: diagnostic.severity(),
            message: describe(diagnostic, trace),
            remedy: in_words.or(remedy(&diagnostic.kind, trace).map(str::to_owned)),
            recapture,
            byte_offset: Some(diagnostic.byte_offset),
            details: Map::new(),
        };
        match diagnostic.kind {
            DiagnosticKind::PacketLoss { time, .. } => finding.with("time_cycles", time),
            DiagnosticKind::NoTracedWaves { traced_cu, ref active_cus, .. } => {
                finding.with("traced_cu", traced_cu).with("active_cus", active_cus.clone())
            }
            DiagnosticKind::UnfinishedWaves { count, time, .. } => {
                finding.with("unfinished_waves", count).with("time_cycles", time)
            }
            DiagnosticKind::MissingCode { pc, .. } => finding.at(pc),
            DiagnosticKind::Mismatch { wave, index, pc, category, .. } => finding
                .with("wave", wave)
                .with("index", index)
                .at(pc)
                .with("instruction", trace.code().text(pc).map(|(text, _)| text))
                .with("token", category.name()),
            DiagnosticKind::Untrusted { wave, ref instructions, .. } => finding
                .with("wave", wave)
                .with("first_index", instructions.start)
                .with("end_index", instructions.end),
            DiagnosticKind::UnknownInstruction { pc, word, .. } => {
                finding.at(pc).with("word", word)
            }
            _ => finding,
        }
    }
}

fn remedy(kind: &DiagnosticKind, trace: &Trace) -> Option<&'static str> {
    Some(match *kind {
        DiagnosticKind::NoTracedWaves { .. } | DiagnosticKind::PartialToken => return None,
        DiagnosticKind::NotATrace if trace.tool() == Tool::Rocprofv3 => {
            "give the .att files that `rocprofv3 --att` wrote, or their folder"
        }
        DiagnosticKind::NotATrace => "capture on a GPU from gfx9 on, or copy the file again",
        DiagnosticKind::Mismatch { .. } | DiagnosticKind::Untrusted { .. } => SAME_BUILD,
        DiagnosticKind::MissingCode { pc, .. } if pc.code_object == 0 => {
            "give the kernel's ELF file with --code-object FILE, or FILE@0xBASE if its load address \
             is known"
        }
        DiagnosticKind::MissingCode { .. } => {
            "put rocprofv3's *_code_object_id_<id>.out beside the trace, or give it with \
             --code-object FILE@ID"
        }
        DiagnosticKind::UnknownInstruction { .. } => {
            "the capture is not at fault: a later release of att may know the instruction, and a \
             listing from your compiler's disassembler works with --isa"
        }
        DiagnosticKind::DecodedRecords => {
            "capture again with `rocprofv3 --att`, which keeps the tokens"
        }
        DiagnosticKind::LimitReached(Limit::Cycles) => {
            "a wave stood still for about a second or more, as under a debugger or in a spin on the \
             host: capture a run without that"
        }
        _ => "the file is probably corrupt: copy it again, or capture again",
    })
}
