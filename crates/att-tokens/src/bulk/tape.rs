//! Scanned tokens in a form that is cheap to pass to another thread.

use std::vec::Vec;

use super::{Block, gfx9, rdna};

/// Writes the wanted tokens of blocks on a tape.
pub trait Recorder: Send {
    /// Adds the next block.
    fn record(&mut self, block: Block<'_>, tape: &mut Tape);
}

/// The tokens of some blocks. A stream uses the reel of its family.
#[derive(Debug, Default)]
pub struct Tape {
    pub gfx9: Reel<u64, gfx9::Lexed>,
    pub rdna: Reel<rdna::Entry, rdna::Lexed>,
}

impl Tape {
    pub fn clear(&mut self) {
        self.gfx9.clear();
        self.rdna.clear();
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
    pub(super) byte_offset: u64,
    /// The clock before its first token.
    pub(super) begin: i64,
    /// The time up to which all tokens have been recorded.
    pub settled_time: i64,
}

#[derive(Clone, Copy, Debug)]
struct Bounds {
    extent: Extent,
    entries_end: usize,
    aside_end: usize,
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

impl<E: Copy + Default, L> Reel<E, L> {
    fn clear(&mut self) {
        self.aside.clear();
        self.blocks.clear();
    }

    /// The blocks, in order.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch<'_, E, L>> {
        let (mut entries_start, mut aside_start) = (0, 0);
        self.blocks.iter().map(move |&Bounds { extent, entries_end, aside_end }| {
            let entries = &self.entries[entries_start..entries_end];
            let aside = &self.aside[aside_start..aside_end];
            (entries_start, aside_start) = (entries_end, aside_end);
            Stretch { extent, entries, aside }
        })
    }

    /// Where the entries and the listed tokens of the open block begin.
    fn starts(&self) -> (usize, usize) {
        self.blocks.last().map_or((0, 0), |last| (last.entries_end, last.aside_end))
    }

    /// Room for `count` entries of the open block, and its list.
    pub(super) fn open(&mut self, count: usize) -> (&mut [E], Aside<'_, L>) {
        let (start, first) = self.starts();
        if self.entries.len() < start + count {
            self.entries.resize(start + count, E::default());
        }
        (&mut self.entries[start..][..count], Aside { list: &mut self.aside, first })
    }

    /// Ends the open block after `count` entries.
    pub(super) fn close(&mut self, count: usize, extent: Extent) {
        let (entries_end, aside_end) = (self.starts().0 + count, self.aside.len());
        self.blocks.push(Bounds { extent, entries_end, aside_end });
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
