//! How long each task of a request takes, for projecting its time on more cores.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use att_stream::{ChunkReport, Tuning};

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

    pub(crate) fn begin_step(&self, tuning: &mut Tuning) {
        *tuning = Tuning { chunk_bytes: Some(usize::MAX), reports: Some(Vec::new()) };
    }

    pub(crate) fn end_step(&self, tuning: &mut Tuning) {
        self.phases().extend(tuning.reports.take().map(Phase::Chunks));
    }

    /// Does `count` tasks one after another, and notes the time of each.
    pub(crate) fn time_each(&self, count: usize, work: &dyn Fn(usize)) {
        let timed = |index| {
            let began = Instant::now();
            work(index);
            began.elapsed()
        };
        let times = (0..count).map(timed).collect();
        self.phases().push(Phase::SideBySide(times));
    }
}
