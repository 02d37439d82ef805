//! Telling that a trace is in a capture twice.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use crate::store::Place;
use crate::store::StoredFile;
use crate::store::names::TraceName;

/// The trace files so far.
#[derive(Debug, Default)]
pub(super) struct Copies {
    /// The path under which each file on disk was first met.
    paths: HashMap<Place, PathBuf>,
    /// The first file of each folder with each name, apart from its extensions.
    namesakes: HashMap<(Place, String), StoredFile>,
}

impl Copies {
    /// Notes `file`. Returns the path of an earlier one that is the same file, or that has the same name
    /// and contents but for compression.
    pub(super) fn original_of(&mut self, file: &StoredFile) -> Option<PathBuf> {
        if file.is_on_disk() {
            let place = file.place();
            if let Some(path) = self.paths.get(&place) {
                return Some(path.clone());
            }
            self.paths.insert(place, file.path().to_owned());
        }
        let key = (file.folder_place(), TraceName::parse(&file.name()).stem);
        let namesake = self.namesakes.entry(key).or_insert_with(|| file.clone());
        // A file that cannot be read stays in the capture, whose decode then says why.
        let is_copy =
            namesake.path() != file.path() && have_same_contents(namesake, file).unwrap_or(false);
        is_copy.then(|| namesake.path().to_owned())
    }

    /// The files on disk, with every link resolved.
    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.keys().map(|(Place::Disk(path) | Place::Memory(path))| path)
    }
}

fn have_same_contents(one: &StoredFile, other: &StoredFile) -> io::Result<bool> {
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
