//! The tokens of a slice, while later ones can still overtake them.

use super::entries::{Entry, Lexed};
use super::steps::SLICE_NIBBLES;
use crate::bulk::tape::Aside;

/// How many tokens of its own cycle a token can overtake. Real cycles have a handful.
const REORDER_DEPTH: usize = 64;

/// Room for a slice of the shortest tokens after those held back.
pub(super) const QUEUE_LENGTH: usize = (SLICE_NIBBLES + REORDER_DEPTH + 1).next_power_of_two();

/// The end of a tape.
pub(super) struct Queue<'a> {
    pub(super) entries: &'a mut [Entry; QUEUE_LENGTH],
    pub(super) length: usize,
    pub(super) aside: Aside<'a, Lexed>,
}

impl Queue<'_> {
    #[inline(always)]
    pub(super) fn filled(&mut self) -> &mut [Entry] {
        &mut self.entries[..self.length]
    }

    #[inline(always)]
    pub(super) fn push(&mut self, entry: Entry) {
        self.entries[self.length] = entry;
        self.length += 1;
    }
}

/// Where the last tokens begin that are of cycle `time`, and can be overtaken.
#[inline(always)]
pub(super) fn cycle_start(queue: &[Entry], time: i64) -> usize {
    let mut start = queue.len();
    while start > queue.len().saturating_sub(REORDER_DEPTH) && is_in_cycle(queue[start - 1], time) {
        start -= 1;
    }
    start
}

#[inline(always)]
pub(super) fn is_in_cycle(entry: Entry, time: i64) -> bool {
    entry.time >= time && !entry.is_timestamp()
}

/// Moves the last token before those of cycle `time`.
#[inline(always)]
pub(super) fn overtake(queue: &mut [Entry], time: i64) {
    let mut place = queue.len() - 1;
    let start = cycle_start(&queue[..place], time);
    while place > start {
        queue.swap(place, place - 1);
        place -= 1;
    }
}
