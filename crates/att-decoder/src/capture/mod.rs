//! Captures as users have them: folders, single files, containers, buffers and pipes.

mod copies;
mod discover;
mod foreign;
mod given;
mod kernel_list;
mod loose;
mod names;
mod passed_over;
mod place;
mod plain;
mod replay;
mod store;
mod trace;

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use att_codeobj::rgp;
use bytes::Bytes;

use crate::code::slot::Slot;
use crate::limits::MAX_TRACES;
use crate::{Code, Error, ErrorKind, Generation, Listing};
use copies::Copies;
use discover::{Process, Surroundings};
use given::Given;
pub use passed_over::PassedOver;
use passed_over::Reason;
pub use place::Placement;
pub use plain::Plain;
pub use replay::{Replay, Replayed};
pub use store::StoredFile;
use trace::Origin;
pub use trace::Trace;

/// A set of traces, each with the code objects of its process.
///
/// Code objects that are named as rocprofv3 names them, or listed in rocprofv2's `_kernel.txt`, are
/// found beside their traces, on disk and in memory alike. None is read until a wave enters it. Traces,
/// code objects and listings can be given in any order.
#[derive(Debug, Default)]
pub struct Capture {
    traces: Vec<Trace>,
    problems: Vec<Error>,
    passed_over: Vec<PassedOver>,
    copies: Copies,
    surroundings: Surroundings,
    process_numbers: HashMap<Arc<Process>, usize>,
    given: Vec<Given>,
    listing: Option<Arc<Listing>>,
}

