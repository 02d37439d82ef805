//! One stream of a capture.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::file::Plain;
use crate::{Code, Decoder, Error, Generation, Scanner, Sink, StreamSummary, Threads};

#[derive(Clone)]
pub(super) enum Origin {
    File,
    /// A stream in memory, after the header that its container leaves out.
    Memory(Option<[u8; 8]>, Bytes),
    /// Gone once it has been read.
    Pipe(Arc<Mutex<Option<Plain<'static>>>>),
}

/// The trace of one shader engine, with the code that it ran.
#[derive(Clone)]
pub struct Trace {
    pub(super) origin: Origin,
    pub(super) path: PathBuf,
    pub(super) name: String,
    pub(super) size: Option<u64>,
    pub(super) generation: Option<Generation>,
    pub(super) process: usize,
    pub(super) agent: Option<u64>,
    pub(super) engine: Option<u32>,
    pub(super) dispatch_number: Option<u64>,
    pub(super) kernel_name: Option<String>,
    pub(super) realtime_frequency: Option<u64>,
    pub(super) code: Code,
}

impl Trace {
    pub(super) fn new(path: &Path, origin: Origin, head: &[u8]) -> Self {
        Self {
            origin,
            path: path.to_owned(),
            name: path.display().to_string(),
            size: None,
            generation: Generation::detect(head).ok(),
            process: 0,
            agent: None,
            engine: None,
            dispatch_number: None,
            kernel_name: None,
            realtime_frequency: None,
            code: Code::new(),
        }
    }

    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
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
        self.realtime_frequency
    }

    /// The code objects of its process.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// The same, to load or unload some for this trace alone.
    pub fn code_mut(&mut self) -> &mut Code {
        &mut self.code
    }

    /// Decodes it on the calling thread.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read or is no trace. What could be read has reached `sink`.
    pub fn decode(&self, sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        self.read_with(|bytes| Decoder::new(self.code.clone()).read(bytes, Threads::One, sink))
    }

    /// Finds its dispatches and pipeline events with a [`Scanner`].
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read or is no trace.
    pub fn scan(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        self.read_with(|bytes| Scanner::new().read(bytes, sink))
    }

    /// Lends `use_bytes` the stream, with its header and without compression.
    ///
    /// # Errors
    ///
    /// Fails if the stream cannot be opened, as a pipe cannot a second time, or if `use_bytes`
    /// fails. Either error names the file.
    pub fn read_with<T>(
        &self,
        use_bytes: impl FnOnce(&mut dyn Read) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _span = tracing::info_span!("trace", name = self.name).entered();
        let outcome = self
            .open()
            .and_then(|mut bytes| use_bytes(&mut bytes).map_err(|error| bytes.explain(error)));
        outcome.map_err(|error| Error::at(Path::new(&self.name), error))
    }

    fn open(&self) -> Result<Plain<'static>, Error> {
        match &self.origin {
            Origin::File => Plain::new(Box::new(File::open(&self.path)?)),
            Origin::Memory(header, data) => {
                let header = Cursor::new(header.map(Vec::from).unwrap_or_default());
                Plain::new(Box::new(header.chain(Cursor::new(data.clone()))))
            }
            Origin::Pipe(pipe) => {
                let reader = pipe.lock().ok().and_then(|mut reader| reader.take());
                reader.ok_or_else(|| io::Error::other("a pipe can be read only once").into())
            }
        }
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("name", &self.name).finish_non_exhaustive()
    }
}
