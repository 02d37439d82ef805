//! Printing an analysis of each dispatch, as bounded text or as JSON.

use std::cmp::Reverse;
use std::io::{self, Write};

use serde_json::Value;

use crate::args::Format;
use crate::gather::{Gathered, Run};
use crate::outcome::Outcome;
use crate::text::{self, counted, line};

/// Text has this many dispatches in full. JSON has all.
const SHOWN_DISPATCHES: usize = 8;

/// How a command shows its result `T`.
pub(crate) trait View<T> {
    /// Its wave cycles, or the like. A dispatch with none has nothing to show.
    fn weight(&self, result: &T) -> i64;

    fn print(&self, output: &mut dyn Write, run: &Run<'_>, result: &T) -> io::Result<()>;

    /// The fields beside those that every command gives a dispatch.
    fn json(&self, run: &Run<'_>, result: &T) -> Value;
}

impl<'a, T> Gathered<'a, T> {
    /// At most `most` dispatches, in their order: the weightiest of those that have any weight.
    pub(crate) fn weightiest(&self, most: usize, weight: impl Fn(&T) -> i64) -> Vec<&(Run<'a>, T)> {
        let mut runs = Vec::from_iter(self.runs.iter().filter(|(_, result)| weight(result) > 0));
        runs.sort_by_key(|(_, result)| Reverse(weight(result)));
        runs.truncate(most);
        runs.sort_by_key(|(run, _)| run.key);
        runs
    }

    pub(crate) fn present(
        &self,
        view: &impl View<T>,
        format: Format,
        output: &mut dyn Write,
    ) -> Outcome {
        let shown = self.weightiest(SHOWN_DISPATCHES, |result| view.weight(result));
        if format == Format::Json {
            let mut dispatches =
                self.runs.iter().map(|(run, result)| run.json(view.json(run, result)));
            text::print_json_arrays(output, &mut [("dispatches", &mut dispatches)])?;
        } else {
            for (index, (run, result)) in shown.iter().enumerate() {
                write!(output, "{}", if index == 0 { "" } else { "\n" })?;
                line(output, &run.title())?;
                view.print(output, run, result)?;
            }
            let more = self.runs.iter().filter(|(_, result)| view.weight(result) > 0).count()
                - shown.len();
            if more > 0 {
                writeln!(
                    output,
                    "\n{} left out; choose with --dispatch or --kernel",
                    counted(more as u64, "lighter dispatch")
                )?;
            }
        }
        self.conclude(!shown.is_empty(), "no instruction was traced")
    }
}

/// Says how many rows a table of the first `top` lacks.
pub(crate) fn note_rest(output: &mut dyn Write, count: usize, top: usize) -> io::Result<()> {
    match count.saturating_sub(top) {
        0 => Ok(()),
        rest => {
            writeln!(output, "  and {} more; raise --top to see them", text::grouped(rest as u64))
        }
    }
}
