//! The walk through a wave.

use std::collections::HashMap;

use att_stream::isa::Unit;
use att_stream::{Category, Code, Generation, Instruction, WavePiece};

use super::counters::{Counters, Outstanding};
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
    /// The unit that it was issued to. Without its code, a matrix instruction counts as a vector instruction.
    pub unit: Option<Unit>,
    /// For a wait, the accesses that it waited for, oldest first for each counter.
    pub awaited: &'a [Outstanding],
    pub(crate) role: Role,
    /// As it leaves them.
    pub(crate) counters: &'a Counters,
}

/// What is kept of a wave from one of its pieces to the next.
#[derive(Clone, Debug, Default)]
struct Course {
    /// The latest end of its instructions.
    end: i64,
    /// How many instructions came before those that count.
    primed: u64,
    counters: Counters,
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
    /// An instruction that delays its wave for so many cycles is always [sifted](Self::sift) out.
    pub(crate) const LONG_CYCLES: i64 = 128;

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

    /// A faster [`walk`](Self::walk), for those who need only the sums of the ordinary instructions. Returns the
    /// cycles of the piece by class, and the latest end.
    ///
    /// Most instructions only add to the idle, stalled and issuing cycles. Those go through a loop that makes no
    /// call, so its sums stay in registers. `take` gets the few that have a role or are long.
    #[inline(always)]
    pub(crate) fn sift(
        &mut self,
        piece: &WavePiece<'_>,
        mut take: impl FnMut(&Executed<'_>),
    ) -> (TimeSplit, i64) {
        let mut course = self.resume(piece);
        let beyond = course.primed + piece.first_index() + piece.instructions().len() as u64;
        let mut sieve = Sieve { end: course.end, idle: 0, stalled: 0 };
        let mut time = TimeSplit::default();
        let mut instructions = piece.instructions();
        while let Some((instruction, step)) = sieve.sift(&mut instructions, &self.roles.by_site) {
            let position = beyond - 1 - instructions.len() as u64;
            let executed = self.execute(&mut course.counters, instruction, position, step);
            // The sieve took it for an ordinary stall.
            sieve.stalled -= step.own_stall();
            time[executed.class] += executed.held_until - step.start();
            take(&executed);
        }
        time[TimeClass::Idle] = sieve.idle;
        time[TimeClass::Stalled] += sieve.stalled;
        time[TimeClass::Issuing] = sieve.end - course.end - time.total();
        course.end = sieve.end;
        self.suspend(piece, course);
        (time, sieve.end)
    }

    /// Frees working memory.
    pub(crate) fn compact(&mut self) {
        self.roles.forget();
        self.spare = Vec::new();
    }

    #[inline(always)]
    fn execute<'a>(
        &'a mut self,
        counters: &'a mut Counters,
        instruction: Instruction,
        position: u64,
        step: Step,
    ) -> Executed<'a> {
        let Meaning { role, unit } = self.roles.of(&instruction);
        let mut class = TimeClass::Stalled;
        let mut held_until = step.start() + step.own_stall();
        let mut awaited: &[Outstanding] = &[];
        match role {
            Role::Raise(raise) => counters.raise(raise, step.site, step.issue(), position),
            Role::Wait { limits, .. } => {
                class = counters.wait(&self.roles.limits[limits as usize], &mut self.awaited);
                awaited = &self.awaited;
            }
            Role::Pause | Role::Signal => class = TimeClass::OtherWait,
            Role::Barrier { .. } => {
                class = TimeClass::Barrier;
                held_until = step.end();
            }
            Role::End | Role::Away => {
                class = TimeClass::OtherWait;
                held_until = step.end();
            }
            _ => {}
        }
        Executed { instruction, position, step, class, held_until, unit, awaited, role, counters }
    }

    fn resume(&mut self, piece: &WavePiece<'_>) -> Box<Course> {
        self.roles.by_site.resize(piece.pcs().len().max(1), Meaning::default());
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

/// Sums over all instructions, whatever their role.
struct Sieve {
    /// The latest end.
    end: i64,
    idle: i64,
    stalled: i64,
}

impl Sieve {
    /// Takes instructions up to one that is long or has a role, and returns that.
    #[inline(always)]
    fn sift(
        &mut self,
        instructions: &mut impl Iterator<Item = Instruction>,
        meanings: &[Meaning],
    ) -> Option<(Instruction, Step)> {
        loop {
            let instruction = instructions.next()?;
            let step = Step::of(&instruction, self.end);
            self.end = step.end();
            self.idle += step.start() - step.before;
            self.stalled += step.own_stall();
            if !matches!(meanings[step.site.index()].role, Role::Plain)
                || self.end - step.before >= Walker::LONG_CYCLES
                || step.category == Category::Context
            {
                return Some((instruction, step));
            }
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
            assert_eq!(sums, (time, end));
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
