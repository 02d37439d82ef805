//! Captures as users have them: folders, single files, containers and pipes.

mod discover;
pub(crate) mod file;
mod kernel_list;
mod names;
mod place;
mod trace;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use att_codeobj::rgp;
use bytes::Bytes;

use crate::code::slot::{self, Slot};
use crate::{Code, CodeObject, Error, ErrorKind, Listing, Pc};
use discover::Surroundings;
use file::Plain;
use names::{ObjectName, file_name};
pub use place::Placement;
use trace::Origin;
pub use trace::Trace;

/// A set of traces, each with the code objects of its process.
///
/// Code objects that are named as rocprofv3 names them, or listed in rocprofv2's `_kernel.txt`, are
/// found beside their traces. None is read until a wave enters it.
#[derive(Debug, Default)]
pub struct Capture {
    traces: Vec<Trace>,
    problems: Vec<Error>,
    files: HashSet<PathBuf>,
    surroundings: Surroundings,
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

    /// Adds a trace, an `.rgp` file, or all of them below a folder. Any of them can be gzipped. A
    /// file that is already part of the capture is passed over.
    ///
    /// # Errors
    ///
    /// Fails if `path` cannot be read or holds no trace. A bad file within a folder is left to
    /// [`problems`](Self::problems), and a damaged trace to its decoding.
    pub fn add(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, first) = (path.as_ref(), self.traces.len());
        if !path.is_dir() {
            return self.add_file(path).map_err(|error| Error::at(path, error));
        }
        let files = discover::search(path, &mut self.problems);
        for file in &files {
            if let Err(error) = self.add_file(file) {
                self.problems.push(Error::at(file, error));
            }
        }
        let order =
            |trace: &Trace| (trace.process, trace.dispatch_number, trace.agent, trace.engine);
        self.traces[first..].sort_by_key(order);
        if files.is_empty() { Err(Error::at(path, ErrorKind::NoTraces)) } else { Ok(()) }
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return self.add_reader(&path.display().to_string(), file);
        }
        if !self.files.insert(fs::canonicalize(path)?) {
            return Ok(());
        }
        let plain = Plain::new(Box::new(file))?;
        if rgp::is_rgp(&plain.head) {
            return self.add_rgp(path, file::read_whole(path)?);
        }
        let mut trace = Trace::new(path, Origin::File, &plain.head);
        trace.size = (!plain.is_compressed).then_some(metadata.len());
        self.surroundings.describe(&mut trace, &mut self.problems);
        self.push(trace);
        Ok(())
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
        let path = Path::new(name);
        let plain = Plain::new(Box::new(reader)).map_err(|error| Error::at(path, error))?;
        let head = plain.head.clone();
        if rgp::is_rgp(&head) {
            return self
                .add_bytes(name, file::read_all(plain).map_err(|error| Error::at(path, error))?);
        }
        self.add_alone(Trace::new(path, Origin::Pipe(Arc::new(Mutex::new(Some(plain)))), &head));
        Ok(())
    }

    /// Adds the trace or `.rgp` file in `bytes`.
    ///
    /// # Errors
    ///
    /// Fails if they are an `.rgp` file that cannot be read.
    pub fn add_bytes(&mut self, name: &str, bytes: impl Into<Bytes>) -> Result<(), Error> {
        let (path, bytes): (&Path, Bytes) = (Path::new(name), bytes.into());
        let added = Plain::new(Box::new(Cursor::new(bytes.clone()))).and_then(|plain| {
            match (rgp::is_rgp(&plain.head), plain.is_compressed) {
                (true, true) => self.add_rgp(path, file::read_all(plain)?.into()),
                (true, false) => self.add_rgp(path, bytes),
                (false, is_compressed) => {
                    let size = (!is_compressed).then_some(bytes.len() as u64);
                    self.add_alone(Trace {
                        size,
                        ..Trace::new(path, Origin::Memory(None, bytes), &plain.head)
                    });
                    Ok(())
                }
            }
        });
        added.map_err(|error| Error::at(path, error))
    }

    fn add_alone(&mut self, mut trace: Trace) {
        trace.process = self.surroundings.process(&trace.path, None);
        self.push(trace);
    }

    fn add_rgp(&mut self, path: &Path, bytes: Bytes) -> Result<(), Error> {
        let container = rgp::Capture::parse(bytes)?;
        self.problems.extend(container.warnings().iter().map(|flaw| Error::at(path, flaw.clone())));
        let mut code = Code::new();
        for loaded in container.code_objects() {
            if let Some(address) = loaded.load_address() {
                code.put_at(address, Slot::loaded(loaded.object().clone(), Some(path.to_owned())));
            }
        }
        for stream in container.streams() {
            let (header, data) = (stream.header(), stream.data());
            let head = header.as_ref().map_or(&data[..], |header| header);
            self.add_alone(Trace {
                name: format!("{}#se{}", path.display(), stream.engine()),
                size: Some((header.map_or(0, |header| header.len()) + data.len()) as u64),
                engine: Some(stream.engine()),
                realtime_frequency: container.realtime_hertz(),
                code: code.clone(),
                ..Trace::new(path, Origin::Memory(header, data.clone()), head)
            });
        }
        if container.streams().is_empty() { Err(ErrorKind::NoTraces.into()) } else { Ok(()) }
    }

    fn push(&mut self, mut trace: Trace) {
        trace.generation.inspect(|&generation| trace.code.set_generation(generation));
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

    /// What was wrong with files that were passed over, or read in part.
    pub fn problems(&self) -> &[Error] {
        &self.problems
    }

    /// Every file that is part of it: traces, containers, and the code objects that go with them.
    pub fn files(&self) -> BTreeSet<&Path> {
        let traces = self.files.iter().map(PathBuf::as_path);
        let code = self.traces.iter().flat_map(|trace| trace.code.files());
        traces.chain(code).chain(self.surroundings.files()).collect()
    }

    /// Makes every trace take its instructions from `listing`.
    pub fn set_listing(&mut self, listing: Listing) {
        let listing = Arc::new(listing);
        self.traces.iter_mut().for_each(|trace| trace.code.set_listing(listing.clone()));
    }

    /// Gives every trace the code object in a file. Of an offload bundle's, it takes the one that
    /// the traces follow best.
    ///
    /// Without a `placement`, the id in a name of rocprofv3's is used. Failing that, the traces are
    /// decoded to find the one placement that fits the addresses at which their waves began. If they
    /// give no such address, the object is left out.
    ///
    /// # Errors
    ///
    /// Fails if the file holds no code object, or if it has to be placed and fits no process, or
    /// one in several ways.
    pub fn load_code_object(
        &mut self,
        path: impl AsRef<Path>,
        placement: Option<Placement>,
    ) -> Result<(), Error> {
        let path = path.as_ref();
        let objects = slot::read_objects(path)?;
        let named = ObjectName::parse(&file_name(path)).map(|name| Placement::Id(name.id));
        let mut processes: BTreeMap<usize, Vec<&mut Trace>> = BTreeMap::new();
        self.traces
            .iter_mut()
            .for_each(|trace| processes.entry(trace.process).or_default().push(trace));
        let (given, mut is_placed, mut has_entries) = (placement.or(named), false, false);
        for traces in processes.values_mut() {
            let entries = if given.is_none() { place::entries(traces) } else { BTreeSet::new() };
            has_entries |= !entries.is_empty();
            let choice = choose(traces, &objects, path, given, &entries);
            if let Some((placement, slot)) = choice.map_err(|error| Error::at(path, error))? {
                traces.iter_mut().for_each(|trace| placement.apply(&mut trace.code, slot.clone()));
                is_placed = true;
            }
        }
        if is_placed || !has_entries {
            Ok(())
        } else {
            Err(Error::at(path, ErrorKind::AmbiguousPlacement(Vec::new())))
        }
    }
}

/// Which of `objects` the `traces` of one process ran, and where.
fn choose(
    traces: &[&mut Trace],
    objects: &[Arc<CodeObject>],
    path: &Path,
    given: Option<Placement>,
    entries: &BTreeSet<Pc>,
) -> Result<Option<(Placement, Arc<Slot>)>, ErrorKind> {
    let (mut choices, mut ambiguous) = (Vec::new(), Vec::new());
    for object in place::for_generation(objects, traces) {
        match given.map_or_else(|| place::fits(object, entries), |placement| vec![placement])[..] {
            [placement] => {
                choices.push((placement, Slot::loaded(object.clone(), Some(path.to_owned()))))
            }
            ref fits => ambiguous.extend_from_slice(fits),
        }
    }
    match choices.len() {
        0 if !ambiguous.is_empty() => Err(ErrorKind::AmbiguousPlacement(ambiguous)),
        0 | 1 => Ok(choices.pop()),
        _ => Ok(choices
            .into_iter()
            .rev()
            .max_by_key(|(at, slot)| place::agreement(traces, *at, slot))),
    }
}
