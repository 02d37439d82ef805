//! Sorting the hits of a gfx9 block onto a tape, in three passes of filtering.
//!
//! Each pass has a portable form here and a vector form that takes eight hits at a time. Taking out
//! one SIMD and then one slot needs no branch on the data, however many statuses a token has.

use super::recorded::{END_OF_QUEUE, LAP_TICKS, STATUS_WIDTH, WINDOW};
use super::{BLOCK_BYTES, Entry, Found, HIT_UNIT_BITS, Hits, Queues, SLOT_INDICES};
use super::{position, slot_index};
use crate::Generation::Gfx9;
use crate::bulk::Cpu;
#[cfg(target_arch = "x86_64")]
use crate::bulk::avx2::Avx2;
use crate::bulk::tape::{Extent, Reel};
use crate::gfx9::{Issue, Kind};

const SIMDS: u8 = 4;
const SLOTS_PER_SIMD: u8 = 10;

/// Vector code writes whole vectors, and so up to this many elements past the last.
pub(in crate::bulk) const SPARE_LANES: usize = 8;

/// What a scanner needs while it works on a block.
#[derive(Debug, Default)]
pub(in crate::bulk) struct Workspace {
    pub(super) hits: Hits,
    /// First the hits to list aside, and later the ISSUE tokens of one SIMD after another.
    selected: Hits,
}

impl Workspace {
    /// Leaves only the ISSUE tokens among the hits, and writes an entry for each of the others.
    #[allow(unused_variables)]
    pub(super) fn take_out_entries(&mut self, cpu: Cpu, entries: &mut [u64]) -> usize {
        let Self { hits, selected: rare } = self;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Avx2::of(cpu) {
            return avx2.take_out_entries(hits, entries, rare);
        }
        let mut written = 0;
        rare.count = 0;
        for index in 0..std::mem::take(&mut hits.count) {
            let place = hits.places[index];
            let bits = hits.bits[index];
            let kind = Kind::of(bits.into());
            if kind == Kind::Issue {
                hits.push(place, bits);
                continue;
            }
            if kind != Kind::Inst {
                rare.push(place, bits);
            }
            entries[written] = Entry::pack(place, bits);
            written += 1;
        }
        written
    }

    /// The places of the hits that are neither ISSUE nor INST, after the entries have been taken out.
    pub(super) fn rare_places(&self) -> &[u32] {
        &self.selected.places[..self.selected.count]
    }

    /// Writes a queue for each slot from the hits, which must all be ISSUE tokens.
    pub(super) fn write_queues(
        &mut self,
        cpu: Cpu,
        found: Found,
        extent: Extent,
        reel: &mut Reel<u32, Queues>,
    ) {
        // Every empty queue is the end mark at the front.
        let mut queues = Queues {
            starts: [0; SLOT_INDICES],
            ends: [0; SLOT_INDICES],
            laps: std::array::from_fn(|lap| self.start_of_lap(lap as u32 + 1)),
            is_brief: found.ticks < LAP_TICKS - 1,
        };
        let most = usize::from(SLOTS_PER_SIMD) * self.hits.count + SLOT_INDICES + SPARE_LANES;
        let (statuses, mut aside) = reel.open(most);
        statuses[0] = END_OF_QUEUE;
        let mut written = 1;
        for simd in 0..SIMDS {
            let set = select_simd(cpu, &self.hits, simd, &mut self.selected);
            for slot in (0..SLOTS_PER_SIMD).filter(|&slot| status_of(set, slot) != 0) {
                queues.starts[slot_index(simd, slot)] = written as u16;
                written += select_slot(cpu, &self.selected, slot, &mut statuses[written..]);
                queues.ends[slot_index(simd, slot)] = written as u16;
                statuses[written] = END_OF_QUEUE;
                written += 1;
            }
        }
        aside.push(queues);
        reel.close(written + WINDOW, extent);
    }

    fn start_of_lap(&self, lap: u32) -> u16 {
        let places = &self.hits.places[..self.hits.count];
        let is_before = |place: &u32| place >> HIT_UNIT_BITS < lap * LAP_TICKS;
        if places.last().is_none_or(is_before) {
            return BLOCK_BYTES as u16;
        }
        position(places[places.partition_point(is_before)]) as u16
    }
}

fn status_of(statuses: u32, slot: u8) -> u32 {
    (statuses >> (STATUS_WIDTH * u32::from(slot))) % (1 << STATUS_WIDTH)
}

/// Copies the ISSUE tokens of one SIMD, and returns the union of their statuses.
#[allow(unused_variables)]
fn select_simd(cpu: Cpu, issues: &Hits, simd: u8, selected: &mut Hits) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::of(cpu) {
        return avx2.select_simd(issues, simd, selected);
    }
    let mut union = 0;
    selected.count = 0;
    for (&place, &bits) in issues.places.iter().zip(&issues.bits).take(issues.count) {
        let issue = Issue::read(bits.into(), Gfx9);
        if issue.simd == simd {
            selected.push(place, bits);
            union |= issue.statuses;
        }
    }
    union
}

/// Writes the statuses of one slot from the ISSUE tokens of its SIMD, and returns how many there are.
#[allow(unused_variables)]
fn select_slot(cpu: Cpu, issues: &Hits, slot: u8, queue: &mut [u32]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::of(cpu) {
        return avx2.select_slot(issues, slot, queue);
    }
    let mut written = 0;
    for (&place, &bits) in issues.places.iter().zip(&issues.bits).take(issues.count) {
        let status = status_of(Issue::read(bits.into(), Gfx9).statuses, slot);
        queue[written] = place << STATUS_WIDTH | status;
        written += usize::from(status != 0);
    }
    written
}
