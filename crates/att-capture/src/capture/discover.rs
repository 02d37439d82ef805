//! What the files beside a trace say about it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::copies::have_same_contents;
use super::kernel_list::KernelList;
use crate::store::StoredFile;
use crate::store::names::{self, ObjectName, TraceName};
use crate::store::{self, Place};
use crate::trace::{Process, Trace};
use att_stream::LazyObject;
use att_stream::{Code, Error, ErrorKind};
use att_stream::{CodeFile, Placement};

/// What one folder holds besides traces.
#[derive(Debug, Default)]
struct SearchedFolder {
    /// The code of each process, by the prefix of its files.
    code: BTreeMap<String, Code>,
    prefixes_with_traces: HashSet<String>,
    /// The names of the traces without their extensions. `att cut` makes that the prefix of their code.
    /// Each has its count, which is more than 1 where a browser has saved two runs under one name.
    stems: HashMap<String, usize>,
    /// The code objects that have the prefix and id of another, as when a browser has numbered them.
    rivals: Vec<StoredFile>,
    /// Every file that is no trace, by its name in lower case.
    side_files: BTreeMap<String, StoredFile>,
    /// rocprofv2's lists that have been read, by the same names.
    kernel_lists: HashMap<String, KernelList>,
}

impl SearchedFolder {
    /// Returns whether the file can change what is said about the folder's other traces.
    fn add(&mut self, file: &StoredFile) -> bool {
        let name = file.name();
        if store::is_litter(&name) {
            return false;
        }
        if names::is_trace(&name) {
            let name = TraceName::parse(&name);
            let claims_code = self.code.contains_key(&name.stem);
            *self.stems.entry(name.stem).or_default() += 1;
            let has_new_prefix =
                name.prefix.is_some_and(|prefix| self.prefixes_with_traces.insert(prefix));
            return claims_code || has_new_prefix && !self.code.is_empty();
        }
        // Where a browser has saved a file twice, the first counts.
        let is_first = names::side_name(&name) == name.to_ascii_lowercase();
        let object = ObjectName::parse(&name);
        if let Some(known) = self.side_files.get(&names::side_name(&name)) {
            let other = if is_first { known } else { file };
            if object.is_some()
                && known.path() != file.path()
                && !have_same_contents(known, file).unwrap_or(false)
            {
                self.rivals.push(other.clone());
            }
            if !is_first {
                return false;
            }
        }
        self.side_files.insert(names::side_name(&name), file.clone());
        // It may be an object that one of the lists names.
        let matters =
            object.is_some() || names::is_kernel_list(&name) || !self.kernel_lists.is_empty();
        self.kernel_lists.clear();
        if let Some(ObjectName { prefix, processor, id }) = object {
            self.code.entry(prefix).or_default().load_lazy(
                Placement::Id(id),
                LazyObject::found(Arc::new(file.clone()), Some(processor)),
            );
        }
        matters
    }

    fn kernel_list(&mut self, name: &str, problems: &mut Vec<Error>) -> Option<&KernelList> {
        let file = self.side_files.get(name).filter(|_| names::is_kernel_list(name))?;
        let find = |name: &str| self.side_files.get(&names::side_name(name));
        Some(
            self.kernel_lists
                .entry(name.to_owned())
                .or_insert_with(|| KernelList::read(file, &find, problems)),
        )
    }

    /// The prefixes whose code the trace with this name may have run.
    fn candidates(&self, name: &TraceName) -> Vec<&str> {
        let mut own = [&name.stem].into_iter().chain(&name.prefix);
        if let Some((prefix, _)) = own.find_map(|prefix| self.code.get_key_value(prefix)) {
            return vec![prefix];
        }
        let shared = self.code.keys().filter(|&prefix| !self.stems.contains_key(prefix));
        let (claimed, unclaimed): (Vec<&str>, Vec<&str>) = shared
            .map(String::as_str)
            .partition(|&prefix| self.prefixes_with_traces.contains(prefix));
        // A trace without a prefix can be a renamed one of any process.
        if unclaimed.is_empty() && name.prefix.is_none() { claimed } else { unclaimed }
    }
}

/// The folders that have been looked at.
#[derive(Debug, Default)]
pub(super) struct Surroundings {
    folders: HashMap<Place, SearchedFolder>,
}

impl Surroundings {
    /// Puts a buffer into its folder. Returns whether traces have to be described again.
    pub(super) fn add(&mut self, file: &StoredFile) -> bool {
        self.folders.entry(file.folder_place()).or_default().add(file)
    }

    /// The code objects and the lists of them that lie beside the traces.
    pub(super) fn files(&self) -> impl Iterator<Item = &dyn CodeFile> {
        self.folders.values().flat_map(|folder| {
            let lists =
                folder.side_files.values().filter(|file| names::is_kernel_list(&file.name()));
            folder
                .code
                .values()
                .flat_map(Code::files)
                .chain(lists.map(|file| file as &dyn CodeFile))
        })
    }

