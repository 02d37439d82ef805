//! From the arguments to the traces that a command works on.

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZero;
use std::path::PathBuf;

use att_decoder::{Capture, Error, Listing, Trace};
use bytes::Bytes;

use crate::args::{InputOptions, Inputs, split_placement};
use crate::outcome::{Failure, Outcome, Status};
use crate::select::Selection;
use crate::text::complain;

/// The traces to work on, and what went wrong in finding them.
pub(crate) struct Input {
    pub(crate) traces: Vec<Trace>,
    pub(crate) selection: Selection,
    pub(crate) jobs: usize,
    /// Each with its file. They have been printed already.
    pub(crate) problems: Vec<(PathBuf, String)>,
    pub(crate) status: Status,
    pub(crate) files: Vec<PathBuf>,
}

/// How often a command reads each trace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passes {
    One,
    Several,
}

impl Inputs {
    pub(crate) fn open(&self, passes: Passes) -> Outcome<Input> {
        Input::open(&self.paths, &self.options, passes)
    }
}

impl Input {
    pub(crate) fn open(paths: &[PathBuf], options: &InputOptions, passes: Passes) -> Outcome<Self> {
        let code_objects: Vec<_> =
            options.code_objects.iter().map(|file| split_placement(file)).collect();
        // Placing a code object, or choosing among a bundle's, takes trial decodes.
        let rereads = passes == Passes::Several || !code_objects.is_empty();
        let (mut capture, mut failures) = (Capture::new(), Vec::new());
        for path in paths {
            failures.extend(add(&mut capture, path, rereads)?.err());
        }
        let errors = || failures.iter().chain(capture.problems());
        errors().for_each(|error| complain("error", &error.to_string()));
        let status = errors().map(Status::of).max().unwrap_or_default();
        let describe = |error: &Error| {
            (error.path().map(PathBuf::from).unwrap_or_default(), error.kind().to_string())
        };
        let problems = errors().map(describe).collect();

        if let Some(path) = &options.isa {
            capture.set_listing(Listing::open(path).map_err(Failure::unusable)?);
        }
        for (path, placement) in code_objects {
            capture.load_code_object(path, placement).map_err(Failure::unusable)?;
        }
        let selection = Selection::new(options, capture.traces());
        let traces: Vec<Trace> =
            capture.traces().iter().filter(|trace| selection.admits(trace)).cloned().collect();
        if traces.is_empty() && !capture.traces().is_empty() {
            return Err(selection.matched_nothing());
        }
        let jobs =
            options.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let files = capture
            .files()
            .into_iter()
            .map(PathBuf::from)
            .chain(options.isa.clone())
            .chain(paths.iter().cloned())
            .collect();
        Ok(Self { traces, selection, jobs, problems, status, files })
    }
}

fn add(capture: &mut Capture, path: &std::path::Path, rereads: bool) -> Outcome<Result<(), Error>> {
    let is_stdin = path.as_os_str() == "-";
    let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let is_pipe = path.metadata().is_ok_and(|found| !found.is_dir() && !found.is_file());
    let spooled = match (is_stdin, rereads) {
        (true, false) => return Ok(capture.add_reader(&name, io::stdin())),
        (true, true) => spool(&mut io::stdin()),
        (false, true) if is_pipe => File::open(path).and_then(|mut pipe| spool(&mut pipe)),
        (false, _) => return Ok(capture.add(path)),
    };
    let bytes = spooled.map_err(|error| Failure::unusable(format!("{name}: {error}")))?;
    Ok(capture.add_bytes(&name, bytes))
}

/// Copies a stream to a nameless temporary file, and maps that.
#[allow(unsafe_code)]
pub(crate) fn spool(stream: &mut dyn Read) -> io::Result<Bytes> {
    let mut file = tempfile::tempfile()?;
    io::copy(stream, &mut file)?;
    // SAFETY: the file has no name, so no one else can change or shorten it.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(&file) }?))
}
