//! The progress bar. It draws only on a terminal.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use att_query::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

static FIRST_REPORT: LazyLock<Instant> = LazyLock::new(Instant::now);
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub(crate) fn show(progress: Progress) {
    if FIRST_REPORT.elapsed() < PATIENCE {
        return;
    }
    let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    bar.get_or_insert_with(|| new_bar(progress.total_bytes)).set_position(progress.bytes);
}

fn new_bar(total_bytes: Option<u64>) -> ProgressBar {
    let template = match total_bytes {
        Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
        None => "{spinner} {bytes}",
    };
    let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    total_bytes.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style)
}

/// Takes the bar away, so that something else can be printed.
pub(crate) fn clear() {
    if let Some(bar) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}
