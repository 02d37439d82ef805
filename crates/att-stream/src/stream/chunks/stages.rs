//! What is done to a chunk between reading and delivering it.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use att_machine::{Builder, Draft, Drafter, Item, SECTION_BYTES, Spares};
use att_stitch::Preparation;
use att_tokens::bulk::{Guess, Recorder, Tape};

use super::input::ChunkBytes;
use super::schedule::Task;
use super::{ChunkReport, lock};
use crate::index::{Allowance, SectionEnd};
use crate::stream::stitching::{Ready, Stitching};
use crate::{Generation, InstructionSource, Line, Pc};

/// After so many wrong guesses in a row, only one chunk in as many is guessed, until one is right.
const MAX_MISSES: u32 = 8;

/// How many lines the calling thread looks up for another thread at a time.
const MAX_FETCHED_LINES: usize = 256;

/// A step in the decoding of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Reads its bytes.
    Read,
    /// Finds its tokens, from a guess at where the first starts.
    Scan,
    /// Checks that guess, and gives the tokens their true times.
    Confirm,
    /// Builds its waves, from a guess at the state of those that are running.
    Draft,
    /// Checks that guess, joins the waves to their earlier parts, and takes the other tokens.
    Build,
    /// Does the part of stitching that needs neither code nor earlier chunks.
    Prepare,
    /// Gives the instructions their program counters.
    Stitch,
    /// Calls the sink.
    Deliver,
}

impl Stage {
    /// All of them, in order.
    pub const ALL: [Self; 8] = [
        Self::Read,
        Self::Scan,
        Self::Confirm,
        Self::Draft,
        Self::Build,
        Self::Prepare,
        Self::Stitch,
        Self::Deliver,
    ];

    /// Whether it takes one chunk at a time, in the order of the stream.
    pub fn is_serial(self) -> bool {
        !matches!(self, Self::Scan | Self::Draft | Self::Prepare)
    }

    /// Whether only the calling thread can run it.
    pub fn needs_caller(self) -> bool {
        matches!(self, Self::Read | Self::Deliver)
    }
}

/// A chunk, and all that has been made of it so far. Its memory serves one chunk after another.
#[derive(Default)]
pub(in crate::stream) struct Parcel {
    pub(super) bytes: ChunkBytes,
    guess: Option<Guess>,
    tape: Tape,
    /// The last blocks of the chunk before.
    warm_up: Tape,
    draft: Option<Draft>,
    items: VecDeque<Item>,
    /// One for each wave among those, if they have been made ahead.
    preparations: VecDeque<Preparation>,
    pub(super) ready: Vec<Ready>,
    pub(super) new_sites: Vec<Pc>,
    pub(super) spares: Spares,
    pub(super) section_end: Option<SectionEnd>,
    pub(super) report: ChunkReport,
}

impl Parcel {
    fn prepare(&mut self) {
        for item in &mut self.items {
            if let Item::Wave(piece) = item {
                self.preparations.push_back(Preparation::of(piece));
            }
        }
    }
}

/// Where the instructions come from.
pub(super) enum LentLines<'a> {
    Own(&'a mut dyn InstructionSource),
    /// They have to be asked of the calling thread, which is slow.
    Callers(&'a dyn Fn(Pc) -> Vec<(Pc, Option<Line>)>),
}

pub(super) struct Setup<'a> {
    pub(super) generation: Generation,
    pub(super) reach: usize,
    pub(super) recorder: &'a mut Recorder,
    pub(super) builder: &'a mut dyn Builder,
    pub(super) stitching: &'a mut Stitching,
    /// Whether to guess even where the true state is at hand, or guesses keep failing.
    pub(super) always_guesses: bool,
    pub(super) makes_checkpoints: bool,
    pub(super) is_timed: bool,
}

/// The state of the serial stages. Each is behind a lock that nobody ever has to wait for.
pub(super) struct Stages<'a> {
    generation: Generation,
    reach: usize,
    always_guesses: bool,
    makes_checkpoints: bool,
    is_timed: bool,
    /// What the guessing stages know.
    scan_settings: Recorder,
    drafter: Mutex<Option<Arc<dyn Drafter>>>,
    /// How many of their guesses in a row were wrong.
    scan_misses: AtomicU32,
    draft_misses: AtomicU32,
    confirming: Mutex<Confirming<'a>>,
    building: Mutex<Building<'a>>,
    stitching: Mutex<&'a mut Stitching>,
}

