//! What waves wait for, by the rules of the hardware's counters.

mod barriers;
mod sums;
mod workgroups;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use att_stream::isa::Unit;
use att_stream::{
    Code, Dispatch, Generation, Pc, Sink, StreamInfo, StreamSummary, Wants, WaveInfo, WavePiece,
};

use super::delays::Delays;
use super::site_table::SiteTable;
use crate::model::{Executed, Follower, Meaning, Role, Step, Walker};
use crate::{Analysis, Shortfall, Shortfalls, TimeClass, TimeSplit};
pub use barriers::BarrierSums;
use barriers::{Barriers, Passage};
pub use sums::{Source, WaitSums};
use workgroups::{Workgroup, Workgroups};

/// How many places of long delays are remembered for one wave.
const MAX_COSTLY: usize = 16;

/// A delay counts as long from so many cycles on.
const LONG_CYCLES: i64 = 128;
const _: () = assert!(LONG_CYCLES >= Walker::NOTABLE_CYCLES);

/// The result of [`Waits`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitReport {
    /// The waves that have instruction records.
    pub waves: u64,
    /// Where their time went.
    pub time: TimeSplit,
    /// The part of that time which belongs to instructions without a place.
    pub unplaced_cycles: i64,
    pub(crate) shortfalls: Shortfalls,
    /// The instructions that wait on counters.
    pub waits: BTreeMap<Pc, WaitSums>,
    /// The barriers.
    pub barriers: BTreeMap<Pc, BarrierSums>,
}

impl WaitReport {
    /// The wave time in which it is known which instruction ran. What an instruction costs is a share of this.
    pub fn placed_cycles(&self) -> i64 {
        self.time.total() - self.unplaced_cycles
    }
}

/// The account of one wave.
#[derive(Clone, Debug, Default)]
pub(crate) struct WaveAccount {
    pub(crate) time: TimeSplit,
    /// Where its long delays were. A new place pushes out the cheapest.
    pub(crate) costly: Vec<(Pc, i64)>,
    pub(crate) unplaced_cycles: i64,
    pub(crate) matrix_cycles: u64,
    pub(crate) has_unknown_matrix_cycles: bool,
    workgroup: Option<Workgroup>,
    barriers_passed: u64,
    /// When it arrived at the barrier that it has yet to pass.
    arrival: Option<i64>,
}

impl WaveAccount {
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
    walker: Walker,
    sums: SiteTable<WaitSums>,
    barriers: Barriers,
    workgroups: Workgroups,
    waves: u64,
    time: TimeSplit,
    unplaced_cycles: i64,
    unfinished: HashMap<u64, WaveAccount>,
    /// They share its walk.
    pub(crate) delays: Option<Delays>,
}

impl Waits {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            // The first stream says which generation it is.
            walker: Walker::new(code.clone(), Generation::Gfx9),
            code,
            generation: Generation::Gfx9,
            sums: SiteTable::default(),
            barriers: Barriers::default(),
            workgroups: Workgroups::default(),
            waves: 0,
            time: TimeSplit::default(),
            unplaced_cycles: 0,
            unfinished: HashMap::new(),
            delays: None,
        }
    }

    /// Takes a piece. After the last of a wave that has instructions it returns the wave's account.
    pub(crate) fn take(&mut self, piece: &WavePiece<'_>) -> Option<WaveAccount> {
        let info = piece.info();
        let mut account = self.unfinished.remove(&info.id).unwrap_or_else(|| {
            let workgroup = self.workgroups.of(info, &self.code, self.generation);
            WaveAccount { workgroup, ..WaveAccount::default() }
        });
        let end = self.charge(piece, &mut account);
        self.barriers.close_some(piece.horizon());
        if !piece.is_last() {
            self.unfinished.insert(info.id, account);
            return None;
        }
        if piece.first_index() == 0 && piece.instructions().len() == 0 {
            return None;
        }
        let is_all_unplaced = account.unplaced_cycles == account.time.total();
        if info.complete {
            account.time[TimeClass::Idle] += (info.end - end).max(0);
        }
        if is_all_unplaced {
            account.unplaced_cycles = account.time.total();
        }
        self.unplaced_cycles = self.unplaced_cycles.saturating_add(account.unplaced_cycles);
        self.waves += 1;
        self.time += account.time;
        Some(account)
    }

    /// Charges each wait and barrier of `piece`, and returns the latest end of the wave's instructions.
    #[inline(never)]
    fn charge(&mut self, piece: &WavePiece<'_>, account: &mut WaveAccount) -> i64 {
        let sums = self.sums.for_piece(piece);
        let charges = Charges { piece, account, sums, barriers: &mut self.barriers };
        match &mut self.delays {
            Some(delays) => delays.follow(piece, |delays| charges.follow(&mut self.walker, delays)),
            None => charges.follow(&mut self.walker, ()),
        }
    }
}

