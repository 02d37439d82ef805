//! Holding a stream that can be read only once.

use std::fs::File;
use std::io::{self, Read};

use bytes::Bytes;

/// A nameless file in the folder for temporary files.
///
/// # Errors
///
/// Fails if there is no such folder, or it cannot be written. The error names it.
pub fn temporary_file() -> io::Result<File> {
    tempfile::tempfile().map_err(no_temporary_file)
}

/// Without this, the input that needs the file would seem to be what is missing.
pub(crate) fn no_temporary_file(cause: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!(
        "no temporary file can be made in {}, which TMPDIR chooses: {cause}",
        folder.display()
    ))
}

/// Copies a stream to a nameless temporary file, and maps that.
///
/// # Errors
///
/// Fails if reading or writing does.
pub fn spool(stream: &mut dyn Read) -> io::Result<Bytes> {
    let mut file = temporary_file()?;
    io::copy(stream, &mut file)?;
    map(&file)
}

/// Maps a file that [`temporary_file`] has made, and that is not written again.
#[allow(unsafe_code)]
pub(crate) fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the file has no name, so no one else can change or shorten it.
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file) }?))
}
