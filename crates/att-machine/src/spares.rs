//! The emptied buffers of waves, kept so that a steady stream of waves allocates nothing.

use att_records::raw::Buffers;
use att_tokens::bulk::{CACHE_LINE_BYTES, prefetch_to_write};

/// More than there are slots. So many are kept whatever their size.
const ALWAYS_KEPT: usize = 128;

/// Further ones are kept up to this size in all. Hundreds of short waves travel between threads.
const MAX_BYTES: usize = 8 << 20;

/// A stack of buffers that are empty, but have room.
#[derive(Debug, Default)]
pub struct Spares {
    stack: Vec<Buffers>,
    bytes: usize,
}

fn bytes(buffers: &Buffers) -> usize {
    fn room<T>(list: &Vec<T>) -> usize {
        list.capacity() * size_of::<T>()
    }
    let Buffers { timings, timeline, anchors, sites } = buffers;
    size_of::<Buffers>() + room(timings) + room(timeline) + room(anchors) + room(sites)
}

fn prefetch_lines<T>(list: &[T], lines: usize) {
    (0..lines).for_each(|line| prefetch_to_write(list, line * CACHE_LINE_BYTES / size_of::<T>()));
}

impl Spares {
    /// The latest buffers, or new ones.
    pub fn take(&mut self) -> Buffers {
        let Some(buffers) = self.stack.pop() else { return Buffers::default() };
        self.bytes -= bytes(&buffers);
        // Another core may have read the next ones last.
        if let Some(Buffers { timings, timeline, anchors, .. }) = self.stack.last() {
            prefetch_lines(anchors, 1);
            prefetch_lines(timings, 3);
            prefetch_lines(timeline, 3);
        }
        buffers
    }

    /// Empties buffers and keeps them, unless there are enough.
    pub fn give(&mut self, mut buffers: Buffers) {
        buffers.clear();
        let total = self.bytes + bytes(&buffers);
        if self.stack.len() < ALWAYS_KEPT || total <= MAX_BYTES {
            self.stack.push(buffers);
            self.bytes = total;
        }
    }

    /// Drops the buffers that were given first, until the rest are within the limit on size.
    pub fn trim(&mut self) {
        let mut dropped = 0;
        while self.bytes > MAX_BYTES {
            self.bytes -= bytes(&self.stack[dropped]);
            dropped += 1;
        }
        self.stack.drain(..dropped);
    }

    /// Empties `other` into this.
    pub fn absorb(&mut self, other: &mut Self) {
        if self.stack.is_empty() {
            return std::mem::swap(self, other);
        }
        other.stack.drain(..).for_each(|buffers| self.give(buffers));
        other.bytes = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_small_buffers_are_kept_but_few_large_ones() {
        for (records, kept) in [(100, 1000), (100_000, ALWAYS_KEPT)] {
            let mut spares = Spares::default();
            let mut other = Spares::default();
            for _ in 0..1000 {
                other.give(Buffers { timings: Vec::with_capacity(records), ..Buffers::default() });
                spares.absorb(&mut other);
            }
            let taken = std::iter::repeat_with(|| spares.take());
            assert_eq!(taken.take_while(|buffers| buffers.timings.capacity() > 0).count(), kept);
            assert_eq!(spares.bytes, 0);
        }
    }
}
