//! Gathering the files of a capture.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use att_decoder::{Capture, Listing, Placement};
use bytes::Bytes;

use crate::inspector::Opened;
use crate::spool::spool;
use crate::{Error, Inspector};

enum Source {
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
    sources: Vec<Source>,
    buffers: Vec<(PathBuf, Bytes)>,
    code_objects: Vec<(CodeSource, Option<Placement>)>,
    listing: Option<PathBuf>,
    counter_names: Vec<String>,
    keeps_going: bool,
    reads_once: bool,
}

impl Inputs {
    /// No inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a trace, an `.rgp` file, or a folder, which is searched downward.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(Source::Path(path.into()));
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
        self.sources.push(Source::Reader(name.into(), Box::new(reader)));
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

    /// Takes instructions from the [`Listing`] in a file.
    pub fn listing(self, path: impl Into<PathBuf>) -> Self {
        Self { listing: Some(path.into()), ..self }
    }

    /// Names the streamed counters, in order, in place of what the profiler's side files say.
    pub fn counter_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { counter_names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether a path, reader or set of buffers that cannot be used is only reported in each
    /// [`Health`](crate::Health), rather than making [`open`](Self::open) fail.
    pub fn keep_going(self, keeps_going: bool) -> Self {
        Self { keeps_going, ..self }
    }

    /// Whether pipes and readers are decoded as they come, without a copy. The inspector then answers
    /// one request, and only one that needs a single pass: all but cuts, Perfetto and the page.
    pub fn read_once(self, reads_once: bool) -> Self {
        Self { reads_once, ..self }
    }

    /// Finds the traces and their code. No trace is decoded yet, unless code has to be placed.
    ///
    /// # Errors
    ///
    /// Fails if an input cannot be read or holds no trace, or if a code object or listing is of no use.
    pub fn open(self) -> Result<Inspector, Error> {
        let mut capture = Capture::new();
        let mut failures = Vec::new();
        let mut named_files = Vec::from_iter(self.listing.clone());
        for source in self.sources {
            let added = match source {
                Source::Path(path) => {
                    let added = add_path(&mut capture, &path, self.reads_once);
                    named_files.push(path);
                    added
                }
                Source::Reader(name, reader) if self.reads_once => {
                    capture.add_reader(&name, reader)
                }
                Source::Reader(name, mut reader) => add_copy(&mut capture, &name, &mut reader),
            };
            failures.extend(added.err());
        }
        if !self.buffers.is_empty() {
            failures.extend(capture.add_buffers(self.buffers).err());
        }
        if !self.keeps_going && !failures.is_empty() {
            return Err(failures.swap_remove(0).into());
        }

        if let Some(path) = &self.listing {
            capture.set_listing(Listing::open(path).map_err(Error::unusable)?);
        }
        for (source, placement) in self.code_objects {
            let loaded = match source {
                CodeSource::Path(path) => capture.load_code_object(path, placement),
                CodeSource::Buffer(name, bytes) => capture.load_code_bytes(&name, bytes, placement),
            };
            loaded.map_err(Error::unusable)?;
        }
        Ok(Inspector::new(Opened::new(capture, failures, named_files, self.counter_names)))
    }
}

fn add_path(
    capture: &mut Capture,
    path: &Path,
    reads_once: bool,
) -> Result<(), att_decoder::Error> {
    let is_pipe = path.metadata().is_ok_and(|found| !found.is_dir() && !found.is_file());
    if !is_pipe || reads_once {
        return capture.add(path);
    }
    let mut pipe =
        File::open(path).map_err(|error| att_decoder::Error::from(error).with_path(path))?;
    add_copy(capture, &path.display().to_string(), &mut pipe)
}

fn add_copy(
    capture: &mut Capture,
    name: &str,
    pipe: &mut dyn Read,
) -> Result<(), att_decoder::Error> {
    let bytes = spool(pipe).map_err(|error| att_decoder::Error::from(error).with_path(name))?;
    capture.add_bytes(name, bytes)
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.sources.len() + self.buffers.len();
        f.debug_struct("Inputs").field("count", &count).finish_non_exhaustive()
    }
}
