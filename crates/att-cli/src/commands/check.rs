//! `att check`

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use att_decoder::Severity;
use att_query::reports::{Check, DispatchInfo, Judgement};
use att_query::words::{counted, percent};
use clap::Args;

use crate::args::{Format, InputArguments, JsonLimit};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::progress;
use crate::text::{line, weightiest};

/// How many findings of one kind the text shows for one file.
const SHOWN_PER_KIND: usize = 5;

/// How many dispatches, and how many files, the text shows. Those that are not sound go first.
const SHOWN_VERDICTS: usize = 64;

/// The width of the column of verdicts.
const INDENT: usize = 10;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    json: JsonLimit,
    #[command(flatten)]
    inputs: InputArguments,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let check = options.inputs.open(Reading::OnePass)?.check()?;
    progress::clear();
    let status = conclude(&check.health);
    match options.format {
        Format::Json => options.json.print(output, &check)?,
        Format::Text => VerdictPrinter { output, advised: BTreeSet::new() }.all(&check)?,
    }
    Ok(status)
}

struct VerdictPrinter<'a> {
    output: &'a mut dyn Write,
    /// The remedies that have been given.
    advised: BTreeSet<String>,
}

impl VerdictPrinter<'_> {
    fn all(&mut self, check: &Check) -> io::Result<()> {
        let dispatches =
            weightiest(&check.dispatches, SHOWN_VERDICTS, |one| !one.judgement.verdict.is_sound());
        let titles = DispatchInfo::titles(&Vec::from_iter(dispatches.iter().map(|one| &one.info)));
        for (dispatch, title) in dispatches.iter().zip(titles) {
            self.verdict(&title, &dispatch.judgement, 1)?;
        }
        self.rest(check.dispatches.len(), "more dispatch")?;
        for file in
            weightiest(&check.files, SHOWN_VERDICTS, |one| !one.judgement.verdict.is_sound())
        {
            self.verdict(&file.trace, &file.judgement, SHOWN_PER_KIND)?;
        }
        self.rest(check.files.len(), "more file")?;
        for warning in &check.code_warnings {
            line(self.output, &format!("{:<INDENT$} {warning}", "code"))?;
        }
        writeln!(self.output, "\nThe capture is {}.", if check.ok { "sound" } else { "not sound" })
    }

    fn rest(&mut self, count: usize, noun: &str) -> io::Result<()> {
        match count.saturating_sub(SHOWN_VERDICTS) as u64 {
            0 => Ok(()),
            rest => writeln!(
                self.output,
                "{:INDENT$} and {}, which --format json has",
                "",
                counted(rest, noun)
            ),
        }
    }

    fn detail(&mut self, text: &str) -> io::Result<()> {
        line(self.output, &format!("{:INDENT$}   {text}", ""))
    }

    /// Each kind of finding is shown up to `most` times. Its remedy is given once in all.
    fn verdict(&mut self, title: &str, judgement: &Judgement, most: usize) -> io::Result<()> {
        line(self.output, &format!("{:<INDENT$} {title}", judgement.verdict.name()))?;
        if let Some(placed) = judgement.placed_share {
            // Rounding down keeps 100% for all.
            let placed = percent((placed * 1000.0).floor() / 1000.0);
            let waves = counted(judgement.waves, "wave");
            let instructions = counted(judgement.instructions, "instruction");
            self.detail(&format!("{waves}, {instructions}, {placed} placed"))?;
        } else if judgement.waves > 0 && judgement.findings.is_empty() {
            let waves = counted(judgement.waves, "wave");
            self.detail(&format!("{waves}, whose instructions were not traced"))?;
        }
        let findings = &judgement.findings;
        let kinds = BTreeSet::from_iter(
            findings.iter().map(|finding| (Reverse(finding.severity), finding.kind)),
        );
        for (_, kind) in kinds {
            let alike = Vec::from_iter(findings.iter().filter(|finding| finding.kind == kind));
            for finding in alike.iter().take(most) {
                match finding.byte_offset {
                    Some(offset @ 1..) => {
                        self.detail(&format!("{} (byte {offset})", finding.message))?
                    }
                    _ => self.detail(&finding.message)?,
                }
            }
            if alike.len() > most {
                self.detail(&format!("and {} more like that", alike.len() - most))?;
            }
            if let Some(remedy) = &alike[0].remedy
                && alike[0].severity > Severity::Note
                && self.advised.insert(remedy.clone())
            {
                self.detail(&format!("remedy: {remedy}"))?;
            }
        }
        Ok(())
    }
}
