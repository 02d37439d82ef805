//! Which thread runs which stage of which chunk.
//!
//! A thread stays with its chunk for as long as it can, because that chunk is in its cache. Otherwise
//! it takes the oldest work that can start: a sink's errand, or else the next stage of a chunk. A draft costs
//! more than building the waves in turn, so it is made only by a thread that has nothing else to do.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use att_tokens::bulk::Tape;

use super::errands::{Errand, Errands, Ticket};
use super::stages::{LentLines, Parcel, Stage, Stages};
use super::{Tuning, lock};
use crate::{Line, Pc};

/// One stage of one chunk.
pub(super) struct Task {
    /// Counts the chunks of this call.
    pub(super) number: u64,
    pub(super) stage: Stage,
    pub(super) parcel: Parcel,
    /// Whether every earlier chunk has been through the stage after this one.
    pub(super) is_next_stage_free: bool,
    /// Stitching can leave the rest of its stage to the calling thread.
    pub(super) is_complete: bool,
    pub(super) has_met_new_code: bool,
}

/// What any thread can be given.
#[allow(clippy::large_enum_variant)]
pub(super) enum Work<'e> {
    Task(Task),
    Errand(Ticket, Errand<'e>),
}

/// What a thread hands back.
#[allow(clippy::large_enum_variant)]
pub(super) enum Done<'e> {
    Task(Task),
    Errand(Ticket),
    /// A chunk was delivered, and the sink has sent these errands.
    Delivery(u64, Vec<Errand<'e>>),
}

impl<'e> Work<'e> {
    /// Does anything but a delivery.
    pub(super) fn run(
        self,
        stages: &Stages<'_>,
        tape: &mut Tape,
        lines: LentLines<'_>,
    ) -> Done<'e> {
        match self {
            Self::Task(mut task) => {
                stages.run(&mut task, tape, lines);
                Done::Task(task)
            }
            Self::Errand(ticket, errand) => {
                (errand.work)();
                Done::Errand(ticket)
            }
        }
    }
}

/// What the calling thread is to do next.
#[allow(clippy::large_enum_variant)]
pub(super) enum CallersTurn<'e> {
    Read,
    LookUp(Pc),
    Work(Work<'e>),
    Leave,
}

struct Chunk {
    /// The stage that it is in or waits for.
    stage: Stage,
    /// It is away while a thread works on it.
    parcel: Option<Box<Parcel>>,
}

/// A stitcher's request for instructions.
#[derive(Default)]
enum Lookup {
    #[default]
    None,
    Asked(Pc),
    Answered(Vec<(Pc, Option<Line>)>),
    /// More are likely to follow, so the calling thread starts nothing long.
    Expected,
}

#[derive(Default)]
struct Board<'e> {
    /// The chunks in flight, and the number of the first.
    chunks: VecDeque<Chunk>,
    first: u64,
    errands: Errands<'e>,
    /// How many other threads have been started, and how many of them wait for work.
    workers: usize,
    idle_workers: usize,
    is_caller_idle: bool,
    /// While new code keeps turning up, the calling thread stitches, since it has the source.
    is_code_known: bool,
    lookup: Lookup,
    /// A thread has left, because all is done or in a panic.
    is_closed: bool,
}

pub(super) struct ChunkSchedule<'e> {
    threads: usize,
    board: Mutex<Board<'e>>,
    for_caller: Condvar,
    for_workers: Condvar,
    for_stitcher: Condvar,
}

impl<'e> Board<'e> {
    /// Whether every chunk before the one at `index` is past `stage`, which must be serial.
    fn is_turn_of(&self, index: usize, stage: Stage) -> bool {
        index == 0 || self.chunks[index - 1].stage > stage
    }

    /// The stage that the chunk at `index` could start now.
    fn runnable(&self, index: usize) -> Option<Stage> {
        let Chunk { stage, parcel } = self.chunks.get(index)?;
        let can_start = parcel.is_some() && (!stage.is_serial() || self.is_turn_of(index, *stage));
        can_start.then_some(*stage)
    }

    /// Whether the chunk at `index` can go on only by guessing at its waves.
    fn needs_draft(&self, index: usize) -> bool {
        self.chunks[index].stage == Stage::Draft && !self.is_turn_of(index, Stage::Build)
    }

