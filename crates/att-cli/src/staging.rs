//! Writing files so that they appear whole or not at all, and never in place of an input.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{self, Path, PathBuf};

use clap::Args;
use same_file::Handle;
use tempfile::TempDir;

use crate::interrupt;
use crate::outcome::{Failure, Outcome};

#[derive(Debug, Args)]
pub(crate) struct OutputPath {
    /// Where to write, or - for standard output
    #[arg(short, long, value_name = "PATH")]
    pub(crate) output: PathBuf,
    /// Replace what is already there, unless that is an input or a folder with other files
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OutputShape {
    /// The output is a file. Others that are staged go beside it.
    File,
    Folder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Text,
    Binary,
}

/// A hidden folder beside the destination, in which output is put together.
pub(crate) struct Staging<'a> {
    destination: &'a OutputPath,
    /// The canonical paths of the files that the command reads.
    inputs: HashSet<PathBuf>,
    /// Where the staged entries will go.
    target: PathBuf,
    folder: TempDir,
}

impl OutputPath {
    pub(crate) fn is_standard_output(&self) -> bool {
        self.output.as_os_str() == "-"
    }

    /// Lets `write` fill one file, which appears only if that succeeds. Standard output gets it at once.
    pub(crate) fn write_file<T>(
        &self,
        content: Content,
        inputs: &[PathBuf],
        standard_output: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> Outcome<T>,
    ) -> Outcome<T> {
        if self.is_standard_output() {
            if content == Content::Binary && io::stdout().is_terminal() {
                return Err(Failure::unusable("the output is binary; send it to a file or a pipe"));
            }
            return write(standard_output);
        }
        let staging = self.stage(OutputShape::File, inputs)?;
        let file = File::create_new(staging.file_path()).map_err(|error| self.failed(error))?;
        let mut file = BufWriter::new(file);
        let result = write(&mut file)?;
        file.flush().map_err(|error| self.failed(error))?;
        drop(file);
        staging.commit()?;
        Ok(result)
    }

    /// `inputs` are the files that must not be replaced.
    pub(crate) fn stage(&self, shape: OutputShape, inputs: &[PathBuf]) -> Outcome<Staging<'_>> {
        let path = &self.output;
        let inputs = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        self.check(shape, &inputs)?;
        let parent =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // The error of making the staging folder would name that folder, which means nothing to the user.
        parent.metadata().map_err(|error| self.failed(error))?;
        let target = if shape == OutputShape::File { parent } else { path };
        let mut unfinished = interrupt::unfinished();
        let folder = tempfile::Builder::new()
            .prefix(".att-unfinished-")
            .tempdir_in(if target.is_dir() { target } else { parent })
            .map_err(|error| self.failed(error))?;
        *unfinished = Some(folder.path().to_owned());
        Ok(Staging { destination: self, inputs, target: target.to_owned(), folder })
    }

    /// Refuses what can be refused before any work is done.
    fn check(&self, shape: OutputShape, inputs: &HashSet<PathBuf>) -> Outcome<()> {
        let path = &self.output;
        let refuse = |reason: &str| Err(Failure::unusable(format!("{}: {reason}", path.display())));
        let names_folder = path.is_dir() || path.to_string_lossy().ends_with(path::is_separator);
        let is_empty_folder = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        if self.is_standard_output() {
            refuse("this output is a folder, which standard output cannot take")
        } else if shape == OutputShape::File && names_folder {
            refuse("this output is one file, so give a file's name rather than a folder's")
        } else if path.exists() && !path.is_dir() && !path.is_file() {
            refuse("not a regular file")
        } else if is_input(path, inputs) {
            Err(would_lose_input(path))
        } else if path.symlink_metadata().is_ok() && !self.force && !is_empty_folder {
            Err(exists(path))
        } else {
            Ok(())
        }
    }

    /// Names the output in an error of writing it.
    pub(crate) fn explain(&self, error: att_query::Error) -> Failure {
        match error.output_error() {
            Some(cause) if !self.is_standard_output() => {
                Failure::unusable(format!("cannot write {}: {cause}", self.output.display()))
            }
            _ => error.into(),
        }
    }

    pub(crate) fn failed(&self, error: io::Error) -> Failure {
        match self.is_standard_output() {
            true => error.into(),
            false => Failure::unusable(format!("cannot write {}: {error}", self.output.display())),
        }
    }
}

