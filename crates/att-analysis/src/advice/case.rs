//! All that a rule can know about a dispatch.

use std::collections::{BTreeMap, HashSet};

use crate::measures::DelaySums;
use crate::measures::LoadWait;
use crate::model::mnemonic;
use crate::{Loop, Overview, Source};
use att_stream::isa::Access;
use att_stream::isa::Unit;
use att_stream::{Code, Pc};

use super::claim::Claim;
use super::language::Language;
use super::subject::Advised;
use super::usage::UnitUse;

/// Two waves of a SIMD that leave barriers together are one meeting in two executions. Far fewer are chance.
const MIN_MEETINGS_PER_EXECUTION: f64 = 0.3;

/// Waves that take turns still meet at the same barrier before and after their loop.
const MAX_IN_STEP_TAKING_TURNS: f64 = 0.25;

/// A matrix unit that is busier is the limit.
const MATRIX_BOUND: f64 = 0.75;

pub(super) struct Case<'a> {
    pub(super) subject: Advised<'a>,
    pub(super) overview: &'a Overview,
    pub(super) usage: &'a UnitUse,
    pub(super) language: Language,
    /// The wave time that rules can see, which is that of the placed instructions if there are any. It is at least 1.
    pub(super) wave_cycles: f64,
    /// The bounds of the items so far, added up.
    pub(super) granted_share: f64,
    /// For each instruction, the unfilled cycles of its stalls that no item has claimed yet.
    unclaimed: BTreeMap<Pc, f64>,
    /// The instructions that are in any loop.
    pub(super) looped: HashSet<Pc>,
}

/// Figures of the accesses that some waits waited for. Each counts by its part of the waits' cycles.
#[derive(Clone, Copy, Debug)]
pub(super) struct AwaitedAccesses {
    /// The costliest.
    pub(super) pc: Pc,
    /// The mean cycles from the issue to the start of the wait, and to its end.
    pub(super) distance: f64,
    pub(super) latency: f64,
}

impl<'a> Case<'a> {
    pub(super) fn new(subject: Advised<'a>, overview: &'a Overview, usage: &'a UnitUse) -> Self {
        let sites = overview.delays.sites.iter();
        let placed_cycles = overview.waves.waits.placed_cycles();
        Self {
            subject,
            overview,
            usage,
            language: Language::of(subject, overview.flow.nodes.keys().copied()),
            wave_cycles: if placed_cycles > 0 {
                placed_cycles
            } else {
                overview.waves.waits.time.total().max(1)
            } as f64,
            granted_share: 0.0,
            looped: overview.flow.loops.iter().flat_map(|found| &found.body).copied().collect(),
            unclaimed: sites.map(|(&pc, site)| (pc, site.stalls.unfilled as f64)).collect(),
        }
    }

