//! The viewer folders and tables that rocprofv3 made from traces, which lie beside or above them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::store::StoredFile;
use crate::trace::Trace;

use crate::store::{Folder, Shelf};

/// The GPU and the number of a dispatch.
pub(crate) type Numbers = (u64, u64);

/// `ui_output_agent_<agent>_dispatch_<dispatch>`, with anything before and after.
pub(crate) fn numbers_in(name: &str) -> Option<Numbers> {
    let (_, rest) = name.split_once("agent_")?;
    let (agent, rest) = rest.split_once("_dispatch_")?;
    let dispatch = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    Some((agent.parse().ok()?, dispatch.parse().ok()?))
}

/// What was made from the traces of one dispatch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derived {
    pub(crate) viewer: Option<Folder>,
    table: Option<StoredFile>,
}

impl Derived {
    /// Whether its name says which dispatch it is of.
    pub(crate) fn is_named(&self) -> bool {
        let names =
            self.viewer.iter().map(Folder::name).chain(self.table.iter().map(StoredFile::name));
        names.into_iter().any(|name| numbers_in(&name).is_some())
    }

    /// The files that list its code, best first.
    pub(crate) fn listings(&self) -> Vec<StoredFile> {
        let within = |name| self.viewer.as_ref()?.file(name);
        [within("code.json"), within("att_output.csv"), self.table.clone()]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// All that one folder has of the kind.
#[derive(Default)]
struct Holdings {
    named: HashMap<Numbers, Derived>,
    /// Those whose names do not say which dispatch they are of.
    unnamed: Vec<Derived>,
}

/// Looks at each folder once.
pub(crate) struct Neighbours {
    shelf: Shelf,
    /// The viewer folders within the inputs whose names say nothing, by their parent.
    renamed: HashMap<(bool, PathBuf), Vec<Folder>>,
    holdings: HashMap<(bool, PathBuf), Arc<Holdings>>,
    /// Those of each folder with traces and of its parent, by its path as it is spelt.
    around: HashMap<(bool, PathBuf), Vec<Arc<Holdings>>>,
}

impl Neighbours {
    /// `viewers` are the folders within the inputs that may be a viewer's. Outside the inputs, only a name
    /// that fits is evidence that a folder belongs to a trace.
    pub(crate) fn new(shelf: Shelf, viewers: &[Folder]) -> Self {
        let mut renamed = HashMap::<_, Vec<Folder>>::new();
        for viewer in viewers.iter().filter(|viewer| numbers_in(&viewer.name()).is_none()) {
            if let Some(parent) = viewer.parent() {
                renamed.entry(parent.identity()).or_default().push(viewer.clone());
            }
        }
        Self { shelf, renamed, holdings: HashMap::new(), around: HashMap::new() }
    }

    fn holdings(&mut self, folder: &Folder) -> Arc<Holdings> {
        let identity = folder.identity();
        let renamed = self.renamed.get(&identity).into_iter().flatten();
        let look = || {
            let mut holdings = Holdings::default();
            let contents = folder.contents();
            if ["code.json", "att_output.csv"].iter().any(|name| folder.file(name).is_some()) {
                holdings.unnamed.push(Derived { viewer: Some(folder.clone()), table: None });
            }
            holdings.unnamed.extend(
                renamed.map(|viewer| Derived { viewer: Some(viewer.clone()), table: None }),
            );
            for viewer in contents.folders {
                if let Some(numbers) = numbers_in(&viewer.name()) {
                    holdings.named.entry(numbers).or_default().viewer.get_or_insert(viewer);
                }
            }
            for file in contents.files {
                let name = file.side_name();
                if !name.starts_with("stats_") || !name.ends_with(".csv") {
                    continue;
                }
                match numbers_in(&name) {
                    Some(numbers) => holdings.named.entry(numbers).or_default().table = Some(file),
                    None => holdings.unnamed.push(Derived { viewer: None, table: Some(file) }),
                }
            }
            Arc::new(holdings)
        };
        self.holdings.entry(identity).or_insert_with(look).clone()
    }

    /// What may have been made from `trace`, best first. There are several only if no name fits.
    pub(crate) fn of(&mut self, trace: &Trace) -> Vec<Derived> {
        let Some(file) = trace.described_as() else { return Vec::new() };
        let folder = Folder::of(file, &self.shelf);
        let key = (file.is_on_disk(), folder.path.clone());
        if !self.around.contains_key(&key) {
            let parent = folder.parent();
            let around =
                [folder].iter().chain(&parent).map(|folder| self.holdings(folder)).collect();
            self.around.insert(key.clone(), around);
        }
        let around = &self.around[&key];
        let numbers = trace.agent().zip(trace.dispatch_number());
        let named = around.iter().filter_map(|holdings| holdings.named.get(&numbers?));
        let joined = named.cloned().reduce(|one, other| Derived {
            viewer: one.viewer.or(other.viewer),
            table: one.table.or(other.table),
        });
        if let Some(derived) = joined {
            return vec![derived];
        }
        let mut candidates =
            Vec::from_iter(around.iter().flat_map(|holdings| &holdings.unnamed).cloned());
        // A trace that was renamed can be of any dispatch that has its folder right beside it.
        if numbers.is_none() {
            let mut named = Vec::from_iter(&around[0].named);
            named.sort_by_key(|&(numbers, _)| numbers);
            candidates.extend(named.into_iter().map(|(_, derived)| derived.clone()));
        }
        candidates
    }
}
