//! Giving each trace the listing that was made from it, and replaying the viewer folders that have no trace.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::store::Place;
use crate::store::StoredFile;
use crate::trace::{Origin, Process, Trace};
use att_stream::{
    Code, Diagnostic, DiagnosticKind, Occupancy, Sink, SpareListing, Stop, Wants, WavePiece,
};

use super::Capture;
use super::copies::is_stray_twin;
use super::neighbours::{Derived, Neighbours, numbers_in};
use super::passed_over::{PassedOver, Reason};
use crate::groups::Group;
use crate::store::Folder;
use crate::viewer_folder::{FirstWave, Library, Viewer};

/// How many listings whose names do not fit a trace are held against it.
const MAX_TRIED: usize = 16;

/// How much of a trace is decoded for that.
const TRIAL_BYTES: u64 = 4 << 20;

/// How many instructions of a viewer's listing are compared with code objects that lie near it.
const COMPARED_INSTRUCTIONS: usize = 256;

impl Capture {
    /// Gives the traces from `first` on their listings, and adds the viewer folders that have no trace.
    pub(super) fn add_viewers(&mut self, first: usize) {
        let files = std::mem::take(&mut self.viewer_files);
        let viewers = Vec::from_iter(files.values().map(|file| Folder::of(file, &self.shelf)));
        self.give_listings(&viewers, first);

        let mut taken: HashSet<_> =
            self.viewer_of.values().flatten().map(Folder::identity).collect();
        let library = Arc::new(Library::new(self.listings.clone()));
        let mut replayed = Vec::new();
        for folder in viewers {
            if !taken.insert(folder.identity()) {
                continue;
            }
            match Viewer::open(folder.clone(), &library) {
                Ok(viewer) => match self.origin_of(&viewer) {
                    Some(trace) => {
                        let reason = format!("not used: it was made from {trace}");
                        self.pass_over(&folder.path, reason);
                    }
                    None => replayed.extend(self.unless_copy(viewer)),
                },
                // Beside traces it is only something that is not needed.
                Err(error) if self.traces().iter().any(Trace::has_tokens) => {
                    self.pass_over(&folder.path, format!("not used: {}", error.kind()));
                }
                Err(error) => self.failures.push(error.with_path(&folder.path)),
            }
        }
        replayed.sort_by_cached_key(|viewer| {
            (viewer.folder.path.parent().map(PathBuf::from), numbers_in(&viewer.folder.name()))
        });
        let mut code_near = HashMap::new();
        for viewer in replayed {
            let first = self.traces().len();
            let folder = viewer.folder.clone();
            self.add_replays(viewer, &mut code_near);
            self.viewer_of
                .extend((first..self.traces.len()).map(|index| (index, Some(folder.clone()))));
        }
    }

    /// `None` if it is a copy of an earlier folder, by its index and its listing.
    fn unless_copy(&mut self, viewer: Viewer) -> Option<Viewer> {
        let folder = &viewer.folder;
        let Some(index) = folder.file("filenames.json").filter(|_| viewer.first_wave.is_some())
        else {
            return Some(viewer);
        };
        let mut digest = md5::Context::new();
        for file in [&index].into_iter().chain(&folder.file("code.json")) {
            // The replay reports any damage.
            digest.consume(file.read_whole().unwrap_or_default());
        }
        let alike =
            self.replayed.entry((digest.finalize().0, numbers_in(&folder.name()))).or_default();
        let Some(original) = alike.iter().find(|other| is_stray_twin(other, &index)) else {
            alike.push(index);
            return Some(viewer);
        };
        let reason = Reason::Copy(original.folder().to_owned());
        self.passed_over.push(PassedOver { path: folder.path.clone(), reason });
        None
    }

    /// The name of the trace that a folder somewhere else in the inputs was made from.
    fn origin_of(&self, viewer: &Viewer) -> Option<String> {
        let wave = viewer.first_wave?;
        let numbers = numbers_in(&viewer.folder.name());
        let may_be = |trace: &&Trace| {
            let own = trace.agent().zip(trace.dispatch_number());
            trace.has_tokens()
                && trace.described_as().is_some()
                && trace.engine().unwrap_or(0) == wave.engine
                && own.zip(numbers).is_none_or(|(own, named)| own == named)
        };
        let mut candidates = self.traces().iter().filter(may_be).take(MAX_TRIED);
        candidates.find(|trace| launches(trace, wave)).map(|trace| trace.name().to_owned())
    }

    fn give_listings(&mut self, viewers: &[Folder], first: usize) {
        let listings = self.listings.clone();
        let mut neighbours = Neighbours::new(self.shelf.clone(), viewers);
        for mut group in Group::all_of(&self.traces[first..]) {
            group.traces.iter_mut().for_each(|index| *index += first);
            if self.viewer_of.contains_key(&group.traces[0]) {
                continue;
            }
            let traces = Vec::from_iter(group.traces.iter().map(|&index| &self.traces()[index]));
            let is_named = traces[0].agent().zip(traces[0].dispatch_number()).is_some();
            let mut candidates = neighbours.of(traces[0]);
            let fits_by_name = |derived: &Derived| is_named && derived.is_named();
            let chosen = match &candidates[..] {
                [only] if fits_by_name(only) => candidates.pop(),
                _ => candidates
                    .into_iter()
                    .take(MAX_TRIED)
                    .find(|one| follows(&traces, listings.spare(one.listings()))),
            };
            let Some(derived) = chosen else { continue };
            let files = derived.listings();
            self.other_files.extend(
                files.iter().filter(|file| file.is_on_disk()).map(|file| file.path().to_owned()),
            );
            let spare = (!files.is_empty()).then(|| listings.spare(files.clone()));
            for &index in &group.traces {
                if let Some(spare) = &spare {
                    self.traces[index].code_mut().add_spare_listing(spare.clone());
                    self.traces[index].listing_files.extend(files.first().cloned());
                }
                self.viewer_of.insert(index, derived.viewer.clone());
            }
        }
    }

