//! What the profiler wrote beside the traces: the GPU, the names of counters, and each dispatch's grid and
//! duration. Each file is read once, and a broken one is only a warning.

mod agents;
#[cfg(feature = "sqlite")]
mod database;
mod results;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use att_decoder::isa::Target;
use att_decoder::{Error, Generation, StoredFile, Trace, chip};
use serde::{Deserialize, Serialize};

use crate::open::folder::{Folder, Shelf};

/// Without the feature, a database is passed over with a warning.
#[cfg(not(feature = "sqlite"))]
mod database {
    pub(super) fn read(_: &att_decoder::StoredFile) -> Result<super::Facts, att_decoder::Error> {
        Err(att_decoder::Error::unusable(
            "it is a database",
            "build with the feature `sqlite`",
            None,
        ))
    }
}

/// A GPU, as a side file describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gpu {
    /// Its chip, such as `gfx942`.
    pub chip: String,
    /// What it is sold as.
    pub product: Option<String>,
    /// Its compute units.
    pub compute_units: Option<u32>,
    /// Their SIMDs.
    pub simds: Option<u32>,
    /// Its highest shader clock. It mostly runs slower.
    pub max_clock_mhz: Option<u32>,
}

/// A dispatch as the profiler's kernel trace has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Launch {
    /// How long it took on the whole GPU.
    pub duration_nanoseconds: u64,
    /// Work-items in x, y and z.
    pub grid: [u64; 3],
    /// Work-items of one workgroup in x, y and z.
    pub workgroup: [u32; 3],
}

/// What the side files of one process say.
#[derive(Debug, Default)]
struct Facts {
    /// Each with the handle that the names of traces have, if the file gives it.
    gpus: Vec<(Option<u64>, Gpu)>,
    counter_names: Vec<String>,
    /// By the number of the dispatch.
    launches: HashMap<u64, Launch>,
}

/// The flaws of the side files that have been read.
#[derive(Debug, Default)]
pub(crate) struct Warnings(Mutex<BTreeSet<String>>);

impl Warnings {
    fn tolerate<T: Default>(&self, file: &StoredFile, read: Result<T, Error>) -> T {
        read.unwrap_or_else(|error| {
            let warning =
                format!("{}: this side file is not used: {}", file.path().display(), error.kind());
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
            T::default()
        })
    }

