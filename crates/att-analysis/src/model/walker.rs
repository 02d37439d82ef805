//! The walk through a wave.

use std::collections::HashMap;
use std::hint::select_unpredictable;
use std::ops::Range;

use att_records::raw::PieceParts;
use att_stream::isa::Unit;
use att_stream::{Category, Code, Generation, Instruction, WavePiece};

use super::counters::{Outstanding, WaitCounters};
use super::roles::{Meaning, Role, Roles};
use super::step::Step;
use super::time_split::{TimeClass, TimeSplit};

/// One execution of an instruction. Its wave is idle from [`before`](Step::before) to the
/// [`start`](Step::start), in `class` from there to `held_until`, and issuing from there to the
/// [`end`](Step::end).
#[derive(Clone, Copy, Debug)]
pub struct Executed<'a> {
    /// Its record.
    pub instruction: Instruction,
    /// Its place among the instructions of its wave, from 0.
    pub position: u64,
    /// Its times.
    pub step: Step,
    /// What held it up.
    pub class: TimeClass,
    /// When that was over.
    pub held_until: i64,
    /// For a wait, the accesses that it waited for, oldest first for each counter.
    pub awaited: &'a [Outstanding],
    pub(crate) meaning: Meaning,
    /// As it leaves them.
    pub(crate) counters: &'a WaitCounters,
}

impl Executed<'_> {
    /// The unit that it was issued to. Without its code, a matrix instruction counts as a vector instruction.
    pub fn unit(&self) -> Option<Unit> {
        self.meaning.unit
    }
}

/// What a [sifted](Walker::sift) piece adds up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sifted {
    pub(crate) time: TimeSplit,
    /// The cycles for which the instructions that were not notable hold the matrix unit.
    pub(crate) matrix_cycles: u64,
    /// The latest end of the wave's instructions before the piece, and after it.
    pub(crate) before: i64,
    pub(crate) end: i64,
}

/// So many instructions are sifted before the notable ones among them are looked at.
const BATCH: usize = 128;

/// The index of each notable instruction of a batch, and the latest end before it.
type Notables = [(usize, i64); BATCH];

/// Adds up the instructions at `indices` that are not notable, and lists the others. Returns how many those are.
///
/// This loop has no call in it and no branch on an instruction, so it is small and all its state stays in registers.
#[inline(never)]
fn sift_batch(
    parts: PieceParts<'_>,
    indices: Range<usize>,
    meanings: &[Meaning],
    sums: &mut Sifted,
    notables: &mut Notables,
) -> usize {
    let Sifted { mut end, mut matrix_cycles, .. } = *sums;
    let mut idle = 0;
    let mut stalled = 0;
    let mut count = 0;
    for (index, instruction) in (indices.start..).zip(parts.instructions(indices)) {
        let step = Step::of(&instruction, end);
        end = step.end();
        idle += step.start() - step.before;
        let meaning = &meanings[step.site.index()];
        let is_short = end - step.before < Walker::NOTABLE_CYCLES;
        let is_ordinary = meaning.is_ordinary & is_short & (step.category != Category::Context);
        stalled += select_unpredictable(is_ordinary, step.own_stall(), 0);
        matrix_cycles += select_unpredictable(is_ordinary, u64::from(meaning.matrix_cycles), 0);
        notables[count % BATCH] = (index, step.before);
        count += usize::from(!is_ordinary);
    }
    sums.time[TimeClass::Idle] += idle;
    sums.time[TimeClass::Stalled] += stalled;
    sums.matrix_cycles = matrix_cycles;
    sums.end = end;
    count
}

/// What is kept of a wave from one of its pieces to the next.
#[derive(Clone, Debug, Default)]
struct Course {
    /// The latest end of its instructions.
    end: i64,
    /// How many instructions came before those that count.
    primed: u64,
    counters: WaitCounters,
}

/// Walks the waves of one stream, piece by piece.
#[derive(Clone, Debug)]
pub struct Walker {
    pub(crate) roles: Roles,
    courses: HashMap<u64, Box<Course>>,
    /// Those of waves that have ended, whose memory serves the next.
    spare: Vec<Course>,
    awaited: Vec<Outstanding>,
}

impl Walker {
    /// An instruction that delays its wave for so many cycles is notable, whatever it is.
    pub(crate) const NOTABLE_CYCLES: i64 = 100;

    /// For a stream of this `generation` that ran `code`.
    pub fn new(code: Code, generation: Generation) -> Self {
        let roles = Roles::new(code, generation);
        Self { roles, courses: HashMap::new(), spare: Vec::new(), awaited: Vec::new() }
    }

