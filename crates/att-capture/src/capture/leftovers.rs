//! Inputs that hold no trace: code, which serves the traces of other inputs, and tables of totals.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use att_stream::{Error, Placement};

use super::Capture;
use super::neighbours::numbers_in;
use crate::listing::totals;
use crate::store::{Place, StoredFile};
use crate::trace::{Origin, Process, Trace};

/// What waits for the capture to settle, since only then is it known whether there are traces.
#[derive(Debug, Default)]
pub(super) struct Leftovers {
    /// The inputs that are code, as when a shell has listed all files of a capture.
    pub(super) code_files: Vec<PathBuf>,
    /// The folders and archives that have code and no trace.
    pub(super) code_trees: Vec<PathBuf>,
    pub(super) tables: Vec<StoredFile>,
}

impl Capture {
    pub(super) fn add_leftovers(&mut self) {
        let Leftovers { code_files, code_trees, tables } = std::mem::take(&mut self.leftovers);
        let is_bare = self.traces.is_empty();
        for file in tables {
            if is_bare {
                let added = self.add_table(&file);
                self.failures.extend(added.err().map(|error| error.with_path(file.path())));
            } else if !self.other_files.iter().any(|used| used == file.path()) {
                self.pass_over(
                    file.path(),
                    "a table of totals, which is used if there is nothing else".to_owned(),
                );
            }
        }
        if !self.traces.is_empty() {
            return self.give_code_files(code_files);
        }
        for path in code_files {
            let remedy = "give the traces too, or use `att disasm`";
            self.failures.push(
                Error::unusable("it is code, and not a thread trace", remedy, None).with_path(path),
            );
        }
        for path in code_trees {
            let remedy = "if the profiler wrote it, no kernel was traced: capture again, and check that \
                          --kernel-include-regex and --kernel-iteration-range fit a kernel that runs";
            self.failures.push(
                Error::unusable("it has code objects, but no thread trace", remedy, None)
                    .with_path(path),
            );
        }
    }

    /// Gives the traces this code, unless they have found it by themselves.
    fn give_code_files(&mut self, paths: Vec<PathBuf>) {
        if paths.is_empty() {
            return;
        }
        let found = HashSet::<PathBuf>::from_iter(self.code_paths().flat_map(Path::canonicalize));
        for path in paths
            .into_iter()
            .filter(|path| !path.canonicalize().is_ok_and(|own| found.contains(&own)))
        {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let id = name.rsplit_once("code_object_id_").and_then(|(_, id)| id.parse().ok());
            let loaded = self.load_code_object(&path, id.map(Placement::Id));
            self.problems.extend(loaded.err());
        }
    }

    fn add_table(&mut self, file: &StoredFile) -> Result<(), Error> {
        let mut trace = Trace::new(file.path(), Origin::Totals(totals::read(file)?.into()), &[]);
        if let Some((agent, dispatch)) = numbers_in(&file.name()) {
            trace.agent = Some(agent);
            trace.dispatch_number = Some(dispatch);
            let place = Place::Memory(file.path().with_file_name(format!("agent {agent}")));
            trace.home = Arc::new(Process { place, prefix: Some(String::new()) });
        }
        trace.code.add_spare_listing(self.listings.spare(vec![file.clone()]));
        self.other_files.extend(file.is_on_disk().then(|| file.path().to_owned()));
        self.push(trace);
        Ok(())
    }
}
