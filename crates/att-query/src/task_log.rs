//! How long each task of a request takes, for projecting its time on more cores. Not a stable interface.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use att_stream::{ChunkReport, Tuning};

use crate::Inspector;

/// Tasks that must all be done before those of the next phase begin.
#[derive(Clone, Debug)]
pub enum Phase {
    /// A stream is decoded up to its next pause.
    Chunks(Vec<ChunkReport>),
    /// Tasks that share nothing, such as finishing the analysis of each dispatch.
    SideBySide(Vec<Duration>),
}

/// The phases of the requests about one stream.
#[derive(Debug, Default)]
pub struct TaskLog(Mutex<Vec<Phase>>);

impl TaskLog {
    /// Empties it.
    pub fn take(&self) -> Vec<Phase> {
        std::mem::take(&mut self.phases())
    }

    fn phases(&self) -> MutexGuard<'_, Vec<Phase>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn begin_turn(&self, tuning: &mut Tuning) {
        *tuning = Tuning { chunk_bytes: Some(usize::MAX), reports: Some(Vec::new()) };
    }

    pub(crate) fn end_turn(&self, tuning: &mut Tuning) {
        self.phases().extend(tuning.reports.take().map(Phase::Chunks));
    }

    /// Applies `work` to one item after another, and notes the time of each.
    pub(crate) fn time_each<I, T>(&self, items: Vec<I>, work: impl Fn(I) -> T) -> Vec<T> {
        let timed = |item| {
            let began = Instant::now();
            (work(item), began.elapsed())
        };
        let (results, times) = items.into_iter().map(timed).unzip();
        self.phases().push(Phase::SideBySide(times));
        results
    }
}

impl Inspector {
    /// The same capture on one thread, which runs every task as many threads would, so that none waits or is
    /// disturbed. It notes their times in `log`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_task_log(&self, log: Arc<TaskLog>) -> Self {
        Self { task_log: Some(log), threads: 1, ..self.clone() }
    }
}
