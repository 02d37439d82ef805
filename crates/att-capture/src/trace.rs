//! One stream of a capture.

use std::fmt;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use bytes::Bytes;

use crate::listing::totals::TotalsRow;
use crate::provenance::{OuterClock, Provenance, Tool};
use crate::store::{Place, Plain, StoredFile};
use crate::viewer_folder::ReplayedEngine;
use att_stream::{
    Code, Decoder, Dispatch, Error, Event, Generation, Pc, RecordIter, Scanner, Sink,
    StreamSummary, Threads, Wants,
};

/// How much of a pipe is held in memory, to find out where its code was loaded.
const PIPE_SAMPLE_BYTES: u64 = 64 << 20;

/// Tells one process from another: the folder or container of its files, and the prefix of their names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Process {
    pub(crate) place: Place,
    pub(crate) prefix: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    File(StoredFile),
    /// A stream within a container, after the header that the container leaves out.
    Contained(Option<[u8; 8]>, Bytes),
    /// Gone once it has been read.
    Pipe(Arc<Mutex<Option<Plain>>>),
    Replay(Arc<ReplayedEngine>),
    /// rocprofv3's table, which is all that is left of the trace.
    Totals(Arc<[TotalsRow]>),
}

/// The trace of one shader engine, with the code that it ran.
#[derive(Clone)]
pub struct Trace {
    pub(crate) origin: Origin,
    pub(crate) path: PathBuf,
    pub(crate) name: String,
    pub(crate) size: Option<u64>,
    pub(crate) generation: Option<Generation>,
    /// Its process, and the number that the capture has given that.
    pub(crate) home: Arc<Process>,
    pub(crate) process: usize,
    /// The file whose name and neighbours it goes by: its own, or the one that a link leads to.
    pub(crate) described_as: Option<StoredFile>,
    pub(crate) series: String,
    pub(crate) agent: Option<u64>,
    pub(crate) engine: Option<u32>,
    pub(crate) dispatch_number: Option<u64>,
    pub(crate) kernel_name: Option<String>,
    pub(crate) provenance: Arc<Provenance>,
    pub(crate) code: Code,
    /// The files of the listings in that code.
    pub(crate) listing_files: Vec<StoredFile>,
}

impl Trace {
    /// A trace that is a process of its own. `head` is its first bytes.
    pub(crate) fn new(path: &Path, origin: Origin, head: &[u8]) -> Self {
        Self {
            origin,
            path: path.to_owned(),
            name: path.display().to_string(),
            size: None,
            generation: Generation::detect(head).ok(),
            home: Arc::new(Process { place: Place::Memory(path.to_owned()), prefix: None }),
            process: 0,
            described_as: None,
            series: String::new(),
            agent: None,
            engine: None,
            dispatch_number: None,
            kernel_name: None,
            provenance: Arc::default(),
            code: Code::new(),
            listing_files: Vec::new(),
        }
    }

    /// The same trace for a trial decode, which must not use it up. Of a pipe that is its beginning.
    pub(crate) fn for_trial(&self) -> Self {
        let Origin::Pipe(pipe) = &self.origin else { return self.clone() };
        let sample = pipe
            .lock()
            .ok()
            .and_then(|mut pipe| Some(pipe.as_mut()?.look_ahead(PIPE_SAMPLE_BYTES)));
        Self { origin: Origin::Contained(None, sample.unwrap_or_default()), ..self.clone() }
    }

    /// Its first `most` bytes as a trace in memory. What cannot be read is left out.
    pub(crate) fn beginning(&self, most: u64) -> Self {
        let mut bytes = Vec::new();
        let _ = self.read_with(|stream| Ok(stream.take(most).read_to_end(&mut bytes)?));
        let size = Some(bytes.len() as u64);
        Self { origin: Origin::Contained(None, bytes.into()), size, ..self.clone() }
    }

    /// What the names of all files of its process start with, if they share a folder with others.
    pub(crate) fn prefix(&self) -> Option<&str> {
        self.home.prefix.as_deref()
    }

    /// What stands before the engine in a name such as `gemm_v0_se1.att`.
    pub(crate) fn series(&self) -> &str {
        &self.series
    }

    /// Whether it comes from a container or a pipe, so that no file beside it belongs to it.
    pub(crate) fn is_self_contained(&self) -> bool {
        !matches!(self.origin, Origin::File(_))
    }

    /// The file beside which its code objects and side files are.
    pub(crate) fn described_as(&self) -> Option<&StoredFile> {
        self.described_as.as_ref()
    }

    /// Whether it is a stream of tokens. Otherwise it has records or only totals, and no bytes to read.
    pub fn has_tokens(&self) -> bool {
        !matches!(self.origin, Origin::Replay(_) | Origin::Totals(_))
    }

    /// The totals of each executed instruction, if it is a table that has nothing else. It then cannot be decoded.
    pub fn totals(&self) -> Option<&[TotalsRow]> {
        match &self.origin {
            Origin::Totals(rows) => Some(rows),
            _ => None,
        }
    }

    /// What made it.
    pub fn tool(&self) -> Tool {
        self.provenance.tool
    }

    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// When its file was last changed, which is usually when it was captured. A buffer or pipe has no such
    /// time.
    pub fn modified(&self) -> Option<SystemTime> {
        match &self.described_as {
            Some(file) => file.modified(),
            None => StoredFile::on_disk(self.path.clone()).modified(),
        }
    }

    /// A name for messages: the path and, within an `.rgp` file, the engine.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its length in bytes, if that is known before it is read.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// What its header says, or `None` if it has none.
    pub fn generation(&self) -> Option<Generation> {
        self.generation
    }

