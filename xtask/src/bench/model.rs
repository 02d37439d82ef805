//! Scheduling the measured tasks of a request on more cores than the machine has.
//!
//! The rules are the decoder's. A chunk's stages run in order, a serial stage takes the chunks in order,
//! only the first thread reads and delivers, the errands of a strand run in order, and few chunks are in flight.
//! What the model leaves out is the time to wake a thread, and to move data from one core's cache to another's.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use att_query::task_log::Phase;
use att_stream::{ChunkReport, Stage, Tuning};

/// The thread that called the decoder.
const CALLER: usize = 0;

/// How long `threads` would take for `phase`.
pub(super) fn makespan(phase: &Phase, threads: usize) -> Duration {
    match phase {
        Phase::Chunks(reports) => Board::new(reports, threads).run(),
        Phase::SideBySide(times) => {
            let mut busy_until = vec![Duration::ZERO; threads];
            for &time in times {
                busy_until.iter_mut().min().into_iter().for_each(|first_free| *first_free += time);
            }
            busy_until.into_iter().max().unwrap_or_default()
        }
    }
}

/// A stage or an errand of the chunk with this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Task {
    Stage { chunk: usize },
    Errand { chunk: usize, strand: usize },
}

struct Board<'a> {
    reports: &'a [ChunkReport],
    /// For each chunk that has been let in, the index of the stage that it is in or waits for.
    stages: Vec<usize>,
    /// How many chunks have been delivered.
    delivered: usize,
    /// Those that are not done, oldest first, each with its time.
    errands: VecDeque<(Task, Duration)>,
    /// For each thread, its task and when that will be done.
    threads: Vec<Option<(Task, Duration)>>,
    now: Duration,
}

impl<'a> Board<'a> {
    fn new(reports: &'a [ChunkReport], threads: usize) -> Self {
        Self {
            reports,
            stages: Vec::new(),
            delivered: 0,
            errands: VecDeque::new(),
            threads: vec![None; threads],
            now: Duration::ZERO,
        }
    }

    fn run(mut self) -> Duration {
        loop {
            self.let_chunks_in();
            // The caller's own stages come first, and it helps with others only if no one else is free.
            self.offer(CALLER, |board| board.oldest_stage(true));
            for thread in (0..self.threads.len()).rev() {
                self.offer(thread, |board| board.oldest_errand().or(board.oldest_stage(false)));
                // What one thread has not found, the next would not find either.
                if self.threads[thread].is_none() {
                    break;
                }
            }
            let running = self.threads.iter_mut().filter(|thread| thread.is_some());
            let first_done = running.min_by_key(|thread| thread.map(|(_, end)| end));
            let Some((task, end)) = first_done.and_then(Option::take) else { return self.now };
            self.now = end;
            self.finish(task);
        }
    }

    fn let_chunks_in(&mut self) {
        let chunk_of = |(task, _): &(Task, Duration)| match *task {
            Task::Stage { chunk } | Task::Errand { chunk, .. } => chunk,
        };
        let with_errands: HashSet<usize> = self.errands.iter().map(chunk_of).collect();
        let room = Tuning::CHUNKS_PER_THREAD * self.threads.len() - with_errands.len();
        self.stages.resize((self.delivered + room).min(self.reports.len()), 0);
    }

    fn offer(&mut self, thread: usize, choose: impl Fn(&Self) -> Option<(Task, Duration)>) {
        if self.threads[thread].is_none() {
            self.threads[thread] = choose(self).map(|(task, time)| (task, self.now + time));
        }
    }

    fn is_running(&self, task: Task) -> bool {
        self.threads.iter().flatten().any(|&(own, _)| own == task)
    }

    /// The first chunk that can start a stage which only the caller can run, or else one which anyone can.
    fn oldest_stage(&self, needs_caller: bool) -> Option<(Task, Duration)> {
        (self.delivered..self.stages.len()).find_map(|chunk| {
            let index = self.stages[chunk];
            let stage = Stage::ALL[index];
            let is_its_turn = chunk == 0 || self.stages[chunk - 1] > index;
            let can_start = stage.needs_caller() == needs_caller
                && (is_its_turn || !stage.is_serial())
                && !self.is_running(Task::Stage { chunk });
            can_start.then(|| (Task::Stage { chunk }, self.reports[chunk].times[index]))
        })
    }

    fn oldest_errand(&self) -> Option<(Task, Duration)> {
        let mut seen = HashSet::new();
        self.errands.iter().copied().find(|&(task, _)| {
            let is_first = matches!(task, Task::Errand { strand, .. } if seen.insert(strand));
            is_first && !self.is_running(task)
        })
    }

    fn finish(&mut self, task: Task) {
        let Task::Stage { chunk } = task else {
            return self.errands.retain(|&(own, _)| own != task);
        };
        self.stages[chunk] += 1;
        if self.stages[chunk] == Stage::ALL.len() {
            self.delivered += 1;
            let errands = self.reports[chunk].errands.iter();
            self.errands
                .extend(errands.map(|&(strand, time)| (Task::Errand { chunk, strand }, time)));
        }
    }
}
