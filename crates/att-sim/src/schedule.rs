//! Running waves: who issues when.

use std::collections::VecDeque;
use std::io::{self, Write};

use att_decoder::Generation;
use att_decoder::tokens::WriteError;

use crate::emit::{Emitter, Seat};
use crate::program::Action;
use crate::{Launch, Simulation, Truth};

const NEVER: i64 = i64::MAX;

/// The trace is handed to the output whenever this much of it has been made.
const FLUSH_BYTES: usize = 1 << 20;
/// Profilers pad their buffers, so a trace ends in zeros.
const PADDING: [u8; 32] = [0; 32];
/// The hardware's counters of outstanding loads have six bits.
const MAX_OUTSTANDING_LOADS: usize = 63;

// Durations, in cycles.
const BEFORE_DISPATCH: i64 = 1000;
const BEFORE_FLUSH: i64 = 100;
const BETWEEN_LAUNCHES: i64 = 4;
const BEFORE_FIRST_INSTRUCTION: i64 = 40;
const BEFORE_WAVE_END: i64 = 8;
const BARRIER_RELEASE: i64 = 8;
const SCALAR_LOAD_LATENCY: u32 = 120;

/// What the waves of one SIMD compete for.
#[derive(Clone, Copy)]
enum Unit {
    Vector,
    Memory,
    Lds,
    Matrix,
}

/// The counters of outstanding loads, in the order of the limits in [`Action::Wait`].
#[derive(Clone, Copy)]
enum Counter {
    Memory,
    LdsOrScalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Ready,
    Stalled,
    /// Its wait or barrier is over when it is next due.
    Released,
    Ending,
    Gone,
}

struct Wave {
    /// Counts the waves of its dispatch.
    number: u32,
    /// Its place in the [`Truth`].
    truth: usize,
    phase: Phase,
    /// The index of its next instruction.
    next: usize,
    /// How often each branch has been reached since it last changed its way.
    visits: Vec<u32>,
    /// By [`Counter`], when the outstanding loads complete.
    loads: [VecDeque<i64>; 2],
}

struct Scheduler<'a> {
    simulation: &'a Simulation,
    emitter: Emitter,
    truth: Option<&'a mut Truth>,
    /// Cycles between a wave's issues.
    round: i64,
    time: i64,
    random: u64,
    waves: Vec<Wave>,
    /// When each of the waves acts next.
    due: Vec<i64>,
    /// By SIMD and [`Unit`], when that is free.
    free: [[i64; 4]; 4],
}

pub(crate) fn run(
    simulation: &Simulation,
    output: &mut dyn Write,
    truth: Option<&mut Truth>,
) -> io::Result<()> {
    let code_objects = simulation.launches.iter().map(|launch| launch.code_object);
    let emitter = Emitter::new(simulation.generation, code_objects.chain([1]).collect())
        .map_err(io::Error::other)?;
    let round = if simulation.generation == Generation::Gfx9 { 4 } else { 1 };
    let mut scheduler = Scheduler {
        simulation,
        emitter,
        truth,
        round,
        time: 0,
        random: simulation.seed,
        waves: Vec::new(),
        due: Vec::new(),
        free: [[0; 4]; 4],
    };
    for launch in &simulation.launches {
        scheduler.time += BEFORE_DISPATCH;
        scheduler.emitter.dispatch(scheduler.time, launch).map_err(io::Error::other)?;
        let mut launched = 0;
        while scheduler.step(launch, &mut launched).map_err(io::Error::other)? {
            if scheduler.emitter.bytes().len() >= FLUSH_BYTES {
                output.write_all(scheduler.emitter.bytes())?;
                scheduler.emitter.bytes().clear();
            }
        }
        scheduler.emitter.flush(scheduler.time + BEFORE_FLUSH).map_err(io::Error::other)?;
    }
    output.write_all(&scheduler.emitter.finish())?;
    output.write_all(&PADDING)
}

