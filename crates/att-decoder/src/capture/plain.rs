//! Reading through compression.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use super::store::too_large;
use crate::Error;
use crate::error::BadCompression;
use crate::limits::MAX_DECOMPRESSED_BYTES;

const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];

/// Enough to tell every kind of file that a capture holds.
const HEAD_BYTES: u64 = 8;

type Source = Box<dyn Read + Send>;

/// A reader that undoes gzip if there is any, and whose first bytes can be looked at.
pub(super) struct Plain {
    head: Vec<u8>,
    reader: Source,
    is_compressed: bool,
}

impl Plain {
    pub(super) fn new(source: Source) -> Result<Self, Error> {
        let plain = Self::peek(source, false)?;
        if !plain.head.starts_with(&GZIP_MAGIC) {
            return Ok(plain);
        }
        let decoder = Box::new(MultiGzDecoder::new(Compressed(plain)));
        Self::peek(Box::new(Decompressed { decoder, position: 0 }), true)
    }

    fn peek(mut source: Source, is_compressed: bool) -> Result<Self, Error> {
        let mut head = Vec::new();
        (&mut source).take(HEAD_BYTES).read_to_end(&mut head)?;
        let reader = Box::new(Cursor::new(head.clone()).chain(source));
        Ok(Self { head, reader, is_compressed })
    }

    pub(super) fn head(&self) -> &[u8] {
        &self.head
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    /// Reads up to `most` bytes, and puts them back, with any error that came after them.
    pub(super) fn look_ahead(&mut self, most: u64) -> bytes::Bytes {
        let mut ahead = Vec::new();
        let error = (&mut self.reader).take(most).read_to_end(&mut ahead).err();
        let ahead = bytes::Bytes::from(ahead);
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(Cursor::new(ahead.clone()).chain(Deferred(error)).chain(rest));
        ahead
    }
}

impl Read for Plain {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

/// A reader with no bytes, but perhaps an error.
struct Deferred(Option<io::Error>);

impl Read for Deferred {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// An error of reading compressed bytes, as opposed to one that the decompressor finds in them.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct SourceError(io::Error);

/// The input of a decompressor. It marks its errors, so that they are not taken for damage.
struct Compressed(Plain);

impl Read for Compressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::new(error.kind(), SourceError(error)))
    }
}

/// The output of a decompressor. It is capped, and says where damage was found.
struct Decompressed {
    decoder: Source,
    position: u64,
}

impl Read for Decompressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match self.position {
            ..=MAX_DECOMPRESSED_BYTES => self.decoder.read(buffer),
            _ => Err(too_large(MAX_DECOMPRESSED_BYTES)),
        };
        let count = read.map_err(|error| match error.downcast() {
            Ok(SourceError(error)) => error,
            Err(cause) => {
                io::Error::new(cause.kind(), BadCompression { byte_offset: self.position, cause })
            }
        })?;
        self.position += count as u64;
        Ok(count)
    }
}
