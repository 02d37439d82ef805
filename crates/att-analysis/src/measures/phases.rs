//! Cutting the executed code into phases, such as the loads, the first product and the softmax of an attention loop.
//!
//! Source lines often cannot do that, because one line holds most of a kernel. A phase ends at a barrier, at the edge
//! of a loop, and where the work moves to another unit. Compilers mix the units, so a phase of one unit lasts as long
//! as instructions of that unit keep coming.

use std::collections::HashMap;

use att_stream::isa::Unit;
use att_stream::{Code, Generation, Pc};

use crate::FlowGraph;
use crate::model::{effects, mnemonic};

/// A phase goes on over this many instructions of other units.
const MAX_GAP: usize = 16;

/// Where phases of these overlap, the earlier in this list has the instructions.
const LEADING_UNITS: [(Unit, &str); 3] =
    [(Unit::Matrix, "matrix"), (Unit::VectorMemory, "memory"), (Unit::Lds, "lds")];

const BARRIER: &str = "barrier";

/// Executed instructions that follow one another in the code, and do one kind of work.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Phase {
    /// `matrix`, `memory`, `lds`, `vector`, `scalar` or `barrier`.
    pub kind: &'static str,
    /// In order of address. There is at least one.
    pub pcs: Vec<Pc>,
}

/// The phases of all executed code, in order of address.
pub fn phases(flow: &FlowGraph, code: &Code, generation: Generation) -> Vec<Phase> {
    // Inner loops come after those around them, and so have the last word.
    let mut loops = HashMap::new();
    for found in &flow.loops {
        loops.extend(found.body.iter().map(|&pc| (pc, (found.head, pc >= found.head))));
    }
    let marked = Vec::from_iter(flow.nodes.keys().map(|&pc| {
        let unit = effects(code, pc, generation).unit;
        let is_barrier =
            unit == Some(Unit::Sequencer) && mnemonic(code, pc).starts_with("s_barrier");
        MarkedPlace { pc, unit, is_barrier }
    }));
    let is_together = |one: &MarkedPlace, next: &MarkedPlace| {
        one.is_barrier == next.is_barrier
            && one.pc.code_object == next.pc.code_object
            && loops.get(&one.pc) == loops.get(&next.pc)
    };

    let mut phases = Vec::new();
    for stretch in marked.chunk_by(is_together) {
        let labelled = Vec::from_iter(kinds(stretch).into_iter().zip(stretch));
        for run in labelled.chunk_by(|(one, _), (next, _)| one == next) {
            phases.push(Phase {
                kind: run[0].0,
                pcs: run.iter().map(|(_, place)| place.pc).collect(),
            });
        }
    }
    phases
}

struct MarkedPlace {
    pc: Pc,
    unit: Option<Unit>,
    is_barrier: bool,
}

/// The kind of phase that each instruction of `stretch` is in.
fn kinds(stretch: &[MarkedPlace]) -> Vec<&'static str> {
    let mut leading: Vec<Option<&str>> =
        stretch.iter().map(|place| place.is_barrier.then_some(BARRIER)).collect();
    for (unit, kind) in LEADING_UNITS {
        let mut previous: Option<usize> = None;
        for (index, place) in stretch.iter().enumerate() {
            if leading[index].is_some() {
                previous = None;
            } else if place.unit == Some(unit) {
                let first =
                    previous.filter(|previous| index - previous <= MAX_GAP + 1).unwrap_or(index);
                leading[first..=index].fill(Some(kind));
                previous = Some(index);
            }
        }
    }

    // What lies between is arithmetic. A little of it, such as a wait or an address, stays with its neighbour.
    let mut kinds = Vec::with_capacity(stretch.len());
    for run in leading.chunk_by(|one, next| one == next) {
        let places = &stretch[kinds.len()..][..run.len()];
        let next = leading.get(kinds.len() + run.len()).copied().flatten();
        let neighbour = kinds.last().copied().or(next).filter(|_| run.len() <= MAX_GAP);
        let count = |unit: Unit| places.iter().filter(|place| place.unit == Some(unit)).count();
        let own =
            if count(Unit::Vector) >= count(Unit::Scalar).max(1) { "vector" } else { "scalar" };
        kinds.extend(std::iter::repeat_n(run[0].or(neighbour).unwrap_or(own), run.len()));
    }
    kinds
}
