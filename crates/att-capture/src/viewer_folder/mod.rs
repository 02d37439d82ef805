//! A viewer's folder, replayed as the records that it was made from.

mod claims;
mod engine;
mod index;
mod launches;
mod rows;
mod samples;
mod wave;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use att_stream::isa::Target;
use att_stream::{Code, Error, Generation, Listing, Pc, SpareListing};

use crate::json;
use crate::listing::json::{Numbering, pc_sampling, rocprofv2};
use crate::listing::{self, Listings};
use crate::provenance::Provenance;
use crate::store::Folder;
pub(crate) use engine::ReplayedEngine;
use index::{FolderIndex, TracedUnit, WaveFile};
use launches::OccupancyFile;
use rows::Members;
use wave::Sites;

/// For how many folders the files that their engines share are kept in memory.
const KEPT_FOLDERS: usize = 4;

/// The files that all engines of a folder share.
struct SharedFolder {
    index: FolderIndex,
    waves: BTreeMap<u32, Vec<WaveFile>>,
    traced_units: BTreeMap<u32, TracedUnit>,
    launches: OccupancyFile,
    /// The kernels that were launched, as their ids and their first times, and the entry point of each that has one.
    kernels: Vec<(i64, i64)>,
    entries: HashMap<i64, Pc>,
    sites: Sites,
    listing: Arc<Listing>,
    /// What was wrong with any of those files. The others are used all the same.
    flaws: Vec<Error>,
}

/// What the viewer folders of a capture share.
pub(crate) struct Library {
    listings: Arc<Listings>,
    /// The latest folders to be read, oldest first.
    kept: Mutex<VecDeque<(PathBuf, Arc<OnceLock<SharedFolder>>)>>,
}

impl Library {
    pub(crate) fn new(listings: Arc<Listings>) -> Self {
        Self { listings, kept: Mutex::default() }
    }

    /// Lends `work` the shared files of `folder`.
    fn with<T>(&self, folder: &Folder, work: impl FnOnce(&SharedFolder) -> T) -> T {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept
            .iter()
            .position(|(path, _)| *path == folder.path)
            .and_then(|index| kept.remove(index));
        let (path, shared) = known.unwrap_or_else(|| (folder.path.clone(), Arc::default()));
        kept.push_back((path, shared.clone()));
        if kept.len() > KEPT_FOLDERS {
            kept.pop_front();
        }
        drop(kept);
        work(shared.get_or_init(|| self.read(folder)))
    }

    fn read(&self, folder: &Folder) -> SharedFolder {
        let mut flaws = Vec::new();
        let index = folder
            .file("filenames.json")
            .and_then(|file| json::read(&file).map_err(|flaw| flaws.push(flaw)).ok());
        let index: FolderIndex = index.unwrap_or_else(|| FolderIndex::of_files(folder));

        let mut numbering = Numbering::default();
        let mut listing = Arc::default();
        if let Some(file) = folder.file("code.json") {
            match file.read_text().and_then(|text| listing::json::parse(&text)) {
                Ok((parsed, read)) => {
                    listing = self.listings.share(parsed);
                    numbering = read;
                }
                Err(flaw) => flaws.push(flaw.with_path(file.path())),
            }
        }
        let mut launches = OccupancyFile::default();
        if let Some(file) = folder.file("occupancy.json") {
            flaws.extend(json::read_with(&file, Members(&mut launches)).err());
        }
        let waves = index.waves();
        SharedFolder {
            traced_units: index.traced_units(&waves, folder),
            waves,
            index,
            kernels: launches
                .launched_kernels()
                .map_err(|flaw| flaws.push(flaw.into()))
                .unwrap_or_default(),
            entries: launches.entries(&numbering.functions),
            launches,
            sites: Sites::new(&numbering.lines, &listing),
            listing,
            flaws,
        }
    }
}

/// The same error again, for each replay that meets it.
fn repeat(error: &Error) -> Error {
    let copy = match error.kind() {
        att_stream::ErrorKind::Unusable { cause, remedy, byte_offset, .. } => {
            Error::unusable(cause, remedy, *byte_offset)
        }
        other => Error::unusable(other.to_string(), "copy the folder again", error.byte_offset()),
    };
    error.path().into_iter().fold(copy, Error::with_path)
}

/// Where and when the first wave of a folder was launched. That tells it from the folders of other runs.
#[derive(Clone, Copy)]
pub(crate) struct FirstWave {
    pub(crate) engine: u32,
    pub(crate) simd: u8,
    pub(crate) slot: u8,
    pub(crate) begin: i64,
}

