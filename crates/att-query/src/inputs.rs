//! Gathering the files of a capture.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use att_decoder::{Capture, Placement, SpareListing, StoredFile, Trace};
use bytes::Bytes;

use crate::groups::Groups;
use crate::inspector::Opened;
use crate::listing::{self, Listings};
use crate::open::Opening;
use crate::open::folder::Folder;
use crate::side::Finder;
use crate::sources::{SourceStore, Sources};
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
        let mut opening = Opening::default();
        let mut names = Vec::new();
        for source in self.sources {
            let (name, added) = match source {
                Source::Path(path) => (path.clone(), opening.add_path(&path, self.reads_once)),
                Source::Reader(name, reader) => {
                    (name.clone().into(), opening.add_reader(&name, reader, self.reads_once))
                }
            };
            opening.failures.extend(added.err().map(|error| error.with_path(&name)));
            names.push(name.display().to_string());
        }
        if !self.buffers.is_empty() {
            let mut files = Vec::from_iter(
                self.buffers.into_iter().map(|(name, bytes)| StoredFile::in_memory(name, bytes)),
            );
            files.sort_by(|one, other| one.path().cmp(other.path()));
            let added = opening.add_tree(files, 0);
            opening.failures.extend(added.err());
        }

        if let Some(path) = &self.listing {
            give_listing(&mut opening.capture, path).map_err(Error::unusable)?;
            opening.files.push(path.clone());
        }
        let viewer_of = opening.add_viewers(&Arc::<Listings>::default());
        opening.add_code_files();
        let Opening { mut capture, mut failures, problems, notes, shelf, mut files, .. } = opening;
        if !self.keeps_going && !failures.is_empty() {
            return Err(failures.swap_remove(0).into());
        }
        for (source, placement) in self.code_objects {
            let loaded = match source {
                CodeSource::Path(path) => capture.load_code_object(path, placement),
                CodeSource::Buffer(name, bytes) => capture.load_code_bytes(&name, bytes, placement),
            };
            loaded.map_err(Error::unusable)?;
        }
        capture.find_loose_code();

        let mut groups = Groups::of(capture.traces());
        let mut finder = Finder::new(capture.traces());
        let store = Arc::new(SourceStore::new(self.source_roots));
        for group in &mut groups.0 {
            let viewer = viewer_of.get(&group.traces[0]).cloned();
            let first = &capture.traces()[group.traces[0]];
            let captured = time_of(first, viewer.as_ref());
            let code = first.code().clone();
            group.sources = Arc::new(Sources::new(store.clone(), code, captured, viewer.clone()));
            group.side = finder.side_of(first, viewer, &shelf);
            if let Some(target) = group.side.target() {
                group.traces.iter().for_each(|&index| {
                    capture.traces_mut()[index].code_mut().set_processor(target)
                });
            }
        }
        files.extend(finder.files);
        failures.extend(problems);
        Ok(Inspector::new(Opened {
            capture,
            problems: failures,
            notes,
            name: names.into_iter().next().unwrap_or_else(|| "the buffers".to_owned()),
            files,
            groups,
            counter_names: self.counter_names,
            side_warnings: finder.warnings,
        }))
    }
}

/// When a trace was written. A viewer's folder that stands in for it has the time of its index.
fn time_of(trace: &Trace, viewer: Option<&Folder>) -> Option<SystemTime> {
    if trace.has_tokens() { trace.modified() } else { viewer?.file("filenames.json")?.modified() }
}

fn give_listing(capture: &mut Capture, path: &Path) -> Result<(), att_decoder::Error> {
    let parsed = listing::read(&StoredFile::on_disk(path.to_owned()))?;
    if parsed.is_empty {
        let error = att_decoder::Error::unusable(
            "the listing has no instruction",
            "give another, or none",
            None,
        );
        return Err(error.with_path(path));
    } else if !parsed.is_partial {
        capture.set_listing(parsed.finish());
        return Ok(());
    }
    let listing = Arc::new(parsed.finish());
    let spare = SpareListing::new(move || Ok(listing.clone()));
    capture
        .traces_mut()
        .iter_mut()
        .for_each(|trace| trace.code_mut().add_spare_listing(spare.clone()));
    Ok(())
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.sources.len() + self.buffers.len();
        f.debug_struct("Inputs").field("count", &count).finish_non_exhaustive()
    }
}
