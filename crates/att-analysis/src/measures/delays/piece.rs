//! Noting when each instruction of one piece uses its unit, and which are held up. Whether other work hides those
//! delays is known only later, once the other waves of that time have come.

use std::ops::Range;

use att_records::raw::PieceParts;
use att_stream::isa::Unit;
use att_stream::tokens::bulk::Cpu;
use att_stream::{Category, Instruction, WavePiece};

use super::simd::{Delay, DelayKind, Release, SimdDelays};
use super::{ByUnit, DelayReport, MIN_GAP_CYCLES, WaveDelays};
use crate::model::{Meaning, Role, Roles, Step};

/// A shorter stall is no delay. On gfx9 even a wait with nothing to wait for takes 4 cycles.
const MIN_STALL_CYCLES: i64 = 8;

/// So many stalls are gathered before they join the others.
const BATCH: usize = 64;

/// Room for no unit and for every unit.
const UNIT_PLACES: usize = 16;

fn place_of(unit: Option<Unit>) -> usize {
    unit.map_or(UNIT_PLACES - 1, |unit| unit as usize) % UNIT_PLACES
}

#[derive(Clone, Copy, Default)]
struct UnitCycles {
    stalled: i64,
    working: i64,
}

pub(super) struct PieceDelays<'a> {
    wave_id: u64,
    wave: &'a mut WaveDelays,
    simd: &'a mut SimdDelays,
    report: &'a mut DelayReport,
    /// By [`place_of`].
    units: [UnitCycles; UNIT_PLACES],
    stalls: [Delay; BATCH],
}

impl<'a> PieceDelays<'a> {
    pub(super) fn new(
        wave_id: u64,
        wave: &'a mut WaveDelays,
        simd: &'a mut SimdDelays,
        report: &'a mut DelayReport,
    ) -> Self {
        let stalls = [Delay { start: 0, end: 0, site: 0, kind: DelayKind::Stall }; _];
        Self { wave_id, wave, simd, report, units: [UnitCycles::default(); _], stalls }
    }

    /// Takes `piece`. The wave's `end` must be the latest before it, and becomes the latest after it.
    pub(super) fn take(mut self, piece: &WavePiece<'_>, roles: &mut Roles) {
        let parts = PieceParts::of(piece);
        let length = piece.instructions().len();
        let cpu = Cpu::detect();
        let mut index = 0;
        while index < length {
            if self.wave.has_begun && self.wave.has_used_vector_unit {
                index = cpu.run(
                    #[inline(always)]
                    || self.take_usual(parts, index..length, &roles.by_site),
                );
            }
            if index < length {
                let instruction = parts.instruction(index);
                self.take_any(&instruction, roles.of(&instruction));
                index += 1;
            }
        }
        let of = |unit| self.units[place_of(Some(unit))];
        self.report.stalled += ByUnit {
            matrix: of(Unit::Matrix).stalled,
            vector: of(Unit::Vector).stalled,
            scalar: of(Unit::Scalar).stalled,
            scalar_memory: of(Unit::ScalarMemory).stalled,
            vector_memory: of(Unit::VectorMemory).stalled,
            lds: of(Unit::Lds).stalled,
        };
        self.report.in_use +=
            ByUnit { vector: of(Unit::Vector).working, scalar: of(Unit::Scalar).working, ..ByUnit::default() };
    }

    /// Does what [`take_any`](Self::take_any) does, for as long as an instruction can only stall. Returns the index of
    /// the first that it leaves.
    #[inline(always)]
    fn take_usual(&mut self, parts: PieceParts<'_>, indices: Range<usize>, meanings: &[Meaning]) -> usize {
        let mut end = self.wave.end;
        let mut count = 0;
        let last = indices.end;
        let mut instructions = parts.instructions(indices);
        let left = loop {
            let Some(instruction) = instructions.next() else { break 0 };
            let step = Step::of(&instruction, end);
            let meaning = &meanings[step.site.index()];
            let is_usual = meaning.is_ordinary || matches!(meaning.role, Role::Raise(_) | Role::Wait { .. } | Role::Pause);
            let has_gap = step.start() - end >= MIN_GAP_CYCLES;
            if !is_usual || has_gap || step.category == Category::Context || count >= BATCH {
                break instructions.len() + 1;
            }
            end = step.end();
            self.use_unit(&step, meaning.unit, meaning.matrix_cycles.into());
            // Whether it has stalled cannot be predicted, so it is written in any case.
            let stall = &mut self.stalls[count];
            stall.start = step.start();
            stall.end = step.start() + step.own_stall();
            stall.site = step.site.index() as u32;
            count += usize::from(step.own_stall() >= MIN_STALL_CYCLES);
        };
        self.wave.end = end;
        self.simd.delays.items.extend_from_slice(&self.stalls[..count]);
        last - left
    }

    #[inline(always)]
    fn use_unit(&mut self, step: &Step, unit: Option<Unit>, matrix_cycles: i64) {
        let working = i64::from(step.working_cycles());
        let sums = &mut self.units[place_of(unit)];
        sums.stalled += step.own_stall();
        sums.working += working;
        if matches!(unit, Some(Unit::Vector | Unit::Matrix)) {
            // Before gfx12 a record ends with the issue, while the matrix unit works on.
            self.simd.arithmetic.add(step.issue(), step.issue() + working.max(matrix_cycles));
        }
    }

    fn take_any(&mut self, instruction: &Instruction, meaning: Meaning) {
        let step = &Step::of(instruction, self.wave.end);
        self.wave.end = step.end();
        let is_first = !std::mem::replace(&mut self.wave.has_begun, true);
        let is_end = matches!(meaning.role, Role::End);
        if is_first {
            self.delay(DelayKind::Launch, step, step.before, step.start());
        } else if step.start() - step.before >= MIN_GAP_CYCLES && !is_end {
            self.delay(DelayKind::Gap, step, step.before, step.start());
        }
        self.use_unit(step, meaning.unit, meaning.matrix_cycles_of(step).into());
        let is_vector = meaning.unit == Some(Unit::Vector);
        if is_vector && !instruction.is_placed() {
            self.report.unplaced_vector_stalls += step.own_stall();
            self.report.unplaced_vector_use += i64::from(step.working_cycles());
        }

        if is_vector && !std::mem::replace(&mut self.wave.has_used_vector_unit, true) {
            self.delay(DelayKind::Launch, step, step.start(), step.start() + step.own_stall());
        } else if is_end {
            self.wave.ending = Some(if is_first { step.start() } else { step.before });
        } else if matches!(meaning.role, Role::Barrier { .. }) {
            self.hold(step, step.end() - step.start());
            let site = step.site.index() as u32;
            self.simd.releases.push(Release { time: step.end(), wave: self.wave_id, site });
        } else {
            self.hold(step, step.own_stall());
        }
    }

    fn hold(&mut self, step: &Step, cycles: i64) {
        if cycles >= MIN_STALL_CYCLES {
            self.delay(DelayKind::Stall, step, step.start(), step.start() + cycles);
        }
    }

    fn delay(&mut self, kind: DelayKind, step: &Step, start: i64, end: i64) {
        self.simd.delays.items.push(Delay { start, end, site: step.site.index() as u32, kind });
    }
}
