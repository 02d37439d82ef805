//! Where a capture's files are: on disk or in memory. Nothing else here knows a file system.

#[cfg(feature = "archives")]
pub(crate) mod archive;
mod folder;
mod foreign;
pub(crate) mod names;
mod plain;
pub(crate) mod spool;

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use walkdir::{DirEntry, WalkDir};

use crate::limits::{MAX_BUFFERED_BYTES, MAX_FILE_BYTES, MAX_TRACES};
use att_stream::Error;
use att_stream::{BadCompression, CodeFile};
pub(crate) use folder::{Folder, Shelf};
pub(crate) use plain::Plain;

/// Tells a folder or file from all others of a capture.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// With every link resolved.
    Disk(PathBuf),
    Memory(PathBuf),
}

impl Place {
    /// The files directly in this folder, in order, each with a path that starts with `spelling`. A
    /// folder in memory has only those that are added to it.
    pub(crate) fn list(&self, spelling: &Path) -> Vec<StoredFile> {
        let Self::Disk(folder) = self else { return Vec::new() };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> =
            entries.map(|entry| spelling.join(entry.file_name())).collect();
        paths.sort();
        paths.into_iter().filter(|path| path.is_file()).map(StoredFile::on_disk).collect()
    }
}

/// A file of a capture.
#[derive(Clone)]
pub(crate) struct StoredFile {
    path: PathBuf,
    /// `None` if it is on disk.
    bytes: Option<Bytes>,
    /// When the file that a buffer was taken from was last changed.
    modified: Option<SystemTime>,
    /// Whether it is from an archive whose checksum is wrong.
    is_in_doubt: bool,
    /// The archive that it is from.
    archive: Option<Arc<Path>>,
}

impl StoredFile {
    /// The file at `path`.
    pub(crate) fn on_disk(path: PathBuf) -> Self {
        Self { path, bytes: None, modified: None, is_in_doubt: false, archive: None }
    }

    /// A buffer that goes by `path`.
    pub(crate) fn in_memory(path: PathBuf, bytes: Bytes) -> Self {
        Self { path, bytes: Some(bytes), modified: None, is_in_doubt: false, archive: None }
    }

    /// Says that a buffer is a file of `archive`, which was last changed at that time.
    #[cfg(feature = "archives")]
    pub(crate) fn unpacked_from(self, archive: Arc<Path>, modified: Option<SystemTime>) -> Self {
        Self { archive: Some(archive), modified, ..self }
    }

    /// Whether both are on disk, or both in one archive, or both mere buffers.
    pub(crate) fn shares_store_with(&self, other: &Self) -> bool {
        self.is_on_disk() == other.is_on_disk() && self.archive == other.archive
    }

    /// Has every reader of a buffer fail once it has given all bytes, so that nothing calls them sound.
    #[cfg(feature = "archives")]
    pub(crate) fn in_doubt(self) -> Self {
        Self { is_in_doubt: true, ..self }
    }

    /// When it was last changed. A pipe or a mere buffer has no such time.
    pub(crate) fn modified(&self) -> Option<SystemTime> {
        if !self.is_on_disk() {
            return self.modified;
        }
        self.path.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()
    }

    /// Its path, or the name that it was given.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The last part of that.
    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether it is no buffer.
    pub(crate) fn is_on_disk(&self) -> bool {
        self.bytes.is_none()
    }

    /// The name by which it is looked up as a side file.
    pub(crate) fn side_name(&self) -> String {
        names::side_name(&self.name())
    }

    /// The file that it leads to, if it is a link.
    pub(crate) fn link_target(&self) -> Option<Self> {
        let is_link = self.is_on_disk() && self.path.is_symlink();
        is_link.then(|| fs::canonicalize(&self.path).ok().map(Self::on_disk)).flatten()
    }

    /// The folder that it is in, as its path spells it.
    pub(crate) fn folder(&self) -> &Path {
        let parent = self.path.parent().filter(|parent| !parent.as_os_str().is_empty());
        parent.unwrap_or(Path::new("."))
    }

    pub(crate) fn folder_place(&self) -> Place {
        self.place_of(self.folder())
    }

    pub(crate) fn place(&self) -> Place {
        self.place_of(&self.path)
    }

