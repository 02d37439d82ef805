//! Which dispatch held each wave slot of the traced compute unit, and when.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use att_analysis::model::position_of;
use att_analysis::words::counted;
use att_decoder::Occupancy;
use serde::Serialize;

const MAX_WAVES: usize = 1 << 20;

/// A stretch of time in one slot.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct SlotSpan {
    simd: u8,
    slot: u8,
    begin: i64,
    end: i64,
    /// That of the dispatch whose waves held the slot.
    position: u64,
}

impl SlotSpan {
    fn overlaps(&self, times: &Range<i64>) -> bool {
        self.begin < times.end && self.end > times.start
    }
}

#[derive(Debug, Default)]
pub(super) struct Tenants {
    /// Both are by SIMD and slot. A slot has its waves in order of launch.
    running: BTreeMap<(u8, u8), SlotSpan>,
    ended: BTreeMap<(u8, u8), Vec<SlotSpan>>,
    waves: usize,
}

impl Tenants {
    pub(super) fn add(&mut self, record: &Occupancy) {
        let Occupancy { simd, slot, time, .. } = *record;
        // A wave whose end was lost has ended once the next one starts.
        if let Some(span) = self.running.remove(&(simd, slot)) {
            self.ended.entry((simd, slot)).or_default().push(SlotSpan { end: time, ..span });
        }
        self.waves += usize::from(record.is_start);
        if record.is_start && self.waves <= MAX_WAVES {
            let position = position_of(record.dispatch);
            self.running
                .insert((simd, slot), SlotSpan { simd, slot, begin: time, end: time, position });
        }
    }

    pub(super) fn end_all(&mut self, time: i64) {
        for (place, span) in std::mem::take(&mut self.running) {
            self.ended.entry(place).or_default().push(SlotSpan { end: time, ..span });
        }
    }

    /// The waves within `times` of the dispatches that are meant. Neighbours that are less than a `most`th of that
    /// time apart become one span.
    pub(super) fn spans(
        &self,
        is_meant: impl Fn(u64) -> bool,
        times: &Range<i64>,
        most: usize,
        notes: &mut Vec<String>,
    ) -> Vec<SlotSpan> {
        let least_gap = (times.end - times.start) / most.max(1) as i64;
        let mut spans = Vec::new();
        for waves in self.ended.values() {
            let shown = waves.iter().filter(|wave| wave.overlaps(times) && is_meant(wave.position));
            let mut own = Vec::from_iter(shown.copied());
            own.dedup_by(|next, kept| {
                let joins = next.position == kept.position && next.begin - kept.end < least_gap;
                if joins {
                    kept.end = next.end;
                }
                joins
            });
            spans.append(&mut own);
        }
        if let left_out @ 1.. = spans.len().saturating_sub(most) as u64 {
            let waves = counted(left_out, "wave");
            notes.push(format!("{waves} of other dispatches left out, the shortest first."));
            spans.sort_by_key(|span| Reverse(span.end - span.begin));
            spans.truncate(most);
        }
        if self.waves > MAX_WAVES {
            let waves = counted(MAX_WAVES as u64, "wave");
            notes
                .push(format!("Other dispatches are marked only among the trace's first {waves}."));
        }
        spans
    }

    /// For each wave of one dispatch that was running at any of the sorted `losses`, the time from then on.
    pub(super) fn after_losses(
        &self,
        position: u64,
        losses: &[i64],
        times: &Range<i64>,
    ) -> Vec<SlotSpan> {
        let rest_of = |wave: &SlotSpan| {
            let &loss = losses.get(losses.partition_point(|&loss| loss < wave.begin))?;
            let rest = SlotSpan { begin: loss, ..*wave };
            (wave.position == position && loss < wave.end && rest.overlaps(times)).then_some(rest)
        };
        self.ended.values().flatten().filter_map(rest_of).collect()
    }
}
