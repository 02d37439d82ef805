//! Reading one file from several threads.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Mutex;

use super::locked;

/// A reader with a position of its own. A temporary file has no name under which it could be opened again.
pub(super) struct SharedReader<'a> {
    file: &'a Mutex<File>,
    position: u64,
}

impl<'a> SharedReader<'a> {
    pub(super) fn new(file: &'a Mutex<File>) -> Self {
        Self { file, position: 0 }
    }
}

impl Read for SharedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = locked(self.file);
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SharedReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut file = locked(self.file);
        file.seek(SeekFrom::Start(self.position))?;
        self.position = file.seek(to)?;
        Ok(self.position)
    }
}
