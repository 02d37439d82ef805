//! Reading files: whole, as text, or through gzip.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;

use crate::limits::{MAX_BUFFERED_BYTES, MAX_DECOMPRESSED_BYTES, MAX_FILE_BYTES};
use crate::{Error, ErrorKind};

const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];

/// The contents of a code object or a container.
///
/// It is copied rather than mapped. If a mapped file shrinks, the next access kills the process, and
/// that may be someone else's.
pub(crate) fn read_whole(path: &Path) -> Result<Bytes, Error> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let plain = Plain::new(Box::new(file))?;
    match metadata.is_file() && !plain.is_compressed {
        true => Ok(read_exactly(plain, metadata.len())?.into()),
        false => Ok(read_all(plain)?.into()),
    }
}

fn read_exactly(reader: impl Read, length: u64) -> io::Result<Vec<u8>> {
    if length > MAX_FILE_BYTES {
        return Err(too_large(MAX_FILE_BYTES));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    let read = reader.take(length).read_to_end(&mut bytes)?;
    if (read as u64) < length {
        let message =
            format!("the file shrank from {length} bytes while it was read, at byte {read}");
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
    }
    Ok(bytes)
}

pub(crate) fn read_text(path: &Path) -> Result<Vec<u8>, Error> {
    read_all(Plain::new(Box::new(File::open(path)?))?)
}

pub(super) fn read_all(mut reader: Plain<'_>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = (&mut reader).take(MAX_BUFFERED_BYTES + 1).read_to_end(&mut bytes);
    match read.map_err(|error| reader.explain(error.into()))? as u64 {
        ..=MAX_BUFFERED_BYTES => Ok(bytes),
        _ => Err(too_large(MAX_BUFFERED_BYTES).into()),
    }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("more than the limit of {limit} bytes"))
}

/// The lines that are not blank, trimmed, each after its number and byte offset.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = (usize, usize, Cow<'_, str>)> {
    let body = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let rows = body.split(|&byte| byte == b'\n').enumerate();
    rows.filter(|(_, row)| !row.trim_ascii().is_empty()).map(move |(index, row)| {
        let byte_offset = row.as_ptr().addr() - text.as_ptr().addr();
        (index + 1, byte_offset, String::from_utf8_lossy(row.trim_ascii()))
    })
}

type Source<'a> = Box<dyn Read + Send + 'a>;

/// A reader that undoes gzip if there is any, and whose first bytes can be looked at.
pub(crate) struct Plain<'a> {
    pub(super) head: Vec<u8>,
    reader: Source<'a>,
    pub(super) is_compressed: bool,
    position: u64,
}

impl<'a> Plain<'a> {
    pub(super) fn new(source: Source<'a>) -> Result<Self, Error> {
        let plain = Self::peek(source, false)?;
        match plain.head.starts_with(&GZIP_MAGIC) {
            true => Self::peek(Box::new(MultiGzDecoder::new(plain)), true),
            false => Ok(plain),
        }
    }

    fn peek(mut source: Source<'a>, is_compressed: bool) -> Result<Self, Error> {
        let mut head = Vec::new();
        let read = (&mut source).take(8).read_to_end(&mut head);
        let reader = Box::new(Cursor::new(head.clone()).chain(source));
        let plain = Self { head, reader, is_compressed, position: 0 };
        read.map_err(|error| plain.explain(error.into()))?;
        Ok(plain)
    }

    /// Says where decompression failed, if that is what `error` is about.
    pub(super) fn explain(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Io(cause) if self.is_compressed && cause.raw_os_error().is_none() => {
                let cause = io::Error::new(cause.kind(), cause.to_string());
                ErrorKind::Compression { byte_offset: self.position, cause }.into()
            }
            _ => error,
        }
    }
}

impl Read for Plain<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_compressed && self.position > MAX_DECOMPRESSED_BYTES {
            return Err(too_large(MAX_DECOMPRESSED_BYTES));
        }
        let count = self.reader.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_is_an_error() {
        let error = read_exactly(&[0; 100][..], 4096).unwrap_err();
        assert!(
            error.to_string().contains("shrank from 4096 bytes while it was read, at byte 100")
        );
    }
}
