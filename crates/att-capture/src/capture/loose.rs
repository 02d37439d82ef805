//! Code objects that lie beside traces under any name, such as `kernel.hsaco`, or in a folder or archive of their own.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Capture;
use super::place;
use crate::store::StoredFile;
use crate::store::names::ObjectName;
use crate::trace::Trace;
use att_stream::Placement;
use att_stream::chip;
use att_stream::{Code, CodeFile, LazyObject};
use att_stream::{CodeObject, Diagnostic, DiagnosticKind, Pc, Sink, Stop, Wants, WavePiece};

/// How many files are tried for one process.
const MAX_FILES: usize = 64;

/// A larger file, such as a framework's library, is read only if it is given.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A code object at a place where the traces bear it out.
struct Fit {
    file: StoredFile,
    object: Arc<CodeObject>,
    placement: Placement,
    /// Where the first wave that followed it began. Fits that share this are rivals.
    first_entry: Pc,
}

impl Capture {
    /// Gives each process that has no code at all the ELF files, offload bundles and host programs in its
    /// folder, as far as each kernel fits one of them in exactly one way. Traces before `first` have had their turn.
    pub(super) fn find_loose_code(&mut self, first: usize) {
        let mut processes = BTreeMap::<usize, Vec<usize>>::new();
        for (index, trace) in self.traces.iter().enumerate().skip(first) {
            if !trace.is_self_contained() && !trace.code.has_objects() && !trace.code.has_listing()
            {
                processes.entry(trace.process).or_default().push(index);
            }
        }
        for indices in processes.into_values() {
            let trace = &self.traces[indices[0]];
            if let Some(code) =
                trace.prefix().map(str::to_owned).and_then(|prefix| self.stray_code_with(&prefix))
            {
                indices.iter().for_each(|&index| self.traces[index].code.set_found(&code));
                continue;
            }
            let beside = self.surroundings.loose_files(&self.traces[indices[0]]);
            let files = beside.chain(&self.stray_code).filter(|file| may_hold_code(file));
            let mut files = Vec::from_iter(files.take(MAX_FILES + 1).cloned());
            if let Some(first_left) = files.drain(files.len().min(MAX_FILES)..).next() {
                let reason =
                    format!("not tried as code, nor is any later file: {MAX_FILES} came before it");
                self.pass_over(first_left.path(), reason);
            }
            if files.is_empty() {
                continue;
            }
            let trials = place::trials(indices.iter().map(|&index| &self.traces[index]));
            for fit in self.unrivalled_fits(&files, &trials) {
                let lazy = LazyObject::loaded(fit.object, Some(Arc::new(fit.file)));
                for &index in &indices {
                    self.traces[index].code.load_lazy(fit.placement, lazy.clone());
                }
            }
        }
    }

    /// The code objects that rocprofv3 named with this `prefix`, if just one folder without traces has such.
    fn stray_code_with(&mut self, prefix: &str) -> Option<Code> {
        let is_named = |file: &&StoredFile| {
            ObjectName::parse(&file.name()).is_some_and(|name| name.prefix == prefix)
        };
        let mut named = self.stray_code.iter().filter(is_named);
        let first =
            named.next().filter(|first| named.all(|other| other.folder() == first.folder()))?;
        self.surroundings.code_beside(first, prefix).cloned()
    }

    fn unrivalled_fits(&mut self, files: &[StoredFile], trials: &[Trace]) -> Vec<Fit> {
        let entries = place::entries(trials);
        // Without instructions nothing speaks for any code, or against it.
        let has_instructions = place::has_instructions(trials);
        let mut fits: Vec<Fit> = Vec::new();
        let mut tried = Vec::new();
        // Most host programs hold no GPU code, and are no part of the capture.
        for (file, objects) in
            files.iter().filter_map(|file| Some((file, file.code_objects().ok()?)))
        {
            tried.push(file);
            for object in objects {
                let generation = chip::target(&object).map(chip::generation_of);
                if generation.is_some() && trials.iter().all(|trace| trace.generation != generation)
                {
                    continue;
                }
                for placement in place::fits(&object, &entries).into_iter().take(MAX_FILES) {
                    let is_known = |fit: &Fit| {
                        fit.placement == placement && fit.object.bytes() == object.bytes()
                    };
                    if !fits.iter().any(is_known)
                        && let Some(first_entry) = bears_out(trials, placement, &object)
                    {
                        fits.push(Fit {
                            file: file.clone(),
                            object: object.clone(),
                            placement,
                            first_entry,
                        });
                    }
                }
            }
        }
        let firsts = Vec::from_iter(fits.iter().map(|fit| fit.first_entry));
        let is_alone =
            |fit: &Fit| firsts.iter().filter(|&&first| first == fit.first_entry).count() == 1;
        let (unrivalled, rivals): (Vec<Fit>, Vec<Fit>) = fits.into_iter().partition(is_alone);
        for file in tried {
            let has = |fits: &[Fit]| fits.iter().any(|fit| fit.file.path() == file.path());
            if has(&rivals) {
                let reason = "not used, since code fits the trace in several ways; choose with --code-object";
                self.pass_over(file.path(), reason.to_owned());
            } else if unrivalled.is_empty() && !entries.is_empty() && has_instructions {
                let reason = "not used, since the traced waves do not follow its code: it is another build, \
                              or the trace is damaged; --code-object uses it anyway";
                self.pass_over(file.path(), reason.to_owned());
            }
        }
        unrivalled
    }
}

/// Whether a file that begins with `head` is an ELF file or an offload bundle.
pub(super) fn is_code(head: &[u8]) -> bool {
    att_codeobj::is_elf(head) || att_codeobj::bundle::is_bundle(head)
}

fn may_hold_code(file: &StoredFile) -> bool {
    /// A program for Windows begins so, and can hold offload bundles.
    const PORTABLE_EXECUTABLE: &[u8] = b"MZ";
    file.length().is_ok_and(|length| length.is_some_and(|length| length <= MAX_FILE_BYTES))
        && file.open().is_ok_and(|plain| {
            is_code(plain.head()) || plain.head().starts_with(PORTABLE_EXECUTABLE)
        })
}

/// If waves follow `object` at `placement` without a mismatch, where the first of them began.
fn bears_out(trials: &[Trace], placement: Placement, object: &Arc<CodeObject>) -> Option<Pc> {
    #[derive(Default)]
    struct Verdict {
        first_entry: Option<Pc>,
        has_mismatch: bool,
    }
    impl Sink for Verdict {
        fn wants(&self) -> Wants {
            Wants::INSTRUCTIONS
        }

        fn should_stop(&mut self) -> Option<Stop> {
            self.has_mismatch.then_some(Stop::Enough)
        }

        fn wave(&mut self, piece: &WavePiece<'_>) {
            if self.first_entry.is_none() && piece.instructions().any(|one| one.is_placed()) {
                self.first_entry = Some(piece.info().entry);
            }
        }

        fn diagnostic(&mut self, diagnostic: &Diagnostic) {
            self.has_mismatch |= matches!(diagnostic.kind, DiagnosticKind::Mismatch { .. });
        }
    }
    let lazy = LazyObject::loaded(object.clone(), None);
    let mut verdict = Verdict::default();
    for trace in trials {
        let mut trial = trace.clone();
        trial.code.load_lazy(placement, lazy.clone());
        // The decode that follows reports any damage.
        let _ = trial.decode(&mut verdict);
    }
    verdict.first_entry.filter(|_| !verdict.has_mismatch)
}
