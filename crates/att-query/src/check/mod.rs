//! `att check`: whether a capture can be trusted, and what to do if not.

mod absence;
mod findings;

use att_analysis::named::Name;
use att_analysis::{Overview, Parts, Shortfall};
use att_decoder::{ErrorKind, Severity, Trace};
use serde::{Deserialize, Serialize};

use crate::dispatch::JoinedDispatch;
use crate::driver::{Plan, gather};
use crate::health::{CodeWarnings, TraceHealth};
use crate::info::DispatchInfo;
use crate::pass::{MATCHED_NOTHING, Pass};
use crate::{Error, Health, Inspector, SCHEMA, Status};
use att_analysis::words::{counted, share};
use att_capture::recapture::Recapture;
pub use findings::CheckFinding;

/// The result of [`Inspector::check`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Check {
    /// The [version](SCHEMA) of the JSON's layout.
    pub schema: u32,
    /// Whether instructions were traced, and nothing is wrong with any dispatch or file.
    pub ok: bool,
    /// A verdict on each dispatch.
    pub dispatches: Vec<DispatchVerdict>,
    /// A verdict on each file.
    pub files: Vec<FileVerdict>,
    /// The flaws of the code objects and side files that were read.
    pub code_warnings: Vec<String>,
    /// The status, and what was found wrong in opening the inputs.
    #[serde(skip)]
    pub health: Health,
}

att_analysis::equal_as_json!(Check);

/// How far a dispatch or a file can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing is wrong.
    Ok,
    /// Nothing is wrong, but it has no instruction.
    Empty,
    /// It is sound, but part of the result is missing.
    Incomplete,
    /// Part of it is lost or cannot be trusted.
    Damaged,
    /// It is damaged, and no instruction is left.
    Unusable,
}

impl Verdict {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Empty => "empty",
            Self::Incomplete => "incomplete",
            Self::Damaged => "damaged",
            Self::Unusable => "unusable",
        }
    }

    /// Whether nothing is wrong.
    pub const fn is_sound(self) -> bool {
        matches!(self, Self::Ok | Self::Empty)
    }
}

/// A verdict with its grounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Judgement {
    /// The verdict.
    pub verdict: Verdict,
    /// Traced waves.
    pub waves: u64,
    /// Their instruction records.
    pub instructions: u64,
    /// Those that have a place in the code.
    pub placed_instructions: u64,
    /// Their share, if there are any records.
    pub placed_share: Option<f64>,
    /// What was found.
    pub findings: Vec<CheckFinding>,
}

impl Judgement {
    fn new(waves: u64, instructions: u64, placed: u64, findings: Vec<CheckFinding>) -> Self {
        let verdict = match findings.iter().map(|finding| finding.severity).max() {
            Some(Severity::Damage) if instructions == 0 => Verdict::Unusable,
            Some(Severity::Damage) => Verdict::Damaged,
            Some(Severity::Warning) => Verdict::Incomplete,
            _ if instructions == 0 => Verdict::Empty,
            _ => Verdict::Ok,
        };
        let placed_share = (instructions > 0).then(|| share(placed, instructions));
        Self { verdict, waves, instructions, placed_instructions: placed, placed_share, findings }
    }
}

/// What is said about a dispatch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchVerdict {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// What is said.
    #[serde(flatten)]
    pub judgement: Judgement,
}

/// What is said about a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileVerdict {
    /// Its name.
    pub trace: String,
    /// What is known of its stream, if it could be opened.
    #[serde(flatten)]
    pub stream: Option<StreamFigures>,
    /// What is said.
    #[serde(flatten)]
    pub judgement: Judgement,
}

/// What is known of the stream in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StreamFigures {
    /// Its format, if it has a valid header.
    #[serde(deserialize_with = "att_analysis::named::read")]
    pub generation: Option<Name>,
    /// Its shader engine.
    pub engine: Option<u32>,
    /// Its length.
    pub bytes: u64,
    /// How many findings were left out, because many of their kind came before.
    pub omitted_findings: u64,
}

impl FileVerdict {
    fn of_trace(trace: &Trace, health: &TraceHealth) -> Self {
        let mut findings =
            Vec::from_iter(health.diagnostics.iter().map(|found| CheckFinding::of(found, trace)));
        // A stream that is no trace has had a diagnostic.
        if let Some(error) = &health.error
            && !matches!(error.kind(), ErrorKind::Invalid(_))
        {
            findings.push(CheckFinding::unreadable(error));
        }
        let summary = &health.summary;
        Self {
            trace: trace.name().to_owned(),
            stream: Some(StreamFigures {
                generation: health.stream.map(|stream| stream.generation.name()),
                engine: trace.engine(),
                bytes: summary.bytes,
                omitted_findings: summary.omitted_diagnostics,
            }),
            judgement: Judgement::new(
                summary.waves,
                summary.instructions,
                summary.placed_instructions,
                findings,
            ),
        }
    }

    fn of_unreadable(error: &att_decoder::Error) -> Self {
        Self {
            trace: error.path().map(|path| path.display().to_string()).unwrap_or_default(),
            stream: None,
            judgement: Judgement::new(0, 0, 0, vec![CheckFinding::unreadable(error)]),
        }
    }
}

