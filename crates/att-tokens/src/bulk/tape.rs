//! Scanned tokens in a form that is cheap to write, to read and to pass to another thread.

use std::vec::Vec;

use super::{Scratch, gfx9, rdna};

/// The tokens of some blocks. A stream uses the reels of its family.
#[derive(Debug, Default)]
pub struct Tape {
    /// Every wanted gfx9 token but ISSUE.
    pub(super) gfx9: Reel<u64, gfx9::Lexed>,
    /// The statuses of the ISSUE tokens, with one index of them listed aside for each block.
    pub(super) gfx9_statuses: Reel<u32, gfx9::Queues>,
    pub(super) gfx9_scratch: Scratch<gfx9::Workspace>,
    pub rdna: Reel<rdna::Entry, rdna::Lexed>,
    /// Cycles that have yet to be added to every time in `rdna`.
    pub(super) rdna_lag: i64,
    pub(super) rdna_scratch: Scratch<rdna::Workspace>,
}

impl Tape {
    pub fn clear(&mut self) {
        self.gfx9.clear();
        self.gfx9_statuses.clear();
        self.rdna.clear();
        self.rdna_lag = 0;
    }

    /// The blocks of a gfx9 stream, in order.
    pub fn gfx9_blocks(&self) -> impl Iterator<Item = gfx9::Recorded<'_>> {
        let both = self.gfx9.stretches().zip(self.gfx9_statuses.stretches());
        both.map(|(tokens, statuses)| gfx9::Recorded::new(&tokens, &statuses))
    }

    /// Becomes a copy of the last `count` blocks of a gfx9 tape.
    pub fn copy_gfx9_end(&mut self, other: &Self, count: usize) {
        self.clear();
        self.gfx9.copy_end(&other.gfx9, count);
        self.gfx9_statuses.copy_end(&other.gfx9_statuses, count);
    }

    /// Finishes putting the times of a [confirmed](super::Recorder::confirm) guess right.
    pub fn catch_up(&mut self) {
        let lag = std::mem::take(&mut self.rdna_lag);
        if lag == 0 {
            return;
        }
        self.rdna.edit(|extent, entries, aside| {
            extent.begin += lag;
            extent.settled_time += lag;
            entries.iter_mut().for_each(|entry| entry.time += lag);
            aside.iter_mut().for_each(|token| token.time += lag);
        });
    }
}

/// Small entries `E` for the tokens of instructions. Any other token is listed aside as an `L`, and
/// its entry only marks its place.
#[derive(Debug)]
pub struct Reel<E, L> {
    /// It never shrinks, so that room need not be filled again.
    entries: Vec<E>,
    aside: Vec<L>,
    blocks: Vec<Bounds>,
}

/// Where a block lies in the stream and in time.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub byte_offset: u64,
    /// The clock before its first token.
    pub begin: i64,
    /// The time up to which all tokens have been recorded.
    pub settled_time: i64,
}

/// A place in both lists of a reel.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    entries: usize,
    aside: usize,
}

#[derive(Clone, Copy, Debug)]
struct Bounds {
    extent: Extent,
    start: Mark,
    end: Mark,
}

/// One block's share of a reel.
#[derive(Debug)]
pub struct Stretch<'a, E, L> {
    pub extent: Extent,
    pub(super) entries: &'a [E],
    pub(super) aside: &'a [L],
}

impl<E, L> Default for Reel<E, L> {
    fn default() -> Self {
        Self { entries: Vec::new(), aside: Vec::new(), blocks: Vec::new() }
    }
}

impl<E: Copy + Default, L: Copy> Reel<E, L> {
    fn clear(&mut self) {
        self.aside.clear();
        self.blocks.clear();
    }

    /// The blocks, in order.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch<'_, E, L>> {
        self.blocks.iter().map(|&Bounds { extent, start, end }| Stretch {
            extent,
            entries: &self.entries[start.entries..end.entries],
            aside: &self.aside[start.aside..end.aside],
        })
    }

    /// Lets `change` alter each block in turn.
    pub(super) fn edit(&mut self, mut change: impl FnMut(&mut Extent, &mut [E], &mut [L])) {
        for Bounds { extent, start, end } in &mut self.blocks {
            let entries = &mut self.entries[start.entries..end.entries];
            change(extent, entries, &mut self.aside[start.aside..end.aside]);
        }
    }

    fn copy_end(&mut self, other: &Self, count: usize) {
        for stretch in other.stretches().skip(other.blocks.len().saturating_sub(count)) {
            self.open(stretch.entries.len()).0.copy_from_slice(stretch.entries);
            self.aside.extend_from_slice(stretch.aside);
            self.close(stretch.entries.len(), stretch.extent);
        }
    }

    /// Where the open block begins.
    fn start(&self) -> Mark {
        self.blocks.last().map_or(Mark::default(), |last| last.end)
    }

    /// Room for `count` entries of the open block, and its list.
    pub(super) fn open(&mut self, count: usize) -> (&mut [E], Aside<'_, L>) {
        let start = self.start();
        if self.entries.len() < start.entries + count {
            self.entries.resize(start.entries + count, E::default());
        }
        let aside = Aside { list: &mut self.aside, first: start.aside };
        (&mut self.entries[start.entries..][..count], aside)
    }

    /// Ends the open block after `count` entries.
    pub(super) fn close(&mut self, count: usize, extent: Extent) {
        let start = self.start();
        let end = Mark { entries: start.entries + count, aside: self.aside.len() };
        self.blocks.push(Bounds { extent, start, end });
    }
}

/// The tokens that the open block lists aside.
#[derive(Debug)]
pub(super) struct Aside<'a, L> {
    list: &'a mut Vec<L>,
    first: usize,
}

impl<L> Aside<'_, L> {
    /// Returns the token's index within the block.
    #[inline(always)]
    pub(super) fn push(&mut self, token: L) -> usize {
        self.list.push(token);
        self.list.len() - 1 - self.first
    }

    pub(super) fn tokens(&self) -> &[L] {
        &self.list[self.first..]
    }
}