    /// The files in the folder of `trace` that are no traces, and no code objects of a known process.
    pub(super) fn loose_files(&self, trace: &Trace) -> impl Iterator<Item = &StoredFile> {
        let files = self
            .folders
            .get(&trace.home.place)
            .into_iter()
            .flat_map(|folder| folder.side_files.values());
        files.filter(|file| ObjectName::parse(&file.name()).is_none())
    }

    /// Fills in what the name of a trace's file and the files beside it say. A link that has no code
    /// beside it is taken for the trace that it leads to.
    pub(super) fn describe(
        &mut self,
        trace: &mut Trace,
        file: &StoredFile,
        problems: &mut Vec<Error>,
    ) {
        self.describe_as(trace, file, problems);
        if !trace.code.has_objects()
            && let Some(target) = file.link_target()
            && names::is_trace(&target.name())
        {
            let mut linked = trace.clone();
            self.describe_as(&mut linked, &target, &mut Vec::new());
            if linked.code.has_objects() || trace.engine.is_none() {
                *trace = linked;
            }
        }
    }

    /// The other builds that lie beside `trace` under the prefix of its code, each with its id.
    pub(super) fn rivals(&self, trace: &Trace) -> Vec<(u64, &StoredFile)> {
        let rivals =
            self.folders.get(&trace.home.place).into_iter().flat_map(|folder| &folder.rivals);
        let named = rivals.filter_map(|file| Some((ObjectName::parse(&file.name())?, file)));
        named
            .filter(|(name, _)| Some(&*name.prefix) == trace.prefix())
            .map(|(name, file)| (name.id, file))
            .collect()
    }

    /// The file beside `trace` that has its stem and this `ending`.
    pub(super) fn companion(&self, trace: &Trace, ending: &str) -> Option<&StoredFile> {
        let stem = TraceName::parse(&trace.described_as()?.name()).stem;
        self.beside(trace, &format!("{stem}.{ending}"))
    }

    /// The file beside `trace` with this name.
    pub(super) fn beside(&self, trace: &Trace, name: &str) -> Option<&StoredFile> {
        self.folders.get(&trace.home.place)?.side_files.get(&names::side_name(name))
    }

    /// The code objects with this `prefix` in the folder of `file`.
    pub(super) fn code_beside(&mut self, file: &StoredFile, prefix: &str) -> Option<&Code> {
        self.folder_of(file).code.get(prefix)
    }

    /// The code objects in the folder of `file`, if they are those of one process.
    pub(super) fn only_code_beside(&mut self, file: &StoredFile) -> Option<&Code> {
        let folder = self.folder_of(file);
        folder.code.values().next().filter(|_| folder.code.len() == 1)
    }

    fn folder_of(&mut self, file: &StoredFile) -> &mut SearchedFolder {
        self.folders.entry(file.folder_place()).or_insert_with_key(|place| {
            let mut folder = SearchedFolder::default();
            for neighbour in place.list(file.folder()) {
                folder.add(&neighbour);
            }
            folder
        })
    }

    fn describe_as(&mut self, trace: &mut Trace, file: &StoredFile, problems: &mut Vec<Error>) {
        let place = file.folder_place();
        let folder = self.folder_of(file);
        let name = TraceName::parse(&file.name());
        let mut prefix = name.prefix.clone();
        trace.agent = name.agent;
        trace.engine = name.engine;
        trace.dispatch_number = name.dispatch;

        if let Some(list) = folder.kernel_list(&name.kernel_list(), problems) {
            trace.agent = list.agent;
            trace.dispatch_number = list.dispatch;
            trace.kernel_name.clone_from(&list.kernel);
            trace.code.set_found(&list.code);
            // Under MPI each rank is a process.
            let rank = name.series.rsplit_once("_rank").and_then(|(_, rest)| rest.split_once('_'));
            prefix = rank.map(|(rank, _)| rank.to_owned());
        } else {
            let candidates = folder.candidates(&name);
            if let [only] = candidates[..] {
                trace.code.set_found(&folder.code[only]);
                prefix.get_or_insert_with(|| only.to_owned());
            } else {
                trace.code.set_found(&Code::new());
            }
            if candidates.len() > 1 {
                problems.push(Error::at(file.path(), ErrorKind::AmbiguousProcess));
            }
        }
        let has_namesakes = folder.stems.get(&name.stem).is_some_and(|&count| count > 1);
        trace.series =
            if has_namesakes { name.series + &names::copy_mark(&file.name()) } else { name.series };
        trace.described_as = Some(file.clone());
        trace.home = Arc::new(Process { place, prefix });
    }
}