    fn needs_caller(&self, stage: Stage) -> bool {
        stage.needs_caller() || stage == Stage::Stitch && !self.is_code_known
    }

    /// The chunks that can go on, with or else without the calling thread.
    fn waiting(&self, needs_caller: bool) -> impl Iterator<Item = usize> {
        (0..self.chunks.len()).filter(move |&index| {
            self.runnable(index).is_some_and(|stage| self.needs_caller(stage) == needs_caller)
        })
    }

    /// Whether there is anything that any thread could start now.
    fn has_common_work(&self) -> bool {
        self.errands.has_ready() || self.waiting(false).next().is_some()
    }

    /// Starts some of that, for a thread that has just worked on the chunk at `own`.
    fn common_work(&mut self, own: Option<usize>) -> Option<Work<'e>> {
        let can_stay = |&own: &usize| {
            self.runnable(own).is_some_and(|stage| !self.needs_caller(stage))
                && !self.needs_draft(own)
        };
        if let Some(own) = own.filter(can_stay) {
            return self.start(own).map(Work::Task);
        }
        if let Some((ticket, errand)) = self.errands.start() {
            return Some(Work::Errand(ticket, errand));
        }
        let oldest = self.waiting(false).find(|&index| !self.needs_draft(index));
        // The newest is furthest from its turn to be built.
        let index = oldest.or_else(|| self.waiting(false).last())?;
        self.start(index).map(Work::Task)
    }

    /// What the calling thread can do now. What only it can do comes first.
    fn callers_work(&mut self, own: Option<usize>, can_read: bool) -> Option<CallersTurn<'e>> {
        match self.lookup {
            Lookup::Asked(pc) => return Some(CallersTurn::LookUp(pc)),
            Lookup::Answered(_) | Lookup::Expected => return None,
            Lookup::None => {}
        }
        let reserved = self.waiting(true).next();
        let work = match reserved {
            Some(index) => self.start(index).map(Work::Task),
            None if can_read => return Some(CallersTurn::Read),
            // It helps only if nobody else is free, since its own stages wait meanwhile.
            None if self.idle_workers > 0 && own.is_none() => None,
            None => self.common_work(own),
        };
        work.map(CallersTurn::Work)
    }

    fn start(&mut self, index: usize) -> Option<Task> {
        let stage = self.chunks[index].stage;
        let next = Stage::ALL.get(stage as usize + 1);
        let task = Task {
            number: self.first + index as u64,
            stage,
            is_next_stage_free: next.is_some_and(|&next| self.is_turn_of(index, next)),
            parcel: *self.chunks[index].parcel.take()?,
            is_complete: true,
            has_met_new_code: false,
        };
        if stage == Stage::Deliver {
            self.chunks.pop_front();
            self.first += 1;
        }
        Some(task)
    }

    /// Returns the index of the chunk, if it takes one back.
    fn finish(&mut self, done: Done<'e>) -> Option<usize> {
        match done {
            Done::Task(task) => return Some(self.take_back(task)),
            Done::Errand(ticket) => self.errands.finish(ticket),
            Done::Delivery(chunk, errands) => {
                errands.into_iter().for_each(|errand| self.errands.add(chunk, errand));
            }
        }
        None
    }

    fn take_back(&mut self, task: Task) -> usize {
        if task.stage == Stage::Stitch {
            self.is_code_known = !task.has_met_new_code;
            self.lookup = Lookup::None;
        }
        let index = (task.number - self.first) as usize;
        let stage = Stage::ALL[task.stage as usize + usize::from(task.is_complete)];
        self.chunks[index] = Chunk { stage, parcel: Some(Box::new(task.parcel)) };
        index
    }
}

impl<'e> ChunkSchedule<'e> {
    /// `threads` includes the caller's.
    pub(super) fn new(threads: usize) -> Self {
        Self {
            threads,
            board: Mutex::default(),
            for_caller: Condvar::new(),
            for_workers: Condvar::new(),
            for_stitcher: Condvar::new(),
        }
    }

