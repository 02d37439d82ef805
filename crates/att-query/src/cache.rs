//! The measures of earlier questions, kept so that the next need not decode again.

use std::any::Any;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use att_analysis::window::Window;

use crate::dispatch::JoinedDispatch;
use crate::health::TraceHealth;
use crate::selection::Selection;

/// A dispatch with the result of its analysis.
pub(crate) struct AnalysedDispatch {
    pub(crate) dispatch: JoinedDispatch,
    pub(crate) output: Box<dyn Any + Send + Sync>,
}

/// All that one pass has measured.
pub(crate) struct KeptPass {
    pub(crate) selection: Selection,
    pub(crate) window: Window,
    pub(crate) dispatches: Vec<Arc<AnalysedDispatch>>,
    /// By the index of the trace in the capture.
    pub(crate) healths: HashMap<usize, TraceHealth>,
    pub(crate) bytes: usize,
}

pub(crate) struct Cache {
    pub(crate) max_bytes: usize,
    /// The most recently used last.
    passes: Mutex<VecDeque<Arc<KeptPass>>>,
}

impl Cache {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { max_bytes, passes: Mutex::default() }
    }

    /// A pass that has all the dispatches of `selection`, and perhaps others.
    pub(crate) fn find(&self, selection: &Selection, window: &Window) -> Option<Arc<KeptPass>> {
        let serves = |kept: &Arc<KeptPass>| {
            let has_all =
                !kept.selection.picks_dispatches() && kept.selection.engines == selection.engines;
            kept.window == *window && (has_all || kept.selection == *selection)
        };
        let mut passes = self.passes.lock().unwrap_or_else(PoisonError::into_inner);
        let place = passes.iter().position(serves)?;
        let kept = passes.remove(place)?;
        passes.push_back(kept.clone());
        Some(kept)
    }

    pub(crate) fn keep(&self, pass: KeptPass) {
        let mut passes = self.passes.lock().unwrap_or_else(PoisonError::into_inner);
        passes.push_back(Arc::new(pass));
        while passes.iter().map(|kept| kept.bytes).sum::<usize>() > self.max_bytes {
            passes.pop_front();
        }
    }
}