/// What a dispatch's verdict is made from.
struct Grounds {
    info: DispatchInfo,
    /// Whether its files hold no other dispatch, so that someone wanted this very one.
    has_own_files: bool,
    waves: u64,
    placed: u64,
    unplaced: u64,
    findings: Vec<CheckFinding>,
    /// Why it has no instruction. How much that matters depends on the other dispatches.
    absence: Option<CheckFinding>,
}

impl Grounds {
    fn of(dispatch: &JoinedDispatch, overview: &Overview) -> Self {
        let profile = &overview.profile;
        let diagnosed = dispatch.diagnostics().map(|(trace, found)| CheckFinding::of(found, trace));
        let contradicted = dispatch.contradictions().into_iter().map(CheckFinding::contradiction);
        let mut findings = Vec::from_iter(diagnosed.chain(contradicted));
        if dispatch.seen.is_unread {
            let message = "one of its files is missing, empty or cut short, or cannot be read";
            findings.push(CheckFinding::new(
                "unreadable",
                Severity::Damage,
                message,
                "see the files below",
            ));
        }
        if dispatch.seen.shortfalls.contains(&Shortfall::RunningWaves) {
            findings.push(CheckFinding::of_capture(
                "unfinished_waves",
                Severity::Damage,
                Shortfall::RunningWaves.to_string(),
                Recapture::LargerBuffer,
                dispatch.trace(),
            ));
        }
        let placed = profile.placed_hits();
        let unplaced = profile.unplaced_hits();
        // A missing file is cause enough.
        let is_explained = dispatch.seen.is_unread && placed + unplaced == 0;
        let absence = dispatch.absence(overview).filter(|_| !is_explained);
        if absence.is_none()
            && unplaced > 0
            && findings.iter().all(|found| found.severity == Severity::Note)
        {
            findings.push(CheckFinding::new(
                "unplaced",
                if placed == 0 { Severity::Warning } else { Severity::Note },
                format!("{} could not be placed", counted(unplaced, "instruction")),
                "waves that began before the trace, or lost their address, have no PCs; see also the files below",
            ));
        }
        Self {
            info: dispatch.info(),
            has_own_files: dispatch.is_alone && dispatch.trace().dispatch_number().is_some(),
            waves: dispatch.seen.waves,
            placed,
            unplaced,
            findings,
            absence,
        }
    }

    /// A dispatch that was captured on purpose is no use without instructions. One among many others that
    /// have some is only too small to have reached the traced compute unit.
    fn judge(mut self, has_any_instructions: bool) -> DispatchVerdict {
        if let Some(mut absence) = self.absence {
            if self.has_own_files || !has_any_instructions {
                absence.severity = Severity::Damage;
            }
            self.findings.push(absence);
        }
        let instructions = self.placed + self.unplaced;
        let judgement = Judgement::new(self.waves, instructions, self.placed, self.findings);
        DispatchVerdict { info: self.info, judgement }
    }
}

impl Inspector {
    /// Says whether the capture can be trusted, and what to do if not.
    ///
    /// # Errors
    ///
    /// Fails if the selection matches nothing, or the work is cancelled.
    pub fn check(&self) -> Result<Check, Error> {
        let pass = Pass::new(self)?;
        let mut grounds = Vec::new();
        // Files of samples can be damaged too.
        let plan = Plan::measures(Parts::TOTALS | Parts::OCCUPANCY).with_samples();
        let healths = gather(&pass, &plan, Grounds::of, |one| {
            grounds.push(one);
            Ok(())
        })?;
        let mut health = self.health();
        if pass.matched_nothing() {
            return Err(Error::nothing(MATCHED_NOTHING).after(health));
        }
        pass.mention_idle_choices(&mut health);

        // The streams' own totals count all dispatches, so a verdict does not depend on the selection.
        let has_any_instructions = healths.iter().any(|found| found.summary.instructions > 0);
        let dispatches =
            Vec::from_iter(grounds.into_iter().map(|one| one.judge(has_any_instructions)));
        let traces = pass
            .jobs
            .iter()
            .zip(&healths)
            .map(|(job, found)| FileVerdict::of_trace(job.trace, found));
        let files =
            Vec::from_iter(traces.chain(self.opened.problems().map(FileVerdict::of_unreadable)));
        let mut codes = CodeWarnings::default();
        pass.jobs.iter().for_each(|job| codes.add(job.trace.code()));
        codes.warnings.extend(self.capture().side_file_warnings());

        let of_dispatches = dispatches.iter().map(|dispatch| &dispatch.judgement);
        let of_files = files.iter().map(|file| &file.judgement);
        let ok = of_dispatches.clone().any(|judgement| judgement.instructions > 0)
            && of_dispatches.chain(of_files).all(|judgement| judgement.verdict.is_sound());
        healths.iter().for_each(|found| health.worsen(found.status()));
        health.worsen(if ok { Status::Done } else { Status::Damaged });
        let code_warnings = codes.warnings.into_iter().collect();
        Ok(Check { schema: SCHEMA, ok, dispatches, files, code_warnings, health })
    }
}
