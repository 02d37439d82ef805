//! The control flow that waves took.

mod graph;
mod loops;

use std::collections::HashMap;

use att_decoder::{
    Category, Code, Generation, Instruction, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

use crate::effects::mnemonic;
use crate::{Analysis, Distribution};
use graph::Arrivals;
pub use graph::{FlowGraph, FlowNode};
pub use loops::Loop;

/// Visits are timed at so many sites of a stream.
const MAX_TIMED_SITES: usize = 1 << 18;
const MAX_PREDECESSORS: usize = 64;
const MAX_CALL_DEPTH: usize = 256;

/// Stands for the start of a wave or of a function, and for a gap in what is known.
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

/// What is counted at every execution.
#[derive(Clone, Copy, Debug, Default)]
struct Hot {
    executions: u64,
    cycles: i64,
    cycles_before: i64,
    /// The site from which it was first reached. Such arrivals need no further account.
    usual: u32,
    transfer: Transfer,
}

/// A wave's place.
#[derive(Clone, Debug, Default)]
struct Walker {
    site: u32,
    time: i64,
    /// Whether it leaves there by more than falling through.
    has_jumped: bool,
    /// For each site, which wave was there last and when. The vector passes from wave to wave.
    visits: Vec<(u64, i64)>,
    visited: Vec<u32>,
    /// The site of each open call, and when its callee began.
    calls: Vec<(u32, i64)>,
}

/// Does what [`Flow::walk`] does, for as long as instructions are reached in their usual way and do
/// not jump. Returns the first other one.
#[inline(never)]
fn fall_through(
    hot: &mut [Hot],
    walker: &mut Walker,
    instructions: &mut (impl Iterator<Item = Instruction> + Clone),
    (stamp, begin): (u64, i64),
) -> Option<Instruction> {
    let visits = &mut walker.visits[..];
    let (mut from, mut since, mut rest) = (walker.site, walker.time, instructions.clone());
    while let Some(Instruction { site, time, category, .. }) = rest.clone().next()
        && let Some((own, visit)) = hot.get_mut(site.index()).zip(visits.get_mut(site.index()))
        && own.usual == from
        && own.transfer == Transfer::None
        && category != Category::Jump
    {
        own.executions += 1;
        if std::mem::replace(visit, (stamp, time)).0 != stamp {
            own.cycles_before += time - begin;
            walker.visited.push(site.index() as u32);
        }
        hot[from as usize].cycles += time - since;
        (from, since) = (site.index() as u32, time);
        rest.next();
    }
    (walker.site, walker.time, *instructions) = (from, since, rest);
    instructions.next()
}

/// Follows every wave, and gives the [`FlowGraph`] of what was executed.
#[derive(Clone, Debug)]
pub struct Flow {
    code: Code,
    generation: Generation,
    pcs: Vec<Pc>,
    hot: Vec<Hot>,
    /// The rest, with the other ways in by their site.
    cold: Vec<(FlowNode, Vec<(u32, Arrivals)>)>,
    walkers: HashMap<u64, Walker>,
    spare: Vec<Walker>,
    graph: FlowGraph,
}

impl Flow {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        let (pcs, hot, cold, walkers, spare, graph) = Default::default();
        Self { code, generation: Generation::Gfx9, pcs, hot, cold, walkers, spare, graph }
    }

    fn walk(&mut self, piece: &WavePiece<'_>, walker: &mut Walker) {
        let (stamp, begin) = (piece.info().id + 1, piece.info().begin);
        let mut instructions = piece.instructions();
        loop {
            let next = match walker.has_jumped {
                true => instructions.next(),
                false => fall_through(&mut self.hot, walker, &mut instructions, (stamp, begin)),
            };
            let Some(i) = next else { return };
            let site = i.site.index();
            if walker.has_jumped || self.hot[site].usual != walker.site {
                // A trap is no step, and nor is the second record of a gfx9 barrier.
                if i.category == Category::Context
                    || site as u32 == walker.site && !walker.has_jumped
                {
                    continue;
                }
                let visit = walker.visits.get(site).filter(|visit| visit.0 == stamp);
                self.arrive(&i, walker, visit.map(|visit| i.time - visit.1));
            }
            self.hot[walker.site as usize].cycles += i.time - walker.time;
            let hot = &mut self.hot[site];
            hot.executions += 1;
            (walker.site, walker.time) = (site as u32, i.time);
            walker.has_jumped = i.category == Category::Jump || hot.transfer != Transfer::None;
            self.cold[site].0.taken += u64::from(i.category == Category::Jump);
            if let Some(visit) = walker.visits.get_mut(site)
                && std::mem::replace(visit, (stamp, i.time)).0 != stamp
            {
                hot.cycles_before += i.time - begin;
                walker.visited.push(site as u32);
            }
        }
    }

    /// Accounts for an arrival that is not the usual one.
    fn arrive(&mut self, instruction: &Instruction, walker: &mut Walker, period: Option<i64>) {
        let (site, from) = (instruction.site.index(), self.predecessor(instruction, walker));
        if self.hot[site].usual == UNSEEN {
            self.hot[site].usual = from;
            if instruction.is_placed() && instruction.category == Category::Salu {
                self.hot[site].transfer = match &*mnemonic(&self.code, instruction.pc) {
                    "s_swappc_b64" | "s_swap_pc_i64" | "s_call_b64" | "s_call_i64" => {
                        Transfer::Call
                    }
                    "s_setpc_b64" | "s_set_pc_i64" => Transfer::Indirect,
                    _ => Transfer::None,
                };
            }
        }
        let ways = &mut self.cold[site].1;
        let known = ways.iter().position(|&(own, _)| own == from);
        if known.is_none() && ways.len() < MAX_PREDECESSORS {
            ways.push((from, Arrivals { count: 0, periods: Distribution::default() }));
        }
        let last = ways.len() - 1;
        let arrivals = &mut ways[known.unwrap_or(last)].1;
        arrivals.count += 1;
        period.inspect(|&cycles| arrivals.periods.add(cycles));
    }

    /// A call is followed by its return address, so that a function with two callers makes no cycle.
    fn predecessor(&mut self, instruction: &Instruction, walker: &mut Walker) -> u32 {
        let returns_here =
            |&mut (call, _): &mut (u32, i64)| instruction.pc == self.pcs[call as usize].offset(4);
        match self.hot[walker.site as usize].transfer {
            Transfer::Call => {
                walker.calls.drain(..walker.calls.len().saturating_sub(MAX_CALL_DEPTH));
                walker.calls.push((walker.site, instruction.time));
                NOWHERE
            }
            Transfer::Indirect => {
                walker.calls.pop_if(returns_here).map_or(walker.site, |(call, began)| {
                    self.cold[call as usize].0.callee_cycles += instruction.time - began;
                    call
                })
            }
            Transfer::None => walker.site,
        }
    }

    fn retire(&mut self, piece: &WavePiece<'_>, mut walker: Walker) {
        let (begin, end) = (piece.info().begin, piece.info().end.max(walker.time));
        if !walker.visited.is_empty() {
            self.hot[walker.site as usize].cycles += end - walker.time;
            self.graph.waves += 1;
            self.graph.cycles = self.graph.cycles.saturating_add(end - begin);
        }
        for site in walker.visited.drain(..) {
            self.cold[site as usize].0.waves += 1;
            self.cold[site as usize].0.wave_cycles += end - begin;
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
        self.pcs.extend_from_slice(piece.pcs().get(self.pcs.len()..).unwrap_or_default());
        self.hot.resize(self.pcs.len(), Hot { usual: UNSEEN, ..Hot::default() });
        self.cold.resize_with(self.pcs.len(), Default::default);
        let (id, time) = (piece.info().id, piece.info().begin);
        let fresh = || Walker {
            site: NOWHERE,
            time,
            has_jumped: true,
            ..self.spare.pop().unwrap_or_default()
        };
        let mut walker = self.walkers.remove(&id).unwrap_or_else(fresh);
        walker.visits.resize(self.pcs.len().min(MAX_TIMED_SITES), (0, 0));
        self.walk(piece, &mut walker);
        if piece.is_last() {
            self.retire(piece, walker)
        } else {
            _ = self.walkers.insert(id, walker)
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
        self.graph
    }

    fn compact(&mut self) {
        let (pcs, hot, cold) = (
            std::mem::take(&mut self.pcs),
            std::mem::take(&mut self.hot),
            std::mem::take(&mut self.cold),
        );
        self.spare = Vec::new();
        for ((&pc, hot), (node, ways)) in
            pcs.iter().zip(hot).zip(cold).skip(1).filter(|((_, hot), _)| hot.executions > 0)
        {
            let count =
                hot.executions - ways.iter().map(|(_, arrivals)| arrivals.count).sum::<u64>();
            let ways = ways
                .into_iter()
                .chain([(hot.usual, Arrivals { count, periods: Distribution::default() })]);
            let known = self.graph.nodes.entry(pc).or_default();
            let Hot { executions, cycles, cycles_before, .. } = hot;
            known.merge(FlowNode { executions, cycles, cycles_before, ..node });
            ways.for_each(|(from, arrivals)| known.arrive(pcs[from as usize], arrivals));
        }
    }
}
