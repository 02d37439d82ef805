//! Captures as users have them: folders, single files, containers, buffers and pipes.
//!
//! Inputs are added in two steps. [`forms`] and [`traces`] first make traces of their files. Once all inputs of
//! one call are there, the capture *settles*: it finds what depends on several of them, such as the listing
//! that was made from a trace, or code under a name that says nothing.

mod containers;
mod copies;
mod discover;
mod forms;
mod given;
mod kernel_list;
mod leftovers;
mod loose;
mod neighbours;
mod notes;
mod passed_over;
mod place;
mod rivals;
mod surveyed;
mod traces;
mod viewers;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use att_stream::{CodeFile, Error, ErrorKind, Listing, Placement, SpareListing};
use bytes::Bytes;

use crate::groups::Group;
use crate::launches::UntracedLaunches;
use crate::listing::{self, Listings};
use crate::store::{Folder, Shelf, StoredFile};
use crate::trace::{Process, Trace};
use copies::Copies;
use discover::Surroundings;
use given::Given;
use leftovers::Leftovers;
pub use passed_over::PassedOver;
use passed_over::Reason;
use surveyed::Survey;

/// A set of traces, each with the code that it ran.
///
/// Code is found beside the traces, on disk and in memory alike: code objects under the profiler's names or
/// any others, and failing those the profiler's listings. A code object that is named for its id is not read
/// until a wave enters it. Traces, code objects and listings can be given in any order.
#[derive(Debug, Default)]
pub struct Capture {
    traces: Vec<Trace>,
    problems: Vec<Error>,
    passed_over: Vec<PassedOver>,
    notes: Vec<String>,
    copies: Copies,
    surroundings: Surroundings,
    /// The files in memory.
    shelf: Shelf,
    process_numbers: HashMap<Arc<Process>, usize>,
    given: Vec<Given>,
    listing: Option<Arc<Listing>>,
    /// The file of that, if it has one.
    listing_file: Option<StoredFile>,
    listings: Arc<Listings>,
    /// The code in folders without traces.
    stray_code: Vec<StoredFile>,
    /// The index of each viewer folder that is replayed, by a digest of its shared files and by its dispatch.
    replayed: HashMap<([u8; 16], Option<neighbours::Numbers>), Vec<StoredFile>>,
    /// What its archives have given.
    unpacked_bytes: u64,
    /// The traces that have what the profiler made from them, each with its viewer folder if that is there.
    viewer_of: HashMap<usize, Option<Folder>>,
    /// The files on disk that are read besides traces and code objects.
    other_files: Vec<PathBuf>,
    source_roots: Vec<PathBuf>,
    copies_pipes: bool,

    /// Whether [`add_all`](Self::add_all) is under way.
    is_adding: bool,
    /// How many of the traces have settled.
    settled: usize,
    /// A file of each folder that may be a viewer's, by the path of the folder. They wait for it to settle.
    viewer_files: BTreeMap<PathBuf, StoredFile>,
    leftovers: Leftovers,
    /// The inputs that turned out to give nothing while it settled.
    failures: Vec<Error>,
    /// Any change empties it.
    surveyed: OnceLock<Survey>,
}

