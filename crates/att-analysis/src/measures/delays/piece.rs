//! Noting when each instruction of one piece uses its unit, and which are held up. Whether other work hides those
//! delays is known only later, once the other waves of that time have come.

use att_stream::Site;
use att_stream::isa::Unit;

use super::simd::{Delay, DelayKind, Release, SimdDelays};
use super::{ByUnit, DelayReport, MIN_GAP_CYCLES, SiteSums, WaveDelays};
use crate::model::{BATCH, Executed, Follower, Meaning, Role, Step, Walker};

const _: () = assert!(MIN_GAP_CYCLES >= Walker::NOTABLE_CYCLES);

/// A shorter stall is no delay. On gfx9 even a wait with nothing to wait for takes 4 cycles.
const MIN_STALL_CYCLES: i64 = 8;

/// The cycles of some instructions of one unit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UnitCycles {
    unit: Option<Unit>,
    stalled: i64,
    working: i64,
}

impl UnitCycles {
    #[inline(always)]
    fn add(&mut self, step: &Step, unit: Option<Unit>) {
        self.unit = unit;
        self.stalled += step.own_stall();
        self.working += i64::from(step.working_cycles());
    }

    pub(super) fn add_to(self, report: &mut DelayReport) {
        let Some(unit) = self.unit else { return };
        report.stalled += ByUnit::of(unit, self.stalled);
        // The others are held for longer than their records last, or are shared among SIMDs.
        if matches!(unit, Unit::Vector | Unit::Scalar) {
            report.in_use += ByUnit::of(unit, self.working);
        }
    }
}

pub(super) struct PieceDelays<'a> {
    wave_id: u64,
    wave: &'a mut WaveDelays,
    sites: &'a mut SiteSums,
    simd: &'a mut SimdDelays,
    report: &'a mut DelayReport,
    /// Those of the usual executions, by site. Adding to the same sums at each instruction would hold the processor up.
    unit_cycles: &'a mut [UnitCycles],
    /// Those of the usual instructions of this batch.
    stalls: [Delay; BATCH],
    stall_count: usize,
}

impl Follower for PieceDelays<'_> {
    fn wants_each(&self) -> bool {
        !self.wave.has_begun || !self.wave.has_used_vector_unit
    }

    #[inline(always)]
    fn usual(&mut self, step: &Step, meaning: &Meaning) {
        // Whether it has stalled cannot be predicted, so it is written in any case.
        let stall = &mut self.stalls[self.stall_count % BATCH];
        stall.start = step.start();
        stall.end = step.start() + step.own_stall();
        stall.site = step.site.index() as u32;
        self.stall_count += usize::from(step.own_stall() >= MIN_STALL_CYCLES);
        self.unit_cycles[step.site.index()].add(step, meaning.unit);
        self.use_unit(step, meaning.unit, meaning.matrix_cycles.into());
    }

    #[inline(always)]
    fn notable(&mut self, executed: &Executed<'_>, was_usual: bool) {
        self.wave.follow_loads(executed, self.sites);
        if !was_usual {
            self.take_unusual(&executed.step, executed.meaning);
        }
    }

    fn end_batch(&mut self) {
        let count = std::mem::take(&mut self.stall_count);
        self.simd.delays.items.extend_from_slice(&self.stalls[..count]);
    }
}

impl<'a> PieceDelays<'a> {
    pub(super) fn new(
        wave_id: u64,
        wave: &'a mut WaveDelays,
        sites: &'a mut SiteSums,
        unit_cycles: &'a mut [UnitCycles],
        simd: &'a mut SimdDelays,
        report: &'a mut DelayReport,
    ) -> Self {
        let stalls = [Delay { start: 0, end: 0, site: 0, kind: DelayKind::Stall }; _];
        Self { wave_id, wave, sites, simd, report, unit_cycles, stalls, stall_count: 0 }
    }

    #[inline(always)]
    fn use_unit(&mut self, step: &Step, unit: Option<Unit>, matrix_cycles: i64) {
        let working = i64::from(step.working_cycles());
        if matches!(unit, Some(Unit::Vector | Unit::Matrix)) {
            // Before gfx12 a record ends with the issue, while the matrix unit works on.
            self.simd.arithmetic.add(step.issue(), step.issue() + working.max(matrix_cycles));
        }
    }

    #[inline(never)]
    fn take_unusual(&mut self, step: &Step, meaning: Meaning) {
        let is_first = !std::mem::replace(&mut self.wave.has_begun, true);
        let is_end = matches!(meaning.role, Role::End);
        if is_first {
            self.delay(DelayKind::Launch, step, step.before, step.start());
        } else if step.start() - step.before >= MIN_GAP_CYCLES && !is_end {
            self.delay(DelayKind::Gap, step, step.before, step.start());
        }
        self.use_unit(step, meaning.unit, meaning.matrix_cycles_of(step).into());
        let mut cycles = UnitCycles::default();
        cycles.add(step, meaning.unit);
        cycles.add_to(self.report);
        let is_vector = meaning.unit == Some(Unit::Vector);
        if is_vector && step.site == Site::UNPLACED {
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
