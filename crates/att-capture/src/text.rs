//! The one place where the bytes of a file become text.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Gives UTF-8 without a byte order mark. `bytes` are UTF-8 too, unless such a mark says UTF-16. What is no
/// character becomes U+FFFD.
pub(crate) fn reader(bytes: impl Read) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes)
}

/// The text in `bytes`, which are UTF-8 or, after a byte order mark, UTF-16.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// A line that is not blank.
pub(crate) struct TextLine<'a> {
    /// Without the blanks around it.
    pub(crate) text: &'a str,
    number: usize,
    byte_offset: usize,
}

impl TextLine<'_> {
    /// The error that it does not hold what is `expected`.
    pub(crate) fn lacks(&self, expected: &'static str) -> att_stream::Error {
        att_stream::Error::syntax(self.number, self.byte_offset, expected)
    }
}

pub(crate) fn lines(text: &str) -> impl Iterator<Item = TextLine<'_>> {
    let rows = (1..).zip(text.split('\n')).filter(|(_, row)| !row.trim().is_empty());
    rows.map(move |(number, row)| TextLine {
        text: row.trim(),
        number,
        byte_offset: row.as_ptr().addr() - text.as_ptr().addr(),
    })
}