struct Confirming<'a> {
    recorder: &'a mut Recorder,
    /// The last blocks of the latest chunk, and how many a drafter would like.
    latest: Tape,
    warm_up_blocks: usize,
}

struct Building<'a> {
    builder: &'a mut dyn Builder,
    allowance: Allowance,
}

impl<'a> Stages<'a> {
    pub(super) fn new(setup: Setup<'a>) -> Self {
        let Setup { recorder, builder, .. } = setup;
        let drafter = builder.drafter();
        let warm_up_blocks = drafter.as_ref().map_or(0, |drafter| drafter.warm_up_blocks());
        Self {
            generation: setup.generation,
            reach: setup.reach,
            always_guesses: setup.always_guesses,
            makes_checkpoints: setup.makes_checkpoints,
            is_timed: setup.is_timed,
            scan_settings: recorder.clone(),
            drafter: Mutex::new(drafter),
            scan_misses: AtomicU32::new(0),
            draft_misses: AtomicU32::new(0),
            confirming: Mutex::new(Confirming {
                recorder,
                latest: Tape::default(),
                warm_up_blocks,
            }),
            building: Mutex::new(Building { builder, allowance: Allowance::default() }),
            stitching: Mutex::new(setup.stitching),
        }
    }

    /// WebAssembly has no clock, so it is read only on request.
    pub(super) fn start_clock(&self) -> Option<Instant> {
        self.is_timed.then(Instant::now)
    }

    /// Runs any stage but the first and the last.
    ///
    /// Writing to memory that another core has used last is slow. So each thread has a tape of its own,
    /// which it lends to a chunk from the scan until the waves are built.
    pub(super) fn run(&self, task: &mut Task, own_tape: &mut Tape, lines: LentLines<'_>) {
        let began = self.start_clock();
        if task.stage == Stage::Scan {
            std::mem::swap(own_tape, &mut task.parcel.tape);
        }
        match task.stage {
            Stage::Scan if self.should_guess(task, &self.scan_misses) => {
                self.scan(&mut task.parcel)
            }
            Stage::Confirm => self.confirm(&mut task.parcel),
            Stage::Draft => {
                task.parcel.tape.catch_up();
                if self.should_guess(task, &self.draft_misses) {
                    self.draft(&mut task.parcel);
                }
            }
            Stage::Build => {
                self.build(&mut task.parcel);
                std::mem::swap(own_tape, &mut task.parcel.tape);
            }
            // A stitcher that need not be waited for does this itself, while a piece is in its cache.
            Stage::Prepare if self.always_guesses || !task.is_next_stage_free => {
                task.parcel.prepare()
            }
            Stage::Stitch => self.stitch(task, lines),
            Stage::Read | Stage::Scan | Stage::Prepare | Stage::Deliver => {}
        }
        task.parcel.note_time(task.stage, began);
    }

    /// A guess gains nothing if the next stage can start at once, and wrong ones only waste time.
    fn should_guess(&self, task: &Task, misses: &AtomicU32) -> bool {
        let keeps_missing = misses.load(Ordering::Relaxed) >= MAX_MISSES;
        let is_trial = task.number.is_multiple_of(MAX_MISSES.into());
        self.always_guesses || !task.is_next_stage_free && (!keeps_missing || is_trial)
    }

    fn scan(&self, parcel: &mut Parcel) {
        let Some(before) = parcel.bytes.before(self.reach) else { return };
        let blocks = parcel.bytes.blocks(self.reach);
        parcel.guess = Some(self.scan_settings.guess(before, blocks, &mut parcel.tape));
    }

    fn confirm(&self, parcel: &mut Parcel) {
        let Confirming { recorder, latest, warm_up_blocks } = &mut *lock(&self.confirming);
        let has_guess = parcel.guess.is_some();
        let blocks = parcel.bytes.blocks(self.reach);
        parcel.report.has_scan = recorder.confirm(parcel.guess.take(), blocks, &mut parcel.tape);
        if has_guess {
            count_miss(&self.scan_misses, !parcel.report.has_scan);
        }
        std::mem::swap(&mut parcel.warm_up, latest);
        latest.copy_gfx9_end(&parcel.tape, *warm_up_blocks);
        let byte_offset = parcel.bytes.end;
        let ends_section = byte_offset.is_multiple_of(SECTION_BYTES) && !parcel.bytes.is_empty();
        if self.makes_checkpoints && ends_section {
            parcel.section_end = Some(SectionEnd::new(byte_offset, recorder));
        }
    }

