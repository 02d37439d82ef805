//! Holding a stream that can be read only once.

use std::fs::File;
use std::io::{self, Read};

use bytes::Bytes;

/// Copies a stream to a nameless temporary file, and maps that.
///
/// # Errors
///
/// Fails if reading or writing does.
pub fn spool(stream: &mut dyn Read) -> io::Result<Bytes> {
    let mut file = tempfile::tempfile()?;
    io::copy(stream, &mut file)?;
    map(&file)
}

/// Maps a file that [`tempfile::tempfile`] has made, and that is not written again.
#[allow(unsafe_code)]
pub(crate) fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the file has no name, so no one else can change or shorten it.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file) }?))
}