impl Capture {
    /// A capture without traces.
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens a trace, an `.rgp` file, or a folder, which is searched downward.
    ///
    /// # Errors
    ///
    /// As [`add`](Self::add).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut capture = Self::new();
        capture.add(path)?;
        Ok(capture)
    }

    /// Adds a trace, an `.rgp` file, or all of them below a folder. Any of them can be compressed with
    /// gzip, xz or zstd. A trace
    /// that is already part of the capture is [passed over](Self::passed_over).
    ///
    /// # Errors
    ///
    /// Fails if `path` cannot be read or holds no trace. A bad file within a folder is left to
    /// [`problems`](Self::problems), and a damaged trace to its decoding.
    pub fn add(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let added = self.extend(|capture| {
            if !path.is_dir() {
                return capture.add_trace_file(&StoredFile::on_disk(path.to_owned()));
            }
            let files = store::walk(path, &mut capture.problems);
            capture.add_tree(&files)
        });
        added.map_err(|error| error.with_path(path))
    }

    /// The files below a folder on disk, as [`add`](Self::add) would find them.
    #[doc(hidden)]
    pub fn walk(&mut self, folder: &Path) -> Vec<StoredFile> {
        store::walk(folder, &mut self.problems)
    }

    /// Adds the traces among the files of a tree.
    #[doc(hidden)]
    pub fn add_files(&mut self, files: &[StoredFile]) -> Result<(), Error> {
        let is_litter = |file: &StoredFile| {
            !file.is_on_disk()
                && file.path().iter().any(|part| store::is_litter(&part.to_string_lossy()))
        };
        let files = Vec::from_iter(files.iter().filter(|file| !is_litter(file)).cloned());
        let buffers = Vec::from_iter(files.iter().filter(|file| !file.is_on_disk()).cloned());
        self.shelve(&buffers);
        self.extend(|capture| capture.add_tree(&files))
    }

    /// Adds named buffers as if they were the files below a folder. Names can have `/` in them.
    ///
    /// ```
    /// # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm/");
    /// # let read = |name| std::fs::read(format!("{folder}{name}")).unwrap();
    /// let names = ["1_1_shader_engine_0_1.att", "1_gfx942_code_object_id_1.out"];
    /// let mut capture = att_decoder::Capture::new();
    /// capture.add_buffers(names.map(|name| (name, read(name))))?;
    /// let summary = capture.traces()[0].decode(&mut att_decoder::Records::default())?;
    /// assert_eq!(summary.placed_instructions, summary.instructions);
    /// # Ok::<(), att_decoder::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if none of them is a trace. They serve later traces all the same.
    pub fn add_buffers<N: Into<PathBuf>, B: Into<Bytes>>(
        &mut self,
        buffers: impl IntoIterator<Item = (N, B)>,
    ) -> Result<(), Error> {
        let files = buffers
            .into_iter()
            .map(|(name, bytes)| StoredFile::in_memory(name.into(), bytes.into()));
        let mut files = Vec::from_iter(files);
        files.sort_by(|one, other| one.path().cmp(other.path()));
        self.add_files(&files)
    }

    /// Adds one named buffer: a trace, an `.rgp` file, or a file that would lie beside them, such as a
    /// code object.
    ///
    /// # Errors
    ///
    /// Fails if it is an `.rgp` file that cannot be read.
    pub fn add_bytes(&mut self, name: &str, bytes: impl Into<Bytes>) -> Result<(), Error> {
        let file = StoredFile::in_memory(name.into(), bytes.into());
        self.shelve(std::slice::from_ref(&file));
        if names::is_side_file(name) && !holds_trace(&file) {
            return Ok(());
        }
        self.extend(|capture| capture.add_trace_file(&file)).map_err(|error| error.with_path(name))
    }

    /// Adds the trace or `.rgp` file that `reader` holds. A trace can then be read only once.
    ///
    /// # Errors
    ///
    /// Fails if the first bytes cannot be read, or if they begin an `.rgp` file that cannot.
    pub fn add_reader(
        &mut self,
        name: &str,
        reader: impl Read + Send + 'static,
    ) -> Result<(), Error> {
        let added = self.extend(|capture| capture.add_pipe(Path::new(name), Box::new(reader)));
        added.map_err(|error| error.with_path(name))
    }

    /// Lets `add` push traces, and gives those the listing and the code objects that came before them.
    fn extend(&mut self, add: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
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
    fn shelve(&mut self, files: &[StoredFile]) {
        let mut affects_others = false;
        for file in files {
            affects_others |= self.surroundings.add(file);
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
    fn add_tree(&mut self, files: &[StoredFile]) -> Result<(), Error> {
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

    fn add_trace_file(&mut self, file: &StoredFile) -> Result<(), Error> {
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

    fn add_pipe(&mut self, path: &Path, reader: Box<dyn Read + Send>) -> Result<(), Error> {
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
                code.put_at(address, Slot::loaded(loaded.object().clone(), Some(file.clone())));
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

    fn push(&mut self, mut trace: Trace) {
        let next = self.process_numbers.len();
        let known = self.process_numbers.entry(trace.home.clone());
        trace.home = known.key().clone();
        trace.process = *known.or_insert(next);
        if let Some(generation) = trace.generation {
            trace.code.set_generation(generation);
        }
        self.traces.push(trace);
    }

    /// The traces: input by input, and within a folder by process, dispatch, GPU and engine.
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// The traces, to change their code.
    pub fn traces_mut(&mut self) -> &mut [Trace] {
        &mut self.traces
    }

    /// What was wrong with files that could not be used, or only in part.
    pub fn problems(&self) -> &[Error] {
        &self.problems
    }

    /// The sound files that it does not use: copies of traces, and code that fits no trace.
    pub fn passed_over(&self) -> Vec<PassedOver> {
        let unused = self.given.iter().filter(|given| given.fits_nowhere());
        let unused = unused.map(|given| PassedOver {
            path: given.file().path().to_owned(),
            reason: Reason::FitsNowhere,
        });
        self.passed_over.iter().cloned().chain(unused).collect()
    }

    /// Notes that a sound file is not used, and why.
    #[doc(hidden)]
    pub fn pass_over(&mut self, path: &Path, reason: String) {
        self.passed_over.push(PassedOver { path: path.to_owned(), reason: Reason::Other(reason) });
    }

    /// Every file on disk that is part of it: traces, containers, and the code objects that go with them.
    pub fn files(&self) -> BTreeSet<&Path> {
        let given = self.given.iter().map(Given::file);
        let code = self.traces.iter().flat_map(|trace| trace.code.files());
        let others =
            given.chain(code).chain(self.surroundings.files()).filter(|file| file.is_on_disk());
        others.map(StoredFile::path).chain(self.copies.paths().map(PathBuf::as_path)).collect()
    }

    /// Makes every trace take its instructions from `listing`.
    pub fn set_listing(&mut self, listing: Listing) {
        let listing = self.listing.insert(Arc::new(listing));
        self.traces.iter_mut().for_each(|trace| trace.code.set_listing(listing.clone()));
    }

    /// Gives every trace the code object in a file. Of an offload bundle's, it takes the one that
    /// the traces follow best.
    ///
    /// Without a `placement`, the id in a name of rocprofv3's is used. Failing that, the traces are
    /// decoded to find the one placement that fits the addresses at which their waves began. Of a trace
    /// that can be read only once, the first 64 MiB are held in memory for that.
    ///
    /// Traces that are added later get it too. What then goes wrong is left to
    /// [`problems`](Self::problems) and [`passed_over`](Self::passed_over).
    ///
    /// # Errors
    ///
    /// Fails if the file holds no code object, or if it has to be placed and fits no process so far, or
    /// one in several ways.
    pub fn load_code_object(
        &mut self,
        path: impl AsRef<Path>,
        placement: Option<Placement>,
    ) -> Result<(), Error> {
        self.give(StoredFile::on_disk(path.as_ref().to_owned()), placement)
    }

    /// The same for a code object or offload bundle in memory.
    ///
    /// # Errors
    ///
    /// As [`load_code_object`](Self::load_code_object).
    pub fn load_code_bytes(
        &mut self,
        name: &str,
        bytes: impl Into<Bytes>,
        placement: Option<Placement>,
    ) -> Result<(), Error> {
        self.give(StoredFile::in_memory(name.into(), bytes.into()), placement)
    }

    fn give(&mut self, file: StoredFile, placement: Option<Placement>) -> Result<(), Error> {
        let mut given = Given::read(file, placement)?;
        let mut offered = given.offer(&mut self.traces);
        if offered.is_ok() && given.fits_nowhere() {
            offered =
                Err(Error::at(given.file().path(), ErrorKind::AmbiguousPlacement(Vec::new())));
        }
        self.given.push(given);
        offered
    }
}

fn holds_trace(file: &StoredFile) -> bool {
    file.open()
        .is_ok_and(|plain| Generation::detect(plain.head()).is_ok() || rgp::is_rgp(plain.head()))
}
