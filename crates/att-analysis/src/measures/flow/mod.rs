//! The control flow that waves took.

mod graph;
mod loops;

use std::collections::HashMap;
use std::ops::Range;

use att_records::raw::PieceParts;
use att_stream::{
    Category, Code, Generation, Instruction, Sink, StreamInfo, StreamSummary, Wants, WaveInfo,
    WavePiece,
};

use crate::measures::resources::SIMDS_PER_CU;
use crate::measures::site_places::SitePlaces;
use crate::measures::site_table::{Sparse, add_all};
use crate::measures::stretches::Stretches;
use crate::model::{Step, effects, is_timed_by_record, mnemonic};
use crate::{Analysis, Shortfall};
use graph::Arrivals;
pub use graph::{FlowGraph, FlowNode};
pub use loops::Loop;

/// Visits are timed at so many sites of a stream.
const MAX_TIMED_SITES: usize = 1 << 18;
const MAX_PREDECESSORS: usize = 64;
const MAX_CALL_DEPTH: usize = 256;

/// The size of every instruction that calls a function.
const CALL_BYTES: i64 = 4;

/// As a site, it stands for the start of a wave or of a function, and for a gap in what is known.
const NOWHERE: u32 = 0;
const UNSEEN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Transfer {
    #[default]
    None,
    Call,
    /// A return, or a long jump.
    Indirect,
}

/// What every execution of a site touches.
#[derive(Clone, Copy, Debug, Default)]
struct Hot {
    executions: u64,
    cycles: i64,
    cycles_before: i64,
    /// The site from which it was first reached. Such arrivals need no further account.
    usual: u32,
    /// The same, unless it is a call, a return or timed by its records.
    plain_from: u32,
    matrix_cycles: u16,
    transfer: Transfer,
    is_timed_by_record: bool,
}

/// The rest of what is known about a site.
#[derive(Clone, Debug, Default)]
struct Cold {
    /// The waves that executed it, and their lifetimes.
    waves: u64,
    wave_cycles: i64,
    junction: Sparse<Junction>,
}

/// What is known of a site at which waves do more than fall through.
#[derive(Clone, Debug, Default)]
struct Junction {
    node: FlowNode,
    /// The ways in, by the site that they come from.
    ways: Vec<(u32, Arrivals)>,
    /// For each SIMD, when a wave was on its way from here back to here.
    rounds: Vec<Stretches>,
}

/// The last time that a site was executed.
#[derive(Clone, Copy, Debug, Default)]
struct Visit {
    /// The [`WavePlace::stamp`] of the wave.
    stamp: u32,
    /// The wave's [`WavePlace::matrix_cycles`] before it.
    matrix_cycles: u32,
    time: i64,
}

/// A wave's place.
#[derive(Clone, Debug, Default)]
struct WavePlace {
    /// Tells this wave's visits from those of earlier waves. It is never 0.
    stamp: u32,
    /// Its launch, moved on by the time for which it had no place.
    begin: i64,
    /// Whether its latest instruction has no place.
    is_lost: bool,
    simd: usize,
    site: u32,
    time: i64,
    /// Those of all its instructions so far. Only differences matter, so it may wrap.
    matrix_cycles: u32,
    /// Whether it leaves `site` by more than falling through.
    has_jumped: bool,
    /// By site. The vector passes from wave to wave, so that none has to clear it.
    visits: Vec<Visit>,
    visited: Vec<u32>,
    /// The site of each open call, and when its callee began.
    calls: Vec<(u32, i64)>,
}

impl WavePlace {
    /// A walker for `wave` that takes over the vectors of `self`.
    fn restart(self, wave: &WaveInfo) -> Self {
        Self {
            stamp: (wave.id % u64::from(u32::MAX)) as u32 + 1,
            begin: wave.begin,
            simd: usize::from(wave.simd) % SIMDS_PER_CU as usize,
            site: NOWHERE,
            time: wave.begin,
            has_jumped: true,
            is_lost: false,
            ..self
        }
    }
}

