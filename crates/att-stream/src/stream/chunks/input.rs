//! Reading a stream in chunks that overlap by what their blocks need to see.

use std::io::{self, Read};

use att_tokens::bulk::{BLOCK_BYTES, Block, Blocks, Feed};

use crate::stream::piece::Piece;

/// The bytes of a chunk's blocks, with the block before them and what the last one looks ahead to.
#[derive(Default)]
pub(super) struct ChunkBytes {
    piece: Piece,
    /// Where its first block is in the stream, and in the piece.
    offset: u64,
    start: usize,
    /// How many of the piece's bytes an earlier chunk has too.
    repeated: usize,
    /// The offset after its last block.
    pub(super) end: u64,
}

impl ChunkBytes {
    pub(super) fn blocks(&self, reach: usize) -> Blocks<'_> {
        Blocks::new(self.offset, &self.piece.bytes()[self.start..], reach)
    }

    /// The block before its first, unless it is the first chunk of a call.
    pub(super) fn before(&self, reach: usize) -> Option<Block<'_>> {
        if self.start == 0 {
            return None;
        }
        Blocks::new(self.offset - BLOCK_BYTES as u64, self.piece.bytes(), reach).next()
    }

    /// The bytes that were read for it.
    pub(super) fn fresh(&self) -> &[u8] {
        &self.piece.bytes()[self.repeated..]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.end == self.offset
    }
}

/// Stands in for a [`Feed`] during one call.
pub(super) struct ChunkInput {
    chunk_bytes: u64,
    reach: usize,
    /// The offset of the next block.
    offset: u64,
    /// What has been read from the block before that on, and where the next block is in it.
    held: Vec<u8>,
    start: usize,
}

impl ChunkInput {
    /// Chunks end at the multiples of `chunk_bytes`.
    pub(super) fn new(feed: &Feed, chunk_bytes: u64) -> Self {
        let held = feed.held().to_vec();
        Self { chunk_bytes, reach: feed.reach(), offset: feed.offset(), held, start: 0 }
    }

    pub(super) fn give_back(&self, feed: &mut Feed) {
        feed.move_to(self.offset, &self.held[self.start..]);
    }

    /// Reads the next chunk, and returns whether more may follow. The last has what whole blocks there
    /// are, even after an error.
    pub(super) fn read(
        &mut self,
        reader: &mut dyn Read,
        chunk: &mut ChunkBytes,
    ) -> io::Result<bool> {
        let own_bytes = (self.chunk_bytes - self.offset % self.chunk_bytes) as usize;
        let length = self.start + own_bytes - BLOCK_BYTES + self.reach;
        let has_more = chunk.piece.read(&self.held, length, reader);
        chunk.offset = self.offset;
        chunk.start = self.start;
        chunk.repeated = self.held.len();

        let used = chunk.blocks(self.reach).count() * BLOCK_BYTES;
        self.offset += used as u64;
        chunk.end = self.offset;
        let next = self.start + used;
        self.start = next.min(BLOCK_BYTES);
        self.held.clear();
        self.held.extend_from_slice(&chunk.piece.bytes()[next - self.start..]);
        has_more
    }
}