/// Follows one piece for [`Waits`].
struct Charges<'a> {
    piece: &'a WavePiece<'a>,
    account: &'a mut WaveAccount,
    /// By site.
    sums: &'a mut [WaitSums],
    barriers: &'a mut Barriers,
}

impl Charges<'_> {
    /// Walks the piece together with an `other` follower, and returns the latest end.
    #[inline(never)]
    fn follow(self, walker: &mut Walker, other: impl Follower) -> i64 {
        let piece = self.piece;
        let mut both = (self, other);
        let (time, end) = walker.sift(piece, &mut both);
        let (own, _) = both;
        own.account.time += time;
        end
    }
}

impl Follower for Charges<'_> {
    #[inline(always)]
    fn ordinary(&mut self, step: &Step, meaning: Meaning) {
        if meaning.unit == Some(Unit::Matrix) {
            self.account.matrix_cycles += u64::from(meaning.matrix_cycles_of(step));
            self.account.has_unknown_matrix_cycles |= !meaning.knows_matrix_cycles();
        }
    }

    #[inline(always)]
    fn notable(&mut self, executed: &Executed<'_>) {
        let step = &executed.step;
        let pc = executed.instruction.pc;
        self.ordinary(step, executed.meaning);
        if !executed.instruction.is_placed() {
            self.account.unplaced_cycles += step.end() - step.before;
        }
        if step.end() - step.before >= LONG_CYCLES {
            self.account.note(pc, step.end() - step.before);
        }
        match executed.meaning.role {
            Role::Wait { .. } => {
                self.sums[step.site.index()].charge(
                    step,
                    executed.class,
                    executed.awaited,
                    self.piece.pcs(),
                );
            }
            Role::Arrival => self.account.arrival = Some(step.time),
            Role::Signal => self.account.arrival = Some(step.issue()),
            Role::Barrier { is_named } => {
                let barrier = self.barriers.count(pc, step.duration.max(0).into());
                if !is_named
                    && let Some(passage) = self.account.pass(self.piece.info(), step, barrier)
                {
                    self.barriers.add(passage);
                }
            }
            _ => {}
        }
    }
}

impl Sink for Waits {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
        self.walker = Walker::new(self.code.clone(), stream.generation);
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
        self.delays.iter_mut().for_each(Delays::end_stream);
    }
}

impl Analysis for Waits {
    type Output = WaitReport;

    fn merge(&mut self, other: Self) {
        self.sums.merge(other.sums);
        self.barriers.merge(other.barriers);
        self.waves += other.waves;
        self.time += other.time;
        self.unplaced_cycles = self.unplaced_cycles.saturating_add(other.unplaced_cycles);
        if let Some((own, other)) = self.delays.as_mut().zip(other.delays) {
            own.merge(other);
        }
    }

    fn finish(self) -> WaitReport {
        let mut waits = self.sums.finish();
        for sums in waits.values_mut() {
            sums.sources.sort_by_key(|source| (Reverse(source.cycles), source.pc));
        }
        let mut shortfalls = Shortfalls::new();
        if waits.values().any(|sums| sums.sources.len() == sums::MAX_SOURCES) {
            shortfalls.insert(Shortfall::WaitSources);
        }
        if self.barriers.was_hurried {
            shortfalls.insert(Shortfall::Meetings);
        }
        let barriers = self.barriers.finish();
        WaitReport {
            waves: self.waves,
            time: self.time,
            unplaced_cycles: self.unplaced_cycles,
            shortfalls,
            waits,
            barriers,
        }
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        match &mut self.delays {
            Some(delays) => delays.prime(piece, |take| self.walker.prime(piece, take)),
            None => self.walker.prime(piece, |_| {}),
        }
    }

    fn compact(&mut self) {
        self.sums.settle();
        self.barriers.close_all();
        self.walker.compact();
        self.delays.iter_mut().for_each(Delays::compact);
    }
}