/// Does what [`Flow::step`] does for the instructions at `indices`, for as long as they are reached in their usual
/// way and do not jump. Returns the index of the first other one.
///
/// That is nearly all of them. A loop of their own makes no call, so its state stays in registers.
#[inline(never)]
fn fall_through(
    hot: &mut [Hot],
    walker: &mut WavePlace,
    parts: PieceParts<'_>,
    indices: Range<usize>,
) -> usize {
    let WavePlace { stamp, begin, mut matrix_cycles, .. } = *walker;
    let timed_sites = walker.visits.len().min(hot.len());
    let visits = &mut walker.visits[..timed_sites];
    let hot = &mut hot[..timed_sites];
    let mut from = walker.site as usize;
    let mut since = walker.time;
    let last = indices.end;
    let mut records = parts.timings[indices.clone()].iter().zip(&parts.sites[indices]);
    if from >= timed_sites {
        return last - records.len();
    }
    let left = loop {
        let Some((timing, &site)) = records.next() else { break 0 };
        let site = site as usize;
        let time = timing.time;
        let is_step = !timing.is(Category::Jump) && !timing.is(Category::Context);
        let Some(own) = hot.get_mut(site).filter(|own| own.plain_from as usize == from && is_step)
        else {
            break records.len() + 1;
        };
        own.executions += 1;
        if std::mem::replace(&mut visits[site], Visit { stamp, matrix_cycles, time }).stamp != stamp
        {
            own.cycles_before += time - begin;
            walker.visited.push(site as u32);
        }
        matrix_cycles = matrix_cycles.wrapping_add(own.matrix_cycles.into());
        hot[from].cycles += time - since;
        from = site;
        since = time;
    };
    walker.site = from as u32;
    walker.time = since;
    walker.matrix_cycles = matrix_cycles;
    last - left
}

/// Follows every wave, and gives the [`FlowGraph`] of what was executed.
#[derive(Clone, Debug)]
pub struct Flow {
    code: Code,
    generation: Generation,
    /// These three are by site.
    places: SitePlaces,
    hot: Vec<Hot>,
    cold: Vec<Cold>,
    walkers: HashMap<u64, WavePlace>,
    spare: Vec<WavePlace>,
    graph: FlowGraph,
}

