//! Finding loops: a strongly connected part is one, and without the edges into its head the loops
//! within it remain. That holds for rotated and irreducible loops too.

use crate::model::LoopShape;
use std::cmp::Reverse;

use att_stream::isa::Unit;
use att_stream::{Code, Generation, Pc};
use petgraph::graph::{DiGraph, NodeIndex};

use super::FlowGraph;
use crate::Distribution;
use crate::model::effects;

pub(super) const MAX_DEPTH: usize = 16;

/// A loop that waves went round. Its cycles are totals over all waves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// Where it is mostly entered. In a rotated loop that is not its first address.
    pub head: Pc,
    /// Its executed instructions in order of address, with those of the loops within it.
    pub body: Vec<Pc>,
    /// How many loops are around it.
    pub depth: usize,
    /// The waves that entered it.
    pub waves: u64,
    /// How often they did.
    pub entries: u64,
    /// How often they executed its head.
    pub iterations: u64,
    /// The cycles from one execution of the head to the next, without leaving the loop.
    pub period: Distribution,
    /// The cycles in it, and in what it calls.
    pub cycles: i64,
    /// Those of them outside the loops within it.
    pub self_cycles: i64,
    /// The cycles of its waves before they first reached it.
    pub prologue_cycles: i64,
    /// Their cycles outside it from then on.
    pub epilogue_cycles: i64,
    /// How many of its instructions are matrix instructions.
    pub matrix_instructions: u64,
    /// The cycles for which they held the matrix unit, if that is known for all.
    pub matrix_cycles: Option<u64>,
    /// The cycles in which a SIMD had any wave on its way from the head back to the head.
    round_simd_cycles: Option<i64>,
    /// The cycles of the matrix instructions on those ways.
    round_matrix_cycles: u64,
}

impl Loop {
    /// What it takes to count its iterations.
    pub fn shape(&self) -> LoopShape {
        LoopShape::new(self.head, &self.body)
    }

    /// Its instructions from the head on, and then those that lie before the head. That is the order in which most
    /// iterations run them.
    pub fn round(&self) -> impl DoubleEndedIterator<Item = Pc> + Clone {
        let (before, after) = self.body.split_at(self.body.partition_point(|&pc| pc < self.head));
        after.iter().chain(before).copied()
    }

    /// How often the mean wave that entered it executed its head.
    pub fn iterations_per_wave(&self) -> f64 {
        self.iterations as f64 / self.waves.max(1) as f64
    }

    /// The fraction of the time in which a SIMD's matrix unit was held, while any of its waves went round.
    /// `None` if the cycles of a matrix instruction are not known, or if waves enter the loop in ways
    /// that cannot be told from going round it.
    pub fn matrix_busy(&self) -> Option<f64> {
        self.matrix_cycles?;
        let simd_cycles = self.round_simd_cycles?;
        // A few iterations can queue more work than the unit does before the last of them ends.
        (simd_cycles > 0).then(|| (self.round_matrix_cycles as f64 / simd_cycles as f64).min(1.0))
    }
}

pub(super) fn find(graph: &FlowGraph, code: &Code, generation: Generation) -> Vec<Loop> {
    let mut finder = LoopFinder { graph, code, generation, loops: Vec::new() };
    finder.within(&Vec::from_iter(graph.nodes.keys().copied()), None, 0);
    finder.loops
}

struct LoopFinder<'a> {
    graph: &'a FlowGraph,
    code: &'a Code,
    generation: Generation,
    loops: Vec<Loop>,
}

impl LoopFinder<'_> {
    /// Adds the loops among `pcs`, and returns their cycles.
    fn within(&mut self, pcs: &[Pc], outer_head: Option<Pc>, depth: usize) -> i64 {
        let mut edges = DiGraph::<Pc, ()>::new();
        pcs.iter().for_each(|&pc| _ = edges.add_node(pc));
        for (to, pc) in pcs.iter().enumerate().filter(|&(_, &pc)| Some(pc) != outer_head) {
            for from in
                self.graph.nodes[pc].predecessors().filter_map(|from| pcs.binary_search(from).ok())
            {
                edges.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            }
        }
        let mut parts = petgraph::algo::kosaraju_scc(&edges);
        parts.retain(|part| part.len() > 1 || edges.contains_edge(part[0], part[0]));
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts.sort_unstable();
        let mut cycles: i64 = 0;
        for part in parts {
            let body: Vec<Pc> = part.into_iter().map(|node| edges[node]).collect();
            let found = self.describe(body.clone(), depth);
            let index = self.loops.len();
            let head = found.head;
            cycles = cycles.saturating_add(found.cycles);
            self.loops.push(found);
            if depth < MAX_DEPTH {
                self.loops[index].self_cycles -= self.within(&body, Some(head), depth + 1);
            }
        }
        cycles
    }

    fn describe(&self, body: Vec<Pc>, depth: usize) -> Loop {
        let nodes = &self.graph.nodes;
        let is_inside = |pc: &Pc| body.binary_search(pc).is_ok();
        let entries = |pc: &Pc| -> u64 {
            nodes[pc]
                .arrivals
                .iter()
                .filter(|(from, _)| !is_inside(from))
                .map(|(_, way)| way.count)
                .sum()
        };
        let head = *body.iter().max_by_key(|&pc| (entries(pc), Reverse(pc))).unwrap_or(&body[0]);
        let first = &nodes[&head];
        let mut period = Distribution::default();
        let mut round_simd_cycles = Some(0_i64);
        let mut round_matrix_cycles = 0;
        for (from, way) in &first.arrivals {
            let Some(way) = way.returns.if_any() else { continue };
            if is_inside(from) {
                period.merge(way.periods.clone());
                round_simd_cycles =
                    round_simd_cycles.map(|sum| sum.saturating_add(way.simd_cycles));
                round_matrix_cycles += way.matrix_cycles;
            } else if way.simd_cycles > 0 {
                round_simd_cycles = None;
            }
        }
        let mut cycles: i64 = 0;
        let mut matrix_instructions = 0;
        let mut matrix_cycles = Some(0);
        for (&pc, node) in body.iter().map(|pc| (pc, &nodes[pc])) {
            cycles = cycles.saturating_add(node.cycles).saturating_add(node.callee_cycles);
            let found = effects(self.code, pc, self.generation);
            if found.unit == Some(Unit::Matrix) {
                matrix_instructions += 1;
                matrix_cycles =
                    matrix_cycles.zip(node.matrix_cycles(&found)).map(|(sum, own)| sum + own);
            }
        }
        Loop {
            head,
            depth,
            waves: first.waves,
            entries: body.iter().map(entries).sum(),
            iterations: first.executions,
            period,
            cycles,
            self_cycles: cycles,
            prologue_cycles: first.cycles_before,
            epilogue_cycles: first
                .wave_cycles
                .saturating_sub(first.cycles_before)
                .saturating_sub(cycles)
                .max(0),
            matrix_instructions,
            matrix_cycles,
            round_simd_cycles,
            round_matrix_cycles,
            body,
        }
    }
}
