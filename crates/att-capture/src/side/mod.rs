//! What the profiler wrote beside the traces: the GPU, the names of counters, and each dispatch's grid and
//! duration. Each file is read once, and a broken one is only a warning.

mod agents;
#[cfg(feature = "sqlite")]
mod database;
pub(crate) mod kernel_trace;
mod results;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::gpu::Gpu;
use crate::launches::{KernelResources, Launch, LaunchRow, Launches, Observed, UntracedLaunches};
use crate::provenance::Provenance;
use crate::store::StoredFile;
use crate::trace::Trace;
use att_stream::isa::Target;
use att_stream::{Declarations, Declared, Error, Generation, chip};
use serde::Deserialize;

use crate::store::{Folder, Shelf};

/// Without the feature, a database is passed over with a warning.
#[cfg(not(feature = "sqlite"))]
mod database {
    pub(super) fn read(_: &crate::store::StoredFile) -> Result<super::Facts, att_stream::Error> {
        Err(att_stream::Error::unusable(
            "it is a database",
            "build with the feature `sqlite`",
            None,
        ))
    }
}

/// What a database or `results.json` says, or the tables that rocprofv3 writes in its place.
#[derive(Debug, Default)]
struct Facts {
    /// Each with the handle that the names of traces have, if the file gives it.
    gpus: Vec<(Option<u64>, Gpu)>,
    counter_names: Vec<String>,
    launches: Launches,
    /// By their symbols, whether or not they were launched.
    kernels: HashMap<String, Option<KernelResources>>,
}

/// The same, with only the launches that have the number of some trace.
#[derive(Debug, Default)]
struct KeptFacts {
    /// The file that has the launches.
    path: PathBuf,
    gpus: Vec<(Option<u64>, Gpu)>,
    counter_names: Vec<String>,
    rows: HashMap<u64, LaunchRow>,
    kernels: HashMap<String, Option<KernelResources>>,
}

impl Facts {
    fn keep(self, file: Option<&StoredFile>, traced: &HashSet<u64>) -> Arc<KeptFacts> {
        Arc::new(KeptFacts {
            path: file.map(|file| file.path().to_owned()).unwrap_or_default(),
            gpus: self.gpus,
            counter_names: self.counter_names,
            rows: self.launches.rows_of(traced),
            kernels: self.kernels,
        })
    }
}

/// The flaws of the side files that have been read.
#[derive(Debug, Default)]
pub(crate) struct SideWarnings(Mutex<BTreeSet<String>>);

impl SideWarnings {
    fn add(&self, warning: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
    }

    fn tolerate<T: Default>(&self, file: &StoredFile, read: Result<T, Error>) -> T {
        read.unwrap_or_else(|error| {
            let path = file.path().display();
            self.add(format!("{path}: this side file is not used: {}", error.kind()));
            T::default()
        })
    }

