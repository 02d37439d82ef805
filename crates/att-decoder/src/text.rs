//! The lines of a text file.

use std::borrow::Cow;

use crate::ErrorKind;

/// A line that is not blank.
pub(crate) struct TextLine<'a> {
    /// Without the blanks around it.
    pub(crate) text: Cow<'a, str>,
    number: usize,
    byte_offset: usize,
}

impl TextLine<'_> {
    /// The error that it does not hold what is `expected`.
    pub(crate) fn lacks(&self, expected: &'static str) -> ErrorKind {
        ErrorKind::Syntax { line: self.number, byte_offset: self.byte_offset, expected }
    }
}

pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = TextLine<'_>> {
    let body = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let rows = (1..).zip(body.split(|&byte| byte == b'\n'));
    rows.filter(|(_, row)| !row.trim_ascii().is_empty()).map(move |(number, row)| TextLine {
        text: String::from_utf8_lossy(row.trim_ascii()),
        number,
        byte_offset: row.as_ptr().addr() - text.as_ptr().addr(),
    })
}