    pub(crate) fn all(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

/// The side files of one process.
#[derive(Debug, Default)]
struct Process {
    facts: Facts,
    /// It can be very large, and is read only for the names of counters.
    results: Option<StoredFile>,
    results_names: OnceLock<Vec<String>>,
}

/// What side files say about one group of traces.
#[derive(Debug, Default)]
pub(crate) struct Side {
    process: Arc<Process>,
    pub(crate) viewer: Option<Folder>,
    pub(crate) gpu: Option<Gpu>,
    pub(crate) launch: Option<Launch>,
}

impl Side {
    pub(crate) fn target(&self) -> Option<Target> {
        Target::from_name(&self.gpu.as_ref()?.chip)
    }

    pub(crate) fn counter_names(&self, warnings: &Warnings) -> Vec<String> {
        #[derive(Default, Deserialize)]
        struct Index {
            counter_names: Option<Vec<String>>,
        }
        let process = &self.process;
        let mut names = process.facts.counter_names.clone();
        if names.is_empty()
            && let Some(file) = &process.results
        {
            names.clone_from(
                process
                    .results_names
                    .get_or_init(|| warnings.tolerate(file, results::counter_names(file))),
            );
        }
        if names.is_empty()
            && let Some(file) =
                self.viewer.as_ref().and_then(|viewer| viewer.file("filenames.json"))
        {
            let index: Index = warnings.tolerate(&file, crate::json::read(&file));
            names = index.counter_names.unwrap_or_default();
        }
        names
    }
}

const DATABASE: &str = "results.db";
const RESULTS: &str = "results.json";
const AGENTS: &str = "agent_info.csv";

/// Finds and reads side files while a capture is opened.
#[derive(Default)]
pub(crate) struct Finder {
    /// The side files in each folder.
    folders: HashMap<PathBuf, Vec<StoredFile>>,
    processes: HashMap<usize, Arc<Process>>,
    pub(crate) warnings: Warnings,
    /// The files on disk that were found.
    pub(crate) files: Vec<PathBuf>,
}

impl Finder {
    pub(crate) fn side_of(&mut self, trace: &Trace, viewer: Option<Folder>, shelf: &Shelf) -> Side {
        if !self.processes.contains_key(&trace.process()) {
            let process = self.read_process(trace, viewer.as_ref(), shelf);
            self.processes.insert(trace.process(), Arc::new(process));
        }
        let process = self.processes[&trace.process()].clone();
        Side {
            gpu: gpu_of(&process.facts, trace),
            launch: trace
                .dispatch_number()
                .and_then(|number| process.facts.launches.get(&number).copied()),
            process,
            viewer,
        }
    }

    fn side_files_in(&mut self, folder: &Folder) -> Vec<StoredFile> {
        let list = || {
            let mut files = folder.contents().files;
            files.retain(|file| {
                [DATABASE, RESULTS, AGENTS].iter().any(|kind| file.side_name().ends_with(kind))
            });
            files
        };
        self.folders.entry(folder.path.clone()).or_insert_with(list).clone()
    }

    fn read_process(&mut self, trace: &Trace, viewer: Option<&Folder>, shelf: &Shelf) -> Process {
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
        let find = |kind: &str| {
            let mut all = files.iter().filter(|file| file.side_name().ends_with(kind));
            match &prefix {
                Some(prefix) => all.find(|file| {
                    [format!("{prefix}_{kind}"), kind.to_owned()].contains(&file.side_name())
                }),
                None => all.next().filter(|_| all.next().is_none()),
            }
        };
        let [database, results, agents] = [DATABASE, RESULTS, AGENTS].map(find);
        let found =
            [database, results, agents].into_iter().flatten().filter(|file| file.is_on_disk());
        self.files.extend(found.map(|file| file.path().to_owned()));

        let mut facts = database
            .map(|file| self.warnings.tolerate(file, database::read(file)))
            .unwrap_or_default();
        // A database that does not know the trace's GPU is of another run.
        let knows_gpu =
            facts.gpus.iter().any(|(handle, _)| handle.is_some() && *handle == trace.agent());
        let can_tell =
            trace.agent().is_some() && facts.gpus.iter().any(|(handle, _)| handle.is_some());
        if let Some(file) = database.filter(|_| !knows_gpu && (can_tell || prefix.is_none())) {
            let other = Error::unusable(
                "it does not know the traces' GPU",
                "give that of the same run",
                None,
            );
            facts =
                if can_tell { self.warnings.tolerate(file, Err(other)) } else { Facts::default() };
        }
        if let Some(file) = agents.filter(|_| facts.gpus.is_empty()) {
            facts.gpus = self
                .warnings
                .tolerate(file, agents::read(file))
                .into_iter()
                .map(|gpu| (None, gpu))
                .collect();
        }
        Process { facts, results: results.cloned(), results_names: OnceLock::new() }
    }
}

/// The GPU with the trace's handle, or else the only kind that can have written it.
fn gpu_of(facts: &Facts, trace: &Trace) -> Option<Gpu> {
    let generation_of = |gpu: &Gpu| Target::nearest(&gpu.chip).map(chip::generation_of);
    let fits =
        |generation: Option<Generation>| generation.is_some() && generation == trace.generation();
    let possible = Vec::from_iter(facts.gpus.iter().filter(|(_, gpu)| fits(generation_of(gpu))));
    let named = possible.iter().find(|(handle, _)| handle.is_some() && *handle == trace.agent());
    let only =
        possible.first().filter(|(_, first)| possible.iter().all(|(_, other)| other == first));
    named.or(only).map(|(_, gpu)| gpu.clone())
}