    /// Releases all other threads when it is dropped.
    pub(super) fn closing(&self) -> impl Drop {
        struct Closing<'a, 'e>(&'a ChunkSchedule<'e>);
        impl Drop for Closing<'_, '_> {
            fn drop(&mut self) {
                lock(&self.0.board).is_closed = true;
                for waiting in [&self.0.for_caller, &self.0.for_workers, &self.0.for_stitcher] {
                    waiting.notify_all();
                }
            }
        }
        Closing(self)
    }

    /// Adds a chunk that has been read, and returns whether another thread should be started for it.
    pub(super) fn add(&self, parcel: Parcel) -> bool {
        let mut board = lock(&self.board);
        board.chunks.push_back(Chunk { stage: Stage::Scan, parcel: Some(Box::new(parcel)) });
        let is_worth_a_thread = board.chunks.len() > 1 && board.idle_workers == 0;
        let starts = is_worth_a_thread && board.workers + 1 < self.threads;
        board.workers += usize::from(starts);
        starts
    }

    /// Wakes a thread if there is work left. That one wakes the next.
    fn pass_on(&self, board: &Board<'e>) {
        let has_common_work = board.has_common_work();
        if board.idle_workers > 0 && has_common_work {
            self.for_workers.notify_one();
        }
        let has_no_worker = board.idle_workers == 0 && has_common_work;
        if board.is_caller_idle && (has_no_worker || board.waiting(true).next().is_some()) {
            self.for_caller.notify_one();
        }
    }

    /// Takes back what the calling thread has `done`, and waits until there is more for it to do.
    pub(super) fn callers_turn(&self, done: Option<Done<'e>>, has_more: bool) -> CallersTurn<'e> {
        let mut board = lock(&self.board);
        let mut own = done.and_then(|done| board.finish(done));
        loop {
            let in_flight = board.chunks.len() + board.errands.chunks();
            let has_room = in_flight < Tuning::CHUNKS_PER_THREAD * self.threads;
            let turn = if board.is_closed || in_flight == 0 && !has_more {
                Some(CallersTurn::Leave)
            } else {
                board.callers_work(own, has_more && has_room)
            };
            self.pass_on(&board);
            if let Some(turn) = turn {
                return turn;
            }
            own = None;
            board.is_caller_idle = true;
            board = wait(&self.for_caller, board);
            board.is_caller_idle = false;
        }
    }

    /// What every other thread does.
    pub(super) fn work(&self, stages: &Stages<'_>) {
        let _closing = self.closing();
        let mut own = None;
        let mut tape = Tape::default();
        let mut board = lock(&self.board);
        while !board.is_closed {
            let work = board.common_work(own.take());
            self.pass_on(&board);
            let Some(work) = work else {
                board.idle_workers += 1;
                board = wait(&self.for_workers, board);
                board.idle_workers -= 1;
                continue;
            };
            drop(board);
            let done = work.run(stages, &mut tape, LentLines::Callers(&|pc| self.ask(pc)));
            board = lock(&self.board);
            let had_lookup = !matches!(board.lookup, Lookup::None);
            let chunks_with_errands = board.errands.chunks();
            own = board.finish(done);
            // A chunk's last errand makes room for another chunk, or ends the call.
            if had_lookup || board.errands.chunks() < chunks_with_errands {
                self.for_caller.notify_one();
            }
        }
    }

    /// Has the calling thread look up the lines from `pc` on. There are none once that has left.
    fn ask(&self, pc: Pc) -> Vec<(Pc, Option<Line>)> {
        let mut board = lock(&self.board);
        board.lookup = Lookup::Asked(pc);
        self.for_caller.notify_one();
        while matches!(board.lookup, Lookup::Asked(_)) && !board.is_closed {
            board = wait(&self.for_stitcher, board);
        }
        match std::mem::replace(&mut board.lookup, Lookup::Expected) {
            Lookup::Answered(lines) => lines,
            _ => Vec::new(),
        }
    }

    pub(super) fn answer(&self, lines: Vec<(Pc, Option<Line>)>) {
        lock(&self.board).lookup = Lookup::Answered(lines);
        self.for_stitcher.notify_one();
    }
}

fn wait<'a, T>(signal: &Condvar, board: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    signal.wait(board).unwrap_or_else(PoisonError::into_inner)
}
