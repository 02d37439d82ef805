//! From the arguments to an opened capture.

use std::io;
use std::path::PathBuf;

use att_query::{Inspector, Selection, Window};

use crate::args::{
    Analysed, InputArguments, InputOptions, PageArguments, WindowOptions, split_placement,
};
use crate::outcome::{Failure, Outcome, conclude};
use crate::progress;

/// How a command uses its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// It reads each trace once, and prints at the end.
    OnePass,
    /// It reads each trace once, and prints meanwhile, which a progress bar would disturb.
    Streaming,
    SeveralPasses,
    /// It prints during the last of several passes.
    StreamingAfterPasses,
}

impl InputArguments {
    pub(crate) fn open(&self, usage: Reading) -> Outcome<Inspector> {
        self.options.open(&self.paths, &[], usage)
    }
}

impl Analysed {
    pub(crate) fn open(&self, counter_names: &[String], usage: Reading) -> Outcome<Inspector> {
        let InputArguments { paths, options } = &self.inputs;
        Ok(self.window.narrow(options.open(paths, counter_names, self.window.usage(usage))?))
    }
}

impl PageArguments {
    /// The capture, and any to compare it with.
    pub(crate) fn open(&self, usage: Reading) -> Outcome<(Inspector, Option<Inspector>)> {
        let open =
            |paths| self.inputs.options.open(paths, &self.counter_names.counter_names, usage);
        let inspector = open(&self.inputs.paths)?;
        let Some(path) = &self.compare else { return Ok((inspector, None)) };
        let later = open(std::slice::from_ref(path))?;
        if later.capture().traces().is_empty() {
            conclude(&later.health());
            return Err(Failure::unusable(format!(
                "{}: there is nothing to compare with",
                path.display()
            )));
        }
        Ok((inspector, Some(later)))
    }
}

impl WindowOptions {
    /// The hottest loop has to be found before its iterations can be chosen.
    pub(crate) fn usage(&self, otherwise: Reading) -> Reading {
        match otherwise {
            Reading::Streaming if self.iterations.is_some() => Reading::StreamingAfterPasses,
            _ if self.iterations.is_some() => Reading::SeveralPasses,
            _ => otherwise,
        }
    }

    pub(crate) fn narrow(&self, inspector: Inspector) -> Inspector {
        let window = self.window();
        if window.is_whole() { inspector } else { inspector.within(window) }
    }

    fn window(&self) -> Window {
        let window = self.waves.iter().copied().fold(Window::new(), Window::wave);
        let window = self.time.into_iter().fold(window, Window::time);
        self.iterations.into_iter().fold(window, Window::iterations)
    }
}

impl InputOptions {
    pub(crate) fn open(
        &self,
        paths: &[PathBuf],
        counter_names: &[String],
        usage: Reading,
    ) -> Outcome<Inspector> {
        if let Some(inspector) = crate::lent::next_capture() {
            return Ok(inspector);
        }
        let mut inputs = att_query::Inputs::new()
            .keep_going(true)
            .read_once(matches!(usage, Reading::OnePass | Reading::Streaming))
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

        // A command asks one question, so nothing is worth keeping for the next.
        let mut inspector = inputs.open()?.select(self.selection()).with_cache(0);
        if let Some(threads) = self.jobs {
            inspector = inspector.with_threads(threads);
        }
        if matches!(usage, Reading::OnePass | Reading::SeveralPasses) {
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
