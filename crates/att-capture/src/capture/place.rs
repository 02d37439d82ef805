//! Working out where a code object was loaded.

use att_stream::Placement;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::trace::Trace;
use att_stream::chip;
use att_stream::{CodeObject, Diagnostic, DiagnosticKind, Occupancy, Pc, Sink, StreamInfo, Wants};

/// Loaders put code objects on page boundaries. Only graphics drivers pack them closer.
const PAGE_BYTES: u64 = 4096;

/// How many distinct entry points are compared with a code object.
const MAX_ENTRIES: usize = 256;

/// How much of a process's traces is decoded to try a code object.
const TRIAL_BYTES: u64 = 32 << 20;

/// Where waves began, on the traced compute unit and on any.
#[derive(Default)]
struct EntryPoints {
    traced_cu: u8,
    traced: BTreeSet<Pc>,
    all: BTreeSet<Pc>,
}

impl Sink for EntryPoints {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.traced_cu = stream.traced_cu;
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for start in batch.iter().filter(|record| record.is_start && !record.pc.is_null()) {
            if self.all.len() < MAX_ENTRIES {
                self.all.insert(start.pc);
            }
            if self.traced.len() < MAX_ENTRIES && start.cu == self.traced_cu {
                self.traced.insert(start.pc);
            }
        }
    }
}

/// The entry points of `traces`, without those that already have code unless all do.
pub(super) fn entries(traces: &[Trace]) -> BTreeSet<Pc> {
    let mut entries = EntryPoints::default();
    for trace in traces {
        // The decode that follows reports any damage.
        let _ = trace.decode(&mut entries);
    }
    let found = if entries.traced.is_empty() { entries.all } else { entries.traced };
    let lacks_code = |&pc: &Pc| traces.iter().all(|trace| trace.code.locate(pc).is_none());
    let open: BTreeSet<Pc> = found.iter().copied().filter(lacks_code).collect();
    if open.is_empty() { found } else { open }
}

/// The placements of `object` that explain the most of `entries`, and put no entry on anything but
/// an entry point.
pub(super) fn fits(object: &CodeObject, entries: &BTreeSet<Pc>) -> Vec<Placement> {
    let mut explained: BTreeMap<Placement, usize> = BTreeMap::new();
    for entry in entries {
        for &point in object.entry_points() {
            let placement = match entry.code_object {
                0 => entry.address.checked_sub(point).map(Placement::Address),
                id => (entry.address == point).then_some(Placement::Id(id)),
            };
            if let Some(placement) = placement {
                *explained.entry(placement).or_default() += 1;
            }
        }
    }
    explained.retain(|placement, &mut count| {
        let covered = match *placement {
            Placement::Id(id) => Pc::new(id, 0)..=Pc::new(id, u64::MAX),
            Placement::Address(base) => {
                Pc::new(0, base)
                    ..=Pc::new(0, base.saturating_add(object.load_size().saturating_sub(1)))
            }
            _ => return false,
        };
        entries.range(covered).count() == count
    });
    let rank = |placement: Placement, count: usize| {
        (count, !matches!(placement, Placement::Address(base) if base % PAGE_BYTES != 0))
    };
    let best = explained.iter().map(|(&placement, &count)| rank(placement, count)).max();
    explained.retain(|&placement, &mut count| Some(rank(placement, count)) == best);
    explained.into_keys().collect()
}

/// The objects of a bundle that are for the generation of `traces`, or all if none is.
pub(super) fn for_generation<'a>(
    objects: &'a [Arc<CodeObject>],
    traces: &[Trace],
) -> Vec<&'a Arc<CodeObject>> {
    let is_meant = |object: &&Arc<CodeObject>| {
        let generation = chip::target(object).map(chip::generation_of);
        traces.iter().any(|trace| trace.generation == generation)
    };
    let meant: Vec<&Arc<CodeObject>> = objects.iter().filter(is_meant).collect();
    if meant.is_empty() { objects.iter().collect() } else { meant }
}

/// Whether any wave of `traces` has instruction records.
pub(super) fn has_instructions(traces: &[Trace]) -> bool {
    traces
        .iter()
        .any(|trace| trace.decode(&mut Mismatches(0)).is_ok_and(|summary| summary.instructions > 0))
}

struct Mismatches(u64);

impl Sink for Mismatches {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        self.0 += u64::from(matches!(diagnostic.kind, DiagnosticKind::Mismatch { .. }));
    }
}

/// How well `traces` follow their code. More is better.
pub(super) fn agreement(traces: &[Trace]) -> (u64, Reverse<u64>) {
    let mut placed = 0;
    let mut mismatches = Mismatches(0);
    for trace in traces {
        placed += trace.decode(&mut mismatches).map_or(0, |summary| summary.placed_instructions);
    }
    (placed, Reverse(mismatches.0))
}

/// The beginnings of the first traces, in memory.
pub(super) fn trials<'a>(traces: impl Iterator<Item = &'a Trace>) -> Vec<Trace> {
    let mut room = TRIAL_BYTES;
    let mut trials = Vec::new();
    for trace in traces {
        let trial = trace.beginning(room);
        room = room.saturating_sub(trial.size.unwrap_or(0));
        trials.push(trial);
        if room == 0 {
            break;
        }
    }
    trials
}
