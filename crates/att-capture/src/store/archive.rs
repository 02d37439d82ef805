//! Zip and tar archives. Their files go end to end into one nameless temporary file, so no name in an
//! archive can lead anywhere, and nothing is left behind.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Plain;
use super::StoredFile;
use att_stream::Error;

use super::{names, spool};
use crate::limits::{
    ALWAYS_ALLOWED_ARCHIVE_BYTES, MAX_ARCHIVE_BYTES, MAX_ARCHIVE_ENTRIES, MAX_ARCHIVE_RATIO,
};

/// The longest path that is kept, or the longest target of a link.
const MAX_PATH_BYTES: usize = 4096;

/// What the headers of one tar entry may take. The library holds a long name in memory.
const MAX_TAR_HEADER_BYTES: u64 = 1 << 20;

pub(crate) fn is_archive(head: &[u8]) -> bool {
    infer::archive::is_zip(head) || infer::archive::is_tar(head)
}

/// The files of an archive, with paths below its own.
pub(crate) struct Unpacked {
    pub(crate) files: Vec<StoredFile>,
    /// What kept others from being read.
    pub(crate) problems: Vec<Error>,
}

/// Fails only if nothing could be read, or a limit is passed.
pub(crate) fn unpack(archive: &StoredFile) -> Result<Unpacked, Error> {
    let plain = archive.reader()?;
    let size = archive.length()?.unwrap_or(0);
    let mut store = Store {
        spool: BufWriter::new(spool::temporary_file()?),
        length: 0,
        room: size
            .saturating_mul(MAX_ARCHIVE_RATIO)
            .clamp(ALWAYS_ALLOWED_ARCHIVE_BYTES, MAX_ARCHIVE_BYTES),
        entries: 0,
        has_bad_checksum: false,
        files: BTreeMap::new(),
        links: Vec::new(),
        problems: Vec::new(),
    };
    if infer::archive::is_tar(plain.head()) {
        store.add_tar(plain)?;
    } else if archive.is_on_disk() && !plain.is_compressed() {
        store.add_zip(BufReader::new(File::open(archive.path())?))?;
    } else {
        store.add_zip(Cursor::new(archive.read_whole()?))?;
    }
    store.finish(archive)
}

#[derive(Clone)]
struct ArchiveMember {
    /// Where it is in the spool.
    bytes: Range<u64>,
    modified: Option<SystemTime>,
}

struct Store {
    spool: BufWriter<File>,
    length: u64,
    /// How long the spool may become.
    room: u64,
    entries: usize,
    /// Then any of its files can be damaged.
    has_bad_checksum: bool,
    files: BTreeMap<PathBuf, ArchiveMember>,
    /// Each with its target, both from the archive's root.
    links: Vec<(PathBuf, PathBuf)>,
    /// Each with the entry at fault.
    problems: Vec<(PathBuf, Error)>,
}

fn past_limit(what: String) -> Error {
    Error::unusable(
        format!("the archive has more than {what}"),
        "unpack the part that you need yourself",
        None,
    )
}

fn damaged(cause: impl std::fmt::Display, byte_offset: Option<u64>) -> Error {
    let place = byte_offset.map(|offset| format!(" at byte {offset}")).unwrap_or_default();
    Error::unusable(
        format!("the archive cannot be read{place}: {cause}"),
        "copy it again, or unpack it yourself",
        byte_offset,
    )
}

/// A path from an archive, which cannot lead above the root.
fn contained(path: &Path) -> PathBuf {
    let mut within = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => within.push(name),
            Component::ParentDir => drop(within.pop()),
            _ => {}
        }
    }
    within
}

/// Archives that are built to be reproducible give every entry the time 0.
fn time_of(header: &tar::Header) -> Option<SystemTime> {
    let seconds = header.mtime().ok().filter(|&seconds| seconds > 0)?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}

