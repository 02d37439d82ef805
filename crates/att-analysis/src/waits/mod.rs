//! What waves wait for, by the rules of the hardware's counters.

mod barriers;
mod classes;
mod dependencies;
mod queues;
mod roles;
mod sieve;
mod sums;
mod workgroups;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use att_stream::{
    Category, Code, Dispatch, Generation, Pc, Sink, StreamInfo, StreamSummary, Wants, WaveInfo,
    WavePiece,
};

use crate::site_table::SiteTable;
use crate::{Analysis, TimeClass, TimeSplit};
pub use barriers::BarrierSums;
use barriers::{Barriers, Passage};
pub use classes::{Classified, Classifier};
pub use dependencies::{Awaited, Dependencies};
use queues::{Access, Queues};
use roles::{Role, Roles};
pub(crate) use sieve::Step;
use sieve::{LONG_CYCLES, Sieve};
pub use sums::{Source, WaitSums};
use workgroups::{Workgroup, Workgroups};

/// How many places of long delays are remembered for one wave.
const MAX_COSTLY: usize = 16;

/// The result of [`Waits`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitReport {
    /// The waves that have instruction records.
    pub waves: u64,
    /// Where their time went.
    pub time: TimeSplit,
    /// The instructions that wait on counters.
    pub waits: BTreeMap<Pc, WaitSums>,
    /// The barriers.
    pub barriers: BTreeMap<Pc, BarrierSums>,
}

/// The account of one wave.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) time: TimeSplit,
    /// Where its long delays were. A new place pushes out the cheapest.
    pub(crate) costly: Vec<(Pc, i64)>,
    pub(crate) matrix_cycles: u64,
    pub(crate) has_unknown_matrix_cycles: bool,
    /// The latest end of its instructions.
    end: i64,
    workgroup: Option<Workgroup>,
    barriers_passed: u64,
    /// When it arrived at the barrier that it has yet to pass.
    arrival: Option<i64>,
}

impl Tally {
    #[inline(never)]
    fn note(&mut self, pc: Pc, cycles: i64) {
        if let Some((_, total)) = self.costly.iter_mut().find(|(known, _)| *known == pc) {
            *total += cycles;
        } else if self.costly.len() < MAX_COSTLY {
            self.costly.push((pc, cycles));
        } else if let Some(cheapest) = self.costly.iter_mut().min_by_key(|(_, total)| *total)
            && cheapest.1 < cycles
        {
            *cheapest = (pc, cycles);
        }
    }

    /// Takes the wave past a barrier of its workgroup.
    #[inline(never)]
    fn pass(&mut self, wave: &WaveInfo, step: &Step, barrier: usize) -> Option<Passage> {
        // gfx10 and gfx11 have one record for a barrier, which issues when the wave arrives.
        let arrival = self.arrival.take().unwrap_or(step.issue());
        self.barriers_passed += 1;
        Some(Passage {
            workgroup: self.workgroup?,
            ordinal: self.barriers_passed - 1,
            wave_begin: wave.begin,
            arrival,
            release: step.end().max(arrival),
            simd: wave.simd,
            slot: wave.slot,
            barrier,
        })
    }
}

/// Divides each wave's time into [`TimeClass`]es, and charges waits and barriers to their causes.
#[derive(Clone, Debug)]
pub struct Waits {
    code: Code,
    generation: Generation,
    roles: Roles,
    sums: SiteTable<WaitSums>,
    barriers: Barriers,
    workgroups: Workgroups,
    waves: u64,
    time: TimeSplit,
    unfinished: HashMap<u64, (Tally, Box<Queues>)>,
    /// What was outstanding before the first instruction that counts.
    primed: HashMap<u64, Box<Queues>>,
    spare: Option<Box<Queues>>,
    released: Vec<Access>,
}

