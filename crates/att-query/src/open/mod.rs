//! From what the caller gives to a capture: folders, archives, viewer folders, and what lies around them.

#[cfg(feature = "archives")]
mod archive;
pub(crate) mod folder;
pub(crate) mod neighbours;
mod viewers;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use att_decoder::{Capture, Error, ErrorKind, Placement, Plain, StoredFile};

use crate::spool::spool;
use folder::Shelf;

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

/// A capture while it is being put together.
#[derive(Default)]
pub(crate) struct Opening {
    pub(crate) capture: Capture,
    /// The inputs that gave nothing.
    pub(crate) failures: Vec<Error>,
    /// What was wrong with parts of the others.
    pub(crate) problems: Vec<Error>,
    /// What a reader of any report should know.
    pub(crate) notes: Vec<String>,
    pub(crate) shelf: Shelf,
    /// A file of each folder that may be a viewer's, by the path of the folder.
    viewer_files: BTreeMap<PathBuf, StoredFile>,
    /// The inputs that are code, as when a shell has listed all files of a capture.
    code_files: Vec<PathBuf>,
    /// The other files on disk that have been read.
    pub(crate) files: Vec<PathBuf>,
}

impl Opening {
    pub(crate) fn add_path(&mut self, path: &Path, reads_once: bool) -> Result<(), Error> {
        self.files.push(path.to_owned());
        let found = path.metadata()?;
        if found.is_dir() {
            let files = self.capture.walk(path);
            self.add_tree(files, 0)
        } else if found.is_file() {
            self.add_file(StoredFile::on_disk(path.to_owned()))
        } else {
            self.add_reader(&path.display().to_string(), Box::new(File::open(path)?), reads_once)
        }
    }

    pub(crate) fn add_reader(
        &mut self,
        name: &str,
        mut reader: Box<dyn Read + Send>,
        reads_once: bool,
    ) -> Result<(), Error> {
        if reads_once {
            let plain = Plain::new(reader)?;
            if !archive::is_archive(plain.head()) {
                return self.capture.add_reader(name, plain);
            }
            reader = Box::new(plain);
        }
        let bytes = spool(&mut reader)?;
        let file = StoredFile::in_memory(name.into(), bytes.clone());
        match archive::is_archive(file.reader()?.head()) {
            true => self.add_archive(&file, 0),
            false => self.capture.add_bytes(name, bytes),
        }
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
            self.capture.add(file.path())
        }
    }

    /// Gives the traces the inputs that are code, unless they have found those by themselves.
    pub(crate) fn add_code_files(&mut self) {
        let found = HashSet::<PathBuf>::from_iter(
            self.capture.files().iter().flat_map(|path| path.canonicalize()),
        );
        for path in std::mem::take(&mut self.code_files) {
            if self.capture.traces().is_empty() {
                let error = Error::unusable(
                    "it is code, and not a thread trace",
                    "give the traces too, or use `att disasm`",
                    None,
                );
                self.failures.push(error.with_path(&path));
            } else if !path.canonicalize().is_ok_and(|own| found.contains(&own)) {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let id = name.rsplit_once("code_object_id_").and_then(|(_, id)| id.parse().ok());
                self.problems
                    .extend(self.capture.load_code_object(&path, id.map(Placement::Id)).err());
            }
        }
    }

    /// Adds the files below a folder, those of an archive, or buffers.
    pub(crate) fn add_tree(&mut self, files: Vec<StoredFile>, depth: usize) -> Result<(), Error> {
        let mut has_viewer = false;
        let mut archives = Vec::new();
        for file in &files {
            let name = file.side_name();
            if !file.is_on_disk() {
                Arc::make_mut(&mut self.shelf).insert(file.path().to_owned(), file.clone());
            }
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
        let mut added = self.capture.add_files(&files);
        if has_viewer
            && added.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::NoTraces))
        {
            added = Ok(());
        }
        // Beside traces, an archive is mostly what they were unpacked from.
        let opens_archives = added.is_err() && depth < MAX_ARCHIVE_DEPTH;
        for (index, archive) in archives.into_iter().enumerate() {
            if !opens_archives || index >= MAX_ARCHIVES {
                self.capture.pass_over(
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

    #[cfg(feature = "archives")]
    fn add_archive(&mut self, file: &StoredFile, depth: usize) -> Result<(), Error> {
        if file.is_on_disk() {
            self.files.push(file.path().to_owned());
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
