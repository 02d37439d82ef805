//! Joining a capture's traces into groups, and giving each its side files and sources.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::Capture;
use crate::groups::Group;
use crate::launches::UntracedLaunches;
use crate::side::{SideFileFinder, SideWarnings};
use crate::sources::{SourceStore, Sources};
use crate::store::Folder;
use crate::trace::Trace;

/// What follows from all traces together.
#[derive(Debug)]
pub(super) struct Survey {
    pub(super) groups: Vec<Group>,
    pub(super) warnings: Arc<SideWarnings>,
    pub(super) untraced: UntracedLaunches,
    /// The side files on disk.
    pub(super) files: Vec<PathBuf>,
}

impl Capture {
    pub(super) fn surveyed(&self) -> &Survey {
        self.surveyed.get_or_init(|| {
            let mut groups = Group::all_of(&self.traces);
            let mut finder = SideFileFinder::new(&self.traces);
            let store = Arc::new(SourceStore::new(self.source_roots.clone()));
            for group in &mut groups {
                let viewer = self.viewer_of.get(&group.traces[0]).cloned().flatten();
                let first = &self.traces[group.traces[0]];
                let captured = time_of(first, viewer.as_ref());
                let sources =
                    Sources::new(store.clone(), first.code.clone(), captured, viewer.clone());
                group.sources = Arc::new(sources);
                group.side = finder.side_of(first, viewer, &self.shelf);
            }
            Survey {
                groups,
                warnings: finder.warnings,
                untraced: finder.untraced,
                files: finder.files,
            }
        })
    }

    /// Tells the code of the traces from `first` on what the side files say of the chip and the kernels.
    pub(super) fn describe_code(&mut self, first: usize) {
        // Code objects say all that, which spares reading the side files for each input that is added.
        if first > 0 && self.traces[first..].iter().all(|trace| trace.code.has_objects()) {
            return;
        }
        let sides =
            self.groups().iter().map(|group| (group.traces.clone(), Arc::new(group.side.clone())));
        for (indices, side) in Vec::from_iter(sides) {
            for index in indices {
                let code = &mut self.traces[index].code;
                side.target().inspect(|&target| code.set_processor(target));
                code.set_declarations(side.clone());
            }
        }
    }
}

/// When a trace was written. A viewer's folder that stands in for it has the time of its index.
fn time_of(trace: &Trace, viewer: Option<&Folder>) -> Option<SystemTime> {
    if trace.has_tokens() { trace.modified() } else { viewer?.file("filenames.json")?.modified() }
}