impl Waits {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            code,
            generation: Generation::Gfx9,
            roles: Roles::default(),
            sums: SiteTable::default(),
            barriers: Barriers::default(),
            workgroups: Workgroups::default(),
            waves: 0,
            time: TimeSplit::default(),
            unfinished: HashMap::new(),
            primed: HashMap::new(),
            spare: None,
            released: Vec::new(),
        }
    }

    /// Takes a piece. After the last of a wave that has instructions it returns the wave's account.
    pub(crate) fn take(&mut self, piece: &WavePiece<'_>) -> Option<Tally> {
        let info = piece.info();
        let (mut tally, mut queues) = self.unfinished.remove(&info.id).unwrap_or_else(|| {
            let workgroup = self.workgroups.of(info, &self.code, self.generation);
            let tally = Tally { end: info.begin, workgroup, ..Tally::default() };
            (tally, self.primed.remove(&info.id).or_else(|| self.spare.take()).unwrap_or_default())
        });
        self.walk(piece, &mut tally, &mut queues);
        self.barriers.close_some(piece.horizon());
        if !piece.is_last() {
            self.unfinished.insert(info.id, (tally, queues));
            return None;
        }
        self.spare.insert(queues).clear();
        if piece.first_index() == 0 && piece.instructions().len() == 0 {
            return None;
        }
        if info.complete {
            tally.time[TimeClass::Idle] += (info.end - tally.end).max(0);
        }
        self.waves += 1;
        self.time += tally.time;
        Some(tally)
    }

    /// Most instructions only add to the idle, stalled and issuing cycles. The sieve takes those in a
    /// tight loop, and hands over the few that raise a counter, wait or take long.
    #[inline(never)]
    fn walk(&mut self, piece: &WavePiece<'_>, tally: &mut Tally, queues: &mut Queues) {
        let sums = self.sums.for_piece(piece);
        self.roles.by_site.resize(sums.len(), Role::Unseen);
        let mut sieve = Sieve { end: tally.end, ..Sieve::default() };
        let mut time = TimeSplit::default();
        let mut instructions = piece.instructions();
        while let Some(step) = sieve.sift(&mut instructions, &self.roles.by_site) {
            let pc = || piece.pcs()[step.site.index()];
            if step.end() - step.before >= LONG_CYCLES {
                tally.note(pc(), step.end() - step.before);
            }
            let role = match self.roles.by_site[step.site.index()] {
                Role::Unseen => self.roles.learn(&step, pc(), &self.code, self.generation),
                role => role,
            };
            let (class, cycles) = match (role, step.category) {
                (Role::Raise(raise), _) => {
                    queues.raise(raise, step.site, step.issue(), ());
                    continue;
                }
                (Role::Matrix(cycles), _) => {
                    tally.matrix_cycles += u64::from(cycles);
                    tally.has_unknown_matrix_cycles |= cycles == 0;
                    continue;
                }
                (Role::Wait(index), _) => {
                    let class = queues.wait(&self.roles.limits[index as usize], &mut self.released);
                    sums[step.site.index()].charge(&step, class, &self.released, piece.pcs());
                    (class, step.own_stall())
                }
                // On gfx9 the arrival has a record of its own.
                (Role::Barrier { .. }, Category::Message)
                    if self.generation == Generation::Gfx9 =>
                {
                    tally.arrival = Some(step.time);
                    continue;
                }
                (Role::Signal, _) => {
                    tally.arrival = Some(step.issue());
                    (TimeClass::OtherWait, step.own_stall())
                }
                (Role::Barrier { is_named }, _) => {
                    let barrier = self.barriers.count(pc(), step.duration.max(0).into());
                    if !is_named && let Some(passage) = tally.pass(piece.info(), &step, barrier) {
                        self.barriers.add(passage);
                    }
                    (TimeClass::Barrier, step.end() - step.start())
                }
                (Role::End, _) | (Role::Unplaced, Category::Context) => {
                    (TimeClass::OtherWait, step.end() - step.start())
                }
                (Role::Pause, _) | (Role::Unplaced, Category::Immediate) => {
                    (TimeClass::OtherWait, step.own_stall())
                }
                _ => continue,
            };
            // The sieve took it for an ordinary stall.
            sieve.stalled -= step.own_stall();
            time[class] += cycles;
        }
        time[TimeClass::Idle] = sieve.idle;
        time[TimeClass::Stalled] = sieve.stalled;
        time[TimeClass::Issuing] = sieve.end - tally.end - time.total();
        tally.time += time;
        tally.end = sieve.end;
    }
}

impl Sink for Waits {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.workgroups.add(dispatch);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.take(piece);
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
        self.workgroups.clear();
    }
}

impl Analysis for Waits {
    type Output = WaitReport;

    fn merge(&mut self, other: Self) {
        self.sums.merge(other.sums);
        self.barriers.merge(other.barriers);
        self.waves += other.waves;
        self.time += other.time;
    }

    fn finish(self) -> WaitReport {
        let mut waits = self.sums.finish();
        for sums in waits.values_mut() {
            sums.sources.sort_by_key(|source| (Reverse(source.cycles), source.pc));
        }
        WaitReport { waves: self.waves, time: self.time, waits, barriers: self.barriers.finish() }
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        let mut queues = self.primed.remove(&piece.info().id).unwrap_or_default();
        self.roles.by_site.resize(piece.pcs().len().max(1), Role::Unseen);
        for instruction in piece.instructions() {
            let step = Step::of(&instruction, instruction.time);
            match self.roles.of(&step, instruction.pc, &self.code, self.generation) {
                Role::Raise(raise) => queues.raise(raise, step.site, step.issue(), ()),
                Role::Wait(index) => {
                    _ = queues.wait(&self.roles.limits[index as usize], &mut self.released)
                }
                _ => {}
            }
        }
        if !piece.is_last() {
            self.primed.insert(piece.info().id, queues);
        }
    }

    fn compact(&mut self) {
        self.sums.settle();
        self.barriers.close_all();
        self.roles = Roles::default();
        self.spare = None;
    }
}
