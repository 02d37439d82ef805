//! Text for terminals.

use std::io::{self, Write};

use att_query::words::{grouped, plain};
use serde::Serialize;

use crate::progress;

pub(crate) fn complain(level: &str, message: &str) {
    if crate::lent::is_lent() {
        return;
    }
    progress::clear();
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(io::stderr(), "att: {level}: {}", plain(message));
}

/// Prints text that may hold names from untrusted files.
pub(crate) fn line(output: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(output, "{}", plain(text))
}

/// A bar of `share` times `width` characters.
pub(crate) fn bar(share: f64, width: usize) -> String {
    "#".repeat((share.clamp(0.0, 1.0) * width as f64).round() as usize)
}

/// A bar for each value, of which the longest has `width` characters.
pub(crate) fn bars(values: &[f64], width: usize) -> Vec<String> {
    let most = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    values.iter().map(|value| bar(value / most, width)).collect()
}

/// Says how many rows a table of the first `top` lacks.
pub(crate) fn note_rest(output: &mut dyn Write, count: usize, top: usize) -> io::Result<()> {
    match count.saturating_sub(top) {
        0 => Ok(()),
        rest => writeln!(output, "  and {} more; raise --top to see them", grouped(rest as u64)),
    }
}

pub(crate) fn print_json(output: &mut dyn Write, report: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *output, report)?;
    writeln!(output)
}

/// At most `most` of `items`, in their order: those with the greatest `weight`.
pub(crate) fn weightiest<T, W: Ord>(items: &[T], most: usize, weight: impl Fn(&T) -> W) -> Vec<&T> {
    let mut indices = Vec::from_iter(0..items.len());
    indices.sort_by_key(|&index| std::cmp::Reverse(weight(&items[index])));
    indices.truncate(most);
    indices.sort_unstable();
    indices.into_iter().map(|index| &items[index]).collect()
}
