//! Making traces of files, with what their names and neighbours say.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};

use att_codeobj::rgp;
use att_stream::{Code, Error, ErrorKind, Generation, LazyObject, Placement};

use super::Capture;
use super::passed_over::{PassedOver, Reason};
use crate::limits::MAX_TRACES;
use crate::store::{self, Plain, StoredFile, names};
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
            new.iter_mut().for_each(|trace| trace.code.set_listing(listing.clone()));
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
        let mut found: Vec<&StoredFile> =
            files.iter().filter(|file| names::is_trace(&file.name())).collect();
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
        let first = self.traces.len();
        for file in found.iter().take(MAX_TRACES) {
            if let Err(error) = self.add_trace_file(file) {
                self.problems.push(error.with_path(file.path()));
            }
        }
        self.traces[first..]
            .sort_by_key(|trace| (trace.process, trace.dispatch_number, trace.agent, trace.engine));
        if !found.is_empty() {
            return Ok(());
        }
        // Something that is not read says more than that nothing was found.
        let pickles = files
            .iter()
            .filter(|file| [".pkl", ".pickle", ".rdf"].iter().any(|end| file.name().contains(end)));
        Err(pickles
            .filter_map(|file| file.reader().err())
            .next()
            .unwrap_or(ErrorKind::NoTraces.into()))
    }

    pub(super) fn add_trace_file(&mut self, file: &StoredFile) -> Result<(), Error> {
        let path = file.path();
        let Some(length) = file.length()? else {
            return self.add_pipe(path, Box::new(File::open(path)?));
        };
        if let Some(original) = self.copies.original_of(file) {
            // A file that is named twice needs no remark.
            if original != path {
                self.passed_over
                    .push(PassedOver { path: path.to_owned(), reason: Reason::Copy(original) });
            }
            return Ok(());
        }
        let plain = file.open()?;
        if rgp::is_rgp(plain.head()) {
            return self.add_rgp(file);
        }
        let mut trace = Trace::new(path, Origin::File(file.clone()), plain.head());
        trace.size = (!plain.is_compressed()).then_some(length);
        self.surroundings.describe(&mut trace, file, &mut self.problems);
        self.push(trace);
        Ok(())
    }

    pub(super) fn add_pipe(
        &mut self,
        path: &Path,
        reader: Box<dyn Read + Send>,
    ) -> Result<(), Error> {
        let plain = Plain::new(reader)?;
        let head = plain.head().to_owned();
        if rgp::is_rgp(&head) {
            return self
                .add_rgp(&StoredFile::in_memory(path.to_owned(), store::read_all(plain)?.into()));
        }
        self.push(Trace::new(path, Origin::Pipe(Arc::new(Mutex::new(Some(plain)))), &head));
        Ok(())
    }

    fn add_rgp(&mut self, file: &StoredFile) -> Result<(), Error> {
        let path = file.path();
        let container = rgp::Capture::parse(file.read_whole()?)?;
        self.problems.extend(container.warnings().iter().map(|flaw| Error::at(path, flaw.clone())));
        let mut code = Code::new();
        for loaded in container.code_objects() {
            if let Some(address) = loaded.load_address() {
                code.load_lazy(
                    Placement::Address(address),
                    LazyObject::loaded(loaded.object().clone(), Some(Arc::new(file.clone()))),
                );
            }
        }
        for stream in container.streams() {
            let header = stream.header();
            let data = stream.data();
            let head = header.as_ref().map_or(&data[..], |header| header);
            self.push(Trace {
                name: format!("{}#se{}", path.display(), stream.engine()),
                size: Some((header.map_or(0, |header| header.len()) + data.len()) as u64),
                engine: Some(stream.engine()),
                realtime_frequency: container.realtime_hertz(),
                code: code.clone(),
                ..Trace::new(path, Origin::Contained(header, data.clone()), head)
            });
        }
        if container.streams().is_empty() { Err(ErrorKind::NoTraces.into()) } else { Ok(()) }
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
        .is_ok_and(|plain| Generation::detect(plain.head()).is_ok() || rgp::is_rgp(plain.head()))
}
