//! The executed code as rows to show, with what lies between folded.

use std::collections::BTreeSet;

use att_stream::{Code, Generation, InstructionSource, Pc};

use crate::{FlowGraph, Profile};

/// So few unexecuted instructions are shown. Most such are hints that leave no record.
const MAX_UNFOLDED: usize = 2;

/// Further than this, executed code without a symbol is not taken for one function.
const MAX_GAP_BYTES: u64 = 1 << 18;

/// How much unexecuted code is counted at one place. A damaged symbol can claim any size.
const MAX_FOLDED_BYTES: u64 = 1 << 22;

const SHORTEST_INSTRUCTION_BYTES: u64 = 4;

/// An address further than this from all that ran is taken for a mistake.
const NEAR_BYTES: u64 = 1024;

/// A row of the executed code.
#[derive(Clone, Debug)]
pub enum CodeLine {
    /// A function of this name begins.
    Function(String),
    /// A branch goes here.
    Label(Pc),
    /// With its target, if it is a branch.
    Instruction(Pc, Option<Pc>),
    /// So many instructions from here were not executed.
    Folded(Pc, usize),
}

struct Lister {
    code: Code,
    generation: Generation,
    rows: Vec<CodeLine>,
}

impl Lister {
    fn instruction(&mut self, pc: Pc) {
        let offset = self.code.line(pc, self.generation).and_then(|line| line.branch_offset());
        self.rows.push(CodeLine::Instruction(pc, offset.map(|offset| pc.offset(offset))));
    }

    /// Lists what lies from `first` up to the address `end`.
    fn gap(&mut self, first: Pc, end: u64) {
        let next = |&pc: &Pc| Some(pc.offset(self.code.size(pc)? as i64));
        let is_within = |pc: &Pc| {
            pc.address < end
                && pc.address.wrapping_sub(first.address) < MAX_FOLDED_BYTES
                && self.code.size(*pc).is_some()
        };
        let pcs: Vec<Pc> = std::iter::successors(Some(first), next).take_while(is_within).collect();
        match pcs.len() {
            ..=MAX_UNFOLDED => pcs.into_iter().for_each(|pc| self.instruction(pc)),
            count => self.rows.push(CodeLine::Folded(first, count)),
        }
    }

    /// Lists the function that holds the `executed` instructions.
    fn function(&mut self, code: &Code, executed: &[Pc]) {
        let function = code.function_extent(executed[0]);
        let name = match &function {
            Some(function) => function.demangled.to_owned(),
            None => format!("code at {}", executed[0]),
        };
        self.rows.push(CodeLine::Function(name));
        let mut next = function.as_ref().map_or(executed[0], |function| function.start);
        for &pc in executed {
            self.gap(next, pc.address);
            self.instruction(pc);
            next = pc.offset(code.size(pc).unwrap_or(SHORTEST_INSTRUCTION_BYTES) as i64);
        }
        if let Some(function) = function {
            self.gap(next, function.start.address.saturating_add(function.size));
        }
    }
}

/// Every function that ran, in order of address.
pub fn rows(flow: &FlowGraph, code: &Code, generation: Generation) -> Vec<CodeLine> {
    let mut lister = Lister { code: code.clone(), generation, rows: Vec::new() };
    let start = |pc: Pc| code.function_extent(pc).map(|function| function.start);
    let is_together = |&a: &Pc, &b: &Pc| {
        a.code_object == b.code_object
            && start(a) == start(b)
            && (start(a).is_some() || b.address - a.address < MAX_GAP_BYTES)
    };
    for executed in Vec::from_iter(flow.nodes.keys().copied()).chunk_by(is_together) {
        lister.function(code, executed);
    }

    let mut targets: BTreeSet<Pc> = flow.loops.iter().map(|found| found.head).collect();
    for row in &lister.rows {
        if let CodeLine::Instruction(_, Some(target)) = row {
            targets.insert(*target);
        }
    }
    let mut labelled = Vec::new();
    for row in lister.rows {
        if let CodeLine::Instruction(pc, _) | CodeLine::Folded(pc, _) = row
            && targets.contains(&pc)
        {
            labelled.push(CodeLine::Label(pc));
        }
        labelled.push(row);
    }
    labelled
}

/// The executed instruction at or near an address, which may count from the start of its code object.
pub fn nearest(flow: &FlowGraph, code: &Code, address: u64) -> Option<Pc> {
    let distance = |pc: &Pc| {
        let within = code.locate(*pc).map_or(pc.address, |(_, within)| within);
        pc.address.abs_diff(address).min(within.abs_diff(address))
    };
    flow.nodes.keys().copied().min_by_key(distance).filter(|pc| distance(pc) < NEAR_BYTES)
}

/// The executed instruction with the most latency and idle cycles.
pub fn costliest(flow: &FlowGraph, profile: &Profile) -> Option<Pc> {
    flow.nodes.keys().copied().max_by_key(|&pc| profile.sums(pc).total_cycles())
}

/// Keeps at most `most` of the rows, around `centre`. Returns how many were left out.
pub fn narrow(rows: &mut Vec<CodeLine>, centre: Option<Pc>, most: usize) -> usize {
    let is_centre =
        |row: &CodeLine| matches!(*row, CodeLine::Instruction(pc, _) if Some(pc) == centre);
    let middle = rows.iter().position(is_centre).unwrap_or(0);
    let left_out = rows.len().saturating_sub(most);
    rows.drain(..middle.saturating_sub(most / 2).min(left_out));
    rows.truncate(most);
    left_out
}
