//! What the SIMDs of a compute unit share: barriers, LDS and the path to memory.
//!
//! All other measures of waves can take each SIMD by itself, and so run on a thread for each.

mod barriers;
mod workgroups;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use att_records::raw::PieceParts;
use att_stream::isa::Unit;
use att_stream::tokens::bulk::Cpu;
use att_stream::{
    Category, Code, Dispatch, Generation, Instruction, Pc, Sink, StreamInfo, StreamSummary, Wants,
    WaveInfo, WavePiece,
};

use super::delays::DelayReport;
use super::shared_units::SharedUnits;
use super::stretches::Stretches;
use super::waits::WaitReport;
use crate::model::{Meaning, Role, Roles, Step};
use crate::{Analysis, Shortfall};
pub use barriers::BarrierSums;
use barriers::{Barriers, Passage};
use workgroups::{Workgroup, Workgroups};

/// No instruction outlasts so many later ones of its wave.
const MAX_OVERLAPPING: usize = 32;

/// A wave that has more pieces to come.
#[derive(Clone, Debug)]
struct Member {
    workgroup: Option<Workgroup>,
    barriers_passed: u64,
    /// When it arrived at the barrier that it has yet to pass.
    arrival: Option<i64>,
    /// The latest end of its instructions.
    end: i64,
}

impl Member {
    /// Takes the wave past a barrier of its workgroup.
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

/// Cycles in which the compute units were in use.
#[derive(Clone, Copy, Debug, Default)]
struct UseSums {
    memory: i64,
    lds: i64,
    /// Those in which they held a wave with instruction records.
    occupied: i64,
    /// How many held any.
    compute_units: u64,
}

/// The result of [`ComputeUnit`].
#[derive(Debug, Default)]
pub(crate) struct SharedUse {
    barriers: BTreeMap<Pc, BarrierSums>,
    was_hurried: bool,
    sums: UseSums,
}

impl SharedUse {
    /// Fills in the fields of `waits` that are about barriers.
    pub(crate) fn complete_waits(&mut self, waits: &mut WaitReport) {
        waits.barriers = std::mem::take(&mut self.barriers);
        if self.was_hurried {
            waits.shortfalls.insert(Shortfall::Meetings);
        }
    }

    /// Fills in the fields of `delays` that are about whole compute units.
    pub(crate) fn complete_delays(&self, delays: &mut DelayReport) {
        delays.in_use.vector_memory = self.sums.memory;
        delays.in_use.lds = self.sums.lds;
        delays.compute_units = self.sums.compute_units;
        delays.compute_unit_cycles = self.sums.occupied;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ComputeUnit {
    code: Code,
    generation: Generation,
    roles: Roles,
    members: HashMap<u64, Member>,
    workgroups: Workgroups,
    barriers: Barriers,
    units: SharedUnits,
    /// When the compute unit of this stream held a wave.
    occupied: Option<Stretches>,
    sums: UseSums,
}

impl ComputeUnit {
    pub(crate) fn new(code: Code) -> Self {
        // The first stream says which generation it is.
        let generation = Generation::Gfx9;
        Self {
            roles: Roles::new(code.clone(), generation),
            code,
            generation,
            members: HashMap::new(),
            workgroups: Workgroups::default(),
            barriers: Barriers::default(),
            units: SharedUnits::default(),
            occupied: None,
            sums: UseSums::default(),
        }
    }

    /// Takes the instructions at `indices` up to the first unusual one, and returns its index.
    #[inline(always)]
    fn take_usual(&mut self, parts: PieceParts<'_>, indices: Range<usize>) -> usize {
        for (index, &site) in (indices.start..).zip(&parts.sites[indices.clone()]) {
            let Meaning { is_usual, unit, .. } = self.roles.by_site[site as usize];
            if !is_usual {
                return index;
            }
            if matches!(unit, Some(Unit::Lds | Unit::VectorMemory)) {
                let instruction = parts.instruction(index);
                if instruction.category == Category::Context {
                    return index;
                }
                self.units.add(&instruction, unit);
            }
        }
        indices.end
    }

    fn take_any(
        &mut self,
        instruction: &Instruction,
        meaning: Meaning,
        wave: &WaveInfo,
        member: &mut Member,
    ) {
        let step = Step::of(instruction, instruction.time);
        self.units.add(instruction, meaning.unit);
        match meaning.role {
            Role::Arrival => member.arrival = Some(step.time),
            Role::Signal => member.arrival = Some(step.issue()),
            Role::Barrier { is_named } => {
                let barrier = self.barriers.count(instruction.pc, step.duration.max(0).into());
                if !is_named && let Some(passage) = member.pass(wave, &step, barrier) {
                    self.barriers.add(passage);
                }
            }
            _ => {}
        }
    }

    /// Takes a wave that has ended, and had instructions.
    fn retire(&mut self, wave: &WaveInfo, member: &Member) {
        let end = if wave.complete { wave.end.max(member.end) } else { member.end };
        self.sums.compute_units += u64::from(self.occupied.is_none());
        let added = self.occupied.get_or_insert_default().add(wave.begin..end);
        self.sums.occupied = self.sums.occupied.saturating_add(added);
    }
}

impl Sink for ComputeUnit {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
        self.roles = Roles::new(self.code.clone(), stream.generation);
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.workgroups.add(dispatch);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let wave = piece.info();
        let mut member = self.members.remove(&wave.id).unwrap_or_else(|| Member {
            workgroup: self.workgroups.of(wave, &self.code, self.generation),
            barriers_passed: 0,
            arrival: None,
            end: wave.begin,
        });
        self.roles.prepare_for(piece);
        let parts = PieceParts::of(piece);
        let length = piece.instructions().len();
        let cpu = Cpu::detect();
        let mut index = 0;
        loop {
            index = cpu.run(
                #[inline(always)]
                || self.take_usual(parts, index..length),
            );
            if index == length {
                break;
            }
            let instruction = parts.instruction(index);
            let meaning = *self.roles.of(instruction.site, instruction.category, parts.pcs);
            self.take_any(&instruction, meaning, wave, &mut member);
            index += 1;
        }
        let last_ones = piece.instructions().rev().take(MAX_OVERLAPPING);
        member.end =
            last_ones.fold(member.end, |end, instruction| Step::of(&instruction, end).end());
        self.barriers.close_some(piece.horizon());
        self.units.forget_before(piece.horizon());
        if !piece.is_last() {
            self.members.insert(wave.id, member);
        } else if piece.first_index() > 0 || length > 0 {
            self.retire(wave, &member);
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
        self.workgroups.clear();
        self.occupied = None;
    }
}

impl Analysis for ComputeUnit {
    type Output = SharedUse;

    fn merge(&mut self, mut other: Self) {
        other.compact();
        self.barriers.merge(other.barriers);
        let own = &mut self.sums;
        own.memory = own.memory.saturating_add(other.sums.memory);
        own.lds = own.lds.saturating_add(other.sums.lds);
        own.occupied = own.occupied.saturating_add(other.sums.occupied);
        own.compute_units += other.sums.compute_units;
    }

    fn finish(mut self) -> SharedUse {
        self.compact();
        SharedUse {
            was_hurried: self.barriers.was_hurried,
            barriers: self.barriers.finish(),
            sums: self.sums,
        }
    }

    fn compact(&mut self) {
        self.barriers.close_all();
        let cycles = std::mem::take(&mut self.units).total();
        self.sums.memory = self.sums.memory.saturating_add(cycles.memory);
        self.sums.lds = self.sums.lds.saturating_add(cycles.lds);
        self.roles.forget();
    }
}
