//! Making traces of files, with what their names and neighbours say.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use att_stream::{Error, ErrorKind, Generation};

use super::Capture;
use super::containers::is_container;
use super::passed_over::{PassedOver, Reason};
use crate::limits::MAX_TRACES;
use crate::store::{self, Plain, StoredFile, names};
use crate::tinygrad;
use crate::trace::{Origin, Trace};

impl Capture {
    /// Lets `add` push traces, and gives those the listing and the code objects that came before them.
    pub(super) fn extend(
        &mut self,
        add: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let first = self.traces.len();
        let added = add(self);
        let new = &mut self.traces[first..];
        if let Some(listing) = &self.listing {
            for trace in &mut *new {
                trace.code.set_listing(listing.clone());
                trace.listing_files.extend(self.listing_file.clone());
            }
        }
        for given in &mut self.given {
            self.problems.extend(given.offer(new).err());
        }
        added
    }

    /// Puts buffers into their folders, and describes the earlier traces again if they are affected.
    pub(super) fn shelve(&mut self, files: &[StoredFile]) {
        let mut affects_others = false;
        for file in files {
            affects_others |= self.surroundings.add(file);
            Arc::make_mut(&mut self.shelf).insert(file.path().to_owned(), file.clone());
            // It can be the code or the listing of an earlier trace.
            if !names::is_trace(&file.name()) {
                self.settled = 0;
            }
        }
        if !affects_others {
            return;
        }
        let mut traces = std::mem::take(&mut self.traces);
        let mut problems = Vec::new();
        let mut described = BTreeSet::new();
        for trace in &mut traces {
            if let Origin::File(file) = trace.origin.clone()
                && !file.is_on_disk()
            {
                self.surroundings.describe(trace, &file, &mut problems);
                described.insert(trace.path.clone());
            }
        }
        // What was said about these traces before no longer holds.
        self.problems.retain(|old| {
            let is_outdated = matches!(old.kind(), ErrorKind::AmbiguousProcess)
                && old.path().is_some_and(|path| described.contains(path));
            !is_outdated && !problems.iter().any(|new| new.path() == old.path())
        });
        self.problems.extend(problems);
        self.process_numbers.clear();
        traces.into_iter().for_each(|trace| self.push(trace));
    }

    /// Adds the traces among `files`, which go by their names or, if no name fits, by their contents.
    pub(super) fn add_traces_among(&mut self, files: &[StoredFile]) -> Result<(), Error> {
        let is_profile = |file: &StoredFile| {
            file.name().contains(".pkl")
                && file.open().is_ok_and(|plain| tinygrad::is_profile(plain.head()))
        };
        let mut found = Vec::from_iter(
            files.iter().filter(|file| names::is_trace(&file.name()) || is_profile(file)),
        );
        if found.is_empty() {
            // A viewer's folder has many thousands of these.
            let unknown = files.iter().filter(|file| !file.side_name().ends_with(".json"));
            found = unknown.filter(|file| holds_trace(file)).collect();
        }
        for file in files.iter().filter(|file| names::is_spoilt_trace(&file.name())) {
            let unfinished = || {
                let remedy = "finish the download or unpack it, so that its name ends in .att";
                Error::unusable("it is named like a trace that is not ready", remedy, None)
            };
            self.problems.push(file.open().err().unwrap_or_else(unfinished).with_path(file.path()));
        }
        if let Some(first_left) = found.get(MAX_TRACES) {
            let cause =
                io::Error::other(format!("only the {MAX_TRACES} traces before this one are read"));
            self.problems.push(Error::at(first_left.path(), cause));
        }
        // Of a trace that is there twice, the file with the profiler's own name goes first.
        found.sort_by_cached_key(|file| {
            (
                names::TraceName::parse(&file.name()).dispatch.is_none(),
                !names::copy_mark(&file.name()).is_empty(),
            )
        });
        let first = self.traces.len();
        for file in found.iter().take(MAX_TRACES) {
            if let Err(error) = self.add_trace_file(file) {
                self.problems.push(error.with_path(file.path()));
            }
        }
        self.traces[first..]
            .sort_by_key(|trace| (trace.process, trace.dispatch_number, trace.agent, trace.engine));
        if found.is_empty() { Err(ErrorKind::NoTraces.into()) } else { Ok(()) }
    }

    pub(super) fn add_trace_file(&mut self, file: &StoredFile) -> Result<(), Error> {
        let path = file.path();
        let Some(length) = file.length()? else {
            return self.add_pipe(path, Box::new(File::open(path)?));
        };
        let plain = file.open()?;
        let original = self.copies.original_of(file, &plain);
        // A file that is named twice needs no remark.
        if original.as_deref() == Some(path) {
            return Ok(());
        }
        if original.is_none() && is_container(plain.head()) {
            return self.add_container(file);
        }
        let mut trace = Trace::new(path, Origin::File(file.clone()), plain.head());
        trace.size = (!plain.is_compressed()).then_some(length);
        let mut problems = Vec::new();
        self.surroundings.describe(&mut trace, file, &mut problems);
        match original {
            Some(original) => self.take_copy(trace, original),
            None => {
                self.problems.extend(problems);
                self.push(trace);
            }
        }
        Ok(())
    }

    /// Keeps whichever of the two has more to say by its name and neighbours.
    fn take_copy(&mut self, copy: Trace, original: PathBuf) {
        let knowledge = |trace: &Trace| {
            let is_unmarked = names::copy_mark(&trace.path.to_string_lossy()).is_empty();
            (
                trace.code.has_objects(),
                trace.dispatch_number.is_some(),
                trace.engine.is_some(),
                is_unmarked,
            )
        };
        let unsettled = &self.traces[self.settled..];
        let found = unsettled
            .iter()
            .rposition(|trace| trace.path == original && !trace.is_self_contained());
        let (dropped, kept) =
            match found.filter(|&index| knowledge(&unsettled[index]) < knowledge(&copy)) {
                Some(index) => {
                    let kept = copy.path.clone();
                    self.push(copy);
                    (self.traces.swap_remove(self.settled + index).path, kept)
                }
                None => (copy.path, original),
            };
        self.passed_over.push(PassedOver { path: dropped, reason: Reason::Copy(kept) });
    }

    pub(super) fn add_pipe(
        &mut self,
        path: &Path,
        reader: Box<dyn Read + Send>,
    ) -> Result<(), Error> {
        let plain = Plain::new(reader)?;
        let head = plain.head().to_owned();
        if is_container(&head) {
            return self.add_container(&StoredFile::in_memory(
                path.to_owned(),
                store::read_all(plain)?.into(),
            ));
        }
        self.push(Trace::new(path, Origin::Pipe(Arc::new(Mutex::new(Some(plain)))), &head));
        Ok(())
    }

    pub(super) fn push(&mut self, mut trace: Trace) {
        let next = self.process_numbers.len();
        let known = self.process_numbers.entry(trace.home.clone());
        trace.home = known.key().clone();
        trace.process = *known.or_insert(next);
        if let Some(generation) = trace.generation {
            trace.code.set_generation(generation);
        }
        self.traces.push(trace);
    }
}

pub(super) fn holds_trace(file: &StoredFile) -> bool {
    file.open()
        .is_ok_and(|plain| Generation::detect(plain.head()).is_ok() || is_container(plain.head()))
}
