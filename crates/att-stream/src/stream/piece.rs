//! Reading a stream piece by piece.

use std::io::{self, Read};

/// How much is read at a time: enough to make the call cheap, and little enough to stay in cache.
const READ_BYTES: usize = 64 << 10;

/// The kernel copies five times as slowly on some processors if the target is just past a page's
/// start, which is where allocators put large buffers.
const ALIGNMENT: usize = 64;

/// A buffer for one read after another.
#[derive(Default)]
pub(super) struct Piece {
    room: Vec<u8>,
    start: usize,
    end: usize,
}

impl Piece {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.room[self.start..self.end]
    }

    /// Replaces the contents by `start` and by what `reader` has, up to `length` bytes in all. Returns
    /// whether more may follow. It keeps what was read before an error.
    pub(super) fn read(
        &mut self,
        start: &[u8],
        length: usize,
        reader: &mut dyn Read,
    ) -> io::Result<bool> {
        if self.room.len() < length + ALIGNMENT {
            self.room = vec![0; length + ALIGNMENT];
        }
        self.start = (self.room.as_ptr().addr() + start.len()).wrapping_neg() % ALIGNMENT;
        self.end = self.start + start.len();
        self.room[self.start..self.end].copy_from_slice(start);
        while self.end < self.start + length {
            match reader.read(&mut self.room[self.end..self.start + length]) {
                Ok(0) => return Ok(false),
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }
}

/// Hands `take` one piece after another, until the end or until it returns false. Returns whether
/// more may follow.
pub(crate) fn read_pieces(
    reader: &mut dyn Read,
    mut take: impl FnMut(&[u8]) -> bool,
) -> io::Result<bool> {
    let mut piece = Piece::default();
    loop {
        let has_more = piece.read(&[], READ_BYTES, reader);
        if !take(piece.bytes()) || !matches!(has_more, Ok(true)) {
            return has_more;
        }
    }
}
