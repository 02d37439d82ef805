//! Telling that a trace is in a capture twice.
//!
//! A file is a copy of another if both have the same contents and it [got there by accident](is_stray_twin), unless
//! their names say that they are of different processes, GPUs, engines or dispatches. An idle engine can write the
//! same few bytes as the next.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use crate::store::names::{self, TraceName};
use crate::store::{Place, Plain, StoredFile};

#[derive(Debug)]
struct KnownFile {
    file: StoredFile,
    name: TraceName,
    /// Without compression, if it has none.
    length: Option<u64>,
}

impl KnownFile {
    fn may_be(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
            one.zip(other).is_none_or(|(one, other)| one == other)
        }
        let series =
            |file: &Self| Some(file.name.series.clone()).filter(|series| !series.is_empty());
        agree(self.length, other.length)
            && agree(self.name.prefix.as_ref(), other.name.prefix.as_ref())
            && agree(self.name.agent, other.name.agent)
            && agree(self.name.engine, other.name.engine)
            && agree(series(self), series(other))
    }
}

/// The trace files so far.
#[derive(Debug, Default)]
pub(super) struct Copies {
    /// The path under which each file on disk was first met.
    paths: HashMap<Place, PathBuf>,
    /// By the digest of their first bytes, and then by their dispatch.
    files: HashMap<[u8; 16], BTreeMap<Option<u64>, Vec<KnownFile>>>,
}

impl Copies {
    /// Notes `file`, which has been opened as `plain`. Returns the path of an earlier one that it is a copy of.
    pub(super) fn original_of(&mut self, file: &StoredFile, plain: &Plain) -> Option<PathBuf> {
        if file.is_on_disk() {
            let place = file.place();
            if let Some(path) = self.paths.get(&place) {
                return Some(path.clone());
            }
            self.paths.insert(place, file.path().to_owned());
        }
        let length = file.length().ok().flatten().filter(|_| !plain.is_compressed());
        let new = KnownFile { file: file.clone(), name: TraceName::parse(&file.name()), length };
        let dispatch = new.name.dispatch;
        let alike = self.files.entry(md5::compute(plain.head()).0).or_default();
        let candidates: Vec<&Vec<KnownFile>> = match dispatch {
            Some(_) => [dispatch, None].iter().filter_map(|number| alike.get(number)).collect(),
            None => alike.values().collect(),
        };
        let is_original = |known: &&KnownFile| {
            // A file that cannot be read stays in the capture, whose decode then says why.
            known.may_be(&new)
                && is_stray_twin(&known.file, file)
                && have_same_contents(&known.file, file).unwrap_or(false)
        };
        let original = candidates
            .into_iter()
            .flatten()
            .find(is_original)
            .map(|known| known.file.path().to_owned());
        if original.is_none() {
            alike.entry(dispatch).or_default().push(new);
        }
        original
    }

    /// The files on disk, with every link resolved.
    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.keys().map(|(Place::Disk(path) | Place::Memory(path))| path)
    }
}

/// Whether two files with the same contents are one that was packed, linked, downloaded again or duplicated. Those that
/// someone has put under two names of their own choosing are meant as two runs.
pub(super) fn is_stray_twin(one: &StoredFile, other: &StoredFile) -> bool {
    if !one.shares_store_with(other) {
        return true;
    }
    let unmarked = |file: &StoredFile| {
        let (Place::Disk(folder) | Place::Memory(folder)) = file.folder_place();
        let parts = folder
            .iter()
            .map(|part| names::without_copy_number(&part.to_string_lossy()).to_owned());
        (Vec::from_iter(parts), TraceName::parse(&file.name()).stem)
    };
    unmarked(one) == unmarked(other)
        || one.is_on_disk() && same_file::is_same_file(one.path(), other.path()).unwrap_or(false)
}

pub(super) fn have_same_contents(one: &StoredFile, other: &StoredFile) -> io::Result<bool> {
    let open = |file: &StoredFile| file.open().map(BufReader::new).map_err(io::Error::other);
    let mut one = open(one)?;
    let mut other = open(other)?;
    loop {
        let own = one.fill_buf()?;
        let others = other.fill_buf()?;
        let length = own.len().min(others.len());
        if length == 0 || own[..length] != others[..length] {
            return Ok(own.is_empty() && others.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}
