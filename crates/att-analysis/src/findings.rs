//! Ranking what costs a kernel its time. `docs/metrics.md` has the rules.

use att_stream::{Code, Pc};

use crate::effects::mnemonic;
use crate::{Limiter, Overview, TimeClass};

/// A smaller share of the time is not worth a finding.
const MIN_SHARE: f64 = 0.03;

/// A cause with this share goes before its symptoms.
const WEIGHTY_SHARE: f64 = 0.25;

/// A matrix unit or SIMD that is busier leaves little for more waves to gain.
const BUSY: f64 = 0.5;

/// A matrix unit that is busier is the limit.
const MATRIX_BOUND: f64 = 0.75;

/// Waves per SIMD that are too few to hide latency.
const FEW_WAVES: f64 = 2.0;

/// Why time is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A few waves run much longer than the others.
    Outlier,
    /// A resource leaves room for too few waves to cover each other's waits.
    Occupancy,
    /// The matrix unit is busy most of the time.
    MatrixBound,
    /// Registers are spilled to scratch memory.
    Spills,
    /// Waves spend much of their time in this way.
    Time(TimeClass),
}

impl Cause {
    /// A short name in snake case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Outlier => "outlier",
            Self::Occupancy => "occupancy",
            Self::MatrixBound => "matrix_bound",
            Self::Spills => "spills",
            Self::Time(class) => class.name(),
        }
    }
}

/// One reason for a kernel's time. The evidence is in the [`Overview`] that holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The reason.
    pub cause: Cause,
    /// The fraction of the time that it concerns. Findings can overlap.
    pub share: f64,
    /// The instruction that shows it most.
    pub pc: Option<Pc>,
}

fn costliest<'a>(each: impl Iterator<Item = (&'a Pc, i64)>) -> Option<Pc> {
    each.filter(|&(_, cycles)| cycles > 0)
        .min_by_key(|&(_, cycles)| std::cmp::Reverse(cycles))
        .map(|(&pc, _)| pc)
}

pub(crate) fn of(overview: &Overview, code: &Code) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        [outlier(overview), occupancy(overview), matrix_bound(overview), spills(overview, code)]
            .into_iter()
            .flatten()
            .chain(TimeClass::ALL.iter().filter_map(|&class| time(overview, code, class)))
            .filter(|finding| finding.share >= MIN_SHARE)
            .collect();
    let rank = |finding: &Finding| {
        let is_root = !matches!(finding.cause, Cause::Time(_)) && finding.share >= WEIGHTY_SHARE;
        finding.share
            + f64::from(u8::from(is_root))
            + f64::from(u8::from(is_root && finding.cause == Cause::Outlier))
    };
    findings.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    findings
}

fn time(overview: &Overview, code: &Code, class: TimeClass) -> Option<Finding> {
    let report = &overview.waves.waits;
    let sums = overview.profile.instructions.iter();
    let is_pause = |pc: &Pc| {
        ["s_nop", "s_sleep", "s_endpgm"].iter().any(|name| mnemonic(code, *pc).starts_with(name))
    };
    let is_wait =
        |pc: &Pc| report.waits.contains_key(pc) || report.barriers.contains_key(pc) || is_pause(pc);
    let pc = match class {
        TimeClass::Memory => {
            costliest(report.waits.iter().map(|(pc, wait)| (pc, wait.cycles - wait.lds_cycles)))
        }
        TimeClass::Lds => costliest(report.waits.iter().map(|(pc, wait)| (pc, wait.lds_cycles))),
        TimeClass::Barrier => {
            costliest(report.barriers.iter().map(|(pc, barrier)| (pc, barrier.cycles)))
        }
        TimeClass::Stalled => costliest(
            sums.filter(|(pc, sums)| sums.stall > 0 && !is_wait(pc))
                .map(|(pc, sums)| (pc, sums.stall)),
        ),
        TimeClass::OtherWait => {
            costliest(sums.filter(|(pc, _)| is_pause(pc)).map(|(pc, sums)| (pc, sums.latency)))
        }
        TimeClass::Idle => costliest(sums.map(|(pc, sums)| (pc, sums.idle))),
        TimeClass::Issuing => None,
    };
    // Issuing is the work itself. It is news only where it is most of the time.
    let share = Some(report.time.share(class))
        .filter(|&share| class != TimeClass::Issuing || share >= BUSY)?;
    Some(Finding { cause: Cause::Time(class), share, pc })
}

fn outlier(overview: &Overview) -> Option<Finding> {
    let waves = &overview.waves;
    let span = overview.residency.span_cycles;
    let longest = waves.longest.first().filter(|wave| wave.is_outlier)?;
    let excess = longest.lifetime() as f64 - waves.lifetimes.quantile(0.5)? as f64;
    let pc = longest.costliest.first().map(|&(pc, _)| pc).filter(|pc| !pc.is_null());
    Some(Finding { cause: Cause::Outlier, share: excess / span.max(longest.lifetime()) as f64, pc })
}

fn occupancy(overview: &Overview) -> Option<Finding> {
    let (possible, limiter) = overview.resources.possible?;
    let time = &overview.waves.waits.time;
    let simds = overview.waves.all_simds();
    let issuing = time[TimeClass::Issuing] as f64 / simds.occupied_cycles.max(1) as f64;
    let is_at_limit = f64::from(overview.residency.peak_per_simd) >= possible;
    let is_starved = issuing < BUSY && simds.matrix_busy().is_some_and(|busy| busy < WEIGHTY_SHARE);
    let share = [TimeClass::Memory, TimeClass::Lds, TimeClass::Barrier]
        .map(|class| time.share(class))
        .iter()
        .sum();
    (limiter != Limiter::Slots && possible <= FEW_WAVES && is_at_limit && is_starved)
        .then_some(Finding { cause: Cause::Occupancy, share, pc: None })
}

fn matrix_bound(overview: &Overview) -> Option<Finding> {
    let share = overview.waves.all_simds().matrix_busy().filter(|&busy| busy >= MATRIX_BOUND)?;
    Some(Finding { cause: Cause::MatrixBound, share, pc: None })
}

fn spills(overview: &Overview, code: &Code) -> Option<Finding> {
    overview.resources.vgpr_spills.filter(|&spills| spills > 0)?;
    let is_scratch = |pc: Pc| mnemonic(code, pc).starts_with("scratch_");
    let own = overview.profile.instructions.iter().map(|(pc, sums)| (pc, sums.latency));
    let awaited = overview
        .waves
        .waits
        .waits
        .values()
        .flat_map(|wait| &wait.sources)
        .map(|source| (&source.pc, source.cycles));
    let scratch = own.chain(awaited).filter(|&(&pc, _)| is_scratch(pc));
    let cycles: f64 = scratch.clone().map(|(_, cycles)| cycles as f64).sum();
    Some(Finding {
        cause: Cause::Spills,
        // The latencies of a wave's instructions can overlap.
        share: (cycles / overview.waves.waits.time.total().max(1) as f64).min(1.0),
        pc: costliest(scratch),
    })
}
