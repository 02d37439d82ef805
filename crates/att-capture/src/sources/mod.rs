//! Finding the text of the source files that debug information names.
//!
//! Two rules hold for every reader. A text that is no longer the one that ran is withheld. And a capture
//! can name any file of this machine, so only what came with the capture or lies under a root that the
//! user gave goes into an output for others.

mod attached;
mod freshness;
mod text;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use crate::store::StoredFile;
use att_stream::{Code, Pc};
use serde_json::Value;

use crate::store::Folder;
pub use attached::Attached;
pub use text::SourceLines;

/// Once so much text is held, further files are read anew each time.
const MAX_HELD_BYTES: usize = 64 << 20;

/// Who gets to see a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The user, in a terminal or the local viewer, who can read the file anyway.
    ThisMachine,
    /// Whoever is sent a page or folder.
    Others,
}

/// A source file that may be shown.
#[derive(Debug)]
pub struct SourceFile {
    /// Where it was read.
    pub path: PathBuf,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// Why there is no text. Each path is that of the file that was passed over.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    /// There is no such text.
    NotFound,
    /// The line table records another checksum for it.
    OtherChecksum(PathBuf),
    /// The line table has no checksum, and the file was changed after the capture.
    Newer(PathBuf),
    /// It may not go to [others](Audience::Others).
    Private(PathBuf),
}

impl Lack {
    /// Whether the file is there, but has changed since it ran.
    pub fn is_stale(&self) -> bool {
        matches!(self, Self::OtherChecksum(_) | Self::Newer(_))
    }

    /// The reason and the remedy, without the path, which others are not meant to see.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NotFound => {
                "This file was not found. Say where the sources are with --source-root."
            }
            Self::OtherChecksum(_) => {
                "Its text is withheld, because its checksum is not that of the text that was compiled. \
                 Give that version with --source-root."
            }
            Self::Newer(_) => {
                "Its text is withheld, because the file was changed after the capture. If it still is the \
                 text that ran, `touch` the capture's files."
            }
            Self::Private(_) => {
                "This file did not come with the capture, and was left out. To add it, give its folder with \
                 --source-root."
            }
        }
    }

    /// The reason after the path.
    pub fn in_words(&self) -> String {
        match self {
            Self::NotFound => self.reason().to_owned(),
            Self::OtherChecksum(path) | Self::Newer(path) | Self::Private(path) => {
                format!("{}: {}", path.display(), self.reason())
            }
        }
    }
}

type SourceOutcome = Result<Arc<SourceLines>, Lack>;

#[derive(Debug, Default)]
struct Held {
    /// By where they were found.
    files: HashMap<PathBuf, Arc<SourceLines>>,
    bytes: usize,
}

/// What the sources of all dispatches share.
#[derive(Debug, Default)]
pub(crate) struct SourceStore {
    /// Folders under which the sources are on this machine.
    roots: Vec<PathBuf>,
    held: Mutex<Held>,
}

impl SourceStore {
    pub(crate) fn new(roots: Vec<PathBuf>) -> Self {
        Self { roots, held: Mutex::default() }
    }

    /// The files under a root that some end of `path` names, those of the longest end first.
    fn under_roots(&self, path: &str) -> Vec<PathBuf> {
        let parts = Vec::from_iter(parts(path));
        let leads_outside = |part: &&str| *part == ".." || part.contains(':');
        let first = parts.iter().rposition(leads_outside).map_or(0, |last| last + 1);
        let ends = (first..parts.len()).map(|skipped| PathBuf::from_iter(&parts[skipped..]));
        let places = ends.flat_map(|end| self.roots.iter().map(move |root| root.join(&end)));
        places.filter(|place| place.is_file()).collect()
    }

    /// Returns the lines, and whether there was room to hold them.
    fn hold(&self, found: SourceFile) -> (Arc<SourceLines>, bool) {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(lines) = held.files.get(&found.path) {
            return (lines.clone(), true);
        }
        let lines = Arc::new(SourceLines::new(&found.bytes));
        let has_room = held.bytes < MAX_HELD_BYTES;
        if has_room {
            held.bytes += found.bytes.len();
            held.files.insert(found.path, lines.clone());
        }
        (lines, has_room)
    }
}

/// A file that may be the one that the compiler had.
struct Candidate {
    file: StoredFile,
    /// Whether the profiler copied it into the capture.
    is_snapshot: bool,
}

/// Finds the source files of one group of traces: as the copy in its viewer folder, under a root that the
/// caller gave, or where the compiler had them.
#[derive(Default)]
pub struct Sources {
    store: Arc<SourceStore>,
    code: Code,
    /// When the traces were written, if that is known.
    captured: Option<SystemTime>,
    viewer: Option<Folder>,
    /// The tree of `snapshots.json`, with a level for each part of a path.
    snapshots: OnceLock<Value>,
    known: Mutex<HashMap<RecordedFile, SourceOutcome>>,
}

/// The path and the checksum that the compiler recorded.
type RecordedFile = (String, Option<[u8; 16]>);

/// The parts of a path from any system.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !["", "."].contains(part))
}

