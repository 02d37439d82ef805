//! What all questions about one capture share.

use att_decoder::{Capture, Group};

pub(crate) struct Opened {
    pub(crate) capture: Capture,
    /// The inputs that gave nothing.
    pub(crate) failures: Vec<att_decoder::Error>,
    /// What the caller calls the first input.
    pub(crate) name: String,
    /// Those that the caller gave, if any.
    pub(crate) counter_names: Vec<String>,
}

impl Opened {
    pub(crate) fn problems(&self) -> impl Iterator<Item = &att_decoder::Error> {
        self.failures.iter().chain(self.capture.problems())
    }

    pub(crate) fn counter_names(&self, group: &Group) -> Vec<String> {
        if self.counter_names.is_empty() {
            group.counter_names()
        } else {
            self.counter_names.clone()
        }
    }
}
