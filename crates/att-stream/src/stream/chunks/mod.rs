//! Decoding the bulk of one stream in chunks, on any number of threads.
//!
//! Each chunk goes through the [`Stage`]s in order. The two heavy ones need no earlier chunk, because
//! they guess what those leave behind. A light stage follows each, which takes the chunks in the order
//! of the stream, checks the guess against the true state, and does the work again if it was wrong. So
//! the records are exactly those of one thread, whatever the input.
//!
//! The calling thread reads, looks up instructions and delivers, so that neither the reader, nor the
//! source, nor the sink has to be `Send`. A sink can hand its own work back to all threads, as [`Errand`]s.

mod errands;
mod input;
mod schedule;
mod stages;

use std::io::{self, Read};
use std::sync::Mutex;
use std::sync::mpsc::Receiver;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use att_machine::{Machine, SECTION_BYTES};
use att_tokens::bulk::{BLOCK_BYTES, Tape};

use super::back::Back;
use super::stitching::Stitching;
use crate::index::SectionEnd;
use crate::{InstructionSource, Sink};
pub use errands::Errand;
use input::ChunkInput;
use schedule::{CallersTurn, ChunkSchedule, Done, Task, Work};
pub(super) use stages::Parcel;
pub use stages::Stage;
use stages::Stages;

/// More threads than this only wait for the stages that take the chunks in order.
const MAX_THREADS: usize = 256;

/// Settings and measurements for tests and benchmarks.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// Makes chunks no larger than this, or than one block, and has every one of them guessed. The
    /// environment variable `ATT_CHUNK_BYTES` does the same.
    pub chunk_bytes: Option<usize>,
    /// If there is a list, a report on each chunk is added to it, even on one thread.
    pub reports: Option<Vec<ChunkReport>>,
}

/// What it took to decode one chunk.
#[derive(Clone, Debug, Default)]
pub struct ChunkReport {
    /// By [`Stage`].
    pub times: [Duration; Stage::ALL.len()],
    /// Whether the guess at its tokens was used.
    pub has_scan: bool,
    /// Whether the draft of its waves was used.
    pub has_draft: bool,
    /// The strand and the time of each of the sink's errands.
    pub errands: Vec<(usize, Duration)>,
}

impl Tuning {
    /// The size of a chunk, unless it is made smaller.
    pub const CHUNK_BYTES: usize = SECTION_BYTES as usize;

    /// So many chunks are in flight for each thread, which lets a slow one be overtaken. It bounds memory.
    pub const CHUNKS_PER_THREAD: usize = 2;

    /// What its field or the environment asks for.
    pub fn forced_chunk_bytes(&self) -> Option<usize> {
        self.chunk_bytes.or_else(|| std::env::var("ATT_CHUNK_BYTES").ok()?.parse().ok())
    }
}

/// A stream under way, and what only the calling thread may touch.
pub(super) struct ChunkJob<'a, 'e> {
    pub(super) machine: &'a mut Machine,
    pub(super) stitching: &'a mut Stitching,
    pub(super) back: &'a mut Back,
    /// Whether there have been only zeros after the header.
    pub(super) is_blank: &'a mut bool,
    /// Memory from earlier calls.
    pub(super) parcels: &'a mut Vec<Parcel>,
    pub(super) tuning: &'a mut Tuning,
    pub(super) source: &'a mut dyn InstructionSource,
    pub(super) sink: &'a mut dyn Sink,
    pub(super) errands: Option<&'a Receiver<Errand<'e>>>,
    /// Is told after the records of each section, for an index.
    pub(super) observer: Option<&'a mut dyn FnMut(SectionEnd)>,
}

/// Decodes all that `reader` has, but for what the last blocks need to see of later ones.
pub(super) fn run(job: ChunkJob<'_, '_>, reader: &mut dyn Read, threads: usize) -> io::Result<()> {
    let ChunkJob {
        machine,
        stitching,
        back,
        is_blank,
        parcels,
        tuning,
        source,
        sink,
        errands,
        observer,
    } = job;
    let threads = threads.clamp(1, MAX_THREADS);
    let forced = tuning.forced_chunk_bytes();
    let chunk_bytes = forced.unwrap_or(usize::MAX).clamp(BLOCK_BYTES, Tuning::CHUNK_BYTES);
    let Machine { info, feed, recorder, builder, .. } = machine;
    let stages = Stages::new(stages::Setup {
        generation: info.generation,
        reach: feed.reach(),
        recorder,
        builder: builder.as_mut(),
        stitching,
        always_guesses: forced.is_some(),
        makes_checkpoints: observer.is_some(),
        is_timed: tuning.reports.is_some(),
    });
    let schedule = ChunkSchedule::new(threads);
    let mut caller = Caller {
        stages: &stages,
        schedule: &schedule,
        input: ChunkInput::new(feed, 1 << chunk_bytes.ilog2()),
        back,
        is_blank,
        parcels,
        tuning,
        source,
        sink,
        errands,
        observer,
    };
    let outcome = thread::scope(|scope| caller.run(reader, scope));
    caller.input.give_back(feed);
    outcome
}

