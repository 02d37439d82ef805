//! The walk through a wave.

use std::collections::HashMap;
use std::ops::Range;

use att_records::raw::PieceParts;
use att_stream::isa::Unit;
use att_stream::tokens::bulk::Cpu;
use att_stream::{Category, Code, Generation, Instruction, Pc, WavePiece};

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

    /// For how long it holds the matrix unit from its issue on, or 0 if it does not or that is not known.
    pub fn matrix_cycles(&self) -> u32 {
        self.meaning.matrix_cycles_of(&self.step)
    }
}

/// Takes the instructions of a [sifted](Walker::sift) piece, a [batch](BATCH) at a time.
///
/// An instruction is *usual* if it [mostly is](Meaning::is_usual), and no long gap comes before it. It is *notable* if
/// it is unusual, has a role, or takes long. So it can be both.
pub(crate) trait Follower {
    /// Whether no instruction of the next batch is to count as usual.
    fn wants_each(&self) -> bool {
        false
    }

    /// Takes the usual instructions of a batch.
    fn usual(&mut self, _: &Step, _: &Meaning) {}

    /// Then takes its notable ones, apart from short accesses to LDS.
    fn notable(&mut self, executed: &Executed<'_>, was_usual: bool);

    fn end_batch(&mut self) {}
}

impl<A: Follower, B: Follower> Follower for (A, B) {
    #[inline(always)]
    fn wants_each(&self) -> bool {
        self.0.wants_each() || self.1.wants_each()
    }

    #[inline(always)]
    fn usual(&mut self, step: &Step, meaning: &Meaning) {
        self.0.usual(step, meaning);
        self.1.usual(step, meaning);
    }

    #[inline(always)]
    fn notable(&mut self, executed: &Executed<'_>, was_usual: bool) {
        self.0.notable(executed, was_usual);
        self.1.notable(executed, was_usual);
    }

    #[inline(always)]
    fn end_batch(&mut self) {
        self.0.end_batch();
        self.1.end_batch();
    }
}

/// What a sifted piece adds up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sifted {
    pub(crate) time: TimeSplit,
    /// The cycles for which the usual instructions hold the matrix unit.
    pub(crate) matrix_cycles: u64,
    /// The latest end of the wave's instructions.
    pub(crate) end: i64,
}

/// So many instructions are sifted before the notable ones among them are looked at.
pub(crate) const BATCH: usize = 128;

/// While a follower wants each instruction, it is asked again after so many.
const CAREFUL_BATCH: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
struct Notable {
    /// The latest end before it.
    before: i64,
    /// Its place in the batch.
    offset: u32,
    is_unusual: bool,
}

/// Gives `follower` the usual instructions at `indices`, and adds them up as if none had a role. Lists the notable
/// ones, and returns how many they are.
///
/// What is done for those is kept out of this loop, so that it is small and its branches are predicted.
#[inline(always)]
fn sift_batch(
    parts: PieceParts<'_>,
    indices: Range<usize>,
    meanings: &[Meaning],
    follower: &mut impl Follower,
    sums: &mut Sifted,
    notables: &mut [Notable; BATCH],
) -> usize {
    let Sifted { mut end, mut matrix_cycles, .. } = *sums;
    let mut idle = 0;
    let mut stalled = 0;
    let mut count = 0;
    let longest_usual_gap = if follower.wants_each() { -1 } else { Walker::NOTABLE_CYCLES - 1 };
    for (offset, instruction) in (0..).zip(parts.instructions(indices)) {
        let step = Step::of(&instruction, end);
        let gap = step.start() - step.before;
        end = step.end();
        idle += gap;
        stalled += step.own_stall();
        let meaning = &meanings[step.site.index()];
        let mut notable = Notable { before: step.before, offset, is_unusual: false };
        if meaning.is_usual && gap <= longest_usual_gap && step.category != Category::Context {
            matrix_cycles += u64::from(meaning.matrix_cycles);
            follower.usual(&step, meaning);
            notables[count % BATCH] = notable;
            count +=
                usize::from(!meaning.is_ordinary | (end - step.before >= Walker::NOTABLE_CYCLES));
        } else {
            std::hint::cold_path();
            notable.is_unusual = true;
            notables[count % BATCH] = notable;
            count += 1;
        }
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
    roles: Roles,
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
            take(&self.execute(&mut course.counters, instruction, position, step, piece.pcs()));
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

    /// A faster [`walk`](Self::walk).
    ///
    /// Most instructions are short and have no role. They only add to the idle, stalled and issuing cycles, and
    /// nothing else is worked out for them.
    #[inline(always)]
    pub(crate) fn sift(&mut self, piece: &WavePiece<'_>, follower: &mut impl Follower) -> Sifted {
        let mut course = self.resume(piece);
        let parts = PieceParts::of(piece);
        let first_position = course.primed + piece.first_index();
        let mut sums = Sifted { end: course.end, ..Sifted::default() };
        let mut notables = [Notable::default(); BATCH];
        let cpu = Cpu::detect();
        let length = piece.instructions().len();
        let mut first = 0;
        while first < length {
            let batch = first
                ..length.min(first + if follower.wants_each() { CAREFUL_BATCH } else { BATCH });
            let meanings = &self.roles.by_site[..];
            let count = cpu.run(
                #[inline(always)]
                || sift_batch(parts, batch.clone(), meanings, follower, &mut sums, &mut notables),
            );
            for &Notable { before, offset, is_unusual } in &notables[..count] {
                let index = first + offset as usize;
                let position = first_position + index as u64;
                let step = Step::of(&parts.instruction(index), before);
                // Most notable instructions are such.
                if let Role::Raise(raise) = self.roles.by_site[step.site.index()].role
                    && raise.is_lds
                    && !raise.is_load
                    && !is_unusual
                    && step.end() - before < Self::NOTABLE_CYCLES
                {
                    course.counters.raise(raise, step.site, step.issue(), position);
                    continue;
                }
                let executed = self.execute(
                    &mut course.counters,
                    parts.instruction(index),
                    position,
                    step,
                    parts.pcs,
                );
                sums.time[TimeClass::Stalled] -= step.own_stall();
                sums.time[executed.class] += executed.held_until - step.start();
                follower.notable(&executed, !is_unusual);
            }
            follower.end_batch();
            first = batch.end;
        }
        sums.time[TimeClass::Issuing] = sums.end - course.end - sums.time.total();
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
        pcs: &[Pc],
    ) -> Executed<'a> {
        let meaning = *self.roles.of(step.site, step.category, pcs);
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

    struct Awaited(Vec<(u64, Outstanding)>);

    impl Follower for Awaited {
        fn notable(&mut self, one: &Executed<'_>, _: bool) {
            self.0.extend(one.awaited.iter().map(|&access| (one.position, access)));
        }
    }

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
            let mut sifted = Awaited(Vec::new());
            let sums = self.fast.sift(piece, &mut sifted);
            assert_eq!((sums.time, sums.end), (time, end));
            assert_eq!(sifted.0, awaited);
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