impl FirstWave {
    fn among(waves: &BTreeMap<u32, Vec<WaveFile>>) -> Option<Self> {
        waves.iter().find_map(|(&engine, files)| {
            // A wave that was running when the trace began has no launch.
            let &WaveFile { simd, slot, begin, .. } = files.iter().find(|file| file.begin > 0)?;
            Some(Self { engine, simd, slot, begin })
        })
    }
}

/// A folder that rocprofv3 wrote for ROCprof Compute Viewer.
pub(crate) struct Viewer {
    pub(crate) folder: Folder,
    library: Arc<Library>,
    pub(crate) generation: Generation,
    pub(crate) target: Option<Target>,
    /// The mangled name of its kernel, if it has only one.
    pub(crate) only_kernel: Option<String>,
    pub(crate) provenance: Arc<Provenance>,
    /// Whether it has several kernels and no record of their dispatches.
    pub(crate) merges_dispatches: bool,
    pub(crate) first_wave: Option<FirstWave>,
    engines: BTreeSet<u32>,
    listing: Arc<Listing>,
}

impl Viewer {
    /// Fails if the folder is of another kind, or has neither waves nor occupancy.
    pub(crate) fn open(folder: Folder, library: &Arc<Library>) -> Result<Self, Error> {
        library.with(&folder.clone(), |shared| {
            let SharedFolder { index, launches, kernels, .. } = shared;
            let has_index = folder.file("filenames.json").is_some();
            let other_writer = [rocprofv2(), pc_sampling()].into_iter().find(|other| {
                shared.flaws.iter().any(|flaw| flaw.kind().to_string() == other.kind().to_string())
            });
            if let Some(other) = other_writer {
                return Err(other);
            }
            let engines: BTreeSet<u32> =
                shared.waves.keys().copied().chain(launches.engines()).collect();
            if index.pc_sampling && shared.waves.is_empty() {
                return Err(pc_sampling());
            } else if has_index && index.version.is_none() && shared.flaws.is_empty() {
                return Err(rocprofv2());
            } else if engines.is_empty() {
                return Err(shared.flaws.first().map_or_else(|| no_waves(has_index), repeat));
            }
            let names =
                Vec::from_iter(kernels.iter().filter_map(|(id, _)| launches.kernels.get(id)));
            Ok(Self {
                folder,
                library: library.clone(),
                generation: index.generation(),
                target: index.target.as_deref().and_then(Target::from_name),
                only_kernel: names
                    .first()
                    .filter(|name| names.len() == 1 && !name.contains(" / "))
                    .map(|&name| name.clone())
                    .or(index.note.kernel.clone()),
                provenance: Arc::new(index.note.provenance.clone()),
                merges_dispatches: names.len() > 1 && !launches.has_dispatch_records(),
                first_wave: FirstWave::among(&shared.waves),
                engines,
                listing: shared.listing.clone(),
            })
        })
    }

    pub(crate) fn engines(&self) -> impl Iterator<Item = u32> {
        self.engines.iter().copied()
    }

    pub(crate) fn engine(self: &Arc<Self>, number: u32) -> ReplayedEngine {
        ReplayedEngine { viewer: self.clone(), number }
    }

    pub(crate) fn spare_listing(&self) -> Arc<SpareListing> {
        let listing = self.listing.clone();
        SpareListing::new(move || Ok(listing.clone()))
    }

    /// Whether `code` has an instruction of the same size wherever the listing has one, as far as `most` of them
    /// go. Their texts can differ, since the listing is from another disassembler.
    pub(crate) fn agrees_with(&self, code: &Code, most: usize) -> bool {
        let mut rows = Vec::from_iter(self.listing.rows());
        rows.sort_unstable();
        let step = rows.len().div_ceil(most).max(1);
        let family = |text: &str| text.split('_').next().map(str::to_owned);
        let agrees = |&(pc, text, size): &(Pc, &str, u64)| {
            code.text(pc)
                .is_some_and(|(own, own_size)| own_size == size && family(&own) == family(text))
        };
        !rows.is_empty() && rows.iter().step_by(step).all(agrees)
    }
}

fn no_waves(has_index: bool) -> Error {
    match has_index {
        true => Error::unusable(
            "it is a viewer's folder in which no wave ran on the traced engines",
            "capture again with more engines (--att-shader-engine-mask) or a larger grid",
            None,
        ),
        false => Error::unusable(
            "it has the listing of a viewer's folder, but no wave file and no occupancy",
            "give the whole folder, or the .att files that it was made from",
            None,
        ),
    }
}
