//! What the profiler wrote beside the traces: the GPU, the names of counters, and each dispatch's grid and
//! duration. Each file is read once, and a broken one is only a warning.

mod agents;
#[cfg(feature = "sqlite")]
mod database;
mod kernel_trace;
mod launches;
mod results;
mod table;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::store::StoredFile;
use crate::trace::Trace;
use att_stream::isa::Target;
use att_stream::{Error, Generation, chip};
use serde::{Deserialize, Serialize};

use crate::store::{Folder, Shelf};
pub use launches::{Launch, Observed, OtherLaunches, UntracedLaunches};
use launches::{LaunchRow, Launches};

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

/// A GPU, as a side file describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

/// What a database says, or the tables that rocprofv3 writes in its place.
#[derive(Debug, Default)]
struct Facts {
    /// Each with the handle that the names of traces have, if the file gives it.
    gpus: Vec<(Option<u64>, Gpu)>,
    counter_names: Vec<String>,
    launches: Launches,
}

/// The same, with only the launches that have the number of some trace.
#[derive(Debug, Default)]
struct KeptFacts {
    /// The file that has the launches.
    path: PathBuf,
    gpus: Vec<(Option<u64>, Gpu)>,
    counter_names: Vec<String>,
    rows: HashMap<u64, LaunchRow>,
}

impl Facts {
    fn keep(self, file: Option<&StoredFile>, traced: &HashSet<u64>) -> Arc<KeptFacts> {
        Arc::new(KeptFacts {
            path: file.map(|file| file.path().to_owned()).unwrap_or_default(),
            gpus: self.gpus,
            counter_names: self.counter_names,
            rows: self.launches.rows_of(traced),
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
    database: Arc<KeptFacts>,
    tables: Arc<KeptFacts>,
    /// It can be very large, and is read only for the names of counters.
    results: Option<StoredFile>,
    results_names: OnceLock<Vec<String>>,
}

/// What side files say about one group of traces.
#[derive(Debug, Default)]
pub(crate) struct SideFacts {
    process: Arc<ProcessSideFiles>,
    pub(crate) viewer: Option<Folder>,
    pub(crate) gpu: Option<Gpu>,
    /// The database, unless it is of another run.
    database: Option<Arc<KeptFacts>>,
    warnings: Arc<SideWarnings>,
}

impl SideFacts {
    /// The launch with this number, if it fits what its trace shows.
    pub(crate) fn launch(&self, number: u64, trace: &Observed<'_>) -> Option<Launch> {
        let mut all = self.database.iter().chain([&self.process.tables]);
        let (facts, row) = all.find_map(|facts| Some((facts, facts.rows.get(&number)?)))?;
        match row.launch_of(trace) {
            Ok(launch) => Some(launch),
            Err(reason) => {
                // The number is left out, so that thousands of traces give one warning.
                let path = facts.path.display();
                self.warnings
                    .add(format!("{path}: the row with a trace's number is not used: {reason}"));
                None
            }
        }
    }

    pub(crate) fn target(&self) -> Option<Target> {
        Target::from_name(&self.gpu.as_ref()?.chip)
    }

    pub(crate) fn counter_names(&self) -> Vec<String> {
        #[derive(Default, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        struct Index {
            counter_names: Option<Vec<String>>,
        }
        let process = &self.process;
        let mut names =
            self.database.as_ref().map(|facts| facts.counter_names.clone()).unwrap_or_default();
        if names.is_empty()
            && let Some(file) = &process.results
        {
            names.clone_from(
                process
                    .results_names
                    .get_or_init(|| self.warnings.tolerate(file, results::counter_names(file))),
            );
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
const KERNEL_TRACE: &str = "kernel_trace.csv";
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
        let database = self.is_of_run(&process.database, trace).then(|| process.database.clone());
        let described = database.as_ref().filter(|facts| !facts.gpus.is_empty());
        let gpu = gpu_of(described.unwrap_or(&process.tables), trace);
        SideFacts { process, viewer, gpu, database, warnings: self.warnings.clone() }
    }

    /// The handles of GPUs change from run to run, while the name of the database can stay the same.
    fn is_of_run(&self, database: &KeptFacts, trace: &Trace) -> bool {
        let handles = Vec::from_iter(database.gpus.iter().filter_map(|&(handle, _)| handle));
        let Some(agent) = trace.agent().filter(|_| !handles.is_empty()) else {
            // Then only a prefix ties the two together.
            return trace.has_tokens() && trace.prefix().is_some();
        };
        if !handles.contains(&agent) {
            let path = database.path.display();
            let cause = format!("it does not know the GPU {agent}, and so is of another run");
            self.warnings
                .add(format!("{path}: this side file is not used for some traces: {cause}"));
        }
        handles.contains(&agent)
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
        let find = |kind: &str| {
            let mut all = files.iter().filter(|file| file.side_name().ends_with(kind));
            match &prefix {
                Some(prefix) => all.find(|file| {
                    [format!("{prefix}_{kind}"), kind.to_owned()].contains(&file.side_name())
                }),
                None => all.next().filter(|_| all.next().is_none()),
            }
        };
        let found = KINDS.map(find);
        let on_disk = found.into_iter().flatten().filter(|file| file.is_on_disk());
        self.files.extend(on_disk.map(|file| file.path().to_owned()));
        let [database, results, agents, kernel_trace] = found;

        let mut of_database = Facts::default();
        if let Some(file) = database {
            of_database = self.warnings.tolerate(file, database::read(file));
        }
        let mut of_tables = Facts::default();
        if let Some(file) = agents {
            let gpus = self.warnings.tolerate(file, agents::read(file));
            of_tables.gpus = gpus.into_iter().map(|gpu| (None, gpu)).collect();
        }
        if let Some(file) = kernel_trace.filter(|_| of_database.launches.is_empty()) {
            of_tables.launches = self.warnings.tolerate(file, kernel_trace::read(file));
        }
        let traced = self.traced.remove(&trace.process()).unwrap_or_default();
        // The viewer folders of one run can count as several processes, which share a side file.
        for (facts, file) in [(&of_database, database), (&of_tables, kernel_trace)] {
            if file.is_some_and(|file| self.counted.insert(file.path().to_owned())) {
                self.untraced.extend(facts.launches.untraced(&traced));
            }
        }
        ProcessSideFiles {
            database: of_database.keep(database, &traced),
            tables: of_tables.keep(kernel_trace, &traced),
            results: results.cloned(),
            results_names: OnceLock::new(),
        }
    }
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
