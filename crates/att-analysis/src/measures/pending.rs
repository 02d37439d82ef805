//! Stretches of a wave's time that wait until the work of all other waves in that time is known.

use att_stream::tokens::bulk::Cpu;

/// They are judged once this many are waiting.
const PER_BATCH: usize = if cfg!(test) { 4 } else { 1 << 12 };

/// A wave that stands still holds the horizon back, although it does no work meanwhile. So with this many
/// waiting, the earlier half is judged anyway.
const MAX_WAITING: usize = 1 << 19;

#[derive(Clone, Debug)]
pub(crate) struct Pending<T> {
    pub(crate) items: Vec<T>,
    /// How many were left waiting the last time.
    left_over: usize,
}

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self { items: Vec::new(), left_over: 0 }
    }
}

impl<T: Copy> Pending<T> {
    /// Up to when they should be judged now, if at all. No instruction is to come before `horizon`.
    pub(crate) fn due(&self, horizon: i64, end_of: impl Fn(&T) -> i64) -> Option<i64> {
        if self.items.len() >= MAX_WAITING {
            let mut ends = Vec::from_iter(self.items.iter().map(end_of));
            return Some(horizon.max(*ends.select_nth_unstable(MAX_WAITING / 2).1));
        }
        (self.items.len() >= PER_BATCH.max(2 * self.left_over)).then_some(horizon)
    }

    /// Drops those that `judge` has dealt with, for which it returns true.
    #[inline(always)]
    pub(crate) fn judge(&mut self, mut judge: impl FnMut(&T) -> bool) {
        let items = &mut self.items[..];
        // This compiles the counting of bits in `judge` for the processor at hand. `Vec::retain` would not be inlined.
        self.left_over = Cpu::detect().run(
            #[inline(always)]
            || {
                let mut kept = 0;
                for index in 0..items.len() {
                    if !judge(&items[index]) {
                        items[kept] = items[index];
                        kept += 1;
                    }
                }
                kept
            },
        );
        self.items.truncate(self.left_over);
    }
}
