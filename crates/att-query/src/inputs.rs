//! Gathering the files of a capture.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use att_decoder::{Capture, Placement};
use bytes::Bytes;

use crate::opened::Opened;
use crate::{Error, Inspector};

enum GivenInput {
    Path(PathBuf),
    Reader(String, Box<dyn Read + Send>),
}

enum CodeSource {
    Path(PathBuf),
    Buffer(String, Bytes),
}

/// Everything that an [`Inspector`] is opened from.
///
/// ```
/// # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm/");
/// # let read = |name| std::fs::read(format!("{folder}{name}")).unwrap();
/// let trace = "1_1_shader_engine_0_1.att";
/// let code = "1_gfx942_code_object_id_1.out";
/// let inspector =
///     att_query::Inputs::new().buffer(trace, read(trace)).buffer(code, read(code)).open()?;
/// assert!(inspector.check()?.ok);
/// # Ok::<(), att_query::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Inputs {
    sources: Vec<GivenInput>,
    buffers: Vec<(PathBuf, Bytes)>,
    code_objects: Vec<(CodeSource, Option<Placement>)>,
    listing: Option<PathBuf>,
    counter_names: Vec<String>,
    source_roots: Vec<PathBuf>,
    keeps_going: bool,
    reads_once: bool,
}

impl Inputs {
    /// No inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a trace, an `.rgp` file, an archive, a viewer's folder, or any folder, which is searched downward.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(GivenInput::Path(path.into()));
        self
    }

    /// Adds a file in memory. All buffers together are treated as the files of one folder, so code
    /// objects are found by their names. A name can have `/` in it.
    pub fn buffer(mut self, name: impl Into<PathBuf>, bytes: impl Into<Bytes>) -> Self {
        self.buffers.push((name.into(), bytes.into()));
        self
    }

    /// Adds the trace or `.rgp` file that `reader` holds. It is copied to a temporary file, unless it is
    /// to be [read once](Self::read_once).
    pub fn reader(mut self, name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        self.sources.push(GivenInput::Reader(name.into(), Box::new(reader)));
        self
    }

    /// Gives every trace the code object or offload bundle in a file. Without a `placement`, the one
    /// that fits the trace is inferred.
    pub fn code_object(mut self, path: impl Into<PathBuf>, placement: Option<Placement>) -> Self {
        self.code_objects.push((CodeSource::Path(path.into()), placement));
        self
    }

    /// The same for one in memory.
    pub fn code_object_buffer(
        mut self,
        name: impl Into<String>,
        bytes: impl Into<Bytes>,
        placement: Option<Placement>,
    ) -> Self {
        self.code_objects.push((CodeSource::Buffer(name.into(), bytes.into()), placement));
        self
    }

    /// Takes instructions from a file. What `att disasm --format tsv` prints is used in place of code objects.
    /// A profiler's `code.json` or CSV table is used where there is none.
    pub fn listing(self, path: impl Into<PathBuf>) -> Self {
        Self { listing: Some(path.into()), ..self }
    }

    /// Names the streamed counters, in order, in place of what the profiler's side files say.
    pub fn counter_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { counter_names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a folder under which source files are looked for, by the longest end of their paths. The files
    /// under it that the code names also go into a page or a viewer's folder.
    pub fn source_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.source_roots.push(folder.into());
        self
    }

    /// Whether a path, reader or set of buffers that cannot be used is only reported in each
    /// [`Health`](crate::Health), rather than making [`open`](Self::open) fail.
    pub fn keep_going(self, keeps_going: bool) -> Self {
        Self { keeps_going, ..self }
    }

    /// Whether pipes and readers are decoded as they come, without a copy. The inspector then answers
    /// one request, and only one that needs a single pass: not a cut, a schedule,
    /// a window of iterations, Perfetto, Parquet or the page.
    pub fn read_once(self, reads_once: bool) -> Self {
        Self { reads_once, ..self }
    }

    /// Finds the traces and their code. No trace is decoded yet, unless code has to be placed.
    ///
    /// # Errors
    ///
    /// Fails if an input cannot be read or holds no trace, or if a code object or listing is of no use.
    pub fn open(self) -> Result<Inspector, Error> {
        if let Some(root) = self.source_roots.iter().find(|root| !root.is_dir()) {
            return Err(Error::wrong(format!(
                "{}: the root of the sources is no folder",
                root.display()
            )));
        }
        let mut capture = Capture::new();
        capture.copy_pipes(!self.reads_once);
        self.source_roots.iter().for_each(|root| capture.add_source_root(root));
        let name = match self.sources.first() {
            Some(GivenInput::Path(path)) => path.display().to_string(),
            Some(GivenInput::Reader(name, _)) => name.clone(),
            None => "the buffers".to_owned(),
        };

        let mut failures = Vec::new();
        let mut code_outcome = Ok(());
        let late_failures = capture.add_all(|capture| {
            for source in self.sources {
                let added = match source {
                    GivenInput::Path(path) => capture.add(path),
                    GivenInput::Reader(name, reader) => capture.add_reader(&name, reader),
                };
                failures.extend(added.err());
            }
            if !self.buffers.is_empty() {
                failures.extend(capture.add_buffers(self.buffers).err());
            }
            code_outcome = give_code(capture, self.listing, self.code_objects);
        });
        failures.extend(late_failures);
        if !self.keeps_going && !failures.is_empty() {
            return Err(failures.swap_remove(0).into());
        }
        code_outcome.map_err(Error::unusable)?;
        let inspector =
            Inspector::new(Opened { capture, failures, name, counter_names: self.counter_names });
        Ok(if self.reads_once { inspector.with_cache(0) } else { inspector })
    }
}

impl Inspector {
    /// Opens one file or folder. [`Inputs`] has the other ways.
    ///
    /// # Errors
    ///
    /// Fails if `path` cannot be read or holds no trace.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Inputs::new().path(path.as_ref()).open()
    }
}

/// For a capture that has been put together by hand.
impl From<Capture> for Inspector {
    fn from(capture: Capture) -> Self {
        let name = capture.traces().first().map_or("the capture", |trace| trace.name()).to_owned();
        Self::new(Opened { capture, failures: Vec::new(), name, counter_names: Vec::new() })
    }
}

fn give_code(
    capture: &mut Capture,
    listing: Option<PathBuf>,
    code_objects: Vec<(CodeSource, Option<Placement>)>,
) -> Result<(), att_decoder::Error> {
    if let Some(path) = listing {
        capture.load_listing(path)?;
    }
    for (source, placement) in code_objects {
        match source {
            CodeSource::Path(path) => capture.load_code_object(path, placement)?,
            CodeSource::Buffer(name, bytes) => capture.load_code_bytes(&name, bytes, placement)?,
        }
    }
    Ok(())
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.sources.len() + self.buffers.len();
        f.debug_struct("Inputs").field("count", &count).finish_non_exhaustive()
    }
}
