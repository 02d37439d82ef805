//! What advice needs to know of a dispatch besides its measures.

use std::fmt;
use std::sync::Arc;

use att_stream::{Code, Pc};

/// The dispatch that advice is about.
#[derive(Clone, Copy)]
pub struct Advised<'a> {
    /// The code that it ran.
    pub code: &'a Code,
    /// Where its kernel begins.
    pub entry: Pc,
    /// Whether the measures are of all of it, and not of a window.
    pub is_whole: bool,
    /// Gives the text of the source file at a path, if that can be had. It tells the kernel's language.
    pub source_text: &'a dyn Fn(&str) -> Option<Arc<str>>,
}

impl fmt::Debug for Advised<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Advised").field("entry", &self.entry).finish_non_exhaustive()
    }
}
