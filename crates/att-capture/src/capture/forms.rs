//! Telling the forms of an input apart: folders, archives, viewer folders, code, pipes and single traces.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use att_stream::{Error, ErrorKind};

use super::Capture;
use super::loose::is_code;
use super::traces::holds_trace;
use crate::limits::MAX_ARCHIVE_BYTES;
use crate::listing::totals;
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

/// What an archive and each of its files count as at least, against the bytes that all archives may give.
#[cfg(feature = "archives")]
const ARCHIVE_WEIGHT_BYTES: u64 = 1 << 20;
#[cfg(feature = "archives")]
const MEMBER_WEIGHT_BYTES: u64 = 16 << 10;

const ARCHIVE_ENDINGS: [&str; 8] =
    [".zip", ".tar", ".tgz", ".txz", ".tzst", ".tar.gz", ".tar.xz", ".tar.zst"];

/// The files by which a viewer's folder is known.
const VIEWER_FILES: [&str; 3] = ["filenames.json", "occupancy.json", "code.json"];

impl Capture {
    pub(super) fn add_path(&mut self, path: &Path) -> Result<(), Error> {
        self.other_files.push(path.to_owned());
        let found = path.metadata()?;
        if found.is_dir() {
            let files = store::walk(path, &mut self.problems);
            self.add_tree(path, files, 0)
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
        } else if is_code(plain.head()) {
            self.leftovers.code_files.push(file.path().to_owned());
            Ok(())
        } else if totals::is_table(&file) {
            self.leftovers.tables.push(file);
            Ok(())
        } else if VIEWER_FILES.contains(&&*file.side_name()) {
            self.viewer_files.insert(file.folder().to_owned(), file);
            Ok(())
        } else {
            self.extend(|capture| capture.add_trace_file(&file))
        }
    }

    /// Adds the files below the folder `root`, those of an archive, or buffers.
    pub(super) fn add_tree(
        &mut self,
        root: &Path,
        mut files: Vec<StoredFile>,
        depth: usize,
    ) -> Result<(), Error> {
        let is_litter = |file: &StoredFile| {
            file.path().iter().any(|part| store::is_litter(&part.to_string_lossy()))
        };
        files.retain(|file| file.is_on_disk() || !is_litter(file));
        let first = self.traces.len();
        let mut has_any = self.add_files(&files).is_ok();
        for file in files.iter().filter(|file| VIEWER_FILES.contains(&&*file.side_name())) {
            self.viewer_files.insert(file.folder().to_owned(), file.clone());
            has_any = true;
        }
        let has_code = self.note_stray_code(&files);
        // Beside traces, an archive is mostly what they were unpacked from. It can also be their code.
        let lacks_code = self.traces[first..].iter().any(|trace| !trace.code.has_objects());
        let opens_archives = (!has_any || lacks_code && !has_code) && depth < MAX_ARCHIVE_DEPTH;
        let is_archive = |file: &&StoredFile| {
            ARCHIVE_ENDINGS.iter().any(|ending| file.side_name().ends_with(ending))
        };
        for archive in files.iter().filter(is_archive) {
            if opens_archives {
                has_any |= self.add_inner_archive(archive, depth);
            } else {
                self.pass_over(
                    archive.path(),
                    "an archive, which is opened if it is given by itself".to_owned(),
                );
            }
        }
        if has_any {
            return Ok(());
        }
        let is_table =
            |file: &&StoredFile| file.side_name().ends_with(".csv") && totals::is_table(file);
        let tables = Vec::from_iter(files.iter().filter(is_table).cloned());
        if tables.is_empty() && !has_code {
            return Err(ErrorKind::NoTraces.into());
        }
        self.leftovers.tables.extend(tables);
        self.leftovers.code_trees.extend(has_code.then(|| root.to_owned()));
        Ok(())
    }

    /// Keeps the code in folders without traces, for the traces that turn out to have none. Returns whether there is
    /// any.
    fn note_stray_code(&mut self, files: &[StoredFile]) -> bool {
        let traces = files.iter().filter(|file| names::is_trace(&file.name()));
        let with_traces: HashSet<&Path> = traces.map(StoredFile::folder).collect();
        let is_stray = |file: &&StoredFile| {
            names::is_code(&file.name())
                && !with_traces.contains(file.folder())
                && file.open().is_ok_and(|plain| is_code(plain.head()))
        };
        let before = self.stray_code.len();
        self.stray_code.extend(files.iter().filter(is_stray).cloned());
        self.stray_code.len() > before
    }

    /// Returns whether it held anything of use.
    fn add_inner_archive(&mut self, archive: &StoredFile, depth: usize) -> bool {
        let added = if self.unpacked_bytes > MAX_ARCHIVE_BYTES {
            let cause = format!(
                "it is not opened, since earlier archives have given the limit of {MAX_ARCHIVE_BYTES} bytes"
            );
            Err(Error::unusable(cause, "give fewer at once", None))
        } else {
            self.add_archive(archive, depth)
        };
        let is_used = added.is_ok();
        let fault = added.err().filter(|error| !matches!(error.kind(), ErrorKind::NoTraces));
        self.problems.extend(fault.map(|error| error.with_path(archive.path())));
        is_used
    }

    /// Adds the traces among the files of a tree. Those in memory are kept, as files on disk are.
    fn add_files(&mut self, files: &[StoredFile]) -> Result<(), Error> {
        let buffers = Vec::from_iter(files.iter().filter(|file| !file.is_on_disk()).cloned());
        self.shelve(&buffers);
        self.extend(|capture| capture.add_traces_among(files))
    }

    #[cfg(feature = "archives")]
    fn add_archive(&mut self, file: &StoredFile, depth: usize) -> Result<(), Error> {
        if file.is_on_disk() {
            self.other_files.push(file.path().to_owned());
        }
        let unpacked = archive::unpack(file)?;
        self.problems.extend(unpacked.problems);
        let weight =
            |file: &StoredFile| file.length().ok().flatten().unwrap_or(0).max(MEMBER_WEIGHT_BYTES);
        self.unpacked_bytes +=
            ARCHIVE_WEIGHT_BYTES + unpacked.files.iter().map(weight).sum::<u64>();
        self.add_tree(file.path(), unpacked.files, depth + 1)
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
