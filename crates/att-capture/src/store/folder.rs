//! A folder on disk or in memory.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::StoredFile;

/// Files in memory, by their paths.
pub(crate) type Shelf = Arc<BTreeMap<PathBuf, StoredFile>>;

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    /// `None` if it is on disk.
    shelf: Option<Shelf>,
}

/// What is directly in a folder, in order.
#[derive(Default)]
pub(crate) struct FolderContents {
    pub(crate) files: Vec<StoredFile>,
    pub(crate) folders: Vec<Folder>,
}

impl Folder {
    /// The folder of `file`, which if it is in memory is on `shelf`.
    pub(crate) fn of(file: &StoredFile, shelf: &Shelf) -> Self {
        match file.is_on_disk() {
            true => Self { path: file.folder().to_owned(), shelf: None },
            false => Self {
                path: file.path().parent().unwrap_or(Path::new("")).to_owned(),
                shelf: Some(shelf.clone()),
            },
        }
    }

    fn at(&self, path: PathBuf) -> Self {
        Self { path, shelf: self.shelf.clone() }
    }

    /// Tells it from all other folders, however its path is spelt.
    pub(crate) fn identity(&self) -> (bool, PathBuf) {
        match self.shelf {
            Some(_) => (false, self.path.clone()),
            None => (true, fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone())),
        }
    }

    /// Its own name, which a path such as `.` does not show.
    pub(crate) fn name(&self) -> String {
        match self.path.file_name() {
            Some(name) => name.to_string_lossy().into_owned(),
            None => {
                self.identity().1.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }

    pub(crate) fn parent(&self) -> Option<Self> {
        let spelt = self.path.file_name().and(self.path.parent());
        match (spelt, &self.shelf) {
            (Some(parent), Some(_)) => Some(self.at(parent.to_owned())),
            (None, Some(_)) => None,
            (Some(parent), None) if parent.as_os_str().is_empty() => Some(self.at(".".into())),
            (Some(parent), None) => Some(self.at(parent.to_owned())),
            (None, None) => Some(self.at(self.identity().1.parent()?.to_owned())),
        }
    }

    /// The file with this name, compressed or not. The name comes from an input, and cannot lead elsewhere.
    pub(crate) fn file(&self, name: &str) -> Option<StoredFile> {
        if Path::new(name).file_name() != Some(name.as_ref()) {
            return None;
        }
        ["", ".gz", ".zst", ".xz"].iter().find_map(|ending| {
            let path = self.path.join(format!("{name}{ending}"));
            match &self.shelf {
                Some(shelf) => shelf.get(&path).cloned(),
                None => path.is_file().then(|| StoredFile::on_disk(path)),
            }
        })
    }

    pub(crate) fn contents(&self) -> FolderContents {
        let mut contents = FolderContents::default();
        let Some(shelf) = &self.shelf else {
            let mut entries =
                Vec::from_iter(fs::read_dir(&self.path).into_iter().flatten().flatten());
            entries.sort_by_key(fs::DirEntry::file_name);
            for entry in entries {
                let kind = entry.file_type().ok().filter(|kind| !kind.is_symlink());
                match kind.or_else(|| Some(entry.path().metadata().ok()?.file_type())) {
                    Some(kind) if kind.is_dir() => contents.folders.push(self.at(entry.path())),
                    Some(kind) if kind.is_file() => {
                        contents.files.push(StoredFile::on_disk(entry.path()))
                    }
                    _ => {}
                }
            }
            return contents;
        };
        for (path, file) in shelf.range::<Path, _>((Bound::Excluded(&*self.path), Bound::Unbounded))
        {
            let Ok(within) = path.strip_prefix(&self.path) else { break };
            let first = self.path.join(within.iter().next().unwrap_or_default());
            if first == *path {
                contents.files.push(file.clone());
            } else if contents.folders.last().is_none_or(|last| last.path != first) {
                contents.folders.push(self.at(first));
            }
        }
        contents
    }
}
