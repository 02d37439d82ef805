//! The emptied buffers of waves and batches, kept so that a steady stream allocates nothing.

use att_records::raw::Buffers;
use att_records::{CounterSample, Occupancy, OtherSimd, Realtime, ShaderData};
use att_tokens::bulk::{CACHE_LINE_BYTES, prefetch_to_write};

use crate::{BATCH, Item};

/// More than there are slots. So many are kept whatever their size.
const ALWAYS_KEPT: usize = 128;

/// Further ones are kept up to this size in all. Hundreds of short waves travel between threads.
const MAX_BYTES: usize = 8 << 20;

/// A stack of buffers that are empty, but have room.
#[derive(Debug, Default)]
pub struct Spares {
    stack: Vec<Buffers>,
    bytes: usize,
    batches: SpareBatches,
}

/// One list for each kind of batch. Large ones are worth keeping most, since an allocator gives them
/// back to the system, and each page of a new one then costs a fault.
#[derive(Debug, Default)]
struct SpareBatches {
    occupancy: Vec<Occupancy>,
    counters: Vec<CounterSample>,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    realtime: Vec<Realtime>,
}

/// A kind of record that leaves in batches.
pub trait Batched: Sized {
    /// The item that carries a batch.
    fn item(batch: Vec<Self>) -> Item;

    /// The empty list that `spares` has for this kind.
    fn spare(spares: &mut Spares) -> &mut Vec<Self>;
}

macro_rules! batched {
    ($($record:ty: $variant:ident, $field:ident;)*) => {
        $(impl Batched for $record {
            fn item(batch: Vec<Self>) -> Item {
                Item::$variant(batch)
            }

            fn spare(spares: &mut Spares) -> &mut Vec<Self> {
                &mut spares.batches.$field
            }
        })*

        impl Spares {
            fn absorb_batches(&mut self, other: &mut Self) {
                $(self.give_batch(&mut other.batches.$field);)*
            }
        }
    };
}

batched! {
    Occupancy: Occupancy, occupancy;
    CounterSample: Counters, counters;
    ShaderData: ShaderData, shader_data;
    OtherSimd: OtherSimd, other_simd;
    Realtime: Realtime, realtime;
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

    /// Takes the room of a batch that has been delivered, unless it has more already or that is too much.
    pub fn give_batch<T: Batched>(&mut self, batch: &mut Vec<T>) {
        let spare = T::spare(self);
        if (spare.capacity()..=2 * BATCH).contains(&batch.capacity()) {
            batch.clear();
            *spare = std::mem::take(batch);
        }
    }

    /// Gives `batch` room, if it has none. It is called before records are added.
    #[inline]
    pub fn equip<T: Batched>(&mut self, batch: &mut Vec<T>) {
        if batch.capacity() == 0 {
            *batch = std::mem::take(T::spare(self));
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
        self.absorb_batches(other);
        if self.stack.is_empty() {
            std::mem::swap(&mut self.stack, &mut other.stack);
            return std::mem::swap(&mut self.bytes, &mut other.bytes);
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
