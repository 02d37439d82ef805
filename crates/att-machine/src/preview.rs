//! What a machine is sure to yield, whatever the rest of its stream holds.
//!
//! A machine holds bytes back until a whole block has come, and records until a batch is full. So a copy of it is
//! run to the end, and all that the end has made up or could have changed is taken out again.

use std::collections::HashSet;

use att_records::{Generation, Pc};

use crate::{Item, Machine, OPENING_BYTES};

/// From gfx10 on, the tokens of a wave's last instructions can follow its end by a few cycles.
const LATE_TOKEN_CYCLES: i64 = 256;

impl Machine {
    /// The next items that it will yield of each kind but counters and diagnostics, as far as they are certain. A wave
    /// is there with all its remaining pieces, or not at all.
    pub fn preview(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        let mut copy = self.settled_copy();
        let ending = copy.drain(&mut |outbox| items.append(&mut outbox.items));
        let summary = copy.builder.finish(&copy.tape, ending);
        let has_markers = copy.builder.stream().registers.has_markers();
        let sent_early = items.len();
        items.append(&mut copy.builder.stream().outbox.items);

        let is_gfx9 = self.info.generation == Generation::Gfx9;
        // From gfx10 on, a later token can overtake those of the last cycle.
        let is_past = |time: i64| is_gfx9 || time < summary.end_time;
        // The markers of code objects that were loaded before the trace can come after the first waves.
        let awaits_markers = has_markers && summary.bytes < OPENING_BYTES;
        let is_final = |pc: Pc| !awaits_markers || pc.code_object != 0 || pc.is_null();

        let mut doubtful_waves = HashSet::new();
        for item in &items[sent_early..] {
            let Item::Wave(piece) = item else { continue };
            let is_over =
                piece.info.complete && piece.info.end + LATE_TOKEN_CYCLES < summary.end_time;
            if !is_over || !piece.anchors().all(|(_, pc)| is_final(pc)) {
                doubtful_waves.insert(piece.info.id);
            }
        }
        let horizon = self.builder.stream().horizon;
        let mut is_occupancy_certain = true;
        items.retain_mut(|item| match item {
            Item::Wave(piece) => {
                // The waves that stay behind are as far as they were.
                piece.horizon = piece.horizon.min(horizon);
                !doubtful_waves.contains(&piece.info.id)
            }
            Item::Dispatch(dispatch) => is_past(dispatch.time),
            Item::Event(event) => is_past(event.time) && event.bit_offset < 8 * summary.bytes,
            Item::Occupancy(batch) => {
                // The made-up start of a wave heads its batch, and what is certain of that is its own end.
                batch.retain(|record| {
                    is_occupancy_certain &=
                        record.is_missed_start || is_past(record.time) && is_final(record.pc);
                    is_occupancy_certain
                });
                true
            }
            Item::ShaderData(batch) => keep_past(batch, |record| is_past(record.time)),
            Item::OtherSimd(batch) => keep_past(batch, |record| is_past(record.time)),
            _ => false,
        });
        items
    }
}

fn keep_past<T>(batch: &mut Vec<T>, is_past: impl Fn(&T) -> bool) -> bool {
    batch.truncate(batch.iter().take_while(|record| is_past(record)).count());
    !batch.is_empty()
}
