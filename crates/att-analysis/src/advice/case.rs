//! All that a rule can know about a dispatch.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use crate::dataflow::{ExecutedCode, Purposes};
use crate::measures::DelaySums;
use crate::measures::LoadWait;
use crate::model::mnemonic;
use crate::{Loop, Overview, Source};
use att_stream::isa::{Access, Behaviour, Direction, Operands, Target, Unit};
use att_stream::{Code, Generation, Pc};

use super::claim::Claim;
use super::language::Language;
use super::limits::LIMITING_USE;
use super::machine::Machine;
use super::subject::{Advised, is_of_runtime};
use super::usage::UnitUse;

/// Two waves of a SIMD that leave barriers together are one meeting in two executions. Far fewer are chance.
const MIN_MEETINGS_PER_EXECUTION: f64 = 0.3;

/// Waves that take turns still meet at the same barrier before and after their loop.
const MAX_IN_STEP_TAKING_TURNS: f64 = 0.25;

/// A rule that reads the code around a wait looks into so many waits, and so many instructions around each.
const MAX_EXAMINED: usize = 64;
pub(super) const MAX_FOLLOWED: usize = 2048;

pub(super) struct Case<'a> {
    pub(super) subject: Advised<'a>,
    pub(super) overview: &'a Overview,
    pub(super) usage: &'a UnitUse,
    pub(super) language: Language,
    pub(super) machine: Machine,
    /// What the vector and scalar instructions are there for.
    pub(super) purposes: Purposes,
    /// The wave time that rules can see, which is that of the placed instructions if there are any. It is at least 1.
    pub(super) wave_cycles: f64,
    /// The bounds of the items so far, added up.
    pub(super) granted_share: f64,
    /// For each instruction, the unfilled cycles of its stalls that no item has claimed yet.
    unclaimed: BTreeMap<Pc, f64>,
    /// The instructions that are in any loop.
    pub(super) looped: HashSet<Pc>,
    /// The cycles of all vector instructions without their stalls, once a rule has asked for them.
    pub(super) vector_cycles: OnceCell<f64>,
}

/// Figures of the accesses that a wait waited for. Each counts by its part of the wait's cycles.
#[derive(Clone, Copy, Debug)]
pub(super) struct AwaitedAccesses {
    /// The costliest.
    pub(super) pc: Pc,
    /// The mean cycles from the issue to the start of the wait, and to its end.
    pub(super) distance: f64,
    pub(super) latency: f64,
    /// How many instructions those means are of, and their wait.
    instructions: usize,
    wait: Pc,
}

impl AwaitedAccesses {
    /// A sentence to follow their figures, where those are not the named instruction's alone.
    pub(super) fn averaging_note(&self, case: &Case<'_>) -> String {
        match self.instructions {
            1 => String::new(),
            count => format!(
                " That is on average, over the {count} accesses of the wait at {}.",
                case.address(self.wait)
            ),
        }
    }
}

impl<'a> Case<'a> {
    pub(super) fn new(subject: Advised<'a>, overview: &'a Overview, usage: &'a UnitUse) -> Self {
        let sites = overview.delays.sites.iter();
        let placed_cycles = overview.waves.waits.placed_cycles();
        let executed = ExecutedCode {
            code: subject.code,
            flow: &overview.flow,
            generation: overview.generation,
        };
        let mut purposes = Purposes::of(&executed.dataflow());
        if let Some(hottest) = overview.flow.hottest_loop() {
            let in_loop = purposes.within(executed, hottest);
            purposes.by_pc.extend(in_loop);
        }
        Self {
            machine: Machine::of(subject.run, overview),
            purposes,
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
            vector_cycles: OnceCell::new(),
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

    pub(super) fn text(&self, pc: Pc) -> String {
        self.code().text(pc).unwrap_or_default().0
    }

    /// Such as "`ds_read_b128` at 1b6c".
    pub(super) fn name(&self, pc: Pc) -> String {
        format!("`{}` at {}", self.mnemonic(pc), self.address(pc))
    }

    pub(super) fn executed_code(&self) -> ExecutedCode<'a> {
        ExecutedCode {
            code: self.code(),
            flow: &self.overview.flow,
            generation: self.overview.generation,
        }
    }

    pub(super) fn behaviour(&self) -> Behaviour {
        // Without a chip, gfx9 is taken for the MI300 and its forerunners, which are slower in everything.
        let older =
            Target::from_name("gfx942").filter(|_| self.overview.generation == Generation::Gfx9);
        self.overview
            .resources
            .target
            .or(older)
            .unwrap_or(self.overview.target_or_newest())
            .behaviour()
    }

    pub(super) fn is_of_runtime(&self) -> bool {
        self.code()
            .function_extent(self.subject.entry)
            .is_some_and(|function| is_of_runtime(function.name))
    }

    /// The waves that have instruction records, and at least 1.
    pub(super) fn waves(&self) -> f64 {
        self.overview.profile.waves.max(1) as f64
    }

    /// Whether the trace has the launch and the end of every wave of its engines.
    pub(super) fn has_every_wave(&self) -> bool {
        let engines = &self.overview.engines;
        !engines.is_empty() && engines.iter().flatten().all(|(_, unit)| unit.is_whole())
    }

    /// Whether any compute unit got a wave after another had ended.
    pub(super) fn has_rounds(&self) -> bool {
        self.overview.engines.iter().flatten().any(|(_, unit)| unit.waves > unit.peak_waves)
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

    /// Whether it loads from vector memory.
    pub(super) fn is_load(&self, pc: Pc) -> bool {
        self.unit(pc) == Some(Unit::VectorMemory)
            && self.access(pc).is_some_and(|access| access.direction == Direction::Load)
    }

    pub(super) fn is_load_into_lds(&self, pc: Pc) -> bool {
        self.is_load(pc) && Operands::is_load_into_lds(&self.text(pc))
    }

    pub(super) fn is_shuffle(&self, pc: Pc) -> bool {
        self.access(pc).is_some_and(|access| access.direction == Direction::Shuffle)
    }

    pub(super) fn is_barrier(&self, pc: Pc) -> bool {
        self.overview.waves.waits.barriers.contains_key(&pc)
    }

    pub(super) fn is_load_wait(&self, pc: Pc) -> bool {
        self.overview.delays.sites.get(&pc).is_some_and(|site| site.loads.is_some())
    }

    /// The executed instructions after `pc` in order of address, once round its loop if it is in one. There are at
    /// most [`MAX_FOLLOWED`].
    pub(super) fn following(&self, pc: Pc) -> impl Iterator<Item = Pc> + use<'a> {
        let later: Box<dyn Iterator<Item = &'a Pc>> = match self.loop_around(pc) {
            None => Box::new(self.overview.flow.nodes.range(pc..).map(|(pc, _)| pc).skip(1)),
            Some(Loop { body, .. }) => {
                let (before, after) = body.split_at(body.partition_point(|&other| other <= pc));
                Box::new(after.iter().chain(before))
            }
        };
        later.copied().take(MAX_FOLLOWED)
    }

