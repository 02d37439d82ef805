//! Finding traces in folders, and the code objects that lie beside them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use att_codeobj::rgp;
use walkdir::{DirEntry, WalkDir};

use super::Trace;
use super::file::Plain;
use super::kernel_list::KernelList;
use super::names::{self, ObjectName, TraceName, file_name};
use crate::code::slot::Slot;
use crate::limits::MAX_TRACES;
use crate::{Code, Error, ErrorKind, Generation};

/// The traces and `.rgp` files below `folder`, by name or, if no name fits, by content.
pub(super) fn search(folder: &Path, problems: &mut Vec<Error>) -> Vec<PathBuf> {
    // macOS leaves a twin with resource data for each file in an archive. `att` leaves a folder of
    // unfinished output if it is killed.
    let is_litter = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_unfinished = name.starts_with(".att-unfinished-");
        entry.depth() > 0
            && (name.starts_with("._") || name == "__MACOSX" || name == ".git" || is_unfinished)
    };
    let (mut named, mut others) = (Vec::new(), Vec::new());
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !is_litter(entry)) {
        match entry.map(DirEntry::into_path) {
            // Links to files count. Links to folders could lead in circles.
            Ok(path) if !path.is_file() => {}
            Ok(path) if names::is_trace(&file_name(&path)) => named.push(path),
            Ok(path) => others.extend((others.len() < MAX_TRACES).then_some(path)),
            Err(error) => problems.push(Error::at(folder, io::Error::from(error))),
        }
        if named.len() == MAX_TRACES {
            let cause = io::Error::other(format!("only the first {MAX_TRACES} traces are read"));
            problems.push(Error::at(folder, cause));
            break;
        }
    }
    if named.is_empty() {
        others.into_iter().filter(|path| holds_trace(path)).collect()
    } else {
        named
    }
}

fn holds_trace(path: &Path) -> bool {
    let plain = File::open(path).map_err(Error::from).and_then(|file| Plain::new(Box::new(file)));
    plain.is_ok_and(|plain| Generation::detect(&plain.head).is_ok() || rgp::is_rgp(&plain.head))
}

/// What one folder holds besides traces.
#[derive(Clone, Debug, Default)]
struct Folder {
    /// The code of each process, by the prefix of its files.
    code: BTreeMap<String, Code>,
    prefixes_with_traces: HashSet<String>,
    /// The names of the traces without their extensions. `att cut` makes that the prefix of their code.
    stems: HashSet<String>,
    /// By their names in lower case.
    kernel_lists: HashMap<String, (PathBuf, Option<KernelList>)>,
}

impl Folder {
    fn read(path: &Path) -> Self {
        let mut folder = Self::default();
        let mut paths: Vec<PathBuf> =
            fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        for path in paths {
            let name = file_name(&path);
            if name.starts_with("._") || !path.is_file() {
                continue;
            } else if let Some(ObjectName { prefix, processor, id }) = ObjectName::parse(&name) {
                let slot = Slot::unread(path, Some(processor));
                folder.code.entry(prefix).or_default().put(id, slot);
            } else if names::is_trace(&name) {
                let name = TraceName::parse(&name);
                folder.prefixes_with_traces.extend(name.prefix);
                folder.stems.insert(name.stem);
            } else if name.to_ascii_lowercase().ends_with("_kernel.txt") {
                folder.kernel_lists.insert(name.to_ascii_lowercase(), (path, None));
            }
        }
        folder
    }

    /// The prefixes whose code the trace with this name may have run.
    fn candidates(&self, name: &TraceName) -> Vec<&str> {
        let mut own = [&name.stem].into_iter().chain(&name.prefix);
        if let Some((prefix, _)) = own.find_map(|prefix| self.code.get_key_value(prefix)) {
            return vec![prefix];
        }
        let shared = self.code.keys().filter(|&prefix| !self.stems.contains(prefix));
        let (claimed, unclaimed): (Vec<&str>, Vec<&str>) = shared
            .map(String::as_str)
            .partition(|&prefix| self.prefixes_with_traces.contains(prefix));
        // A trace without a prefix can be a renamed one of any process.
        if unclaimed.is_empty() && name.prefix.is_none() { claimed } else { unclaimed }
    }
}

/// The folders that have been looked at, and the processes found in them.
#[derive(Clone, Debug, Default)]
pub(super) struct Surroundings {
    folders: HashMap<PathBuf, Folder>,
    processes: HashMap<(PathBuf, Option<String>), usize>,
}

impl Surroundings {
    /// The number of the process whose files are in `place` and start with `prefix`.
    pub(super) fn process(&mut self, place: &Path, prefix: Option<String>) -> usize {
        let next = self.processes.len();
        *self.processes.entry((place.to_owned(), prefix)).or_insert(next)
    }

    /// The code objects and the lists of them that lie beside the traces.
    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        self.folders.values().flat_map(|folder| {
            let lists = folder.kernel_lists.values().map(|(path, _)| path.as_path());
            folder.code.values().flat_map(Code::files).chain(lists)
        })
    }

    /// Fills in what the name of a trace file and the files beside it say.
    pub(super) fn describe(&mut self, trace: &mut Trace, problems: &mut Vec<Error>) {
        let parent = trace.path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let parent = parent.unwrap_or(Path::new("."));
        let place = fs::canonicalize(parent).unwrap_or_else(|_| parent.to_owned());
        let folder = self.folders.entry(place.clone()).or_insert_with(|| Folder::read(parent));
        let mut name = TraceName::parse(&file_name(&trace.path));
        (trace.agent, trace.engine, trace.dispatch_number) =
            (name.agent, name.engine, name.dispatch);

        let list_name = name.kernel_list.as_ref().map(|name| name.to_ascii_lowercase());
        if let Some((path, list)) = list_name.and_then(|name| folder.kernel_lists.get_mut(&name)) {
            let list = list.get_or_insert_with(|| KernelList::read(path, problems)).clone();
            (trace.agent, trace.dispatch_number) = (list.agent, list.dispatch);
            (trace.kernel_name, trace.code) = (list.kernel, list.code);
            // Under MPI each rank is a process.
            let list_name = file_name(path);
            name.prefix = list_name
                .rsplit_once("_rank")
                .and_then(|(_, rest)| Some(rest.split_once('_')?.0.to_owned()));
        } else {
            match folder.candidates(&name)[..] {
                [] => {}
                [prefix] => {
                    trace.code = folder.code[prefix].clone();
                    name.prefix.get_or_insert_with(|| prefix.to_owned());
                }
                _ => problems.push(Error::at(&trace.path, ErrorKind::AmbiguousProcess)),
            }
        }
        trace.process = self.process(&place, name.prefix);
    }
}
