//! The records of small traces, kept so that a second pass need not decode them again.

use std::collections::HashMap;

use att_decoder::Trace;
use att_stream::Recording;

/// By the [`identity`] of the trace.
#[derive(Default)]
pub(crate) struct Recordings(HashMap<usize, Recording>);

/// All clones of an inspector share their traces, so the address tells one from another.
fn identity(trace: &Trace) -> usize {
    std::ptr::from_ref(trace).addr()
}

impl Recordings {
    #[cfg(feature = "tables")]
    pub(crate) fn insert(&mut self, trace: &Trace, recording: Recording) {
        self.0.insert(identity(trace), recording);
    }

    pub(crate) fn of(&self, trace: &Trace) -> Option<&Recording> {
        self.0.get(&identity(trace))
    }
}