impl Scheduler<'_> {
    fn seat(&self, index: usize) -> Seat {
        let simds = if self.simulation.generation == Generation::Gfx9 { 4 } else { 1 };
        Seat { simd: index as u8 % simds, slot: index as u8 / simds }
    }

    /// Where the wave with this number and its copies on the other compute units sit.
    fn seats(&self, launch: &Launch, index: usize, number: u32) -> Vec<(u8, Seat)> {
        let Simulation { generation, other_cus, short_cus, fills_other_simds, .. } =
            *self.simulation;
        let own = self.seat(index);
        let others = if number < launch.resident { other_cus } else { other_cus - short_cus };
        let has_copies = fills_other_simds && generation > Generation::Gfx9;
        let simds = if has_copies { 0..4 } else { own.simd..own.simd + 1 };
        let copies =
            (1..=others).flat_map(|cu| simds.clone().map(move |simd| (cu, Seat { simd, ..own })));
        [(0, own)].into_iter().chain(copies).collect()
    }

    /// Does the next thing, and returns whether there was any.
    fn step(&mut self, launch: &Launch, launched: &mut u32) -> Result<bool, WriteError> {
        if *launched == 0 {
            self.waves.clear();
            self.due.clear();
            for first in
                (0..launch.resident.min(launch.waves)).step_by(launch.waves_per_group as usize)
            {
                self.launch_group(launch, first as usize, launched)?;
            }
        }
        let earliest = self.due.iter().copied().enumerate().min_by_key(|&(_, due)| due);
        let Some((index, due)) = earliest.filter(|&(_, due)| due != NEVER) else {
            return Ok(false);
        };
        self.time = self.time.max(due);
        if self.waves[index].phase != Phase::Ending {
            self.execute(launch, index)?;
            return Ok(true);
        }
        self.waves[index].phase = Phase::Gone;
        self.due[index] = NEVER;
        for (cu, seat) in self.seats(launch, index, self.waves[index].number) {
            self.emitter.end(self.time, cu, seat)?;
        }
        let group = self.group_of(launch, index);
        if self.waves[group.clone()].iter().all(|wave| wave.phase == Phase::Gone) {
            self.launch_group(launch, group.start, launched)?;
        }
        Ok(true)
    }

    fn group_of(&self, launch: &Launch, index: usize) -> std::ops::Range<usize> {
        let size = launch.waves_per_group as usize;
        index / size * size..self.waves.len().min(index / size * size + size)
    }

    fn launch_group(
        &mut self,
        launch: &Launch,
        first: usize,
        launched: &mut u32,
    ) -> Result<(), WriteError> {
        for index in (first..).take(launch.waves_per_group.min(launch.waves - *launched) as usize) {
            self.time += BETWEEN_LAUNCHES;
            let group = *launched / launch.waves_per_group;
            for (cu, seat) in self.seats(launch, index, *launched) {
                self.emitter.start(self.time, cu, seat, group)?;
            }
            let truth = self.truth.as_mut().map_or(0, |truth| {
                truth.push(Vec::new());
                truth.len() - 1
            });
            let visits = vec![0; launch.program.actions.len()];
            let wave = Wave {
                number: *launched,
                truth,
                phase: Phase::Ready,
                next: 0,
                visits,
                loads: Default::default(),
            };
            // It takes the seat of a wave that is gone, or a new one at the end.
            self.waves.splice(index..self.waves.len().min(index + 1), [wave]);
            self.due.splice(
                index..self.due.len().min(index + 1),
                [self.time + BEFORE_FIRST_INSTRUCTION],
            );
            *launched += 1;
        }
        Ok(())
    }

    /// `cycles` from now, give or take a quarter.
    fn after_about(&mut self, cycles: u32) -> i64 {
        // A linear congruential generator, whose high bits are the random ones.
        self.random =
            self.random.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        let cycles =
            i64::from(cycles) * 3 / 4 + (self.random >> 33) as i64 % (i64::from(cycles) / 2 + 1);
        self.time + cycles / self.round * self.round
    }

    /// Notes that a wave left a record for its next instruction.
    fn record(&mut self, launch: &Launch, index: usize) {
        let wave = &self.waves[index];
        if let Some(truth) = &mut self.truth {
            truth[wave.truth].push(launch.program.addresses[wave.next]);
        }
    }

    fn advance(&mut self, index: usize, next: usize) {
        self.waves[index].next = next;
        self.waves[index].phase = Phase::Ready;
        self.due[index] = self.time + self.round;
    }

    fn execute(&mut self, launch: &Launch, index: usize) -> Result<(), WriteError> {
        let seat = self.seat(index);
        let time = self.time;
        let generation = self.simulation.generation;
        let Wave { next, phase, .. } = self.waves[index];
        match (launch.program.actions[next], phase) {
            (Action::Silent, _) => self.waves[index].next += 1,
            (Action::Wait(_), Phase::Released) => {
                self.emitter.immediate(time, seat)?;
                self.record(launch, index);
                self.advance(index, next + 1);
            }
            (Action::Wait(limits), _) => {
                let wave = &mut self.waves[index];
                let awaited =
                    wave.loads.iter_mut().zip(limits).flat_map(|(loads, limit)| {
                        loads.drain(..loads.len().saturating_sub(limit))
                    });
                self.due[index] = awaited.fold(time, i64::max);
                wave.phase = Phase::Released;
            }
            (Action::Mark(word), _) => {
                self.emitter.mark(time, seat, word)?;
                self.record(launch, index);
                self.advance(index, next + 1);
            }
            (Action::Barrier, Phase::Released) => {
                match generation {
                    Generation::Gfx9 => self.emitter.immediate(time, seat)?,
                    Generation::Gfx10 | Generation::Gfx11 => {}
                    _ => self.emitter.issue(time, seat, Action::Barrier, false)?,
                }
                self.record(launch, index);
                self.advance(index, next + 1);
            }
            (Action::Barrier, _) => self.arrive(launch, index)?,
            (Action::End, _) => {
                if generation == Generation::Gfx9 {
                    self.emitter.issue(time, seat, Action::End, false)?;
                }
                self.record(launch, index);
                self.waves[index].phase = Phase::Ending;
                self.due[index] = time + BEFORE_WAVE_END;
            }
            (action, _) => self.issue(launch, index, action)?,
        }
        Ok(())
    }

    fn arrive(&mut self, launch: &Launch, index: usize) -> Result<(), WriteError> {
        if self.simulation.generation < Generation::Gfx12 {
            self.emitter.issue(self.time, self.seat(index), Action::Barrier, false)?;
        }
        if self.simulation.generation == Generation::Gfx9 {
            self.record(launch, index);
        }
        self.waves[index].phase = Phase::Released;
        self.due[index] = NEVER;
        let group = self.group_of(launch, index);
        if self.due[group.clone()].iter().all(|&due| due == NEVER) {
            let waiting = group.filter(|&index| self.waves[index].phase == Phase::Released);
            waiting.for_each(|index| self.due[index] = self.time + BARRIER_RELEASE);
        }
        Ok(())
    }

    fn issue(&mut self, launch: &Launch, index: usize, action: Action) -> Result<(), WriteError> {
        let seat = self.seat(index);
        let time = self.time;
        if action == Action::Vector
            && launch.dependency_stall > 0
            && self.waves[index].phase == Phase::Ready
        {
            self.waves[index].phase = Phase::Stalled;
            self.due[index] = time + i64::from(launch.dependency_stall);
            return self.emitter.stall(time, seat);
        }
        let unit = match action {
            Action::Vector => Some((Unit::Vector, self.round)),
            Action::Matrix => {
                let unit = if launch.has_own_matrix_unit { Unit::Matrix } else { Unit::Vector };
                Some((unit, launch.matrix_cycles.map_or(4 * self.round, i64::from)))
            }
            Action::Load | Action::Store => Some((Unit::Memory, launch.memory_issue.into())),
            Action::Lds => Some((Unit::Lds, launch.lds_issue.into())),
            _ => None,
        };
        if let Some((unit, busy)) = unit {
            let free = &mut self.free[usize::from(seat.simd)][unit as usize];
            if *free > time {
                self.due[index] = *free;
                let is_new = std::mem::replace(&mut self.waves[index].phase, Phase::Stalled)
                    != Phase::Stalled;
                return if is_new { self.emitter.stall(time, seat) } else { Ok(()) };
            }
            *free = time + busy;
        }
        let Wave { next, number, .. } = self.waves[index];
        let slowdown = match launch.slow_waves {
            Some((every, factor)) if number % every == 0 => factor,
            _ => 1,
        };
        let load = match action {
            Action::Load => Some((Counter::Memory, launch.load_latency * slowdown)),
            Action::ScalarLoad => Some((Counter::LdsOrScalar, SCALAR_LOAD_LATENCY)),
            Action::Lds => Some((Counter::LdsOrScalar, launch.lds_latency)),
            _ => None,
        };
        if let Some((counter, latency)) = load {
            let done = self.after_about(latency);
            let loads = &mut self.waves[index].loads[counter as usize];
            loads.drain(..loads.len().saturating_sub(MAX_OUTSTANDING_LOADS));
            loads.push_back(done);
        }
        let target = self.branch(launch, index, action);
        self.emitter.issue(time, seat, action, target.is_some())?;
        self.record(launch, index);
        let next = target.unwrap_or(next + 1);
        self.advance(index, next);
        let line_bytes = if self.simulation.generation < Generation::Gfx11 { 64 } else { 128 };
        if launch.program.addresses[next].is_multiple_of(line_bytes) {
            self.due[index] += i64::from(launch.fetch_miss);
        }
        Ok(())
    }

    /// A backward branch is taken until its last trip, and a forward one only then.
    fn branch(&mut self, launch: &Launch, index: usize, action: Action) -> Option<usize> {
        let Action::Branch { target, always, on_vcc } = action else { return None };
        let wave = &mut self.waves[index];
        if let Some(is_for_first_half) = on_vcc.filter(|_| launch.has_halves) {
            let is_first_half = wave.number % launch.waves_per_group < launch.waves_per_group / 2;
            return (is_first_half == is_for_first_half).then_some(target);
        }
        wave.visits[wave.next] = (wave.visits[wave.next] + 1) % launch.trips;
        let is_last_trip = wave.visits[wave.next] == 0;
        (always || is_last_trip == (target > wave.next)).then_some(target)
    }
}
