//! The text of source lines, where the files can be had.

use std::collections::HashMap;
use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use att_decoder::{Plain, StoredFile};
use serde_json::Value;

use crate::limits::MAX_SOURCE_BYTES;
use crate::open::folder::Folder;

/// Once so much text is held, further files count as missing.
const MAX_HELD_BYTES: usize = 64 << 20;

/// A source file that has been split into lines once.
#[derive(Default)]
pub(crate) struct SourceFile {
    text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    fn new(bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0.replace('\t', " ");
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(ends).filter(|&start| start < text.len()).collect();
        Self { text, line_starts }
    }

    /// Lines count from 1.
    fn line(&self, number: u32) -> Option<&str> {
        let start = *self.line_starts.get(number.checked_sub(1)? as usize)?;
        self.text[start..].lines().next()
    }
}

#[derive(Default)]
struct Held {
    /// By where they were found.
    files: HashMap<PathBuf, Arc<SourceFile>>,
    bytes: usize,
}

/// What the sources of all dispatches share.
#[derive(Default)]
pub(crate) struct SourceStore {
    /// Folders under which the sources are on this machine.
    roots: Vec<PathBuf>,
    held: Mutex<Held>,
}

impl SourceStore {
    pub(crate) fn new(roots: Vec<PathBuf>) -> Self {
        Self { roots, held: Mutex::default() }
    }
}

/// Finds the source files of one group of traces: under a root that the caller gave, as the copy in its
/// viewer folder, or where the compiler had them.
#[derive(Default)]
pub(crate) struct Sources {
    store: Arc<SourceStore>,
    viewer: Option<Folder>,
    /// The tree of `snapshots.json`, with a level for each part of a path.
    snapshots: OnceLock<Value>,
    /// By the path that the compiler recorded.
    known: Mutex<HashMap<String, Arc<SourceFile>>>,
}

/// The parts of a path from any system.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !["", "."].contains(part))
}

impl Sources {
    pub(crate) fn new(store: Arc<SourceStore>, viewer: Option<Folder>) -> Self {
        Self { store, viewer, ..Self::default() }
    }

    /// The longest end of `path` that names a file under a root.
    fn under_root(&self, path: &str) -> Option<PathBuf> {
        let mut parts = Vec::from_iter(parts(path));
        parts.drain(
            ..parts
                .iter()
                .rposition(|part| *part == ".." || part.contains(':'))
                .map_or(0, |last| last + 1),
        );
        let ends = (0..parts.len()).map(|skipped| PathBuf::from_iter(&parts[skipped..]));
        ends.flat_map(|end| self.store.roots.iter().map(move |root| root.join(&end)))
            .find(|found| found.is_file())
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

    fn find(&self, path: &str) -> StoredFile {
        let given = self.under_root(path).map(StoredFile::on_disk);
        given.or_else(|| self.snapshot(path)).unwrap_or_else(|| StoredFile::on_disk(path.into()))
    }

    /// The contents of the file that the compiler had at `path`, if it is a text of a sensible size.
    pub(crate) fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        read_text(&self.find(path))
    }

    pub(crate) fn file(&self, path: &str) -> Arc<SourceFile> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = known.get(path) {
            return file.clone();
        }
        let found = self.find(path);
        let mut held = self.store.held.lock().unwrap_or_else(PoisonError::into_inner);
        let Held { files, bytes } = &mut *held;
        let file = files.entry(found.path().to_owned()).or_insert_with(|| {
            let text =
                (*bytes < MAX_HELD_BYTES).then(|| read_text(&found)).flatten().unwrap_or_default();
            *bytes += text.len();
            Arc::new(SourceFile::new(&text))
        });
        known.entry(path.to_owned()).or_insert(file.clone()).clone()
    }

    /// The line without the blanks around it.
    pub(crate) fn line(&self, path: &str, number: u32) -> Option<String> {
        Some(self.file(path).line(number)?.trim().to_owned())
    }
}

/// The path comes from an untrusted input, and can be that of a device or of a file under `/proc`.
fn read_text(file: &StoredFile) -> Option<Vec<u8>> {
    file.length().ok()?.filter(|length| (1..=MAX_SOURCE_BYTES).contains(length))?;
    let mut bytes = Vec::new();
    Plain::with_any_contents(file).ok()?.take(MAX_SOURCE_BYTES).read_to_end(&mut bytes).ok()?;
    (!bytes.contains(&0)).then_some(bytes)
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sources").finish_non_exhaustive()
    }
}
