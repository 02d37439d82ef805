//! Writing a [`Cut`] as a capture of its own. It is here so that one crate both writes and reads the files beside it.

mod companions;
pub(crate) mod note;
mod timeline;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use att_stream::{Cut, Error};

use crate::groups::Group;
use crate::trace::Trace;
use timeline::Timeline;

const PROCESS_FOLDER_PREFIX: &str = "process_";

/// Why a cut was not written.
#[derive(Debug, thiserror::Error)]
pub enum CutError {
    /// Its trace, or a file of its code, cannot be read again.
    #[error(transparent)]
    Input(#[from] Error),
    /// Writing failed, or a file is in the way.
    #[error(transparent)]
    Output(io::Error),
}

/// The files that cuts were written to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CutFiles {
    /// The traces, their notes and their code.
    pub paths: BTreeSet<PathBuf>,
}

/// A trace to write cuts of, and what they share.
#[derive(Debug)]
pub struct CutSource<'a> {
    /// The trace.
    pub trace: &'a Trace,
    /// Its group in the capture.
    pub group: &'a Group,
    /// The names of its streamed counters, in order.
    pub counter_names: Vec<String>,
    /// What the names of the files of code begin with.
    pub prefix: &'a str,
}

impl CutSource<'_> {
    /// Writes each of `cuts`, which are in order, with its note and its code. It adds their paths to `files`, and writes no
    /// code that is there already.
    ///
    /// # Errors
    ///
    /// Fails if the trace cannot be read again, if writing fails, or if one of the files exists.
    pub fn write(
        &self,
        cuts: &[Cut],
        path_of: &dyn Fn(&Cut) -> PathBuf,
        files: &mut CutFiles,
    ) -> Result<(), CutError> {
        let trace = self.trace;
        let mut stream = trace.reader()?;
        let mut position = 0;
        let original = Timeline::of(trace);
        for cut in cuts {
            let Range { start, end } = cut.byte_range();
            skip(&mut stream, start.saturating_sub(position), trace)?;
            position = end;
            let path = path_of(cut);
            create(&path)
                .and_then(|file| cut.write(&mut stream, file))
                .map_err(CutError::Output)?;
            // Source files are held against the time of the capture.
            if let Some(captured) = trace.modified() {
                let file = File::options().write(true).open(&path);
                file.and_then(|file| file.set_modified(captured)).map_err(CutError::Output)?;
            }
            self.write_companions(cut, &path, &original, files)?;
            files.paths.insert(path);
        }
        Ok(())
    }
}

impl Trace {
    /// Writes the tokens of one of its cuts, without a note or code.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read again, or if writing fails.
    pub fn write_cut(&self, cut: &Cut, writer: impl Write) -> Result<(), CutError> {
        let mut stream = self.reader()?;
        skip(&mut stream, cut.byte_range().start, self)?;
        cut.write(&mut stream, writer).map_err(CutError::Output)
    }

    /// The folder for its cuts, where those of several processes are written together.
    pub fn process_folder(&self) -> PathBuf {
        format!("{PROCESS_FOLDER_PREFIX}{}", self.process()).into()
    }
}

fn skip(stream: &mut impl Read, bytes: u64, trace: &Trace) -> Result<u64, Error> {
    let skipped = io::copy(&mut stream.take(bytes), &mut io::sink());
    skipped.map_err(|error| Error::from(error).with_path(trace.name()))
}

fn create(path: &Path) -> io::Result<BufWriter<File>> {
    // Only the folder of a process is made. Making the caller's could bring back one that was just removed.
    if let Some(parent) = path.parent()
        && parent
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(PROCESS_FOLDER_PREFIX))
        && !parent.is_dir()
    {
        fs::create_dir(parent)?;
    }
    File::create_new(path).map(BufWriter::new)
}
