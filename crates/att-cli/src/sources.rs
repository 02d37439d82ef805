//! The text of source lines, where the files exist on this machine.

use std::collections::HashMap;

use att_decoder::SourceFrame;

const MAX_HELD_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Sources {
    files: HashMap<String, String>,
    held_bytes: usize,
}

impl Sources {
    pub(crate) fn line(&mut self, frame: &SourceFrame) -> Option<&str> {
        let file = self.files.entry(frame.file.clone()).or_insert_with(|| {
            let bytes = (self.held_bytes < MAX_HELD_BYTES)
                .then(|| att_export::read_source(frame.file.as_ref()));
            let bytes = bytes.flatten().unwrap_or_default();
            self.held_bytes += bytes.len();
            String::from_utf8_lossy(&bytes).replace('\t', " ")
        });
        file.lines().nth(frame.line.checked_sub(1)? as usize).map(str::trim)
    }
}
