//! Cutting pushed bytes into blocks, so that results cannot depend on how they were pushed.

use std::vec::Vec;

/// The length of every block but the last.
pub const BLOCK_BYTES: usize = 8192;

/// Room for the end of a block's last token, and for vector loads that start in the block.
const SLACK_BYTES: usize = 128;

/// The bytes that a scanner may read without looking ahead.
pub(super) type Padded = [u8; BLOCK_BYTES + SLACK_BYTES];

/// A stretch of a stream. A token belongs to the block in which it starts.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// Where it starts in the stream.
    pub offset: u64,
    /// The stream from there on: to its end, or at least past the block and the look-ahead.
    pub rest: &'a [u8],
    /// The same, with zeros past the end of the stream.
    pub(super) padded: &'a Padded,
}

impl Block<'_> {
    /// Whether the stream ends in this block or soon after, so that a token may be cut off.
    pub(super) fn is_near_end(&self) -> bool {
        self.rest.len() < size_of::<Padded>()
    }

    /// The stream's bytes within the block.
    pub fn bytes(&self) -> &[u8] {
        &self.rest[..self.rest.len().min(BLOCK_BYTES)]
    }
}

/// The blocks that lie in some bytes of a stream with all that they need to see.
#[derive(Clone, Debug)]
pub struct Blocks<'a> {
    offset: u64,
    bytes: &'a [u8],
    reach: usize,
}

impl<'a> Blocks<'a> {
    /// `bytes` start at `offset`, and a block needs [`reach`](Feed::reach) of them from its start.
    pub fn new(offset: u64, bytes: &'a [u8], reach: usize) -> Self {
        Self { offset, bytes, reach }
    }
}

impl<'a> Iterator for Blocks<'a> {
    type Item = Block<'a>;

    fn next(&mut self) -> Option<Block<'a>> {
        let rest = self.bytes.get(..self.reach)?;
        let block = Block { offset: self.offset, rest, padded: rest.first_chunk()? };
        self.offset += BLOCK_BYTES as u64;
        self.bytes = &self.bytes[BLOCK_BYTES..];
        Some(block)
    }
}

/// Takes a stream in pieces of any size. Only the seams between pieces are copied.
#[derive(Clone, Debug)]
pub struct Feed {
    reach: usize,
    offset: u64,
    held: Vec<u8>,
}

impl Feed {
    /// A feed whose blocks can see `look_ahead` bytes past their end.
    pub fn new(look_ahead: usize) -> Self {
        Self { reach: size_of::<Padded>() + look_ahead, offset: 0, held: Vec::new() }
    }

    /// How many bytes a block needs, from its start.
    pub fn reach(&self) -> usize {
        self.reach
    }

    /// The offset of the next block.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// What has arrived from the next block on, which is less than its reach.
    pub fn held(&self) -> &[u8] {
        &self.held
    }

    /// Goes on from the block at `offset`, of which `held` has arrived.
    pub fn move_to(&mut self, offset: u64, held: &[u8]) {
        self.offset = offset;
        self.held.clear();
        self.held.extend_from_slice(held);
    }

    /// How many bytes were pushed.
    pub fn length(&self) -> u64 {
        self.offset + self.held.len() as u64
    }

    /// Passes on every block that `piece` completes.
    pub fn push(&mut self, mut piece: &[u8], mut take: impl FnMut(Block<'_>)) {
        if !self.held.is_empty() {
            let before = self.held.len();
            self.held.extend_from_slice(&piece[..piece.len().min(self.reach)]);
            let used = cut(&self.held, self.reach, &mut self.offset, &mut take);
            if used < before {
                self.held.drain(..used);
                return;
            }
            self.held.clear();
            piece = &piece[used - before..];
        }
        let used = cut(piece, self.reach, &mut self.offset, &mut take);
        self.held.extend_from_slice(&piece[used..]);
    }

    /// Passes on the remaining blocks.
    pub fn finish(mut self, mut take: impl FnMut(Block<'_>)) {
        let length = self.held.len();
        self.held.resize(length + size_of::<Padded>(), 0);
        for start in (0..length).step_by(BLOCK_BYTES) {
            if let Some(padded) = self.held[start..].first_chunk() {
                let offset = self.offset + start as u64;
                take(Block { offset, rest: &self.held[start..length], padded });
            }
        }
    }
}

/// Passes on the blocks that lie in `bytes` with all their reach, and returns their total length.
fn cut(bytes: &[u8], reach: usize, offset: &mut u64, take: &mut impl FnMut(Block<'_>)) -> usize {
    let mut blocks = Blocks::new(*offset, bytes, reach);
    blocks.by_ref().for_each(take);
    *offset = blocks.offset;
    bytes.len() - blocks.bytes.len()
}
