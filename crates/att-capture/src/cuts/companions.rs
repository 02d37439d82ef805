//! The files beside a cut: its code, and a note of all else that its dispatches had.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::Path;

use att_stream::{Code, Cut, Decoder, Dispatch, Pc, Sink, Threads, Wants, WavePiece};

use super::note::CutNote;
use super::timeline::Timeline;
use super::{CutError, CutFiles, CutSource, create};

impl CutSource<'_> {
    /// Writes them beside `cut`, which is at `path`. The `original` timeline is that of the whole trace.
    pub(super) fn write_companions(
        &self,
        cut: &Cut,
        path: &Path,
        original: &Timeline,
        files: &mut CutFiles,
    ) -> Result<(), CutError> {
        let code = self.trace.code();
        let mut used =
            UsedCode { code, objects: BTreeMap::new(), needs_listing: false, seen_sites: 0 };
        let mut timeline = Timeline::default();
        let written = File::open(path).map_err(CutError::Output)?;
        let summary = Decoder::new(code.clone()).read(
            written,
            Threads::One,
            &mut (&mut used, &mut timeline),
        )?;

        let mut note = CutNote::new(
            self.trace,
            self.group,
            summary.bytes,
            original.around(cut, &timeline, summary.end_time),
        );
        note.provenance.counter_names = self.counter_names.clone();
        // What side files say of the launch holds only if the cut has the one dispatch of its trace.
        if original.dispatch_times.len() <= 1 {
            note.provenance.launch = self.group.side.row().map(|(_, row)| row.clone());
        }
        let prefix = self.prefix;
        for ((id, base), pc) in used.objects {
            let Some((object, _)) = code.locate(pc) else { continue };
            let target = code.target(pc).map_or("gfx", |target| target.name());
            let mut name = format!("{prefix}_{target}_code_object_id_{id}.out");
            if id == 0 {
                name =
                    format!("{prefix}_{target}_at_{base:x}_{}.hsaco", fingerprint(object.bytes()));
                note.code_objects.push((name.clone(), base));
            }
            write_once(&path.with_file_name(name), object.bytes(), files)?;
        }
        for file in self.trace.listing_files.iter().filter(|_| used.needs_listing) {
            let bytes = file.read_whole()?;
            let name = format!("{prefix}_listing_{}.txt", fingerprint(&bytes));
            write_once(&path.with_file_name(&name), &bytes, files)?;
            note.listings.push(name);
        }
        let note_path = CutNote::path_for(path);
        create(&note_path).and_then(|file| note.write(file)).map_err(CutError::Output)?;
        files.paths.insert(note_path);
        Ok(())
    }
}

/// Keeps apart the names of files that nothing else would.
fn fingerprint(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
}

/// Several cuts can need one file.
fn write_once(path: &Path, bytes: &[u8], files: &mut CutFiles) -> Result<(), CutError> {
    if files.paths.insert(path.to_owned()) {
        let mut file = create(path).map_err(CutError::Output)?;
        file.write_all(bytes).and_then(|()| file.flush()).map_err(CutError::Output)?;
    }
    Ok(())
}

/// The code that a cut runs.
struct UsedCode<'a> {
    code: &'a Code,
    /// A PC in each code object: by its id, and for absolute addresses by its load address.
    objects: BTreeMap<(u64, u64), Pc>,
    needs_listing: bool,
    seen_sites: usize,
}

impl UsedCode<'_> {
    fn note(&mut self, pc: Pc) {
        match self.code.locate(pc) {
            Some((_, address)) => {
                _ = self.objects.entry((pc.code_object, pc.address - address)).or_insert(pc)
            }
            None => self.needs_listing |= self.code.size(pc).is_some(),
        }
    }
}

impl Sink for UsedCode<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.note(dispatch.entry);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        piece.pcs()[self.seen_sites..].iter().for_each(|&pc| self.note(pc));
        self.seen_sites = piece.pcs().len();
    }
}
