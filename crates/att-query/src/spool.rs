//! Holding a stream that can be read only once.

use std::io::{self, Read};

use bytes::Bytes;

/// Copies a stream to a nameless temporary file, and maps that.
#[allow(unsafe_code)]
pub(crate) fn spool(stream: &mut dyn Read) -> io::Result<Bytes> {
    let mut file = tempfile::tempfile()?;
    io::copy(stream, &mut file)?;
    // SAFETY: the file has no name, so no one else can change or shorten it.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(&file) }?))
}
