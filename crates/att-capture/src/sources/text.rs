//! The contents of a source file.

use std::io::Read;
use std::sync::Arc;

use crate::store::Plain;
use crate::store::StoredFile;

use crate::limits::MAX_SOURCE_BYTES;

/// The bytes of a file, if it is a text of a sensible size. Its path comes from an untrusted input, and
/// can be that of a device or of a file under `/proc`.
pub(super) fn read(file: &StoredFile) -> Option<Vec<u8>> {
    file.length().ok()?.filter(|length| (1..=MAX_SOURCE_BYTES).contains(length))?;
    let mut bytes = Vec::new();
    Plain::with_any_contents(file).ok()?.take(MAX_SOURCE_BYTES).read_to_end(&mut bytes).ok()?;
    (!bytes.contains(&0)).then_some(bytes)
}

/// A source file that has been split into lines once.
#[derive(Debug)]
pub struct SourceLines {
    text: Arc<str>,
    starts: Vec<usize>,
}

impl SourceLines {
    pub(super) fn new(bytes: &[u8]) -> Self {
        let text = crate::text::decode(bytes).replace('\t', " ");
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = [0].into_iter().chain(ends).filter(|&start| start < text.len()).collect();
        Self { text: text.into(), starts }
    }

    /// Lines count from 1.
    pub fn get(&self, number: u32) -> Option<&str> {
        let start = *self.starts.get(number.checked_sub(1)? as usize)?;
        self.text[start..].lines().next()
    }

    /// All of it, with a blank for each tab.
    pub fn text(&self) -> Arc<str> {
        self.text.clone()
    }
}