    fn draft(&self, parcel: &mut Parcel) {
        let Some(drafter) = lock(&self.drafter).clone() else { return };
        parcel.draft = drafter.draft(&parcel.warm_up, &parcel.tape, &mut parcel.spares);
        if parcel.draft.is_none() {
            count_miss(&self.draft_misses, true);
        }
    }

    fn build(&self, parcel: &mut Parcel) {
        let Building { builder, allowance } = &mut *lock(&self.building);
        builder.stream().outbox.spare.absorb(&mut parcel.spares);
        if let Some(draft) = parcel.draft.take() {
            parcel.report.has_draft = builder.adopt(draft);
            count_miss(&self.draft_misses, !parcel.report.has_draft);
        }
        if !parcel.report.has_draft {
            builder.play(&parcel.tape);
        }
        *lock(&self.drafter) = builder.drafter();
        let outbox = &mut builder.stream().outbox;
        parcel.items.extend(outbox.items.drain(..));
        std::mem::swap(&mut parcel.spares, &mut outbox.spare);
        parcel.new_sites.clear();
        if let Some(end) = &mut parcel.section_end {
            end.add_builder(*builder, allowance);
        }
    }

    /// Another thread than the caller's leaves the rest of the chunk to that one when it meets new code.
    fn stitch(&self, task: &mut Task, lines: LentLines<'_>) {
        let stitching = &mut **lock(&self.stitching);
        let parcel = &mut task.parcel;
        let is_remote = matches!(lines, LentLines::Callers(_));
        let mut source =
            Fetching { lines, fetched: std::mem::take(&mut stitching.fetched), asked: 0 };
        while let Some(item) = parcel.items.pop_front_if(|item| match item {
            Item::Wave(piece) if is_remote => source.asked == 0 && stitching.knows(piece),
            _ => true,
        }) {
            match item {
                Item::Wave(piece) => {
                    let preparation = parcel.preparations.pop_front();
                    stitching.place(piece, preparation, &mut source, &mut parcel.ready);
                }
                other => parcel.ready.push(Ready::Item(other)),
            }
        }
        parcel.new_sites.extend_from_slice(stitching.new_sites());
        task.is_complete = parcel.items.is_empty();
        task.has_met_new_code = source.asked > 0 || !task.is_complete;
        stitching.fetched = source.fetched;
        if task.is_complete
            && let Some(end) = &mut parcel.section_end
        {
            end.add_stitcher(&stitching.stitcher);
        }
    }

    /// The lines from `pc` up to the next branch, which a stitcher is about to ask for one by one.
    pub(super) fn look_up_run(
        &self,
        mut pc: Pc,
        source: &mut dyn InstructionSource,
    ) -> Vec<(Pc, Option<Line>)> {
        let mut lines = Vec::new();
        loop {
            let line = source.line(pc, self.generation);
            lines.push((pc, line));
            match line {
                Some(line) if !line.ends_run() && lines.len() < MAX_FETCHED_LINES => {
                    pc = pc.offset(line.size() as i64);
                }
                _ => return lines,
            }
        }
    }
}

fn count_miss(misses: &AtomicU32, is_miss: bool) {
    if is_miss {
        misses.fetch_add(1, Ordering::Relaxed);
    } else {
        misses.store(0, Ordering::Relaxed);
    }
}

/// A source for any thread.
struct Fetching<'a> {
    lines: LentLines<'a>,
    fetched: HashMap<Pc, Option<Line>>,
    /// How often the true source was asked.
    asked: usize,
}

impl InstructionSource for Fetching<'_> {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        if let Some(line) = self.fetched.remove(&pc) {
            return line;
        }
        self.asked += 1;
        match &mut self.lines {
            LentLines::Own(source) => source.line(pc, generation),
            LentLines::Callers(ask) => {
                self.fetched.clear();
                self.fetched.extend(ask(pc));
                self.fetched.remove(&pc).flatten()
            }
        }
    }

    fn identity(&self, pc: Pc) -> u64 {
        match &self.lines {
            LentLines::Own(source) => source.identity(pc),
            // Only anchors need it, and other threads leave new ones to the caller's.
            LentLines::Callers(_) => 0,
        }
    }
}