/// Whether a file that was `found` under a root seems to be another one than the compiler had at `path`. It is if
/// they share only their last name, and that path is of an installed package or still leads to a file.
fn is_namesake(found: &Path, path: &str) -> bool {
    const INSTALLED: [&str; 3] = ["site-packages", "dist-packages", "rocm"];

    let real = found.canonicalize().unwrap_or_default();
    let own_folder = real.parent().and_then(Path::file_name);
    let named_folder = Vec::from_iter(parts(path)).into_iter().nth_back(1);
    if named_folder.is_none_or(|named| own_folder == Some(named.as_ref())) {
        return false;
    }
    let is_elsewhere = Path::new(path).canonicalize().is_ok_and(|exact| exact != real);
    is_elsewhere || parts(path).any(|part| INSTALLED.contains(&part))
}

impl Sources {
    pub(crate) fn new(
        store: Arc<SourceStore>,
        code: Code,
        captured: Option<SystemTime>,
        viewer: Option<Folder>,
    ) -> Self {
        Self { store, code, captured, viewer, ..Self::default() }
    }

    /// When the traces were written, if that is known.
    pub fn captured(&self) -> Option<SystemTime> {
        self.captured
    }

    /// The file that the compiler had at `path` when it made the code at `pc`.
    pub fn read(&self, path: &str, pc: Pc, audience: Audience) -> Result<SourceFile, Lack> {
        let checksum = self.checksum(path, pc);
        let mut lack = Lack::NotFound;
        for candidate in self.candidates(path, checksum.is_some()) {
            match self.admit(&candidate, checksum, audience) {
                Ok(found) => return Ok(found),
                Err(reason) if lack == Lack::NotFound => lack = reason,
                Err(_) => {}
            }
        }
        Err(lack)
    }

    /// The same for this machine, split into lines.
    pub fn lines(&self, path: &str, pc: Pc) -> Result<Arc<SourceLines>, Lack> {
        let key = (path.to_owned(), self.checksum(path, pc));
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = known.get(&key) {
            return outcome.clone();
        }
        let outcome = match self.read(path, pc, Audience::ThisMachine) {
            Ok(found) => match self.store.hold(found) {
                (lines, true) => Ok(lines),
                (lines, false) => return Ok(lines),
            },
            Err(lack) => Err(lack),
        };
        known.insert(key, outcome.clone());
        outcome
    }

    fn checksum(&self, path: &str, pc: Pc) -> Option<[u8; 16]> {
        let (object, _) = self.code.locate(pc)?;
        object.source_checksum(path)
    }

    fn candidates(&self, path: &str, has_checksum: bool) -> Vec<Candidate> {
        let local = |path| Candidate { file: StoredFile::on_disk(path), is_snapshot: false };
        let mut rooted = self.store.under_roots(path);
        // A shorter end can name another file of the same name, which only a checksum would show.
        if !has_checksum {
            rooted.truncate(1);
            rooted.retain(|found| !is_namesake(found, path));
        }
        let snapshot = self.snapshot(path).map(|file| Candidate { file, is_snapshot: true });
        let mut candidates =
            Vec::from_iter(snapshot.into_iter().chain(rooted.into_iter().map(local)));
        candidates.push(local(path.into()));
        candidates
    }

    fn snapshot(&self, path: &str) -> Option<StoredFile> {
        let viewer = self.viewer.as_ref()?;
        let read = || crate::json::read(&viewer.file("snapshots.json")?).ok();
        let tree = self.snapshots.get_or_init(|| read().unwrap_or_default());
        let root = if path.starts_with('/') { tree.get("/")? } else { tree };
        // Writers differ in whether they keep the `.` of a path.
        let leaf = parts(path)
            .try_fold(root, |node, part| node.get(part).or_else(|| node.get(".")?.get(part)))?;
        viewer.file(leaf.as_str()?)
    }

    fn admit(
        &self,
        candidate: &Candidate,
        checksum: Option<[u8; 16]>,
        audience: Audience,
    ) -> Result<SourceFile, Lack> {
        let path = candidate.file.path().to_owned();
        let bytes = text::read(&candidate.file).ok_or(Lack::NotFound)?;
        match checksum {
            Some(checksum) if !freshness::has_checksum(&bytes, checksum) => {
                return Err(Lack::OtherChecksum(path));
            }
            None if self.is_newer(candidate) => return Err(Lack::Newer(path)),
            _ => {}
        }
        if audience == Audience::Others && !self.may_leave(candidate) {
            return Err(Lack::Private(path.canonicalize().unwrap_or(path)));
        }
        Ok(SourceFile { path, bytes })
    }

    /// The profiler writes its copies after the traces, so their age says nothing.
    fn is_newer(&self, candidate: &Candidate) -> bool {
        let times = candidate.file.modified().zip(self.captured);
        !candidate.is_snapshot
            && times.is_some_and(|(modified, captured)| freshness::is_newer(modified, captured))
    }

    /// Links are followed first, since one that came with a capture can lead anywhere.
    fn may_leave(&self, candidate: &Candidate) -> bool {
        let file = &candidate.file;
        if !file.is_on_disk() {
            return true;
        }
        let Ok(real) = file.path().canonicalize() else { return false };
        let holds = |folder: &Path| folder.canonicalize().is_ok_and(|own| real.starts_with(own));
        candidate.is_snapshot && holds(file.folder())
            || self.store.roots.iter().any(|root| holds(root))
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sources").finish_non_exhaustive()
    }
}
