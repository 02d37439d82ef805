//! Work that a sink hands to the decoder's threads, so that the calling thread is free to read and deliver.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;

/// Part of a sink's work on one chunk, which any thread can do.
pub struct Errand<'a> {
    /// Errands with the same number run one at a time, in the order in which they were sent.
    pub strand: usize,
    /// What is to be done.
    pub work: Box<dyn FnOnce() + Send + 'a>,
}

impl fmt::Debug for Errand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Errand").field("strand", &self.strand).finish_non_exhaustive()
    }
}

/// Stands for an errand until it is done. Tickets compare by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    /// The number of the chunk whose delivery it came from.
    chunk: u64,
    /// Counts all errands.
    number: u64,
    strand: usize,
}

/// The errands that have not been done.
#[derive(Default)]
pub(super) struct Errands<'a> {
    /// Those that can start now.
    ready: BTreeMap<Ticket, Errand<'a>>,
    /// For each strand that has one ready or running, those that wait behind it.
    strands: HashMap<usize, VecDeque<(Ticket, Errand<'a>)>>,
    /// By chunk, how many are left.
    left: BTreeMap<u64, usize>,
    count: u64,
}

impl<'a> Errands<'a> {
    pub(super) fn add(&mut self, chunk: u64, errand: Errand<'a>) {
        let ticket = Ticket { chunk, number: self.count, strand: errand.strand };
        self.count += 1;
        *self.left.entry(chunk).or_default() += 1;
        match self.strands.entry(errand.strand) {
            Entry::Occupied(waiting) => waiting.into_mut().push_back((ticket, errand)),
            Entry::Vacant(free) => {
                free.insert(VecDeque::new());
                self.ready.insert(ticket, errand);
            }
        }
    }

    /// How many chunks still have any. Each of those keeps its records in memory.
    pub(super) fn chunks(&self) -> usize {
        self.left.len()
    }

    pub(super) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Takes the oldest that can start.
    pub(super) fn start(&mut self) -> Option<(Ticket, Errand<'a>)> {
        self.ready.pop_first()
    }

    pub(super) fn finish(&mut self, ticket: Ticket) {
        let left = self.left.remove(&ticket.chunk).unwrap_or(0);
        if left > 1 {
            self.left.insert(ticket.chunk, left - 1);
        }
        match self.strands.get_mut(&ticket.strand).and_then(VecDeque::pop_front) {
            Some((next, errand)) => drop(self.ready.insert(next, errand)),
            None => drop(self.strands.remove(&ticket.strand)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strand_runs_one_errand_at_a_time_and_others_overtake_it() {
        let mut errands = Errands::default();
        for (chunk, strand) in [(0, 7), (1, 7), (1, 8)] {
            errands.add(chunk, Errand { strand, work: Box::new(|| {}) });
        }
        let (first, _) = errands.start().unwrap();
        let (other, _) = errands.start().unwrap();
        assert_eq!([first.strand, other.strand], [7, 8]);
        errands.finish(other);
        assert!(!errands.has_ready());
        assert_eq!(errands.chunks(), 2);

        errands.finish(first);
        let (second, _) = errands.start().unwrap();
        assert_eq!((second.chunk, errands.chunks()), (1, 1));
        errands.finish(second);
        assert_eq!(errands.chunks(), 0);
    }
}