impl Flow {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            code,
            generation: Generation::Gfx9,
            places: SitePlaces::default(),
            hot: Vec::new(),
            cold: Vec::new(),
            walkers: HashMap::new(),
            spare: Vec::new(),
            graph: FlowGraph::default(),
        }
    }

    fn walk(&mut self, piece: &WavePiece<'_>, walker: &mut WavePlace) {
        let parts = PieceParts::of(piece);
        let length = piece.instructions().len();
        let mut index = 0;
        while index < length {
            if !walker.has_jumped && !walker.is_lost {
                index = fall_through(&mut self.hot, walker, parts, index..length);
            }
            if index < length {
                self.step(&parts.instruction(index), walker);
                index += 1;
            }
        }
    }

    /// Moves the wave on to `instruction`.
    #[inline]
    fn step(&mut self, instruction: &Instruction, walker: &mut WavePlace) {
        let Instruction { time, category, .. } = *instruction;
        let site = instruction.site.index();
        // A trap is no step, and nor is the second record of a gfx9 barrier.
        if category == Category::Context || site as u32 == walker.site && !walker.has_jumped {
            return;
        }
        if walker.has_jumped || self.hot[site].usual != walker.site {
            self.arrive(instruction, walker);
        }
        self.hot[walker.site as usize].cycles += time - walker.time;
        // The launch of a wave that begins without a place is not seen either.
        if walker.is_lost || !instruction.is_placed() && walker.visited.is_empty() {
            walker.begin += time - walker.time;
        }
        walker.is_lost = !instruction.is_placed();
        if category == Category::Jump {
            self.cold[site].junction.get().node.taken += 1;
        }
        let hot = &mut self.hot[site];
        hot.executions += 1;
        let WavePlace { stamp, matrix_cycles, .. } = *walker;
        if let Some(visit) = walker.visits.get_mut(site)
            && std::mem::replace(visit, Visit { stamp, matrix_cycles, time }).stamp != stamp
        {
            hot.cycles_before += time - walker.begin;
            walker.visited.push(site as u32);
        }
        walker.site = site as u32;
        walker.time = time;
        let mut own_cycles = hot.matrix_cycles.into();
        if hot.is_timed_by_record {
            own_cycles = Step::of(instruction, time).working_cycles();
            let node = &mut self.cold[site].junction.get().node;
            *node.recorded_matrix_cycles.get_or_insert(0) += u64::from(own_cycles);
        }
        walker.matrix_cycles = matrix_cycles.wrapping_add(own_cycles);
        walker.has_jumped = category == Category::Jump || hot.transfer != Transfer::None;
    }

    /// Accounts for an arrival by a jump, or from another site than the usual one.
    fn arrive(&mut self, instruction: &Instruction, walker: &mut WavePlace) {
        let site = instruction.site.index();
        let from = self.predecessor(instruction, walker);
        if self.hot[site].usual == UNSEEN {
            self.learn(instruction, from);
        }
        let visit = walker.visits.get(site).filter(|visit| visit.stamp == walker.stamp);
        let is_usual = from == self.hot[site].usual;
        if is_usual && visit.is_none() {
            return;
        }
        let Junction { ways, rounds, .. } = self.cold[site].junction.get();
        let known = ways.iter().position(|&(own, _)| own == from);
        if known.is_none() && ways.len() < MAX_PREDECESSORS {
            ways.push((from, Arrivals::default()));
        } else if known.is_none() && instruction.is_placed() {
            self.graph.shortfalls.insert(Shortfall::WaysIn);
        }
        let last = ways.len() - 1;
        let (_, arrivals) = &mut ways[known.unwrap_or(last)];
        arrivals.count += 1;

        let Some(visit) = visit else { return };
        let returns = arrivals.returns.get();
        returns.periods.add(instruction.time - visit.time);
        // A loop is first reached from outside, so the usual way is not one that goes round it.
        if !is_usual {
            rounds.resize_with(SIMDS_PER_CU as usize, Stretches::default);
            returns.simd_cycles += rounds[walker.simd].add(visit.time..instruction.time);
            returns.matrix_cycles +=
                u64::from(walker.matrix_cycles.wrapping_sub(visit.matrix_cycles));
        }
    }

    /// Looks up the instruction of a site that is reached for the first time.
    #[cold]
    fn learn(&mut self, instruction: &Instruction, from: u32) {
        // What has no place is never reached in a usual way, so it never falls through.
        if !instruction.is_placed() {
            return;
        }
        let hot = &mut self.hot[instruction.site.index()];
        hot.usual = from;
        if instruction.category == Category::Salu {
            hot.transfer = match &*mnemonic(&self.code, instruction.pc) {
                "s_swappc_b64" | "s_swap_pc_i64" | "s_call_b64" | "s_call_i64" => Transfer::Call,
                "s_setpc_b64" | "s_set_pc_i64" => Transfer::Indirect,
                _ => Transfer::None,
            };
        } else if instruction.category == Category::Valu {
            let found = effects(&self.code, instruction.pc, self.generation);
            hot.matrix_cycles = found.matrix_cycles.unwrap_or(0) as u16;
            hot.is_timed_by_record = is_timed_by_record(&found, self.generation);
        }
        if hot.transfer == Transfer::None && !hot.is_timed_by_record {
            hot.plain_from = from;
        }
    }

    /// A call is followed by its return address, so that a function with two callers makes no cycle.
    fn predecessor(&mut self, instruction: &Instruction, walker: &mut WavePlace) -> u32 {
        match self.hot[walker.site as usize].transfer {
            Transfer::None => walker.site,
            Transfer::Call => {
                if walker.calls.len() > MAX_CALL_DEPTH {
                    walker.calls.remove(0);
                    self.graph.shortfalls.insert(Shortfall::OpenCalls);
                }
                walker.calls.push((walker.site, instruction.time));
                NOWHERE
            }
            Transfer::Indirect => {
                let returns_here = |&mut (call, _): &mut (u32, i64)| {
                    instruction.pc == self.places.of(call as usize).offset(CALL_BYTES)
                };
                let Some((call, began)) = walker.calls.pop_if(returns_here) else {
                    return walker.site;
                };
                let node = &mut self.cold[call as usize].junction.get().node;
                node.callee_cycles += instruction.time - began;
                call
            }
        }
    }

    fn retire(&mut self, wave: &WaveInfo, mut walker: WavePlace) {
        let end = wave.end.max(walker.time);
        let lifetime = if walker.is_lost { walker.time } else { end } - walker.begin;
        if !walker.visited.is_empty() {
            self.hot[walker.site as usize].cycles += end - walker.time;
            self.graph.waves += 1;
            self.graph.cycles = self.graph.cycles.saturating_add(end - wave.begin);
            self.graph.placed_cycles = self.graph.placed_cycles.saturating_add(lifetime);
        }
        for site in walker.visited.drain(..) {
            let cold = &mut self.cold[site as usize];
            cold.waves += 1;
            cold.wave_cycles += lifetime;
        }
        walker.calls.clear();
        self.spare.push(walker);
    }
}