fn exists(path: &Path) -> Failure {
    Failure::unusable(format!("{} exists; add --force to replace it", path.display()))
}

fn would_lose_input(path: &Path) -> Failure {
    Failure::unusable(format!("{} is an input, so it is not replaced", path.display()))
}

fn is_input(path: &Path, inputs: &HashSet<PathBuf>) -> bool {
    let is_redirected = || Some(Handle::from_path(path).ok()? == Handle::stdin().ok()?);
    path.is_file()
        && (path.canonicalize().is_ok_and(|path| inputs.contains(&path))
            || is_redirected().unwrap_or(false))
}

pub(crate) fn have_same_contents(one: &Path, other: &Path) -> bool {
    let length = |path: &Path| Some(path.metadata().ok().filter(fs::Metadata::is_file)?.len());
    length(one).is_some()
        && length(one) == length(other)
        && fs::read(one).is_ok_and(|bytes| fs::read(other).is_ok_and(|other| bytes == other))
}

/// A staged file or folder, and its place.
struct Move {
    from: PathBuf,
    to: PathBuf,
}

impl Staging<'_> {
    /// The folder to write into.
    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The folder in which the staged entries will be.
    pub(crate) fn target(&self) -> &Path {
        &self.target
    }

    /// Where the output of [`OutputShape::File`] is staged.
    pub(crate) fn file_path(&self) -> PathBuf {
        self.path().join(self.destination.output.file_name().unwrap_or_default())
    }

    /// Moves the staged entries into place, unless any of them would destroy something.
    pub(crate) fn commit(self) -> Outcome<()> {
        let _no_signal = interrupt::unfinished();
        let failed = |error| self.destination.failed(error);
        let mut moves = Vec::new();
        self.plan(self.path(), &self.target, &mut moves)?;
        if self.target.is_file() {
            fs::remove_file(&self.target).map_err(failed)?;
        }
        fs::create_dir_all(&self.target).map_err(failed)?;
        for (index, Move { from, to }) in moves.iter().enumerate() {
            // A folder can neither replace nor be replaced in one step. The old entry goes with ours.
            if from.is_dir() && to.symlink_metadata().is_ok() {
                fs::rename(to, self.path().join(format!(".replaced-{index}"))).map_err(failed)?;
            }
            fs::rename(from, to).map_err(failed)?;
        }
        Ok(())
    }

    /// Lists the moves that put the entries of `staged` into `target`, whose other entries stay.
    fn plan(&self, staged: &Path, target: &Path, moves: &mut Vec<Move>) -> Outcome<()> {
        let failed = |error| self.destination.failed(error);
        for entry in fs::read_dir(staged).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let from = entry.path();
            let to = target.join(entry.file_name());
            if to.symlink_metadata().is_err() {
                moves.push(Move { from, to });
            } else if have_same_contents(&from, &to) {
                continue;
            } else if is_input(&to, &self.inputs) {
                return Err(would_lose_input(&to));
            } else if !self.destination.force {
                return Err(exists(&to));
            } else if !to.is_dir() {
                moves.push(Move { from, to });
            } else if from.is_dir() && !att_export::is_viewer_export(&from).map_err(failed)? {
                self.plan(&from, &to, moves)?;
            } else {
                // Old files in a viewer's folder would pass for part of the new one, so it goes whole.
                self.check_folder_is_ours(&from, &to)?;
                moves.push(Move { from, to });
            }
        }
        Ok(())
    }

    fn check_folder_is_ours(&self, from: &Path, to: &Path) -> Outcome<()> {
        let failed = |error| self.destination.failed(error);
        let canonical = to.canonicalize().map_err(failed)?;
        if self.inputs.iter().any(|input| input.starts_with(&canonical)) {
            return Err(would_lose_input(to));
        }
        let is_empty = fs::read_dir(to).map_err(failed)?.next().is_none();
        if from.is_dir() && (is_empty || att_export::is_viewer_export(to).map_err(failed)?) {
            return Ok(());
        }
        Err(Failure::unusable(format!(
            "{} holds files that att did not write, so it is not replaced; move it, or choose another output",
            to.display()
        )))
    }
}
