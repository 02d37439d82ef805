//! Standard output, for a command whose exit status must not depend on who reads it.

use std::io::{self, Write};

/// Drops what is written once the reader has gone, so that the command goes on to its verdict.
pub(crate) struct Tolerant<W>(pub(crate) W);

fn tolerate<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(instead),
        result => result,
    }
}

impl<W: Write> Write for Tolerant<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        tolerate(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        tolerate(self.0.flush(), ())
    }
}
