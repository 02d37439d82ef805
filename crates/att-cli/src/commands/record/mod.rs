//! `att record`

mod options;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_query::{Inputs, Inspector, Status};
use att_record::{
    Counters, Ending, Improvement, Profiler, Recipe, Supervisor, claim_folder, heaviest_kernels,
    improve, next_folder,
};

use super::summary;
use crate::interrupt::Interruption;
use crate::outcome::{Failure, Outcome};
use crate::text::{complain, line};
pub(crate) use options::Options;

const DEFAULT_STEM: &str = "capture";

/// Within the capture's folder, that of the run that finds the heaviest kernels.
const FIRST_RUN: &str = "first-run";

/// The exit statuses that the command `timeout` and shells give.
const TIMED_OUT: u8 = 124;
const INTERRUPTED: u8 = 130;
const SIGNAL_BASE: i32 = 128;

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let mut recipe = options.recipe();
    recipe.check()?;
    let profiler = Profiler::find(options.rocprofv3.clone(), options.decoder_library.clone());
    let folder = options.output.clone().unwrap_or_else(|| next_folder(Path::new(DEFAULT_STEM)));
    let mut first_run = profiler.time(&folder.join(FIRST_RUN), &options.program);
    if options.dry_run {
        // Which kernels the second run traces is not known without the first.
        let traced = profiler.trace(&recipe, &folder, &options.program);
        line(output, &in_words(if options.heaviest.is_some() { &first_run } else { &traced }))?;
        return Ok(Status::Done);
    }

    let interruption = Interruption::new();
    interruption.catch_during(|flag| profiler.check(&Supervisor::new(flag)))?;
    claim_folder(&folder)?;
    let session = Session { options, profiler, interruption };
    if let Some(count) = options.heaviest {
        as_failure(session.run(&mut first_run)?)?;
        recipe = heaviest_kernels(&recipe, &folder.join(FIRST_RUN), count.get())?;
    }
    let mut capture = session.capture(recipe, folder)?;
    if options.retry
        && capture.ending == Ending::Exited(0)
        && let Some(Improvement { reason, recipe: Some(better) }) = capture.improvement.clone()
    {
        complain("note", &format!("trying once more, because {reason}"));
        let folder = options.next_folder();
        claim_folder(&folder)?;
        capture = session.capture(better, folder)?;
    }
    capture.present(options, output)
}

struct Session<'a> {
    options: &'a Options,
    profiler: Profiler,
    interruption: Interruption,
}

/// What one run has left.
struct Capture {
    folder: PathBuf,
    ending: Ending,
    /// `None` if it has no trace.
    inspector: Option<Inspector>,
    improvement: Option<Improvement>,
}

impl Session<'_> {
    fn run(&self, command: &mut Command) -> Outcome<Ending> {
        complain("running", &in_words(command));
        let run = |flag| Supervisor::new(flag).with_timeout(self.options.timeout).run(command);
        Ok(self.interruption.catch_during(run)?)
    }

    fn capture(&self, recipe: Recipe, folder: PathBuf) -> Outcome<Capture> {
        let ending = self.run(&mut self.profiler.trace(&recipe, &folder, &self.options.program))?;
        let mut inputs = Inputs::new().keep_going(true).path(&folder);
        if let Some(Counters::Named(names)) = &recipe.counters {
            inputs = inputs.counter_names(names);
        }
        let inspector = Some(inputs.open()?).filter(|opened| !opened.capture().traces().is_empty());
        // A run that was cut short says nothing about the settings.
        let mut improvement = None;
        if ending == Ending::Exited(0) {
            improvement = improve(&recipe, &folder, inspector.as_ref())?;
        }
        Ok(Capture { folder, ending, inspector, improvement })
    }
}

impl Capture {
    fn present(self, options: &Options, output: &mut dyn Write) -> Outcome {
        let folder = self.folder.display();
        let mut status = Status::Damaged;
        if let Some(inspector) = &self.inspector {
            status = summary::print_text(inspector, output)?;
            line(output, "")?;
            line(output, &format!("The capture is in {folder}."))?;
        } else {
            complain("warning", &format!("{folder} has no trace"));
        }
        if let Some(Improvement { reason, recipe }) = self.improvement {
            line(output, &format!("The capture is poor: {reason}."))?;
            match recipe {
                Some(better) => {
                    line(output, "For a better one, run:")?;
                    line(output, &format!("  {}", quoted(options.command_for(&better))))?;
                }
                None => line(
                    output,
                    "No option of `att record` can mend that. `att check` may say more.",
                )?,
            }
        }
        as_failure(self.ending)?;
        Ok(status)
    }
}

/// Passes on the failure of the program.
fn as_failure(ending: Ending) -> Outcome<()> {
    let (code, what) = match ending {
        Ending::Exited(0) => return Ok(()),
        Ending::Exited(code) => (code as u8, format!("failed with exit status {code}")),
        Ending::Signalled(signal) => {
            ((SIGNAL_BASE + signal) as u8, format!("died of signal {signal}"))
        }
        Ending::TimedOut => (TIMED_OUT, "was ended by the timeout".to_owned()),
        Ending::Interrupted => (INTERRUPTED, "was interrupted".to_owned()),
    };
    Err(Failure::OfProgram(
        code,
        format!("the run {what}, so anything that it captured may be partial"),
    ))
}

fn in_words(command: &Command) -> String {
    quoted([command.get_program()].into_iter().chain(command.get_args()))
}

/// The words as a shell would have to be given them. They are only shown so, and never pass through one.
fn quoted(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quote = |word: &OsStr| shell_words::quote(&word.to_string_lossy()).into_owned();
    Vec::from_iter(words.into_iter().map(|word| quote(word.as_ref()))).join(" ")
}

impl From<att_record::Error> for Failure {
    fn from(error: att_record::Error) -> Self {
        Self::unusable(error)
    }
}