/// A zip archive has the time in UTC only in an extension. Its usual field is a local time without its zone, of
/// which this takes the latest meaning.
fn time_of_zipped(entry: &zip::read::ZipFile<'_, impl Read>) -> Option<SystemTime> {
    /// How far the westernmost zone is behind UTC.
    const MOST_BEHIND_SECONDS: i64 = 12 * 3600;
    /// What archives that are built to be reproducible give every entry.
    const NO_YEAR: u16 = 1980;

    let extended = entry.extra_data_fields().find_map(|field| match field {
        zip::ExtraField::ExtendedTimestamp(times) => times.mod_time().map(i64::from),
        _ => None,
    });
    let local = || {
        let stated = entry.last_modified().filter(|stated| stated.year() > NO_YEAR)?;
        Some(
            time::PrimitiveDateTime::try_from(stated).ok()?.as_utc().unix_timestamp()
                + MOST_BEHIND_SECONDS,
        )
    };
    SystemTime::UNIX_EPOCH
        .checked_add(Duration::from_secs(extended.or_else(local)?.try_into().ok()?))
}

impl Store {
    fn admit(&mut self, entries: usize, bytes: u64) -> Result<(), Error> {
        self.entries += entries;
        if self.entries > MAX_ARCHIVE_ENTRIES {
            Err(past_limit(format!("{MAX_ARCHIVE_ENTRIES} entries, which is the limit")))
        } else if self.length.saturating_add(bytes) > self.room {
            Err(past_limit(format!("{} bytes, which is the limit for one of its size", self.room)))
        } else {
            Ok(())
        }
    }

