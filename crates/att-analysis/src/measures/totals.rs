//! Hits, latency, stall and idle cycles of each instruction, as rocprofv3 defines them.

use std::collections::{BTreeMap, HashMap};
use std::iter::Sum;
use std::ops::AddAssign;

use att_stream::{Category, Instruction, Pc, Sink, StreamSummary, Wants, WavePiece};

use crate::Analysis;
use crate::measures::site_table::SiteTable;

/// Totals over all executions, by all waves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sums {
    /// Records. A gfx9 `s_barrier` leaves two for each execution.
    pub hits: u64,
    /// Cycles from the first attempt to issue until the end, the stall included.
    pub latency: i64,
    /// Cycles from the first attempt to issue until the issue.
    pub stall: i64,
    /// Cycles between the end of all earlier instructions of the wave and that first attempt.
    pub idle: i64,
}

impl Sums {
    /// Latency and idle cycles together.
    pub fn total_cycles(&self) -> i64 {
        self.latency.saturating_add(self.idle)
    }

    #[inline(always)]
    fn of(instruction: &Instruction, idle: i64) -> Self {
        Self {
            hits: 1,
            latency: instruction.duration.into(),
            stall: instruction.stall.into(),
            idle,
        }
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.latency = self.latency.wrapping_add(other.latency);
        self.stall = self.stall.wrapping_add(other.stall);
        self.idle = self.idle.wrapping_add(other.idle);
    }
}

impl Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        let mut total = Self::default();
        sums.for_each(|sums| total += sums);
        total
    }
}

/// The result of [`Totals`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The waves that have instruction records.
    pub waves: u64,
    /// The instructions that were executed.
    pub instructions: BTreeMap<Pc, Sums>,
    /// The records that have no PC, other than time spent away. Their `idle` is not counted.
    pub unplaced: BTreeMap<Category, Sums>,
}

impl Profile {
    /// The totals of the instruction at `pc`, which are all 0 if it was not executed.
    pub fn sums(&self, pc: Pc) -> Sums {
        self.instructions.get(&pc).copied().unwrap_or_default()
    }

    /// How many records have a PC.
    pub fn placed_hits(&self) -> u64 {
        self.instructions.values().map(|sums| sums.hits).sum()
    }

    /// How many records have none.
    pub fn unplaced_hits(&self) -> u64 {
        self.unplaced.values().map(|sums| sums.hits).sum()
    }
}

/// Room for every [`Category::code`].
const CATEGORY_CODES: usize = 16;

/// Adds up [`Sums`] for each instruction.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    sums: SiteTable<Sums>,
    unplaced: [Sums; CATEGORY_CODES],
    waves: u64,
    /// For each wave that has more pieces to come, the latest end of its placed instructions.
    ends: HashMap<u64, i64>,
}

impl Sink for Totals {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let sums = self.sums.for_piece(piece);
        let mut end = self.ends.remove(&info.id).unwrap_or(info.begin);
        for instruction in piece.instructions() {
            if instruction.is_placed() {
                sums[instruction.site.index()] +=
                    Sums::of(&instruction, (instruction.time - end).max(0));
                end = end.max(instruction.end());
            } else {
                self.unplaced[usize::from(instruction.category.code()) % CATEGORY_CODES] +=
                    Sums::of(&instruction, 0);
            }
        }
        if !piece.is_last() {
            self.ends.insert(info.id, end);
        } else if piece.first_index() > 0 || piece.instructions().len() > 0 {
            self.waves += 1;
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
    }
}

impl Analysis for Totals {
    type Output = Profile;

    fn merge(&mut self, other: Self) {
        self.sums.merge(other.sums);
        self.unplaced.iter_mut().zip(other.unplaced).for_each(|(own, other)| *own += other);
        self.waves += other.waves;
    }

    fn finish(self) -> Profile {
        let unplaced = (0..).map(Category::from_code).zip(self.unplaced);
        let unplaced = unplaced.filter_map(|(category, sums)| Some((category?, sums)));
        Profile {
            waves: self.waves,
            unplaced: unplaced
                .filter(|&(category, sums)| sums.hits > 0 && category != Category::Context)
                .collect(),
            instructions: self.sums.finish(),
        }
    }

    fn compact(&mut self) {
        self.sums.settle();
    }
}