    /// Numbers the capture's processes from 0. Code-object ids mean the same within one process.
    pub fn process(&self) -> usize {
        self.process
    }

    /// The profiler's handle for the GPU, if the file's name gives it.
    pub fn agent(&self) -> Option<u64> {
        self.agent
    }

    /// The number of its shader engine, if the file's name or container gives it.
    pub fn engine(&self) -> Option<u32> {
        self.engine
    }

    /// The profiler's number for the dispatch, which joins the traces of its engines.
    pub fn dispatch_number(&self) -> Option<u64> {
        self.dispatch_number
    }

    /// The mangled name of its kernel, where the profiler wrote that beside the trace.
    pub fn kernel_name(&self) -> Option<&str> {
        self.kernel_name.as_deref()
    }

    /// The rate of the constant-rate clock in hertz, where the container gives it.
    pub fn realtime_frequency(&self) -> Option<u64> {
        self.provenance.clock.hertz
    }

    /// The name of the kernel that begins at `entry`, demangled, or else where that is.
    pub fn kernel_at(&self, entry: Pc) -> String {
        match (self.code().function_extent(entry), self.kernel_name()) {
            (Some(function), _) => function.demangled.to_owned(),
            (None, Some(name)) => att_codeobj::demangle(name).into_owned(),
            (None, None) if entry.is_null() => "unknown kernel".to_owned(),
            (None, None) => format!("kernel at {entry}"),
        }
    }

    /// The same name as its symbol or the trace's container has it, if there is one.
    pub fn symbol_at(&self, entry: Pc) -> Option<&str> {
        self.code().function_extent(entry).map(|function| function.name).or(self.kernel_name())
    }

    /// The rate of the constant-rate clock, and for a cut the readings of the clock that lie outside it.
    pub fn outer_clock(&self) -> &OuterClock {
        &self.provenance.clock
    }

    /// The code objects of its process.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// The same, to load or unload some for this trace alone.
    pub fn code_mut(&mut self) -> &mut Code {
        &mut self.code
    }

    /// A decoder that has its code and knows its engine.
    pub fn decoder(&self) -> Decoder {
        Decoder::new(self.code.clone()).with_engine(self.engine)
    }

    /// Decodes it on the calling thread.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read or is no trace. What could be read has reached `sink`.
    pub fn decode(&self, sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        self.decode_on(Threads::One, sink)
    }

    /// Decodes it on so many threads. `sink` is called on the caller's alone.
    ///
    /// # Errors
    ///
    /// As [`decode`](Self::decode).
    pub fn decode_on(&self, threads: Threads, sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        match &self.origin {
            Origin::Replay(records) => {
                records.replay(sink).map_err(|error| error.with_path(&self.name))
            }
            _ => self.read_with(|bytes| self.decoder().read(bytes, threads, sink)),
        }
    }

    /// Finds its dispatches and pipeline events with a [`Scanner`].
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read or is no trace.
    pub fn scan(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        /// Asks a replay for no more than a scanner finds.
        struct Scanned<'a>(&'a mut dyn Sink);
        impl Sink for Scanned<'_> {
            fn wants(&self) -> Wants {
                Wants::NOTHING
            }

            fn dispatch(&mut self, dispatch: &Dispatch) {
                self.0.dispatch(dispatch);
            }

            fn event(&mut self, event: &Event) {
                self.0.event(event);
            }
        }
        match self.has_tokens() {
            true => self.read_with(|bytes| Scanner::new().read(bytes, sink)),
            false => self.decode(&mut Scanned(sink)).map(drop),
        }
    }

    /// Its records, decoded as they are pulled.
    ///
    /// # Errors
    ///
    /// As [`reader`](Self::reader).
    pub fn records(&self, wants: Wants) -> Result<RecordIter<impl Read + Send + use<>>, Error> {
        Ok(self.decoder().records(self.reader()?, wants).with_path(&self.name))
    }

    /// Lends `use_bytes` the stream, with its header and without compression.
    ///
    /// # Errors
    ///
    /// Fails if the stream cannot be [opened](Self::reader), or if `use_bytes` fails. Either error names
    /// the file.
    pub fn read_with<T>(
        &self,
        use_bytes: impl FnOnce(&mut dyn Read) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _span = tracing::info_span!("trace", name = self.name).entered();
        use_bytes(&mut self.reader()?).map_err(|error| error.with_path(&self.name))
    }

    /// The stream, with its header and without compression.
    ///
    /// # Errors
    ///
    /// Fails if the stream cannot be opened, as a pipe cannot a second time.
    pub fn reader(&self) -> Result<impl Read + Send + use<>, Error> {
        let opened = match &self.origin {
            Origin::File(file) => file.open(),
            Origin::Contained(header, data) => {
                let header = Cursor::new(header.map(Vec::from).unwrap_or_default());
                Plain::new(Box::new(header.chain(Cursor::new(data.clone()))))
            }
            Origin::Pipe(pipe) => {
                let reader = pipe.lock().ok().and_then(|mut reader| reader.take());
                reader.ok_or_else(|| io::Error::other("a pipe can be read only once").into())
            }
            Origin::Totals(_) => Err(Error::unusable(
                "it is a table of totals, which gives stats and hotspots, but has no waves",
                "this needs the .att files or the viewer's folder that it came with",
                None,
            )),
            Origin::Replay(_) => Err(Error::unusable(
                "a viewer's folder holds decoded records, and no tokens",
                "this needs the .att files that it was made from",
                None,
            )),
        };
        opened.map_err(|error| error.with_path(&self.name))
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("name", &self.name).finish_non_exhaustive()
    }
}