impl Sink for Flow {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.generation = stream.generation;
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let sites = self.places.add_those_of(piece);
        self.hot.resize(sites, Hot { usual: UNSEEN, plain_from: UNSEEN, ..Hot::default() });
        self.cold.resize_with(sites, Cold::default);
        let wave = piece.info();
        let known = self.walkers.remove(&wave.id);
        let mut walker =
            known.unwrap_or_else(|| self.spare.pop().unwrap_or_default().restart(wave));
        walker.visits.resize(sites.min(MAX_TIMED_SITES), Visit::default());
        self.walk(piece, &mut walker);
        if piece.is_last() {
            self.retire(wave, walker);
        } else {
            self.walkers.insert(wave.id, walker);
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
    }
}

impl Analysis for Flow {
    type Output = FlowGraph;

    fn merge(&mut self, mut other: Self) {
        other.compact();
        self.graph.merge(other.graph);
    }

    fn finish(mut self) -> FlowGraph {
        self.compact();
        self.graph.loops = loops::find(&self.graph, &self.code, self.generation);
        if self.graph.loops.iter().any(|found| found.depth == loops::MAX_DEPTH) {
            self.graph.shortfalls.insert(Shortfall::LoopDepth);
        }
        self.graph
    }

    fn compact(&mut self) {
        let places = std::mem::take(&mut self.places);
        let hot = std::mem::take(&mut self.hot);
        let mut cold = std::mem::take(&mut self.cold);
        self.spare = Vec::new();
        if places.len() > MAX_TIMED_SITES {
            self.graph.shortfalls.insert(Shortfall::TimedSites);
        }
        let executed = places.in_order().filter(|&site| hot[site].executions > 0);
        let nodes = executed.map(|site| {
            (places.of(site), node_of(hot[site], std::mem::take(&mut cold[site]), &places))
        });
        add_all(&mut self.graph.nodes, nodes, FlowNode::merge);
    }
}

fn node_of(hot: Hot, cold: Cold, places: &SitePlaces) -> FlowNode {
    let Hot { executions, cycles, cycles_before, usual, .. } = hot;
    let Cold { waves, wave_cycles, junction } = cold;
    let Junction { node, ways, .. } = junction.into_inner();
    let mut node = FlowNode { executions, cycles, cycles_before, waves, wave_cycles, ..node };
    let counted: u64 = ways.iter().map(|(_, arrivals)| arrivals.count).sum();
    let fell_through = Arrivals { count: executions - counted, ..Arrivals::default() };
    for (from, arrivals) in ways.into_iter().chain([(usual, fell_through)]) {
        node.arrive(places.of(from as usize), arrivals);
    }
    node
}
