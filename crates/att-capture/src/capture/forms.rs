//! Telling the forms of an input apart: folders, archives, viewer folders, code, pipes and single traces.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use att_stream::{Error, ErrorKind, Placement};

use super::Capture;
use super::traces::holds_trace;
#[cfg(feature = "archives")]
use crate::store::archive;
use crate::store::spool::spool;
use crate::store::{self, Plain, StoredFile, names};

/// Without the feature, an archive is a file like any other that is no trace.
#[cfg(not(feature = "archives"))]
mod archive {
    pub(super) fn is_archive(_: &[u8]) -> bool {
        false
    }
}

/// An archive can hold archives, as the artifacts of CI services do, but no deeper than this.
const MAX_ARCHIVE_DEPTH: usize = 2;

/// How many archives of one folder are opened.
const MAX_ARCHIVES: usize = 64;

const ARCHIVE_ENDINGS: [&str; 8] =
    [".zip", ".tar", ".tgz", ".txz", ".tzst", ".tar.gz", ".tar.xz", ".tar.zst"];

/// The files by which a viewer's folder is known.
const VIEWER_FILES: [&str; 3] = ["filenames.json", "occupancy.json", "code.json"];

const ELF_MAGIC: &[u8] = b"\x7fELF";

impl Capture {
    pub(super) fn add_path(&mut self, path: &Path) -> Result<(), Error> {
        self.other_files.push(path.to_owned());
        let found = path.metadata()?;
        if found.is_dir() {
            let files = store::walk(path, &mut self.problems);
            self.add_tree(files, 0)
        } else if found.is_file() {
            self.add_file(StoredFile::on_disk(path.to_owned()))
        } else {
            self.add_stream(&path.display().to_string(), Box::new(File::open(path)?))
        }
    }

    pub(super) fn add_stream(
        &mut self,
        name: &str,
        mut reader: Box<dyn Read + Send>,
    ) -> Result<(), Error> {
        if !self.copies_pipes {
            let plain = Plain::new(reader)?;
            if !archive::is_archive(plain.head()) {
                return self.extend(|capture| capture.add_pipe(Path::new(name), Box::new(plain)));
            }
            reader = Box::new(plain);
        }
        self.add_buffer(&StoredFile::in_memory(name.into(), spool(&mut reader)?))
    }

    pub(super) fn add_buffer(&mut self, file: &StoredFile) -> Result<(), Error> {
        if file.open().is_ok_and(|plain| archive::is_archive(plain.head())) {
            return self.add_archive(file, 0);
        }
        self.shelve(std::slice::from_ref(file));
        if names::is_side_file(&file.path().to_string_lossy()) && !holds_trace(file) {
            return Ok(());
        }
        self.extend(|capture| capture.add_trace_file(file))
    }

    fn add_file(&mut self, file: StoredFile) -> Result<(), Error> {
        let plain = file.reader()?;
        if archive::is_archive(plain.head()) {
            self.add_archive(&file, 0)
        } else if plain.head().starts_with(ELF_MAGIC)
            || att_codeobj::bundle::is_bundle(plain.head())
        {
            self.code_files.push(file.path().to_owned());
            Ok(())
        } else if VIEWER_FILES.contains(&&*file.side_name()) {
            self.viewer_files.insert(file.folder().to_owned(), file);
            Ok(())
        } else {
            self.extend(|capture| capture.add_trace_file(&file))
        }
    }

    /// Gives the traces the inputs that are code, unless they have found those by themselves.
    pub(super) fn add_code_files(&mut self) {
        if self.code_files.is_empty() {
            return;
        }
        let found = HashSet::<PathBuf>::from_iter(self.code_paths().flat_map(Path::canonicalize));
        for path in std::mem::take(&mut self.code_files) {
            if self.traces().is_empty() {
                let error = Error::unusable(
                    "it is code, and not a thread trace",
                    "give the traces too, or use `att disasm`",
                    None,
                );
                self.failures.push(error.with_path(&path));
            } else if !path.canonicalize().is_ok_and(|own| found.contains(&own)) {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let id = name.rsplit_once("code_object_id_").and_then(|(_, id)| id.parse().ok());
                let loaded = self.load_code_object(&path, id.map(Placement::Id));
                self.problems.extend(loaded.err());
            }
        }
    }

    /// Adds the files below a folder, those of an archive, or buffers.
    pub(super) fn add_tree(&mut self, files: Vec<StoredFile>, depth: usize) -> Result<(), Error> {
        let mut has_viewer = false;
        let mut archives = Vec::new();
        for file in &files {
            let name = file.side_name();
            if VIEWER_FILES.contains(&&*name) && !file.path().iter().any(|part| part == "__MACOSX")
            {
                self.viewer_files.insert(file.folder().to_owned(), file.clone());
                has_viewer = true;
            } else if ARCHIVE_ENDINGS.iter().any(|ending| name.ends_with(ending))
                && !name.starts_with("._")
            {
                archives.push(file);
            }
        }
        let mut added = self.add_files(&files);
        if has_viewer
            && added.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::NoTraces))
        {
            added = Ok(());
        }
        // Beside traces, an archive is mostly what they were unpacked from.
        let opens_archives = added.is_err() && depth < MAX_ARCHIVE_DEPTH;
        for (index, archive) in archives.into_iter().enumerate() {
            if !opens_archives || index >= MAX_ARCHIVES {
                self.pass_over(
                    archive.path(),
                    "an archive, which is opened if it is given by itself".to_owned(),
                );
                continue;
            }
            match self.add_archive(archive, depth) {
                Ok(()) => added = Ok(()),
                Err(error) if matches!(error.kind(), ErrorKind::NoTraces) => {}
                Err(error) => self.problems.push(error.with_path(archive.path())),
            }
        }
        added
    }

    /// Adds the traces among the files of a tree. Those in memory are kept, as files on disk are.
    fn add_files(&mut self, files: &[StoredFile]) -> Result<(), Error> {
        let is_litter = |file: &StoredFile| {
            !file.is_on_disk()
                && file.path().iter().any(|part| store::is_litter(&part.to_string_lossy()))
        };
        let files = Vec::from_iter(files.iter().filter(|file| !is_litter(file)).cloned());
        let buffers = Vec::from_iter(files.iter().filter(|file| !file.is_on_disk()).cloned());
        self.shelve(&buffers);
        self.extend(|capture| capture.add_traces_among(&files))
    }

    #[cfg(feature = "archives")]
    fn add_archive(&mut self, file: &StoredFile, depth: usize) -> Result<(), Error> {
        if file.is_on_disk() {
            self.other_files.push(file.path().to_owned());
        }
        let unpacked = archive::unpack(file)?;
        self.problems.extend(unpacked.problems);
        self.add_tree(unpacked.files, depth + 1)
    }

    #[cfg(not(feature = "archives"))]
    fn add_archive(&mut self, _: &StoredFile, _: usize) -> Result<(), Error> {
        Err(Error::unusable(
            "it is an archive",
            "unpack it, or build with the feature `archives`",
            None,
        ))
    }
}
