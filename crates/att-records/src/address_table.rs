//! Translating GPU addresses into places in code objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Pc;

#[derive(Clone, Copy, Debug, Default)]
struct AddressSpan {
    start: u64,
    size: u64,
    id: u64,
}

impl AddressSpan {
    fn translate(&self, address: u64) -> Option<Pc> {
        let offset = address.checked_sub(self.start).filter(|&offset| offset < self.size)?;
        Some(Pc::new(self.id, offset))
    }
}

/// Disjoint address ranges, each with the id of the code object that is loaded there.
///
/// Code is loaded and unloaded while a trace runs, and each wave needs the table as it was at its
/// launch. So a [`snapshot`](Self::snapshot) costs nothing until one side changes, and each has its
/// own cache of the last range found: threads share the ranges without a lock.
///
/// ```
/// use att_records::{AddressTable, Pc};
///
/// let mut table = AddressTable::new();
/// table.insert(0x1000, 0x100, 7);
/// let mut before = table.snapshot();
/// table.remove(0x1000);
/// assert_eq!(before.translate(0x1010), Pc::new(7, 0x10));
/// assert_eq!(table.translate(0x1010), Pc::new(0, 0x1010));
/// ```
#[derive(Clone, Debug, Default)]
pub struct AddressTable {
    by_start: Arc<BTreeMap<u64, AddressSpan>>,
    last_hit: AddressSpan,
}

impl AddressTable {
    /// A table without ranges.
    pub fn new() -> Self {
        Self::default()
    }

    /// The table as it is now, whatever happens to this one later. It is the same as a clone.
    ///
    /// Both share their ranges until either changes, and that one then copies them.
    #[must_use]
    pub fn snapshot(&self) -> Self {
        self.clone()
    }

    /// How many ranges it holds.
    pub fn len(&self) -> usize {
        self.by_start.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.by_start.is_empty()
    }

    /// Says that code object `id` takes `size` bytes from `start` on. Every range that this overlaps
    /// is removed whole. An empty range does nothing.
    pub fn insert(&mut self, start: u64, size: u64, id: u64) {
        let Some(extent) = size.checked_sub(1) else { return };
        self.remove(start);
        self.last_hit = AddressSpan::default();
        let by_start = Arc::make_mut(&mut self.by_start);
        by_start.extract_if(start..=start.saturating_add(extent), |_, _| true).for_each(drop);
        by_start.insert(start, AddressSpan { start, size, id });
    }

    /// Removes the range that contains `address`, if there is one.
    pub fn remove(&mut self, address: u64) {
        if let Some(span) = self.find(address) {
            self.last_hit = AddressSpan::default();
            Arc::make_mut(&mut self.by_start).remove(&span.start);
        }
    }

    /// The place of `address` in its code object, or the address itself with id 0.
    ///
    /// It remembers the range, so a further address in the same object needs no search.
    #[inline]
    pub fn translate(&mut self, address: u64) -> Pc {
        if let Some(pc) = self.last_hit.translate(address) {
            return pc;
        }
        self.last_hit = self.find(address).unwrap_or(self.last_hit);
        self.last_hit.translate(address).unwrap_or(Pc::new(0, address))
    }

    /// Whether both still share their ranges.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.by_start, &other.by_start)
    }

    fn find(&self, address: u64) -> Option<AddressSpan> {
        let (_, span) = self.by_start.range(..=address).next_back()?;
        span.translate(address).map(|_| *span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_pushes_out_all_that_it_overlaps() {
        let mut table = AddressTable::default();
        for (start, id) in [(0x100, 1), (0x200, 2), (0x300, 3), (0x400, 4)] {
            table.insert(start, 0x100, id);
        }
        assert_eq!(table.translate(0x104), Pc::new(1, 4));
        table.insert(0x1ff, 0x102, 5);
        assert_eq!(table.translate(0x104), Pc::new(0, 0x104));
        assert_eq!(table.translate(0x300), Pc::new(5, 0x101));
        assert_eq!(table.translate(0x301), Pc::new(0, 0x301));
        assert_eq!(table.translate(0x400), Pc::new(4, 0));
    }

    #[test]
    fn the_cache_forgets_what_was_removed_or_replaced() {
        let mut table = AddressTable::new();
        table.insert(0x100, 0x100, 1);
        assert_eq!(table.translate(0x180), Pc::new(1, 0x80));
        table.insert(0x180, 0x10, 2);
        assert_eq!(table.translate(0x180), Pc::new(2, 0));
        table.insert(0x180, 0, 3);
        assert_eq!(table.len(), 1);
        table.remove(0x18f);
        assert_eq!(table.translate(0x180), Pc::new(0, 0x180));
        assert!(table.is_empty());
    }

    #[test]
    fn a_write_forks_a_clone() {
        let mut table = AddressTable::default();
        table.insert(u64::MAX - 1, 16, 1);
        let mut snapshot = table.snapshot();
        table.remove(0);
        assert!(snapshot.is_shared_with(&table));
        table.remove(u64::MAX);
        assert_eq!(table.translate(u64::MAX), Pc::new(0, u64::MAX));
        assert_eq!(snapshot.translate(u64::MAX), Pc::new(1, 1));
    }
}
