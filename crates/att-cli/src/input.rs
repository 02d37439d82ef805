//! From the arguments to an opened capture.

use std::io;
use std::path::PathBuf;

use att_query::{Inspector, Selection};

use crate::args::{InputOptions, Inputs, split_placement};
use crate::outcome::Outcome;
use crate::progress;

/// How a command uses its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// It reads each trace once, and prints at the end.
    OnePass,
    /// It reads each trace once, and prints meanwhile, which a progress bar would disturb.
    Streaming,
    SeveralPasses,
}

impl Inputs {
    pub(crate) fn open(&self, usage: Usage) -> Outcome<Inspector> {
        self.options.open(&self.paths, &[], usage)
    }
}

impl InputOptions {
    pub(crate) fn open(
        &self,
        paths: &[PathBuf],
        counter_names: &[String],
        usage: Usage,
    ) -> Outcome<Inspector> {
        let mut inputs = att_query::Inputs::new()
            .keep_going(true)
            .read_once(usage != Usage::SeveralPasses)
            .counter_names(counter_names);
        for path in paths {
            inputs = match path.as_os_str() == "-" {
                true => inputs.reader("standard input", io::stdin()),
                false => inputs.path(path),
            };
        }
        for argument in &self.code_objects {
            let (path, placement) = split_placement(argument)?;
            inputs = inputs.code_object(path, placement);
        }
        if let Some(path) = &self.isa {
            inputs = inputs.listing(path);
        }

        inputs = self.source_roots.iter().fold(inputs, att_query::Inputs::source_root);

        let mut inspector = inputs.open()?.select(self.selection());
        if let Some(threads) = self.jobs {
            inspector = inspector.with_threads(threads);
        }
        if usage != Usage::Streaming {
            inspector = inspector.with_progress(progress::show);
        }
        Ok(inspector)
    }

    fn selection(&self) -> Selection {
        let selection = self.dispatches.iter().copied().fold(Selection::new(), Selection::dispatch);
        let selection = self.kernels.iter().fold(selection, Selection::kernel);
        self.engines.iter().copied().fold(selection, Selection::engine)
    }
}