    pub(super) fn code(&self) -> &'a Code {
        self.subject.code
    }

    /// Such as `gfx942`.
    pub(super) fn chip(&self) -> Option<&'static str> {
        self.overview.resources.target.map(|target| target.name())
    }

    pub(super) fn mnemonic(&self, pc: Pc) -> String {
        mnemonic(self.code(), pc).into_owned()
    }

    pub(super) fn address(&self, pc: Pc) -> String {
        crate::words::address(pc, self.subject.entry.code_object)
    }

    pub(super) fn unit(&self, pc: Pc) -> Option<Unit> {
        self.usage.executed.get(&pc)?.unit
    }

    pub(super) fn access(&self, pc: Pc) -> Option<Access> {
        self.usage.executed.get(&pc)?.access
    }

    pub(super) fn executions(&self, pc: Pc) -> f64 {
        self.usage.executed.get(&pc).map_or(0.0, |executed| executed.executions as f64)
    }

    /// The executed instructions of one unit.
    pub(super) fn of_unit(&self, unit: Unit) -> impl Iterator<Item = Pc> + Clone + use<'a> {
        let executed = self.usage.executed.iter();
        executed.filter(move |(_, executed)| executed.unit == Some(unit)).map(|(&pc, _)| pc)
    }

    pub(super) fn stalls(&self, pc: Pc) -> DelaySums {
        self.overview.delays.sites.get(&pc).map(|site| site.stalls).unwrap_or_default()
    }

    /// The share of wave time that these instructions stall, hidden or not.
    pub(super) fn stall_share(&self, pcs: impl Iterator<Item = Pc>) -> f64 {
        pcs.map(|pc| self.stalls(pc).cycles as f64).sum::<f64>() / self.wave_cycles
    }

    /// How much of the time the matrix unit is busy, if it is what limits the kernel.
    pub(super) fn matrix_bound_share(&self) -> Option<f64> {
        self.overview.waves.all_simds().matrix_busy().filter(|&busy| busy >= MATRIX_BOUND)
    }

    pub(super) fn loop_around(&self, pc: Pc) -> Option<&'a Loop> {
        let around =
            self.overview.flow.loops.iter().filter(|one| one.body.binary_search(&pc).is_ok());
        around.max_by_key(|one| one.depth)
    }

    /// The waits for loads from vector memory.
    pub(super) fn load_waits(&self) -> impl Iterator<Item = (Pc, &'a LoadWait)> + Clone + use<'a> {
        let sites = self.overview.delays.sites.iter();
        sites.filter_map(|(&pc, site)| Some((pc, site.loads.as_deref()?)))
    }

    /// Those of them that come again and again: the ones in loops, or all if the kernel is unrolled. A wait
    /// before or after the main loop has no next step to load for.
    pub(super) fn recurring_load_waits(&self) -> Vec<(Pc, &'a LoadWait)> {
        let looped = Vec::from_iter(self.load_waits().filter(|(pc, _)| self.looped.contains(pc)));
        if looped.is_empty() { self.load_waits().collect() } else { looped }
    }

    pub(super) fn barriers(&self) -> impl Iterator<Item = Pc> + Clone + use<'a> {
        self.overview.waves.waits.barriers.keys().copied()
    }

    /// Of the times that two waves of a SIMD left barriers together, the share at which it was the same
    /// barrier. `None` if they hardly ever did.
    pub(super) fn in_step_share(&self) -> Option<f64> {
        let sites = self.barriers().filter_map(|pc| self.overview.delays.sites.get(&pc));
        let meetings: f64 = sites.clone().map(|site| site.meetings as f64).sum();
        let in_step: f64 = sites.map(|site| site.meetings_in_step as f64).sum();
        let executions: f64 = self.barriers().map(|pc| self.executions(pc)).sum();
        (meetings > MIN_MEETINGS_PER_EXECUTION * executions).then(|| in_step / meetings)
    }

    /// Whether the waves of a SIMD work in opposite phases between barriers (ping-pong).
    pub(super) fn takes_turns(&self) -> bool {
        self.in_step_share().is_some_and(|share| share <= MAX_IN_STEP_TAKING_TURNS)
    }

    /// Where waves take turns, a delay of one keeps its partner at a barrier for as long. This adds those
    /// cycles to `claim`, as far as there are any left, and returns their share.
    pub(super) fn add_partners(&self, claim: &mut Claim) -> f64 {
        let barriers = &self.overview.waves.waits.barriers;
        if !self.takes_turns() || claim.taken.iter().any(|(pc, _)| barriers.contains_key(pc)) {
            return 0.0;
        }
        let in_turns = claim.taken.iter().filter(|(pc, _)| self.is_recurring(*pc));
        let own_share = in_turns.map(|(_, cycles)| cycles).sum::<f64>() / self.wave_cycles;
        let at_barriers = self.claim_all(self.barriers());
        let added = own_share.min(at_barriers.share);
        let part = if added > 0.0 { added / at_barriers.share } else { 0.0 };
        claim.share += added;
        claim.taken.extend(at_barriers.taken.into_iter().map(|(pc, cycles)| (pc, part * cycles)));
        added
    }

    /// Whether an instruction is in a loop. Without any loop, the kernel is taken to be an unrolled one.
    pub(super) fn is_recurring(&self, pc: Pc) -> bool {
        self.looped.is_empty() || self.looped.contains(&pc)
    }

    /// The accesses that the wait at `pc` waited for.
    pub(super) fn sources(&self, pc: Pc) -> &'a [Source] {
        self.overview.waves.waits.waits.get(&pc).map_or(&[], |wait| &wait.sources)
    }

    /// Each wait, with the cycles that it spent on the accesses that `is_meant`.
    pub(super) fn waits_for(&self, is_meant: impl Fn(Pc) -> bool) -> Vec<(Pc, i64)> {
        let cycles_of = |pc: Pc| {
            let meant = self.sources(pc).iter().filter(|source| is_meant(source.pc));
            (pc, meant.fold(0_i64, |sum, source| sum.saturating_add(source.cycles)))
        };
        self.overview.waves.waits.waits.keys().copied().map(cycles_of).collect()
    }

    /// What the waits of `claim` waited for on one unit.
    pub(super) fn awaited(&self, claim: &Claim, unit: Unit) -> Option<AwaitedAccesses> {
        let sources = claim.places.iter().flat_map(|&pc| self.sources(pc));
        let sources = Vec::from_iter(sources.filter(|source| self.unit(source.pc) == Some(unit)));
        let cycles: f64 = sources.iter().map(|source| source.cycles as f64).sum();
        let mean = |figure: fn(&Source) -> Option<f64>| {
            let weighted = sources.iter().map(|one| one.cycles as f64 * figure(one).unwrap_or(0.0));
            (weighted.sum::<f64>() / cycles.max(1.0)).round()
        };
        Some(AwaitedAccesses {
            pc: sources.iter().rev().max_by_key(|source| source.cycles)?.pc,
            distance: mean(|source| source.distance.mean()),
            latency: mean(|source| source.latency.mean()),
        })
    }

    /// A claim to so many of each instruction's stall cycles, as far as they are unfilled and unclaimed.
    pub(super) fn claim(&self, stalls: impl IntoIterator<Item = (Pc, i64)>) -> Claim {
        let amount = |(pc, cycles): (Pc, i64)| {
            let all = self.stalls(pc);
            let unfilled = cycles as f64 * all.unfilled as f64 / all.cycles.max(1) as f64;
            (pc, unfilled.min(self.unclaimed.get(&pc).copied().unwrap_or(0.0)))
        };
        Claim::of(stalls.into_iter().map(amount), self.wave_cycles)
    }

    /// A claim to all that is left of the stalls of these instructions.
    pub(super) fn claim_all(&self, pcs: impl IntoIterator<Item = Pc>) -> Claim {
        self.claim(pcs.into_iter().map(|pc| (pc, self.stalls(pc).cycles)))
    }

    /// Takes the cycles of an item that is given.
    pub(super) fn grant(&mut self, claim: &Claim, bound: f64) {
        self.granted_share += bound;
        for (pc, cycles) in &claim.taken {
            if let Some(left) = self.unclaimed.get_mut(pc) {
                *left = (*left - cycles).max(0.0);
            }
        }
    }

    /// The share of the waves' work that runs while a load is in flight for which they then wait. Making
    /// that work faster only makes the wait longer.
    pub(super) fn covered_share(&self) -> f64 {
        let covered: f64 = self.load_waits().map(|(_, wait)| wait.covered_cycles as f64).sum();
        let working = 1.0 - self.stall_share(self.load_waits().map(|(pc, _)| pc));
        (covered / (working * self.wave_cycles).max(1.0)).min(1.0)
    }

    /// The mean number of traced waves that a SIMD held while it held any.
    pub(super) fn waves_per_simd(&self) -> f64 {
        let simds = self.overview.waves.all_simds();
        simds.wave_cycles as f64 / simds.occupied_cycles.max(1) as f64
    }
}