    fn place_of(&self, path: &Path) -> Place {
        match self.bytes {
            Some(_) => Place::Memory(path.to_owned()),
            None => Place::Disk(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())),
        }
    }

    /// Its length as it is stored. A pipe has none.
    ///
    /// # Errors
    ///
    /// Fails if it does not exist.
    pub(crate) fn length(&self) -> io::Result<Option<u64>> {
        match &self.bytes {
            Some(bytes) => Ok(Some(bytes.len() as u64)),
            None => self.path.metadata().map(|found| found.is_file().then_some(found.len())),
        }
    }

    /// Its bytes as they are stored.
    pub(crate) fn source(&self) -> io::Result<Box<dyn Read + Send>> {
        match &self.bytes {
            Some(bytes) if self.is_in_doubt => {
                let cause =
                    io::Error::other("the checksum of its archive is wrong, so it may be damaged");
                let error = BadCompression { byte_offset: bytes.len() as u64, cause };
                Ok(Box::new(
                    Cursor::new(bytes.clone())
                        .chain(plain::Deferred(Some(io::Error::other(error)))),
                ))
            }
            Some(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            None => Ok(Box::new(File::open(&self.path)?)),
        }
    }

    pub(crate) fn open(&self) -> Result<Plain, Error> {
        Plain::new(self.source()?)
    }

    /// Its contents, without compression.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be opened.
    pub(crate) fn reader(&self) -> Result<Plain, Error> {
        self.open().map_err(|error| error.with_path(&self.path))
    }

    /// All its contents, without compression.
    ///
    /// A file on disk is copied rather than mapped. If a mapped file shrinks, the next access kills the
    /// process, and that may be someone else's.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read, or is larger than the [limits](crate::limits) allow.
    pub(crate) fn read_whole(&self) -> Result<Bytes, Error> {
        let read = || {
            let length = self.length()?;
            let plain = self.open()?;
            match (&self.bytes, length) {
                (Some(bytes), _) if !plain.is_compressed() => Ok(bytes.clone()),
                (_, Some(length)) if !plain.is_compressed() => {
                    Ok(read_exactly(plain, length)?.into())
                }
                _ => read_all(plain).map(Bytes::from),
            }
        };
        read().map_err(|error| error.with_path(&self.path))
    }

    /// The same as text, which has a lower limit.
    ///
    /// # Errors
    ///
    /// As [`read_whole`](Self::read_whole).
    pub(crate) fn read_text(&self) -> Result<String, Error> {
        let bytes = self.open().and_then(read_all).map_err(|error| error.with_path(&self.path))?;
        Ok(crate::text::decode(&bytes))
    }
}

impl CodeFile for StoredFile {
    fn path(&self) -> &Path {
        self.path()
    }

    fn is_on_disk(&self) -> bool {
        self.is_on_disk()
    }

    fn read_whole(&self) -> Result<Bytes, Error> {
        self.read_whole()
    }
}

impl fmt::Debug for StoredFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

fn read_exactly(reader: impl Read, length: u64) -> io::Result<Vec<u8>> {
    if length > MAX_FILE_BYTES {
        return Err(too_large(MAX_FILE_BYTES));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    let read = reader.take(length).read_to_end(&mut bytes)?;
    if (read as u64) < length {
        let message =
            format!("the file shrank from {length} bytes while it was read, at byte {read}");
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
    }
    Ok(bytes)
}

/// Reads something whose length is not known.
pub(crate) fn read_all(reader: Plain) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match reader.take(MAX_BUFFERED_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=MAX_BUFFERED_BYTES => Ok(bytes),
        _ => Err(too_large(MAX_BUFFERED_BYTES).into()),
    }
}

pub(crate) fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("more than the limit of {limit} bytes"))
}

/// Whether a file or folder with this name is no part of any capture. macOS leaves a twin with resource
/// data for each file in an archive, and `att` a folder of unfinished output if it is killed.
pub(crate) fn is_litter(name: &str) -> bool {
    name.starts_with("._")
        || name.starts_with(".att-unfinished-")
        || name == "__MACOSX"
        || name == ".git"
}

/// The files below a folder on disk, in order. Those that links lead to come last, so that a trace which
/// can be reached in both ways goes by its own name.
pub(crate) fn walk(folder: &Path, problems: &mut Vec<Error>) -> Vec<StoredFile> {
    /// Far more than traces and what lies beside them can be.
    const MAX_FILES: usize = 4 * MAX_TRACES;

    let root = fs::canonicalize(folder).unwrap_or_default();
    let mut files = Vec::new();
    let mut links = Vec::new();
    let mut trees = VecDeque::from([folder.to_owned()]);
    // Each folder is walked once, however many links lead to it.
    let mut seen = HashSet::new();
    while let Some(tree) = trees.pop_front() {
        let is_wanted = |entry: &DirEntry| {
            let is_folder = entry.depth() == 0 || entry.file_type().is_dir();
            (entry.depth() == 0 || !is_litter(&entry.file_name().to_string_lossy()))
                && (!is_folder
                    || fs::canonicalize(entry.path()).map_or(true, |real| seen.insert(real)))
        };
        for entry in WalkDir::new(tree).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            if files.len() + links.len() == MAX_FILES {
                let cause =
                    io::Error::other(format!("only the first {MAX_FILES} files are looked at"));
                problems.push(Error::at(folder, cause));
                trees.clear();
                break;
            }
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    files.push(StoredFile::on_disk(entry.into_path()))
                }
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() => {
                    match fs::canonicalize(entry.path()) {
                        Ok(real) if real.is_file() => {
                            links.push(StoredFile::on_disk(entry.into_path()))
                        }
                        // A link upward would take in all that lies around the folder.
                        Ok(real) if real.is_dir() && !root.starts_with(&real) => {
                            trees.push_back(entry.into_path())
                        }
                        Err(_) if names::is_trace(&entry.file_name().to_string_lossy()) => {
                            problems.push(Error::at(entry.path(), dead_link(entry.path())));
                        }
                        _ => {}
                    }
                }
                Ok(_) => {}
                Err(error) => problems.push(Error::at(folder, io::Error::from(error))),
            }
        }
    }
    files.extend(links);
    files
}

fn dead_link(path: &Path) -> Error {
    let target = fs::read_link(path).unwrap_or_default();
    let cause = format!("it is a link to {}, which is not there", target.display());
    Error::unusable(cause, "put the trace back, or remove the link", None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_is_an_error() {
        let error = read_exactly(&[0; 100][..], 4096).unwrap_err();
        assert!(
            error.to_string().contains("shrank from 4096 bytes while it was read, at byte 100")
        );
    }
}
