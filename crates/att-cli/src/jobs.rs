//! Working through traces on several threads, with results in order and a progress bar.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::mpsc;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use att_decoder::{Decoder, Error, Sink, Threads, Trace};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::health::{Findings, TraceHealth};
use crate::input::Input;
use crate::select::Selected;

/// A second thread does not pay for a smaller stream.
const MIN_PIPELINED_BYTES: u64 = 4 << 20;

const MAX_THREADS: usize = 256;

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// Counts the bytes read. It draws only on a terminal.
pub(crate) struct Progress {
    bar: ProgressBar,
    /// When the run began, until the bar shows.
    hidden_since: Mutex<Option<Instant>>,
}

impl Progress {
    pub(crate) fn new(traces: &[Trace]) -> Self {
        let total: Option<u64> = traces.iter().map(Trace::size).sum();
        let template = match total {
            Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
            None => "{spinner} {bytes}",
        };
        let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
        let bar =
            ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style);
        Self { bar, hidden_since: Mutex::new(Some(Instant::now())) }
    }

    /// One that never shows, for commands that print as they go.
    pub(crate) fn hidden() -> Self {
        Self { bar: ProgressBar::hidden(), hidden_since: Mutex::new(None) }
    }

    fn advance(&self, bytes: usize) {
        let mut hidden_since = self.hidden_since.lock().unwrap_or_else(PoisonError::into_inner);
        if hidden_since.take_if(|began| began.elapsed() > PATIENCE).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(bytes as u64);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

struct Counted<'a>(&'a mut dyn Read, &'a Progress);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1.advance(bytes))
    }
}

/// One trace's turn.
pub(crate) struct Job<'a> {
    pub(crate) trace: &'a Trace,
    input: &'a Input,
    has_spare_thread: bool,
    progress: &'a Progress,
}

impl Job<'_> {
    /// Gives `sink` the selected records.
    pub(crate) fn decode(&self, sink: &mut dyn Sink) -> TraceHealth {
        let is_large = self.trace.size().is_none_or(|size| size >= MIN_PIPELINED_BYTES);
        let threads = if self.has_spare_thread && is_large { Threads::Two } else { Threads::One };
        self.read(sink, |bytes, sink| {
            Decoder::new(self.trace.code().clone()).read(bytes, threads, sink).map(drop)
        })
    }

    /// Gives `sink` the selected dispatches, and the pipeline events.
    pub(crate) fn scan(&self, sink: &mut dyn Sink) -> TraceHealth {
        self.read(sink, |bytes, sink| att_decoder::Scanner::new().read(bytes, sink))
    }

    fn read(
        &self,
        sink: &mut dyn Sink,
        run: impl FnOnce(&mut dyn Read, &mut dyn Sink) -> Result<(), Error>,
    ) -> TraceHealth {
        let mut sinks = (
            Findings::default(),
            Selected { filter: self.input.selection.filter(self.trace), sink },
        );
        let outcome =
            self.trace.read_with(|bytes| run(&mut Counted(bytes, self.progress), &mut sinks));
        TraceHealth { findings: sinks.0, error: outcome.err(), matched: sinks.1.filter.matched }
    }
}

impl Input {
    /// One job after another, each with a second thread if `--jobs` allows it.
    pub(crate) fn in_turn<'a>(&'a self, progress: &'a Progress) -> impl Iterator<Item = Job<'a>> {
        self.traces.iter().map(move |trace| Job {
            trace,
            input: self,
            has_spare_thread: self.jobs > 1,
            progress,
        })
    }

    /// Runs `work` on several traces at once, and gives `take` the results in the traces' order.
    pub(crate) fn in_parallel<'a, T: Send>(
        &'a self,
        work: impl Fn(&Job<'_>) -> T + Sync,
        mut take: impl FnMut(&'a Trace, T),
    ) {
        let (progress, count) = (Progress::new(&self.traces), self.traces.len());
        // The last round can leave threads idle.
        let idle_from = count - count % self.jobs;
        let job = |index: usize| Job {
            trace: &self.traces[index],
            input: self,
            has_spare_thread: index >= idle_from,
            progress: &progress,
        };
        if self.jobs.min(count) <= 1 {
            return (0..count).for_each(|index| take(&self.traces[index], work(&job(index))));
        }
        // Only so many traces are handed out ahead of the oldest, which bounds the waiting results.
        let window = self.jobs.saturating_mul(8).min(count);
        let ((to_workers, turns), (to_caller, results)) = (mpsc::channel(), mpsc::channel());
        let turns = Mutex::new(turns);
        let next_turn = || turns.lock().ok()?.recv().ok();
        thread::scope(|scope| {
            let to_workers = to_workers;
            for to_caller in vec![to_caller; self.jobs.min(count).min(MAX_THREADS)] {
                let (work, job, next_turn) = (&work, &job, &next_turn);
                scope.spawn(move || {
                    while let Some(index) = next_turn() {
                        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                            work(&job(index))
                        }));
                        let _ = to_caller.send((index, result));
                    }
                });
            }
            let mut waiting = BTreeMap::new();
            let _ = (0..window).try_for_each(|index| to_workers.send(index));
            for (index, trace) in self.traces.iter().enumerate() {
                while !waiting.contains_key(&index) {
                    waiting.extend(results.recv());
                }
                if index + window < count {
                    let _ = to_workers.send(index + window);
                }
                if let Some(result) = waiting.remove(&index) {
                    take(trace, result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                }
            }
        });
    }
}