    fn add_replays(&mut self, viewer: Viewer, code_near: &mut HashMap<PathBuf, Vec<Code>>) {
        let viewer = Arc::new(viewer);
        let folder = &viewer.folder;
        self.other_files.extend(
            folder
                .file("filenames.json")
                .filter(StoredFile::is_on_disk)
                .map(|file| file.path().to_owned()),
        );
        let mut code = Code::new();
        if let Some(parent) = folder.parent() {
            let near =
                code_near.entry(parent.path.clone()).or_insert_with(|| self.code_near(&parent));
            let agrees = |code: &&Code| viewer.agrees_with(code, COMPARED_INSTRUCTIONS);
            code = near.iter().find(agrees).cloned().unwrap_or_default();
        }
        code.add_spare_listing(viewer.spare_listing());
        if viewer.merges_dispatches {
            let note =
                "the folder records no dispatch, so all launches of each kernel count as one";
            self.notes.push(format!("{}: {note}", folder.path.display()));
        }
        if folder.file("occupancy.json").is_none() {
            let note =
                "occupancy.json is missing, so launches, the span and occupancy are not known";
            self.notes.push(format!("{}: {note}", folder.path.display()));
        }
        viewer.target.inspect(|&target| code.set_processor(target));
        for engine in viewer.engines() {
            let origin = Origin::Replay(Arc::new(viewer.engine(engine)));
            let mut trace = Trace {
                name: format!("{}#se{engine}", folder.path.display()),
                generation: Some(viewer.generation),
                engine: Some(engine),
                kernel_name: viewer.only_kernel.clone(),
                provenance: viewer.provenance.clone(),
                code: code.clone(),
                ..Trace::new(&folder.path, origin, &[])
            };
            if let Some((agent, dispatch)) = numbers_in(&folder.name()) {
                trace.agent = Some(agent);
                trace.dispatch_number = Some(dispatch);
                // Each process has handles of its own for its GPUs.
                let place = Place::Memory(folder.path.with_file_name(format!("agent {agent}")));
                trace.home = Arc::new(Process { place, prefix: Some(String::new()) });
            }
            self.push(trace);
        }
    }

    /// The code objects in `folder` and in those directly below it, where rocprofv3 puts them, and those of
    /// other inputs.
    fn code_near(&mut self, folder: &Folder) -> Vec<Code> {
        let contents = folder.contents();
        let below = contents
            .folders
            .iter()
            .filter(|below| below.file("filenames.json").is_none())
            .take(MAX_TRIED);
        let each =
            [contents.files.clone()].into_iter().chain(below.map(|below| below.contents().files));
        let objects = each.filter_map(|files| {
            files.into_iter().find(|file| file.name().contains("code_object_id_"))
        });
        let mut strays = self.stray_code.clone();
        strays.dedup_by(|one, other| one.folder() == other.folder());
        Vec::from_iter(objects.chain(strays.into_iter().take(MAX_TRIED)))
            .iter()
            .filter_map(|file| self.surroundings.only_code_beside(file).cloned())
            .collect()
    }
}

/// Whether `trace` launches a wave in that very slot and cycle.
fn launches(trace: &Trace, wave: FirstWave) -> bool {
    struct Search {
        wave: FirstWave,
        is_found: bool,
        is_past: bool,
    }
    impl Sink for Search {
        fn wants(&self) -> Wants {
            Wants::OCCUPANCY
        }

        fn should_stop(&mut self) -> Option<Stop> {
            (self.is_found || self.is_past).then_some(Stop::Enough)
        }

        fn occupancy(&mut self, batch: &[Occupancy]) {
            let FirstWave { simd, slot, begin, .. } = self.wave;
            for launch in batch.iter().filter(|record| record.is_start) {
                self.is_found |= launch.time == begin && launch.simd == simd && launch.slot == slot;
                self.is_past |= launch.time > begin;
            }
        }
    }
    let mut search = Search { wave, is_found: false, is_past: false };
    // The decode that follows reports any damage.
    let _ = trace.decode(&mut search);
    search.is_found
}

/// Whether the waves at the start of `traces` follow the listing without a mismatch.
fn follows(traces: &[&Trace], listing: Arc<SpareListing>) -> bool {
    #[derive(Default)]
    struct Trial {
        is_placed: bool,
        has_mismatch: bool,
        bytes: u64,
    }
    impl Sink for Trial {
        fn wants(&self) -> Wants {
            Wants::INSTRUCTIONS
        }

        fn should_stop(&mut self) -> Option<Stop> {
            (self.has_mismatch || self.bytes >= TRIAL_BYTES).then_some(Stop::Enough)
        }

        fn progress(&mut self, bytes: u64) {
            self.bytes = bytes;
        }

        fn wave(&mut self, piece: &WavePiece<'_>) {
            self.is_placed |= piece.instructions().any(|instruction| instruction.is_placed());
        }

        fn diagnostic(&mut self, diagnostic: &Diagnostic) {
            self.has_mismatch |= matches!(diagnostic.kind, DiagnosticKind::Mismatch { .. });
        }
    }
    let mut code = Code::new();
    code.add_spare_listing(listing);
    for &trace in traces {
        let mut trace = trace.clone();
        *trace.code_mut() = code.clone();
        let mut trial = Trial::default();
        // The decode that follows reports any damage.
        let _ = trace.decode(&mut trial);
        if trial.is_placed || trial.has_mismatch {
            return !trial.has_mismatch;
        }
    }
    false
}
