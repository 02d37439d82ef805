//! Writing files so that they appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::Args;
use tempfile::TempDir;

use crate::outcome::{Failure, Outcome};

/// The folder that an interrupt has to remove. It is locked while files move into place.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

#[derive(Debug, Args)]
pub(crate) struct Destination {
    /// Where to write
    #[arg(short, long, value_name = "PATH")]
    pub(crate) output: PathBuf,
    /// Replace what is already there
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// The output is a file. Others that are staged go beside it.
    File,
    Folder,
}

/// A hidden folder beside the destination, in which output is put together.
pub(crate) struct Staging<'a> {
    destination: &'a Destination,
    /// Where the staged entries will go.
    target: PathBuf,
    folder: TempDir,
}

impl Destination {
    pub(crate) fn stage(&self, shape: Shape) -> Outcome<Staging<'_>> {
        let path = &self.output;
        let is_empty_folder = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        if path.symlink_metadata().is_ok()
            && !self.force
            && !(is_empty_folder && shape == Shape::Folder)
        {
            return Err(self.exists(path));
        } else if path.exists()
            && (shape == Shape::File && !path.is_file()
                || shape == Shape::Folder && !path.is_dir() && !path.is_file())
        {
            return Err(Failure::unusable(format!("{}: not a regular file", path.display())));
        }
        let parent =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let target = if shape == Shape::File { parent } else { path };
        let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
        // Without a handler an interrupt leaves only the hidden folder.
        let _ = ctrlc::set_handler(|| {
            let unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
            // The command may still be adding files.
            if let Some(folder) = unfinished.as_ref() {
                let _ = (0..100).find(|_| fs::remove_dir_all(folder).is_ok() || !folder.exists());
            }
            std::process::exit(130);
        });
        let place = if target.is_dir() { target } else { parent };
        let folder = tempfile::Builder::new()
            .prefix(".att-unfinished-")
            .tempdir_in(place)
            .map_err(|error| self.failed(&error))?;
        *unfinished = Some(folder.path().to_owned());
        Ok(Staging { destination: self, target: target.to_owned(), folder })
    }

    fn exists(&self, path: &Path) -> Failure {
        Failure::unusable(format!("{} exists; add --force to replace it", path.display()))
    }

    pub(crate) fn failed(&self, error: &dyn std::error::Error) -> Failure {
        Failure::unusable(format!("cannot write {}: {error}", self.output.display()))
    }
}

impl Staging<'_> {
    /// The folder to write into.
    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Where the output of [`Shape::File`] is staged.
    pub(crate) fn file_path(&self) -> PathBuf {
        self.path().join(self.destination.output.file_name().unwrap_or_default())
    }

    pub(crate) fn create(&self, path: &Path) -> Outcome<BufWriter<File>> {
        let parent = path.parent().filter(|&parent| parent != self.path());
        let file = parent
            .map_or(Ok(()), fs::create_dir)
            .or_else(|error| if parent.is_some_and(Path::is_dir) { Ok(()) } else { Err(error) });
        file.and_then(|()| File::create_new(path))
            .map(BufWriter::new)
            .map_err(|error| self.destination.failed(&error))
    }

    /// Moves the staged entries into place. Other files of an existing folder are left alone.
    pub(crate) fn commit(self) -> Outcome<()> {
        let _no_interrupt = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
        let failed = |error: io::Error| self.destination.failed(&error);
        let mut moves = Vec::new();
        for entry in fs::read_dir(self.path()).map_err(failed)? {
            let from = entry.map_err(failed)?.path();
            let to = self.target.join(from.file_name().unwrap_or_default());
            match to.symlink_metadata() {
                Ok(_) if self.destination.force => moves.push((from, to)),
                Ok(_) if is_same_file(&from, &to) => {}
                Ok(_) => return Err(self.destination.exists(&to)),
                Err(_) => moves.push((from, to)),
            }
        }
        if self.target.is_file() {
            fs::remove_file(&self.target).map_err(failed)?;
        }
        fs::create_dir_all(&self.target).map_err(failed)?;
        for (index, (from, to)) in moves.iter().enumerate() {
            // A folder can neither replace nor be replaced in one step. The old entry goes with ours.
            if to.is_dir() || from.is_dir() && to.symlink_metadata().is_ok() {
                fs::rename(to, self.path().join(format!(".replaced-{index}"))).map_err(failed)?;
            }
            fs::rename(from, to).map_err(failed)?;
        }
        Ok(())
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let [one, other] =
        [one, other].map(|path| File::open(path).and_then(|file| crate::input::map(&file)).ok());
    one.is_some() && one == other
}