impl Capture {
    /// A capture without traces.
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens one input.
    ///
    /// # Errors
    ///
    /// As [`add`](Self::add).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut capture = Self::new();
        capture.add(path)?;
        Ok(capture)
    }

    /// Adds a trace, an `.rgp` file, tinygrad's profile, a viewer's folder, all of them below a folder, or with the feature
    /// `archives` in an archive. Any file can be compressed with gzip, xz or zstd. A trace that is already part
    /// of the capture is [passed over](Self::passed_over).
    ///
    /// # Errors
    ///
    /// Fails if `path` cannot be read or holds no trace. A bad file within a folder is left to
    /// [`problems`](Self::problems), and a damaged trace to its decoding.
    pub fn add(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        self.add_one(|capture| capture.add_path(path).map_err(|error| error.with_path(path)))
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
        self.add_one(|capture| capture.add_tree(Path::new("the buffers"), files, 0))
    }

    /// Adds one named buffer: a trace, an `.rgp` file, or a file that would lie beside them, such as a
    /// code object.
    ///
    /// # Errors
    ///
    /// Fails if it is an `.rgp` file that cannot be read.
    pub fn add_bytes(&mut self, name: &str, bytes: impl Into<Bytes>) -> Result<(), Error> {
        let file = StoredFile::in_memory(name.into(), bytes.into());
        self.add_one(|capture| capture.add_buffer(&file).map_err(|error| error.with_path(name)))
    }

    /// Adds the trace, `.rgp` file or archive that `reader` holds. A trace can then be read only once, unless
    /// the capture [copies pipes](Self::copy_pipes).
    ///
    /// # Errors
    ///
    /// Fails if the first bytes cannot be read, or if they begin a container that cannot.
    pub fn add_reader(
        &mut self,
        name: &str,
        reader: impl Read + Send + 'static,
    ) -> Result<(), Error> {
        let reader = Box::new(reader);
        self.add_one(|capture| {
            capture.add_stream(name, reader).map_err(|error| error.with_path(name))
        })
    }

    /// Whether pipes and readers that are added from now on go into a temporary file, so that they can be
    /// read again.
    pub fn copy_pipes(&mut self, copies_pipes: bool) {
        self.copies_pipes = copies_pipes;
    }

    /// Takes all that `add` adds as one input. Code is then looked for once, and only for the traces that
    /// have been given none. Returns the errors of the inputs that only then turn out to be of no use, such as
    /// a viewer's folder without a wave.
    pub fn add_all(&mut self, add: impl FnOnce(&mut Self)) -> Vec<Error> {
        self.surveyed.take();
        if std::mem::replace(&mut self.is_adding, true) {
            add(self);
            return Vec::new();
        }
        add(self);
        self.read_cut_notes(self.settled);
        self.choose_among_rivals(self.settled);
        self.add_viewers(self.settled);
        self.add_leftovers();
        self.find_loose_code(self.settled);
        self.describe_code(self.settled);
        self.settled = self.traces.len();
        self.is_adding = false;
        std::mem::take(&mut self.failures)
    }

    fn add_one(&mut self, add: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let mut added = Ok(());
        let mut failures = self.add_all(|capture| added = add(capture)).into_iter();
        let outcome = added.and_then(|()| failures.next().map_or(Ok(()), Err));
        self.problems.extend(failures);
        outcome
    }

    /// Adds a folder under which source files are looked for, by the longest end of their paths.
    pub fn add_source_root(&mut self, folder: impl Into<PathBuf>) {
        self.surveyed.take();
        self.source_roots.push(folder.into());
    }

    /// The traces: input by input, and within a folder by process, dispatch, GPU and engine.
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// The traces, to change their code.
    pub fn traces_mut(&mut self) -> &mut [Trace] {
        self.surveyed.take();
        &mut self.traces
    }

    /// Which traces are the shader engines of the same dispatches, with what the side files say of them.
    pub fn groups(&self) -> &[Group] {
        &self.surveyed().groups
    }

    /// What was wrong with files that could not be used, or only in part.
    pub fn problems(&self) -> &[Error] {
        &self.problems
    }

    /// What a reader of any result should know, such as what a viewer's folder lacks.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The launches in side files whose kernel and grid no trace has.
    pub fn untraced_launches(&self) -> &UntracedLaunches {
        &self.surveyed().untraced
    }

    /// What is wrong with the side files, as far as they have been used.
    pub fn side_file_warnings(&self) -> Vec<String> {
        self.surveyed().warnings.all()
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
    fn pass_over(&mut self, path: &Path, reason: String) {
        let passed_over = PassedOver { path: path.to_owned(), reason: Reason::Other(reason) };
        if !self.passed_over.contains(&passed_over) {
            self.passed_over.push(passed_over);
        }
    }

    /// Every file and folder on disk that is part of it: inputs, traces, code, listings and side files.
    pub fn files(&self) -> BTreeSet<&Path> {
        let others =
            self.other_files.iter().chain(&self.surveyed().files).chain(self.copies.paths());
        others.map(PathBuf::as_path).chain(self.code_paths()).collect()
    }

    fn code_paths(&self) -> impl Iterator<Item = &Path> {
        let given = self.given.iter().map(|given| given.file() as &dyn CodeFile);
        let loaded = self.traces.iter().flat_map(|trace| trace.code.files());
        let all = given.chain(loaded).chain(self.surroundings.files());
        all.filter(|file| file.is_on_disk()).map(CodeFile::path)
    }

    /// Makes every trace take its instructions from `listing`.
    pub fn set_listing(&mut self, listing: Listing) {
        let listing = self.listing.insert(Arc::new(listing)).clone();
        self.traces_mut().iter_mut().for_each(|trace| trace.code.set_listing(listing.clone()));
    }

    /// Takes instructions from a file. What `att disasm --format tsv` prints is used in place of code objects.
    /// A profiler's `code.json` or CSV table serves the traces so far, where they have no code object.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read, or has no instruction.
    pub fn load_listing(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let file = StoredFile::on_disk(path.to_owned());
        let parsed = listing::read(&file)?;
        if parsed.is_empty {
            let error =
                Error::unusable("the listing has no instruction", "give another, or none", None);
            return Err(error.with_path(path));
        }
        self.other_files.push(path.to_owned());
        self.traces.iter_mut().for_each(|trace| trace.listing_files.push(file.clone()));
        if !parsed.is_partial {
            self.listing_file = Some(file);
            self.set_listing(parsed.finish());
            return Ok(());
        }
        let listing = Arc::new(parsed.finish());
        let spare = SpareListing::new(move || Ok(listing.clone()));
        self.traces_mut().iter_mut().for_each(|trace| trace.code.add_spare_listing(spare.clone()));
        Ok(())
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
        self.surveyed.take();
        // The viewer folders that wait must become traces first, to be offered it.
        if !self.viewer_files.is_empty() {
            self.add_viewers(self.settled);
        }
        let mut offered = given.offer(&mut self.traces);
        if offered.is_ok() && given.fits_nowhere() {
            offered =
                Err(Error::at(given.file().path(), ErrorKind::AmbiguousPlacement(Vec::new())));
        }
        self.given.push(given);
        offered
    }
}
