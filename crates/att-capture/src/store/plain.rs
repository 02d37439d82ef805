//! Reading through compression.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::too_large;
use super::{StoredFile, foreign};
use crate::limits::MAX_DECOMPRESSED_BYTES;
use att_stream::BadCompression;
use att_stream::Error;

/// Enough to tell every kind of file that a capture holds. A tar archive takes the most.
const HEAD_BYTES: u64 = 512;

/// The header of an xz file can ask for a dictionary of 4 GB. That of `xz -9` takes a quarter of this.
const MAX_XZ_MEMORY_KIB: u32 = 256 << 10;

type CompressedSource = Box<dyn Read + Send>;

/// A reader that undoes gzip, xz or zstd, and whose first bytes can be looked at.
pub(crate) struct Plain {
    head: Vec<u8>,
    reader: CompressedSource,
    is_compressed: bool,
}

impl Plain {
    /// Begins to read `source`.
    ///
    /// # Errors
    ///
    /// Fails if its first bytes cannot be read, or are those of a kind of file that is known and not read.
    pub(crate) fn new(source: CompressedSource) -> Result<Self, Error> {
        let plain = Self::decompress(source)?;
        foreign::refuse(&plain.head).map(|()| plain)
    }

    /// The same for a file of any kind.
    ///
    /// # Errors
    ///
    /// Fails if its first bytes cannot be read.
    pub(crate) fn with_any_contents(file: &StoredFile) -> Result<Self, Error> {
        Self::decompress(file.source()?)
    }

    fn decompress(source: CompressedSource) -> Result<Self, Error> {
        let plain = Self::peek(source, false)?;
        let decoder: CompressedSource = match plain.head[..] {
            [0x1f, 0x8b, 8, ..] => {
                Box::new(GzipMembers(Some(GzDecoder::new(BufReader::new(Compressed(plain))))))
            }
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
                let source = BufReader::new(Compressed(plain));
                Box::new(XzReader::new_mem_limit(source, true, MAX_XZ_MEMORY_KIB))
            }
            // A frame of data, or one to skip.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..] => Box::new(ZstdFrames {
                source: BufReader::new(Compressed(plain)),
                frame: FrameDecoder::new(),
            }),
            _ => return Ok(plain),
        };
        Self::peek(Box::new(Decompressed { decoder, position: 0 }), true)
    }

    fn peek(mut source: CompressedSource, is_compressed: bool) -> Result<Self, Error> {
        let mut head = Vec::new();
        let error = match (&mut source).take(HEAD_BYTES).read_to_end(&mut head) {
            Err(error) if head.is_empty() => return Err(error.into()),
            // What came before it can still be decoded.
            read => read.err(),
        };
        let reader = Box::new(Cursor::new(head.clone()).chain(Deferred(error)).chain(source));
        Ok(Self { head, reader, is_compressed })
    }

    /// Its first bytes, without compression.
    pub(crate) fn head(&self) -> &[u8] {
        &self.head
    }

    /// Whether it undoes any compression.
    pub(crate) fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    /// Reads up to `most` bytes, and puts them back, with any error that came after them.
    pub(crate) fn look_ahead(&mut self, most: u64) -> bytes::Bytes {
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

impl fmt::Debug for Plain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plain").field("is_compressed", &self.is_compressed).finish_non_exhaustive()
    }
}

/// Skips the zeros with which tapes and `dd` pad a file, and returns whether anything follows.
fn has_more(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffered = source.fill_buf()?;
        let zeros = buffered.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!buffered.is_empty());
        }
        source.consume(zeros);
    }
}

/// The contents of gzip members in a row. The library's own reader takes padding for damage.
struct GzipMembers(Option<GzDecoder<BufReader<Compressed>>>);

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let goes_on = has_more(member.get_mut())?;
            self.0 =
                self.0.take().filter(|_| goes_on).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// The contents of zstd frames in a row. The library's own reader ends with the first.
struct ZstdFrames {
    source: BufReader<Compressed>,
    frame: FrameDecoder,
}

impl Read for ZstdFrames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.source, one_block).map_err(io::Error::other)?;
                continue;
            }
            let stated = self.frame.get_checksum_from_data();
            if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                return Err(io::Error::other("the checksum of a zstd frame is wrong"));
            }
            if !has_more(&mut self.source)? {
                return Ok(0);
            }
            match self.frame.reset(&mut self.source) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?;
                }
                begun => begun.map_err(io::Error::other)?,
            }
        }
        self.frame.read(buffer)
    }
}

/// A reader with no bytes, but perhaps an error.
pub(super) struct Deferred(pub(super) Option<io::Error>);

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
    decoder: CompressedSource,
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