    pub(crate) fn all(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

/// The side files of one process.
#[derive(Debug, Default)]
struct ProcessSideFiles {
    /// The databases, or else the `results.json` files.
    results: Vec<Arc<KeptFacts>>,
    tables: Arc<KeptFacts>,
}

/// What side files say about one group of traces.
#[derive(Clone, Debug, Default)]
pub(crate) struct SideFacts {
    /// The database or `results.json`, unless it is of another run.
    results: Option<Arc<KeptFacts>>,
    tables: Arc<KeptFacts>,
    provenance: Arc<Provenance>,
    /// The number in the names of the traces.
    number: Option<u64>,
    pub(crate) viewer: Option<Folder>,
    pub(crate) gpu: Option<Gpu>,
    warnings: Arc<SideWarnings>,
}

impl Declarations for SideFacts {
    fn of_kernel(&self, name: &str) -> Option<Declared> {
        let of_launch = self.row().and_then(|(_, row)| row.declared(name));
        of_launch
            .or_else(|| Some(self.results.as_ref()?.kernels.get(name)?.as_ref()?.declared(None)))
    }
}

impl SideFacts {
    /// The row with the number of the traces, and the file that it is in.
    pub(crate) fn row(&self) -> Option<(&Path, &LaunchRow)> {
        let noted = self
            .provenance
            .launch
            .as_ref()
            .map(|row| (Path::new("the note of a cut or an export"), row));
        let mut all = self.results.iter().chain([&self.tables]);
        noted.or_else(|| all.find_map(|facts| Some((&*facts.path, facts.rows.get(&self.number?)?))))
    }

    /// The launch in that row, if it fits what its trace shows.
    pub(crate) fn launch(&self, trace: &Observed<'_>) -> Option<Launch> {
        let (path, row) = self.row()?;
        // The number is left out, so that thousands of traces give one warning.
        let warn = |reason| {
            format!("{}: the row with a trace's number is not used: {reason}", path.display())
        };
        row.launch_of(trace).map_err(|reason| self.warnings.add(warn(reason))).ok()
    }

    pub(crate) fn target(&self) -> Option<Target> {
        Target::from_name(&self.gpu.as_ref()?.chip)
    }

    pub(crate) fn counter_names(&self) -> Vec<String> {
        #[derive(Default, Deserialize)]
        struct Index {
            counter_names: Option<Vec<String>>,
        }
        let mut names = self.provenance.counter_names.clone();
        if names.is_empty()
            && let Some(results) = &self.results
        {
            names.clone_from(&results.counter_names);
        }
        if names.is_empty()
            && let Some(file) =
                self.viewer.as_ref().and_then(|viewer| viewer.file("filenames.json"))
        {
            let index: Index = self.warnings.tolerate(&file, crate::json::read(&file));
            names = index.counter_names.unwrap_or_default();
        }
        names
    }
}

const DATABASE: &str = "results.db";
const RESULTS: &str = "results.json";
const AGENTS: &str = "agent_info.csv";
pub(crate) const KERNEL_TRACE: &str = "kernel_trace.csv";
const KINDS: [&str; 4] = [DATABASE, RESULTS, AGENTS, KERNEL_TRACE];

/// Finds and reads side files while a capture is opened.
#[derive(Default)]
pub(crate) struct SideFileFinder {
    /// The side files in each folder.
    folders: HashMap<PathBuf, Vec<StoredFile>>,
    processes: HashMap<usize, Arc<ProcessSideFiles>>,
    /// The numbers in the names of each process's traces.
    traced: HashMap<usize, HashSet<u64>>,
    pub(crate) warnings: Arc<SideWarnings>,
    /// The files whose launches are in `untraced`.
    counted: HashSet<PathBuf>,
    pub(crate) untraced: UntracedLaunches,
    /// The files on disk that were found.
    pub(crate) files: Vec<PathBuf>,
}

impl SideFileFinder {
    pub(crate) fn new(traces: &[Trace]) -> Self {
        let mut traced = HashMap::<usize, HashSet<u64>>::new();
        for trace in traces {
            traced.entry(trace.process()).or_default().extend(trace.dispatch_number());
        }
        Self { traced, ..Self::default() }
    }

    pub(crate) fn side_of(
        &mut self,
        trace: &Trace,
        viewer: Option<Folder>,
        shelf: &Shelf,
    ) -> SideFacts {
        if !self.processes.contains_key(&trace.process()) {
            let process = self.read_process(trace, viewer.as_ref(), shelf);
            self.processes.insert(trace.process(), Arc::new(process));
        }
        let process = self.processes[&trace.process()].clone();
        let results = process.results.iter().find(|results| is_of_run(results, trace)).cloned();
        if let (None, [only], Some(agent)) = (&results, &process.results[..], trace.agent())
            && !only.gpus.is_empty()
        {
            let path = only.path.display();
            let cause = format!("it does not know the GPU {agent}, and so is of another run");
            self.warnings
                .add(format!("{path}: this side file is not used for some traces: {cause}"));
        }
        let described = results.as_ref().filter(|facts| !facts.gpus.is_empty());
        SideFacts {
            gpu: trace
                .provenance
                .gpu
                .clone()
                .or_else(|| gpu_of(described.unwrap_or(&process.tables), trace)),
            results,
            tables: process.tables.clone(),
            provenance: trace.provenance.clone(),
            number: trace.dispatch_number(),
            viewer,
            warnings: self.warnings.clone(),
        }
    }

    fn side_files_in(&mut self, folder: &Folder) -> Vec<StoredFile> {
        let list = || {
            let mut files = folder.contents().files;
            files.retain(|file| KINDS.iter().any(|kind| file.side_name().ends_with(kind)));
            files
        };
        self.folders.entry(folder.path.clone()).or_insert_with(list).clone()
    }

    fn read_process(
        &mut self,
        trace: &Trace,
        viewer: Option<&Folder>,
        shelf: &Shelf,
    ) -> ProcessSideFiles {
        /// How many folders beside a viewer's are looked into.
        const MAX_SIBLINGS: usize = 16;

        let mut folders = Vec::from_iter(trace.described_as().map(|file| Folder::of(file, shelf)));
        // rocprofv3 puts its other files beside the viewer's folders, or into a folder for the host.
        if let Some(parent) = viewer.filter(|_| !trace.has_tokens()).and_then(Folder::parent) {
            let siblings = parent
                .contents()
                .folders
                .into_iter()
                .filter(|one| one.file("filenames.json").is_none());
            folders.extend([parent].into_iter().chain(siblings.take(MAX_SIBLINGS)));
        }
        let files = Vec::from_iter(folders.iter().flat_map(|folder| self.side_files_in(folder)));
        let prefix = trace.prefix().filter(|_| trace.has_tokens()).map(str::to_ascii_lowercase);
        let all_of = |kind: &str| {
            let is_own = |file: &&StoredFile| match &prefix {
                Some(prefix) => {
                    [format!("{prefix}_{kind}"), kind.to_owned()].contains(&file.side_name())
                }
                None => file.side_name().ends_with(kind),
            };
            Vec::from_iter(files.iter().filter(is_own).take(MAX_SIBLINGS))
        };
        let found = KINDS.map(all_of);
        let on_disk = found.iter().flatten().filter(|file| file.is_on_disk());
        self.files.extend(on_disk.map(|file| file.path().to_owned()));
        let [databases, json_files, agents, kernel_traces] = found;
        // Tables do not say which run they are of.
        let [agents, kernel_trace] = [agents, kernel_traces]
            .map(|all| all.first().copied().filter(|_| prefix.is_some() || all.len() == 1));

        let traced = self.traced.remove(&trace.process()).unwrap_or_default();
        let mut results = Vec::new();
        let mut has_launches = false;
        // `results.json` can be very large, and says no more than the database.
        for (files, read) in
            [(databases, database::read as fn(&StoredFile) -> _), (json_files, results::read)]
        {
            if results.iter().any(|facts: &Arc<KeptFacts>| !facts.gpus.is_empty()) {
                break;
            }
            for &file in files
                .iter()
                .filter(|_| files.len() == 1 || prefix.is_some() || trace.agent().is_some())
            {
                let facts = self.warnings.tolerate(file, read(file).map(Some));
                let Some(facts) = facts
                    .filter(|facts| files.len() == 1 || knows(&facts.gpus, trace) != Some(false))
                else {
                    continue;
                };
                has_launches |= !facts.launches.is_empty();
                results.push(self.keep(facts, Some(file), &traced));
            }
        }
        let mut tables = Facts::default();
        if let Some(file) = agents {
            let gpus = self.warnings.tolerate(file, agents::read(file));
            tables.gpus = gpus.into_iter().map(|gpu| (None, gpu)).collect();
        }
        if let Some(file) = kernel_trace.filter(|_| !has_launches) {
            let outcome = kernel_trace::read(file, &mut tables.launches);
            match outcome {
                Err(error) if !tables.launches.is_empty() => {
                    let path = file.path().display();
                    self.warnings
                        .add(format!("{path}: this side file is used in part: {}", error.kind()));
                }
                outcome => self.warnings.tolerate(file, outcome),
            }
        }
        ProcessSideFiles { results, tables: self.keep(tables, kernel_trace, &traced) }
    }

    fn keep(
        &mut self,
        facts: Facts,
        file: Option<&StoredFile>,
        traced: &HashSet<u64>,
    ) -> Arc<KeptFacts> {
        // The viewer folders of one run can count as several processes, which share a side file.
        if file.is_some_and(|file| self.counted.insert(file.path().to_owned())) {
            self.untraced.extend(facts.launches.untraced(traced));
        }
        facts.keep(file, traced)
    }
}

/// Whether the GPU of `trace` is among these. `None` unless both sides have handles.
fn knows(gpus: &[(Option<u64>, Gpu)], trace: &Trace) -> Option<bool> {
    let agent = trace.agent()?;
    gpus.iter().filter_map(|&(handle, _)| handle).map(|handle| handle == agent).max()
}

/// The handles of GPUs change from run to run, while the name of the file can stay the same. Without them, only a
/// prefix ties it to a trace.
fn is_of_run(results: &KeptFacts, trace: &Trace) -> bool {
    knows(&results.gpus, trace).unwrap_or(trace.has_tokens() && trace.prefix().is_some())
}

/// The GPU with the trace's handle, or else the only kind that can have written it.
fn gpu_of(facts: &KeptFacts, trace: &Trace) -> Option<Gpu> {
    let generation_of = |gpu: &Gpu| Target::nearest(&gpu.chip).map(chip::generation_of);
    let fits =
        |generation: Option<Generation>| generation.is_some() && generation == trace.generation();
    let possible = Vec::from_iter(facts.gpus.iter().filter(|(_, gpu)| fits(generation_of(gpu))));
    let named = possible.iter().find(|(handle, _)| handle.is_some() && *handle == trace.agent());
    let only =
        possible.first().filter(|(_, first)| possible.iter().all(|(_, other)| other == first));
    named.or(only).map(|(_, gpu)| gpu.clone())
}
