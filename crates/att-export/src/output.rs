//! Output for sinks, which cannot fail until they are asked.

use std::io::{self, Write};

const FLUSH_BYTES: usize = 64 << 10;

/// Gathers bytes, and keeps the first error of writing them.
#[derive(Debug)]
pub(crate) struct CheckedWriter<W> {
    pub(crate) bytes: Vec<u8>,
    writer: W,
    outcome: io::Result<()>,
}

impl<W: Write> CheckedWriter<W> {
    pub(crate) fn new(writer: W) -> Self {
        Self { bytes: Vec::new(), writer, outcome: Ok(()) }
    }

    #[inline]
    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub(crate) fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    #[inline]
    pub(crate) fn hex(&mut self, number: u64) -> &mut Self {
        let digits = (0..number.max(1).ilog2() / 4 + 1).rev();
        self.bytes
            .extend(digits.map(|digit| b"0123456789abcdef"[(number >> (4 * digit) & 15) as usize]));
        self
    }

    /// Ends a record. Enough of them are written out together.
    #[inline]
    pub(crate) fn end(&mut self, ending: &str) {
        self.text(ending);
        if self.bytes.len() >= FLUSH_BYTES {
            self.drain();
        }
    }

    fn drain(&mut self) {
        if self.outcome.is_ok() {
            self.outcome = self.writer.write_all(&self.bytes);
        }
        self.bytes.clear();
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    pub(crate) fn finish(mut self) -> io::Result<W> {
        self.drain();
        self.outcome.and_then(|()| self.writer.flush()).map(|()| self.writer)
    }
}
