//! What waves wait for, by the rules of the hardware's counters.

mod barriers;
mod queues;
mod roles;
mod sieve;
mod sums;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use att_decoder::{
    Category, Code, Generation, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

use crate::site_table::SiteTable;
use crate::{Analysis, TimeClass, TimeSplit};
pub use barriers::BarrierSums;
use barriers::Barriers;
use queues::{Access, Queues};
use roles::{Role, Roles};
use sieve::{LONG_CYCLES, Sieve};
pub use sums::{Source, WaitSums};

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
}

impl Tally {
    #[inline(never)]
    fn note(&mut self, pc: Pc, cycles: i64) {
        if let Some((_, total)) = self.costly.iter_mut().find(|(known, _)| *known == pc) {
            *total += cycles;
        } else if self.costly.len() < MAX_COSTLY {
            self.costly.push((pc, cycles));
        } else if let Some(cheapest) = self.costly.iter_mut().min_by_key(|(_, total)| *total) {
            *cheapest = if cheapest.1 < cycles { (pc, cycles) } else { *cheapest };
        }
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
    waves: u64,
    time: TimeSplit,
    unfinished: HashMap<u64, (Tally, Box<Queues>)>,
    spare: Option<Box<Queues>>,
    released: Vec<Access>,
}

impl Waits {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        let (roles, sums, barriers, time, unfinished, spare, released) = Default::default();
        Self {
            code,
            generation: Generation::Gfx9,
            roles,
            sums,
            barriers,
            waves: 0,
            time,
            unfinished,
            spare,
            released,
        }
    }

    /// Takes a piece. After the last of a wave that has instructions it returns the wave's account.
    pub(crate) fn take(&mut self, piece: &WavePiece<'_>) -> Option<Tally> {
        let info = piece.info();
        let fresh = || {
            (Tally { end: info.begin, ..Tally::default() }, self.spare.take().unwrap_or_default())
        };
        let (mut tally, mut queues) = self.unfinished.remove(&info.id).unwrap_or_else(fresh);
        self.walk(piece, &mut tally, &mut queues);
        self.barriers.offer(piece.horizon());
        if !piece.is_last() {
            self.unfinished.insert(info.id, (tally, queues));
            return None;
        }
        self.spare.insert(queues).clear();
        if piece.first_index() == 0 && piece.instructions().len() == 0 {
            return None;
        }
        tally.time[TimeClass::Idle] +=
            if info.complete { (info.end - tally.end).max(0) } else { 0 };
        self.waves += 1;
        self.time += tally.time;
        Some(tally)
    }

    #[inline(never)]
    fn walk(&mut self, piece: &WavePiece<'_>, tally: &mut Tally, queues: &mut Queues) {
        let sums = self.sums.for_piece(piece);
        self.roles.by_site.resize(sums.len(), Role::Unseen);
        let (mut sieve, mut waited) =
            (Sieve { end: tally.end, ..Sieve::default() }, TimeSplit::default());
        let mut instructions = piece.instructions();
        while let Some(i) = sieve.sift(&mut instructions, &self.roles.by_site) {
            let pc = || piece.pcs()[i.site.index()];
            if i.end() - i.before >= LONG_CYCLES {
                tally.note(pc(), i.end() - i.before);
            }
            let role = match self.roles.by_site[i.site.index()] {
                Role::Unseen => {
                    self.roles.learn((i.site, pc(), i.category), &self.code, self.generation)
                }
                role => role,
            };
            let (class, cycles) = match (role, i.category) {
                (Role::Raise(raise), _) => {
                    queues.raise(raise, i.site, i.issue());
                    continue;
                }
                (Role::Matrix(cycles), _) => {
                    tally.matrix_cycles += u64::from(cycles);
                    tally.has_unknown_matrix_cycles |= cycles == 0;
                    continue;
                }
                (Role::Wait(index), _) => {
                    let (limits, sums) =
                        (&self.roles.limits[index as usize], &mut sums[i.site.index()]);
                    let class = queues.wait(limits, &mut self.released);
                    sums.charge((i.stall, class), i.issue(), &self.released, piece.pcs());
                    (class, i.own_stall())
                }
                // On gfx9 the arrival has a record of its own.
                (Role::Barrier, Category::Message) if self.generation == Generation::Gfx9 => {
                    continue;
                }
                (Role::Barrier, _) => {
                    self.barriers.pass(piece.info(), pc(), i.time, i.duration.max(0).into());
                    (TimeClass::Barrier, i.end() - i.start())
                }
                (Role::End, _) | (Role::Unplaced, Category::Context) => {
                    (TimeClass::OtherWait, i.end() - i.start())
                }
                (Role::Pause, _) | (Role::Unplaced, Category::Immediate) => {
                    (TimeClass::OtherWait, i.own_stall())
                }
                _ => continue,
            };
            // The sieve took it for an ordinary stall.
            sieve.stalled -= i.own_stall();
            waited[class] += cycles;
        }
        (waited[TimeClass::Idle], waited[TimeClass::Stalled]) = (sieve.idle, sieve.stalled);
        waited[TimeClass::Issuing] = sieve.end - tally.end - waited.total();
        tally.time += waited;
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

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.take(piece);
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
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

    fn compact(&mut self) {
        self.sums.settle();
        self.barriers.settle(i64::MAX);
        (self.roles, self.spare) = Default::default();
    }
}
