//! The emptied buffers of waves, kept so that a steady stream of waves allocates nothing.

use att_records::raw::Buffers;
use att_tokens::bulk::prefetch_to_write;

/// More than there are slots. So many are kept whatever their size.
const ALWAYS_KEPT: usize = 128;

/// Further ones are kept up to this size in all. Hundreds of short waves travel between two threads.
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
    size_of::<Buffers>() + room(&buffers.timings) + room(&buffers.timeline) + room(&buffers.anchors)
}

impl Spares {
    /// The latest buffers, or new ones.
    pub fn take(&mut self) -> Buffers {
        let Some(buffers) = self.stack.pop() else { return Buffers::default() };
        self.bytes -= bytes(&buffers);
        // Another core may have read the next ones last.
        if let Some(Buffers { timings, timeline, anchors }) = self.stack.last() {
            prefetch_to_write(anchors, 0);
            for line in 0..3 {
                prefetch_to_write(timings, 4 * line);
                prefetch_to_write(timeline, 8 * line);
            }
        }
        buffers
    }

    /// Keeps emptied buffers, unless there are enough.
    pub fn give(&mut self, buffers: Buffers) {
        let total = self.bytes + bytes(&buffers);
        if self.stack.len() < ALWAYS_KEPT || total <= MAX_BYTES {
            self.stack.push(buffers);
            self.bytes = total;
        }
    }

    /// Empties `other` into this.
    pub fn absorb(&mut self, other: &mut Self) {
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
            let (mut spares, mut other) = (Spares::default(), Spares::default());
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
