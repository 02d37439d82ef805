//! What waves wait for, by the rules of the hardware's counters.

mod barriers;
mod queues;
mod roles;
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
pub use sums::{Source, WaitSums};

/// A shorter delay does not count toward the costliest instructions of a single wave.
const LONG_CYCLES: i64 = 128;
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

    fn walk(&mut self, piece: &WavePiece<'_>, tally: &mut Tally, queues: &mut Queues) {
        let sums = self.sums.for_piece(piece);
        self.roles.by_site.resize(sums.len(), Role::Unseen);
        let (first, mut end, mut idle, mut stalled) = (tally.end, tally.end, 0, 0);
        let mut waited = TimeSplit::default();
        for i in piece.instructions() {
            // Where instructions overlap, the earlier has the cycle.
            let (before, start) = (end, i.time.max(end));
            end = i.end().max(start);
            let issue = i.time + i64::from(i.stall);
            let stall = issue.max(start).min(end) - start;
            idle += start - before;
            if end - before >= LONG_CYCLES {
                tally.note(i.pc, end - before);
            }
            let role = match self.roles.by_site[i.site.index()] {
                Role::Plain => {
                    stalled += stall;
                    continue;
                }
                Role::Unseen => self.roles.learn(&i, &self.code, self.generation),
                role => role,
            };
            match (role, i.category) {
                (Role::Matrix(cycles), _) => {
                    tally.matrix_cycles += u64::from(cycles);
                    tally.has_unknown_matrix_cycles |= cycles == 0;
                    stalled += stall;
                }
                (Role::Raise(raise), _) => {
                    queues.raise(raise, i.site, issue);
                    stalled += stall;
                }
                (Role::Wait(index), _) => {
                    let (limits, sums) =
                        (&self.roles.limits[index as usize], &mut sums[i.site.index()]);
                    queues.wait(limits, &mut self.released);
                    let class = match self.released.iter().all(|access| access.is_lds) {
                        true if self.released.is_empty() => limits.class,
                        true => TimeClass::Lds,
                        false => TimeClass::Memory,
                    };
                    // LDS answers many times sooner than memory, so beside that it is not to blame.
                    if class == TimeClass::Memory {
                        self.released.retain(|access| !access.is_lds);
                    }
                    sums.charge(i.stall, issue, &self.released, piece.pcs());
                    sums.lds_cycles += if class == TimeClass::Lds { i.stall.into() } else { 0 };
                    waited[class] += stall;
                }
                // On gfx9 the arrival has a record of its own.
                (Role::Barrier, Category::Message) if self.generation == Generation::Gfx9 => {
                    stalled += stall
                }
                (Role::Barrier, _) => {
                    self.barriers.pass(piece.info(), i.pc, i.time, i.duration.max(0).into());
                    waited[TimeClass::Barrier] += end - start;
                }
                (Role::End, _) | (Role::Unplaced, Category::Context) => {
                    waited[TimeClass::OtherWait] += end - start
                }
                (Role::Pause, _) | (Role::Unplaced, Category::Immediate) => {
                    waited[TimeClass::OtherWait] += stall
                }
                _ => stalled += stall,
            }
        }
        (waited[TimeClass::Idle], waited[TimeClass::Stalled]) = (idle, stalled);
        waited[TimeClass::Issuing] = end - first - waited.total();
        tally.time += waited;
        tally.end = end;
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
