//! The records that a flush has delivered ahead of the machine, so that they are not delivered again.

use att_machine::{Item, Location};

use crate::Occupancy;

/// Each kind of record comes in the same order either way, so counting them is enough.
#[derive(Clone, Debug, Default)]
pub(super) struct Ahead {
    dispatches: usize,
    events: usize,
    occupancy: usize,
    shader_data: usize,
    other_simd: usize,
    /// The slots of the made-up starts, which have no fixed place among the other occupancy records. They are known
    /// by their slots alone, since a later marker can still change a PC.
    missed_starts: Vec<Location>,
}

impl Ahead {
    /// Notes that `item` has been delivered.
    pub(super) fn add(&mut self, item: &Item) {
        match item {
            Item::Dispatch(_) => self.dispatches += 1,
            Item::Event(_) => self.events += 1,
            Item::Occupancy(batch) => {
                let (missed, others): (Vec<Occupancy>, Vec<Occupancy>) =
                    batch.iter().partition(|record| record.is_missed_start);
                self.occupancy += others.len();
                self.missed_starts.extend(missed.iter().map(slot_of));
            }
            Item::ShaderData(batch) => self.shader_data += batch.len(),
            Item::OtherSimd(batch) => self.other_simd += batch.len(),
            _ => {}
        }
    }

    /// Takes out of the machine's next `item` what has been delivered, and returns whether anything is left.
    pub(super) fn take_from(&mut self, item: &mut Item) -> bool {
        match item {
            Item::Dispatch(_) => take(&mut self.dispatches, 1) == 0,
            Item::Event(_) => take(&mut self.events, 1) == 0,
            Item::Occupancy(batch) => {
                batch.retain(|record| match record.is_missed_start {
                    true => !take_slot(&mut self.missed_starts, slot_of(record)),
                    false => take(&mut self.occupancy, 1) == 0,
                });
                !batch.is_empty()
            }
            Item::ShaderData(batch) => take_first(&mut self.shader_data, batch),
            Item::OtherSimd(batch) => take_first(&mut self.other_simd, batch),
            _ => true,
        }
    }
}

fn slot_of(record: &Occupancy) -> Location {
    Location { cu: record.cu, simd: record.simd, slot: record.slot }
}

/// Takes `slot` out of `slots` once, and returns whether it was there.
fn take_slot(slots: &mut Vec<Location>, slot: Location) -> bool {
    slots.extract_if(.., |own| *own == slot).next().is_some()
}

/// Lowers `count` by `most`, but not below 0, and returns by how much.
fn take(count: &mut usize, most: usize) -> usize {
    let taken = most.min(*count);
    *count -= taken;
    taken
}

fn take_first<T>(count: &mut usize, batch: &mut Vec<T>) -> bool {
    batch.drain(..take(count, batch.len()));
    !batch.is_empty()
}