    /// Keeps what can be read of an entry. Returns what stopped it, other than a failure of the spool.
    fn add_file(
        &mut self,
        path: PathBuf,
        modified: Option<SystemTime>,
        mut contents: impl Read,
    ) -> Result<Option<io::Error>, Error> {
        let start = self.length;
        let mut buffer = vec![0; 64 << 10];
        let failure = loop {
            match contents.read(&mut buffer) {
                Ok(0) => break None,
                Ok(count) => {
                    // The size that an entry states may be a lie.
                    self.admit(0, count as u64)?;
                    self.spool.write_all(&buffer[..count])?;
                    self.length += count as u64;
                }
                Err(error) => break Some(error),
            }
        };
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return Ok(Some(io::Error::other(format!(
                "a path has more than {MAX_PATH_BYTES} bytes"
            ))));
        }
        self.files.insert(path, ArchiveMember { bytes: start..self.length, modified });
        Ok(failure)
    }

    fn add_link(&mut self, path: PathBuf, target: &Path) {
        if path.as_os_str().len().max(target.as_os_str().len()) <= MAX_PATH_BYTES {
            self.links.push((path, contained(target)));
        }
    }

    fn add_tar(&mut self, plain: Plain) -> Result<(), Error> {
        let allowance = std::cell::Cell::new(MAX_TAR_HEADER_BYTES);
        let mut archive = tar::Archive::new(Rationed { reader: plain, allowance: &allowance });
        let mut position = 0;
        for entry in archive.entries()? {
            let mut entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.problems.push((PathBuf::new(), damaged(error, Some(position))));
                    return Ok(());
                }
            };
            self.admit(1, entry.size())?;
            allowance.set(entry.size() + MAX_TAR_HEADER_BYTES);
            position = entry.raw_file_position() + entry.size();
            let path = contained(&entry.path()?);
            let kind = entry.header().entry_type();
            if let Some(target) = entry.link_name()? {
                let base =
                    if kind.is_symlink() { path.parent().unwrap_or(&path) } else { Path::new("") };
                self.add_link(path.clone(), &base.join(target));
            } else if !kind.is_dir() {
                let size = entry.size();
                let start = self.length;
                let failure = self.add_file(path.clone(), time_of(entry.header()), &mut entry)?;
                let cut_short =
                    (self.length - start < size).then(|| io::ErrorKind::UnexpectedEof.into());
                if let Some(error) = failure.or(cut_short) {
                    let offset = entry.raw_file_position() + (self.length - start);
                    self.problems.push((path, damaged(error, Some(offset))));
                    return Ok(());
                }
                allowance.set(MAX_TAR_HEADER_BYTES);
            }
        }

        // The checksum of a compressed archive comes after its last entry, and is checked as it is read.
        let mut rest = archive.into_inner().reader;
        if rest.is_compressed() {
            match io::copy(&mut (&mut rest).take(self.room + 1), &mut io::sink()) {
                Ok(bytes) => self.admit(0, bytes)?,
                Err(error) => {
                    self.has_bad_checksum = true;
                    self.problems.push((PathBuf::new(), damaged(error, Some(position))));
                }
            }
        }
        Ok(())
    }

    fn add_zip(&mut self, reader: impl Read + Seek) -> Result<(), Error> {
        let mut archive = zip::ZipArchive::new(reader).map_err(|error| damaged(error, None))?;
        let stated = archive.decompressed_size().unwrap_or(0);
        self.admit(archive.len(), stated.try_into().unwrap_or(u64::MAX))?;
        for index in 0..archive.len() {
            let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default();
            // Some programs on Windows write its own separator.
            let path = contained(Path::new(&name.replace('\\', "/")));
            let failure = match archive.by_index(index) {
                Ok(entry) if entry.is_dir() => None,
                Ok(entry) if entry.is_symlink() => {
                    let target =
                        io::read_to_string(entry.take(MAX_PATH_BYTES as u64)).unwrap_or_default();
                    self.add_link(path.clone(), &path.with_file_name(target));
                    None
                }
                Ok(entry) => {
                    let offset = entry.header_start();
                    self.add_file(path.clone(), time_of_zipped(&entry), entry)?
                        .map(|error| damaged(error, Some(offset)))
                }
                Err(error) => Some(damaged(error, None)),
            };
            self.problems.extend(failure.map(|error| (path, error)));
        }
        Ok(())
    }

    fn finish(mut self, archive: &StoredFile) -> Result<Unpacked, Error> {
        let root = archive.path();
        let shared_root = std::sync::Arc::<Path>::from(root);
        let packed = archive.modified();
        let bytes = spool::map(&self.spool.into_inner().map_err(io::IntoInnerError::into_error)?)?;
        for (path, target) in self.links {
            // A link to a trace that is there anyway would only make it count twice.
            let is_trace = |path: &Path| path.to_string_lossy().contains(".att");
            match self.files.get(&target) {
                Some(member) if !is_trace(&path) || !is_trace(&target) => {
                    self.files.insert(path, member.clone());
                }
                None if is_trace(&path) => {
                    let cause = "it is a link to a file that is not in the archive";
                    self.problems.push((
                        path,
                        Error::unusable(cause, "pack the files themselves, as `tar -h` does", None),
                    ));
                }
                _ => {}
            }
        }
        let place = |path: &Path| {
            if path.as_os_str().is_empty() { root.to_owned() } else { root.join(path) }
        };
        let file = |(path, member): (PathBuf, ArchiveMember)| {
            let contents = bytes.slice(member.bytes.start as usize..member.bytes.end as usize);
            // No file in an archive is newer than that.
            let modified = member.modified.into_iter().chain(packed).min();
            let file = StoredFile::in_memory(place(&path), contents)
                .unpacked_from(shared_root.clone(), modified);
            if self.has_bad_checksum && names::is_trace(&file.name()) {
                file.in_doubt()
            } else {
                file
            }
        };
        Ok(Unpacked {
            files: self.files.into_iter().map(file).collect(),
            problems: self
                .problems
                .into_iter()
                .map(|(path, error)| error.with_path(place(&path)))
                .collect(),
        })
    }
}

/// A reader that fails once it has given all that it is allowed to.
struct Rationed<'a> {
    reader: Plain,
    allowance: &'a std::cell::Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let rest = self.allowance.get().checked_sub(count as u64);
        self.allowance
            .set(rest.ok_or_else(|| io::Error::other("the header of an entry is too long"))?);
        Ok(count)
    }
}
