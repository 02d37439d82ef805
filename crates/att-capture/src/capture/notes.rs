//! Giving cuts what their notes say.

use std::sync::Arc;

use att_stream::{Error, LazyObject, Placement};

use super::Capture;
use crate::cuts::note::{self as cut_note, CutNote};
use crate::store::StoredFile;

impl Capture {
    /// For the traces from `first` on.
    pub(super) fn read_cut_notes(&mut self, first: usize) {
        for index in first..self.traces.len() {
            let trace = &self.traces[index];
            let Some(file) = self.surroundings.companion(trace, cut_note::ENDING).cloned() else {
                continue;
            };
            self.other_files.extend(file.is_on_disk().then(|| file.path().to_owned()));
            let applied =
                CutNote::read(&file, trace.size).and_then(|note| self.apply_note(index, note));
            self.problems.extend(applied.err().map(|error| error.with_path(file.path())));
        }
    }

    fn apply_note(&mut self, index: usize, note: CutNote) -> Result<(), Error> {
        let trace = &mut self.traces[index];
        trace.provenance = Arc::new(note.provenance);
        trace.kernel_name = note.kernel;
        let find = |trace: &_, name: &str| -> Result<StoredFile, Error> {
            let missing = || {
                Error::unusable(
                    format!("it names {name}, which is missing"),
                    "copy all files of the cut",
                    None,
                )
            };
            self.surroundings.beside(trace, name).cloned().ok_or_else(missing)
        };
        for (name, address) in note.code_objects {
            let object = LazyObject::found(Arc::new(find(trace, &name)?), None);
            trace.code.load_lazy(Placement::Address(address), object);
        }
        for name in note.listings {
            let file = find(trace, &name)?;
            self.other_files.extend(file.is_on_disk().then(|| file.path().to_owned()));
            trace.code.add_spare_listing(self.listings.spare(vec![file.clone()]));
            trace.listing_files.push(file);
        }
        Ok(())
    }
}