    /// The same for those before it, the nearest first.
    pub(super) fn preceding(&self, pc: Pc) -> impl Iterator<Item = Pc> + use<'a> {
        let earlier: Box<dyn Iterator<Item = &'a Pc>> = match self.loop_around(pc) {
            None => Box::new(self.overview.flow.nodes.range(..pc).map(|(pc, _)| pc).rev()),
            Some(Loop { body, .. }) => {
                let (before, after) = body.split_at(body.partition_point(|&other| other < pc));
                Box::new(after.iter().chain(before).rev())
            }
        };
        earlier.copied().take(MAX_FOLLOWED)
    }

    /// The costliest waits for loads, with what is left of their cycles. There are at most [`MAX_EXAMINED`].
    pub(super) fn costly_load_waits(&self) -> Vec<Pc> {
        let claim = self.claim_all(self.load_waits().map(|(pc, _)| pc));
        claim.taken.iter().map(|&(pc, _)| pc).take(MAX_EXAMINED).collect()
    }

    /// The waits for scalar loads outside loops, in order of address and with their cycles. Those are mostly for the
    /// kernel's arguments.
    pub(super) fn argument_waits(&self) -> Vec<(Pc, i64)> {
        let mut waits = self.waits_for(|pc| self.unit(pc) == Some(Unit::ScalarMemory));
        waits.retain(|&(pc, cycles)| cycles > 0 && !self.looped.contains(&pc));
        waits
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
        self.overview.waves.all_simds().matrix_busy().filter(|&busy| busy >= LIMITING_USE)
    }

    /// Whether the path to memory is so busy that hiding latency would only make accesses queue for longer.
    pub(super) fn is_memory_path_saturated(&self) -> bool {
        self.usage.busy(Unit::VectorMemory) >= LIMITING_USE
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
        let before_barriers = self.before_barriers();
        let in_turns = claim.taken.iter().filter(|(pc, _)| before_barriers.contains(pc));
        let own_share = in_turns.map(|(_, cycles)| cycles).sum::<f64>() / self.wave_cycles;
        let at_barriers = self.claim_all(self.barriers());
        let added = own_share.min(at_barriers.share);
        let part = if added > 0.0 { added / at_barriers.share } else { 0.0 };
        claim.share += added;
        claim.taken.extend(at_barriers.taken.into_iter().map(|(pc, cycles)| (pc, part * cycles)));
        added
    }

    /// The instructions that share a loop with a barrier or, in a kernel without any loop, stand before one.
    fn before_barriers(&self) -> HashSet<Pc> {
        let flow = &self.overview.flow;
        if self.looped.is_empty() {
            let last = self.barriers().max();
            return flow.nodes.keys().copied().filter(|&pc| Some(pc) < last).collect();
        }
        let bodies = flow.loops.iter().map(|found| &found.body);
        let with_barriers = bodies.filter(|body| body.iter().any(|&pc| self.is_barrier(pc)));
        with_barriers.flatten().copied().collect()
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

    /// What the costliest wait of `claim` waited for on one unit. An item's figures are those of the wait that it names.
    pub(super) fn awaited(&self, claim: &Claim, unit: Unit) -> Option<AwaitedAccesses> {
        let wait = claim.place()?;
        let sources = self.sources(wait).iter();
        let mut sources =
            Vec::from_iter(sources.filter(|source| self.unit(source.pc) == Some(unit)));
        // Stores can share the counter of loads. They say nothing of how far ahead the loads are.
        if sources.iter().any(|source| self.is_load(source.pc)) {
            sources.retain(|source| self.is_load(source.pc));
        }
        let cycles: f64 = sources.iter().map(|source| source.cycles as f64).sum();
        let mean = |figure: fn(&Source) -> Option<f64>| {
            let weighted = sources.iter().map(|one| one.cycles as f64 * figure(one).unwrap_or(0.0));
            (weighted.sum::<f64>() / cycles.max(1.0)).round()
        };
        Some(AwaitedAccesses {
            pc: sources.iter().rev().max_by_key(|source| source.cycles)?.pc,
            distance: mean(|source| source.distance.mean()),
            latency: mean(|source| source.latency.mean()),
            instructions: sources.len(),
            wait,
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

    /// Whether earlier items have left at least half of the stalls at `pc`.
    pub(super) fn is_unexplained(&self, pc: Pc) -> bool {
        2.0 * self.claim_all([pc]).share * self.wave_cycles >= self.stalls(pc).unfilled as f64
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
