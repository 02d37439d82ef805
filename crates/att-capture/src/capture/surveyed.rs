//! Joining a capture's traces into groups, and giving each its side files and sources.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::Capture;
use crate::groups::Group;
use crate::side::{SideFileFinder, SideWarnings, UntracedLaunches};
use crate::sources::{SourceStore, Sources};
use crate::store::Folder;
use crate::trace::Trace;

/// What follows from all traces together.
#[derive(Debug)]
pub(super) struct ScannedTrace {
    pub(super) groups: Vec<Group>,
    pub(super) warnings: Arc<SideWarnings>,
    pub(super) untraced: UntracedLaunches,
    /// The side files on disk.
    pub(super) files: Vec<PathBuf>,
}

impl Capture {
    pub(super) fn surveyed(&self) -> &ScannedTrace {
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
            ScannedTrace {
                groups,
                warnings: finder.warnings,
                untraced: finder.untraced,
                files: finder.files,
            }
        })
    }

    /// Tells the code of the traces from `first` on which chip the side files name.
    pub(super) fn name_chips(&mut self, first: usize) {
        // Code objects name their chip, which spares reading all side files for each input that is added.
        if first > 0 && self.traces[first..].iter().all(|trace| trace.code.has_objects()) {
            return;
        }
        let mut targets = Vec::new();
        for group in self.groups() {
            let Some(target) = group.side.target() else { continue };
            targets.extend(group.traces.iter().map(|&index| (index, target)));
        }
        for (index, target) in targets {
            self.traces[index].code.set_processor(target);
        }
    }
}

/// When a trace was written. A viewer's folder that stands in for it has the time of its index.
fn time_of(trace: &Trace, viewer: Option<&Folder>) -> Option<SystemTime> {
    if trace.has_tokens() { trace.modified() } else { viewer?.file("filenames.json")?.modified() }
}
