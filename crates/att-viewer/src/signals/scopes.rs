//! The markers of the traced compute unit.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use att_analysis::markers::{Marker, MarkerName};
use att_analysis::model::position_of;
use att_analysis::words::{counted, shorten};

use super::NAME_CHARACTERS;

const MAX_MARKERS: usize = 1 << 18;

#[derive(Debug)]
struct KeptScope {
    times: Range<i64>,
    /// That of its wave's dispatch.
    position: u64,
    cu: u8,
    simd: u8,
    slot: u8,
    depth: usize,
    name: Arc<MarkerName>,
}

/// Its begin and end, SIMD, slot, depth and name.
pub(super) type MarkerSlice = (i64, i64, u8, u8, usize, String);

#[derive(Debug, Default)]
pub(super) struct Scopes {
    kept: Vec<KeptScope>,
    /// Whether there were more.
    is_full: bool,
}

impl Scopes {
    pub(super) fn add(&mut self, marker: &Marker<'_>) {
        if self.kept.len() == MAX_MARKERS {
            self.is_full = true;
            return;
        }
        self.kept.push(KeptScope {
            times: marker.scope.begin..marker.end,
            position: position_of(marker.writer.dispatch),
            cu: marker.writer.cu,
            simd: marker.writer.simd,
            slot: marker.writer.slot,
            depth: marker.parents.len(),
            name: marker.scope.name.clone(),
        });
    }

    pub(super) fn keep_unit(&mut self, cu: u8) {
        self.kept.retain(|scope| scope.cu == cu);
    }

    /// The `most` longest of one dispatch that overlap `times`.
    pub(super) fn slices(
        &self,
        position: u64,
        times: &Range<i64>,
        most: usize,
        notes: &mut Vec<String>,
    ) -> Vec<MarkerSlice> {
        let is_shown = |scope: &&KeptScope| {
            scope.position == position
                && scope.times.start < times.end
                && scope.times.end >= times.start
        };
        let mut scopes = Vec::from_iter(self.kept.iter().filter(is_shown));
        scopes.sort_by_key(|scope| Reverse(scope.times.end - scope.times.start));
        if let left_out @ 1.. = scopes.len().saturating_sub(most) as u64 {
            notes.push(format!("{} left out, the shortest first.", counted(left_out, "marker")));
        }
        if self.is_full {
            let kept = counted(MAX_MARKERS as u64, "marker");
            notes.push(format!("Only the first {kept} of the trace are shown."));
        }
        let slice = |scope: &KeptScope| {
            let name = shorten(&scope.name.label(), NAME_CHARACTERS).into_owned();
            (scope.times.start, scope.times.end, scope.simd, scope.slot, scope.depth, name)
        };
        scopes.into_iter().take(most).map(slice).collect()
    }
}
