//! What waves wait for, by the rules of the hardware's counters.

mod sums;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use att_stream::isa::Unit;
use att_stream::tokens::bulk::Cpu;
use att_stream::{
    Code, Dispatch, Generation, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

pub use super::compute_unit::BarrierSums;
use super::compute_unit::ComputeUnit;
use super::delays::Delays;
use super::site_table::{SiteTable, Sparse};
use crate::model::{Executed, Follower, Role, Step, Walker};
use crate::{Analysis, Shortfall, Shortfalls, TimeClass, TimeSplit};
pub use sums::{Source, WaitSums};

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
}

/// Follows one piece for [`Waits`].
struct Charges<'a> {
    account: &'a mut WaveAccount,
    /// These two are by site.
    sums: &'a mut [Sparse<WaitSums>],
    pcs: &'a [Pc],
    cpu: Cpu,
}

impl Follower for Charges<'_> {
    #[inline(always)]
    fn notable(&mut self, executed: &Executed<'_>, was_usual: bool) {
        let step = &executed.step;
        let meaning = executed.meaning;
        let cycles = step.end() - step.before;
        if !was_usual && meaning.unit == Some(Unit::Matrix) {
            self.account.matrix_cycles += u64::from(meaning.matrix_cycles_of(step));
            self.account.has_unknown_matrix_cycles |= !meaning.knows_matrix_cycles();
        }
        if !executed.instruction.is_placed() {
            self.account.unplaced_cycles += cycles;
        }
        if cycles >= LONG_CYCLES {
            self.account.note(self.pcs.get(step.site.index()).copied().unwrap_or_default(), cycles);
        }
        if matches!(meaning.role, Role::Wait { .. }) {
            let sums = self.sums[step.site.index()].get();
            let Executed { class, awaited, .. } = *executed;
            let Step { time, stall, .. } = *step;
            let pcs = self.pcs;
            self.cpu.run(
                #[inline(always)]
                move || sums.charge(time, stall, class, awaited, pcs),
            );
        }
    }
}

/// Divides each wave's time into [`TimeClass`]es, and charges waits and barriers to their causes.
#[derive(Clone, Debug)]
pub struct Waits {
    code: Code,
    walker: Walker,
    sums: SiteTable<Sparse<WaitSums>>,
    /// It is taken out where each SIMD may get a `Waits` of its own.
    pub(crate) compute_unit: Option<ComputeUnit>,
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
            compute_unit: Some(ComputeUnit::new(code.clone())),
            code,
            sums: SiteTable::default(),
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
        let mut account = self.unfinished.remove(&info.id).unwrap_or_default();
        let end = self.charge(piece, &mut account);
        self.compute_unit.wave(piece);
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

    /// Charges each wait of `piece`, and returns the latest end of the wave's instructions.
    #[inline(never)]
    fn charge(&mut self, piece: &WavePiece<'_>, account: &mut WaveAccount) -> i64 {
        let sums = self.sums.for_piece(piece);
        let mut charges = Charges { account, sums, pcs: piece.pcs(), cpu: Cpu::detect() };
        let sifted = match &mut self.delays {
            Some(delays) => delays.follow(piece, &mut self.walker, charges),
            None => self.walker.sift(piece, &mut charges),
        };
        account.time += sifted.time;
        account.matrix_cycles += sifted.matrix_cycles;
        sifted.end
    }
}

impl Sink for Waits {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.compute_unit.begin(stream);
        self.walker = Walker::new(self.code.clone(), stream.generation);
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.compute_unit.dispatch(dispatch);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.take(piece);
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.compact();
        self.compute_unit.end(summary);
    }
}

impl Analysis for Waits {
    type Output = WaitReport;

    fn merge(&mut self, other: Self) {
        self.sums.merge(other.sums);
        self.compute_unit.merge(other.compute_unit);
        self.waves += other.waves;
        self.time += other.time;
        self.unplaced_cycles = self.unplaced_cycles.saturating_add(other.unplaced_cycles);
        if let Some((own, other)) = self.delays.as_mut().zip(other.delays) {
            own.merge(other);
        }
    }

    fn finish(self) -> WaitReport {
        let sums = self.sums.finish().into_iter();
        let mut waits = BTreeMap::from_iter(sums.map(|(pc, sums)| (pc, sums.into_inner())));
        for sums in waits.values_mut() {
            sums.sources.sort_by_key(|source| (Reverse(source.cycles), source.pc));
        }
        let mut shortfalls = Shortfalls::new();
        if waits.values().any(|sums| sums.sources.len() == sums::MAX_SOURCES) {
            shortfalls.insert(Shortfall::WaitSources);
        }
        let mut report = WaitReport {
            waves: self.waves,
            time: self.time,
            unplaced_cycles: self.unplaced_cycles,
            shortfalls,
            waits,
            barriers: BTreeMap::new(),
        };
        if let Some(mut shared) = self.compute_unit.finish() {
            shared.complete_waits(&mut report);
        }
        report
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        match &mut self.delays {
            Some(delays) => delays.prime(piece, |take| self.walker.prime(piece, take)),
            None => self.walker.prime(piece, |_| {}),
        }
    }

    fn compact(&mut self) {
        self.sums.settle();
        self.compute_unit.compact();
        self.walker.compact();
        self.delays.iter_mut().for_each(Delays::compact);
    }
}
