//! The text of source lines, where the files can be had.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// Once so much text is held, further files count as missing.
const MAX_HELD_BYTES: usize = 64 << 20;

/// A source file that has been split into lines once.
#[derive(Default)]
pub(crate) struct SourceFile {
    text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    fn new(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes).replace('\t', " ");
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(ends).filter(|&start| start < text.len()).collect();
        Self { text, line_starts }
    }

    /// Lines count from 1.
    fn line(&self, number: u32) -> Option<&str> {
        let start = *self.line_starts.get(number.checked_sub(1)? as usize)?;
        self.text[start..].lines().next()
    }
}

#[derive(Default)]
struct Held {
    files: HashMap<String, Arc<SourceFile>>,
    bytes: usize,
}

/// Reads each source file once.
#[derive(Default)]
pub(crate) struct Sources(Mutex<Held>);

impl Sources {
    fn file(&self, path: &str) -> Arc<SourceFile> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = held.files.get(path) {
            return file.clone();
        }
        let mut file = Arc::<SourceFile>::default();
        if held.bytes < MAX_HELD_BYTES
            && let Some(bytes) = att_export::read_source(path.as_ref())
        {
            held.bytes += bytes.len();
            file = Arc::new(SourceFile::new(&bytes));
        }
        held.files.insert(path.to_owned(), file.clone());
        file
    }

    /// The line without the blanks around it.
    pub(crate) fn line(&self, path: &str, number: u32) -> Option<String> {
        Some(self.file(path).line(number)?.trim().to_owned())
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sources").finish_non_exhaustive()
    }
}