    /// Gives `take` each instruction of `piece`, and returns the latest end of the wave's instructions.
    #[inline(always)]
    pub fn walk(&mut self, piece: &WavePiece<'_>, mut take: impl FnMut(&Executed<'_>)) -> i64 {
        let mut course = self.resume(piece);
        let mut end = course.end;
        for (position, instruction) in
            (course.primed + piece.first_index()..).zip(piece.instructions())
        {
            let step = Step::of(&instruction, end);
            end = step.end();
            take(&self.execute(&mut course.counters, instruction, position, step));
        }
        course.end = end;
        self.suspend(piece, course);
        end
    }

    /// The same for instructions that come before a window. The pieces within it count from 0 again.
    pub(crate) fn prime(&mut self, piece: &WavePiece<'_>, take: impl FnMut(&Executed<'_>)) {
        // Its own pieces have their true places.
        if let Some(course) = self.courses.get_mut(&piece.info().id) {
            course.primed = 0;
        }
        self.walk(piece, take);
        if let Some(course) = self.courses.get_mut(&piece.info().id) {
            course.primed = piece.first_index() + piece.instructions().len() as u64;
        }
    }

    /// A faster [`walk`](Self::walk), which gives `take` only the *notable* instructions.
    ///
    /// Most instructions are short and have no role. They only add to the idle, stalled and issuing cycles, and
    /// nothing else is worked out for them.
    #[inline(always)]
    pub(crate) fn sift(&mut self, piece: &WavePiece<'_>, mut take: impl FnMut(&Executed<'_>)) -> Sifted {
        let mut course = self.resume(piece);
        let parts = PieceParts::of(piece);
        let first_position = course.primed + piece.first_index();
        let mut sums = Sifted { before: course.end, end: course.end, ..Sifted::default() };
        let mut notables = [(0, 0); BATCH];
        let length = piece.instructions().len();
        for first in (0..length).step_by(BATCH) {
            let batch = first..length.min(first + BATCH);
            let count = sift_batch(parts, batch, &self.roles.by_site, &mut sums, &mut notables);
            for &(index, before) in &notables[..count] {
                let instruction = parts.instruction(index);
                let step = Step::of(&instruction, before);
                let position = first_position + index as u64;
                let executed = self.execute(&mut course.counters, instruction, position, step);
                sums.time[executed.class] += executed.held_until - step.start();
                take(&executed);
            }
        }
        sums.time[TimeClass::Issuing] = sums.end - sums.before - sums.time.total();
        course.end = sums.end;
        self.suspend(piece, course);
        sums
    }

    /// Frees working memory.
    pub(crate) fn compact(&mut self) {
        self.roles.forget();
        self.spare = Vec::new();
    }

    #[inline(always)]
    fn execute<'a>(
        &'a mut self,
        counters: &'a mut WaitCounters,
        instruction: Instruction,
        position: u64,
        step: Step,
    ) -> Executed<'a> {
        let meaning = self.roles.of(&instruction);
        let mut class = TimeClass::Stalled;
        let mut held_until = step.start() + step.own_stall();
        let mut awaited: &[Outstanding] = &[];
        match meaning.role {
            Role::Raise(raise) => counters.raise(raise, step.site, step.issue(), position),
            Role::Wait { limits, .. } => {
                class = counters.wait(
                    &self.roles.limits[limits as usize],
                    step.issue(),
                    &mut self.awaited,
                );
                awaited = &self.awaited;
            }
            Role::Pause | Role::Signal => class = TimeClass::OtherWait,
            Role::UnknownWait => class = TimeClass::UnknownWait,
            Role::Barrier { .. } => {
                class = TimeClass::Barrier;
                held_until = step.end();
            }
            // AMD's decoders differ on whether its record lasts until the wave has ended. So it is idle time, as is
            // any that follows.
            Role::End => {
                class = TimeClass::Idle;
                held_until = step.end();
            }
            Role::Away => {
                class = TimeClass::OtherWait;
                held_until = step.end();
            }
            _ => {}
        }
        Executed { instruction, position, step, class, held_until, awaited, meaning, counters }
    }

    fn resume(&mut self, piece: &WavePiece<'_>) -> Box<Course> {
        self.roles.prepare_for(piece);
        let info = piece.info();
        if let Some(mut course) = self.courses.remove(&info.id) {
            if piece.is_first() {
                course.end = info.begin;
            }
            return course;
        }
        let mut course = Box::new(self.spare.pop().unwrap_or_default());
        // A wave that is joined half way was not idle until then.
        let joined = piece.instructions().next().filter(|_| piece.first_index() > 0);
        course.end = joined.map_or(info.begin, |first| first.time);
        course
    }

    fn suspend(&mut self, piece: &WavePiece<'_>, mut course: Box<Course>) {
        if piece.is_last() {
            course.primed = 0;
            course.counters.clear();
            self.spare.push(*course);
        } else {
            self.courses.insert(piece.info().id, course);
        }
    }
}

#[cfg(test)]
mod tests {
    use att_sim::{Launch, Simulation, kernels};
    use att_stream::{Decoder, Sink};
    use proptest::prelude::*;

    use super::*;

    /// Holds the sieve against the plain walk, piece by piece.
    struct Both {
        plain: Walker,
        fast: Walker,
        waits: usize,
    }

    impl Sink for Both {
        fn wave(&mut self, piece: &WavePiece<'_>) {
            let mut time = TimeSplit::default();
            let mut awaited = Vec::new();
            let end = self.plain.walk(piece, |one| {
                time[TimeClass::Idle] += one.step.start() - one.step.before;
                time[one.class] += one.held_until - one.step.start();
                time[TimeClass::Issuing] += one.step.end() - one.held_until;
                awaited.extend(one.awaited.iter().map(|&access| (one.position, access)));
            });
            let mut sifted = Vec::new();
            let sums = self.fast.sift(piece, |one| {
                sifted.extend(one.awaited.iter().map(|&access| (one.position, access)));
            });
            assert_eq!((sums.time, sums.end), (time, end));
            assert_eq!(sifted, awaited);
            self.waits += awaited.len();
        }

        fn wants(&self) -> att_stream::Wants {
            att_stream::Wants::INSTRUCTIONS
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_sieve_gives_what_the_plain_walk_gives(
            generation in prop::sample::select(Generation::ALL),
            seed: u64,
            trips in 1..200_u32,
            load_latency in 1..2000_u32,
        ) {
            let launch = Launch { trips, load_latency, ..Launch::of(kernels::tiled_product(0x100, generation)) };
            let simulation = Simulation { seed, ..Simulation::new(generation, [launch]) };
            let walker = Walker::new(simulation.code(), generation);
            let mut both = Both { plain: walker.clone(), fast: walker, waits: 0 };
            Decoder::new(simulation.code()).decode(&simulation.run().0, &mut both).unwrap();
            prop_assert!(both.waits > 0);
        }
    }
}