struct Caller<'a, 'job, 'stages, 'e> {
    stages: &'a Stages<'stages>,
    schedule: &'a ChunkSchedule<'e>,
    input: ChunkInput,
    back: &'job mut Back,
    is_blank: &'job mut bool,
    parcels: &'job mut Vec<Parcel>,
    tuning: &'job mut Tuning,
    source: &'job mut dyn InstructionSource,
    sink: &'job mut dyn Sink,
    errands: Option<&'job Receiver<Errand<'e>>>,
    observer: Option<&'job mut dyn FnMut(SectionEnd)>,
}

impl<'a, 'e> Caller<'a, '_, '_, 'e> {
    fn run<'scope>(
        &mut self,
        reader: &mut dyn Read,
        scope: &'scope Scope<'scope, 'a>,
    ) -> io::Result<()> {
        let Self { stages, schedule, .. } = *self;
        let _closing = schedule.closing();
        let mut has_more = Ok(true);
        let mut done = None;
        let mut tape = Tape::default();
        while !self.back.control.is_stopped() {
            match schedule.callers_turn(done.take(), matches!(has_more, Ok(true))) {
                CallersTurn::Leave => return has_more.map(drop),
                CallersTurn::Read => {
                    let parcel = self.read(reader, &mut has_more);
                    // A thread is started only once there is a chunk for it. If none is to be had, as
                    // on WebAssembly, this one does all the work.
                    if schedule.add(parcel) {
                        let work = move || schedule.work(stages);
                        drop(thread::Builder::new().spawn_scoped(scope, work));
                    }
                }
                CallersTurn::LookUp(pc) => schedule.answer(stages.look_up_run(pc, self.source)),
                CallersTurn::Work(Work::Task(Task {
                    stage: Stage::Deliver,
                    parcel,
                    number,
                    ..
                })) => {
                    done = Some(Done::Delivery(number, self.deliver(parcel)));
                }
                CallersTurn::Work(work) => {
                    done = Some(work.run(stages, &mut tape, stages::LentLines::Own(self.source)));
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, reader: &mut dyn Read, has_more: &mut io::Result<bool>) -> Parcel {
        let began = self.stages.start_clock();
        let mut parcel = self.parcels.pop().unwrap_or_default();
        *has_more = self.input.read(reader, &mut parcel.bytes);
        *self.is_blank = *self.is_blank && super::header::is_zero(parcel.bytes.fresh());
        parcel.report = ChunkReport::default();
        parcel.note_time(Stage::Read, began);
        parcel
    }

    /// Returns the errands that the sink has sent.
    fn deliver(&mut self, mut parcel: Parcel) -> Vec<Errand<'e>> {
        let began = self.stages.start_clock();
        self.back.add_sites(&parcel.new_sites);
        self.back.deliver(&mut parcel.ready, &mut parcel.spares, self.sink);
        self.back.take_returns(&mut parcel.spares);
        parcel.spares.trim();
        self.back.control.advance(parcel.bytes.fresh().len(), self.sink);
        if let Some(observer) = &mut self.observer
            && let Some(end) = parcel.section_end.take()
        {
            observer(end);
        }
        parcel.note_time(Stage::Deliver, began);
        let mut errands = Vec::from_iter(self.errands.into_iter().flat_map(Receiver::try_iter));
        if let Some(reports) = &mut self.tuning.reports {
            // They are timed here, since the chunk is gone by the time that another thread would run them.
            for Errand { strand, work } in errands.drain(..) {
                let began = Instant::now();
                work();
                parcel.report.errands.push((strand, began.elapsed()));
            }
            reports.push(std::mem::take(&mut parcel.report));
        }
        self.parcels.push(parcel);
        errands
    }
}

impl Parcel {
    fn note_time(&mut self, stage: Stage, began: Option<Instant>) {
        self.report.times[stage as usize] += began.map_or(Duration::ZERO, |began| began.elapsed());
    }
}

/// A thread that panics ends the whole call, so nobody goes on with what it has left behind.
fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
