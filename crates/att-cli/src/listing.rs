//! The executed code as rows to show, with what lies between folded.

use std::collections::BTreeSet;

use att_analysis::FlowGraph;
use att_decoder::{Code, Generation, InstructionSource, Pc};

/// So few unexecuted instructions are shown. Most such are hints that leave no record.
const MAX_UNFOLDED: usize = 2;

/// Further than this, executed code without a symbol is not taken for one function.
const MAX_GAP_BYTES: u64 = 1 << 18;

#[derive(Debug)]
pub(crate) enum Row {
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
    rows: Vec<Row>,
}

impl Lister {
    fn instruction(&mut self, pc: Pc) {
        let offset = self.code.line(pc, self.generation).and_then(|line| line.branch_offset());
        self.rows.push(Row::Instruction(pc, offset.map(|offset| pc.offset(offset))));
    }

    /// Lists what lies from `first` up to the address `end`.
    fn gap(&mut self, first: Pc, end: u64) {
        let next = |&pc: &Pc| Some(pc.offset(self.code.size(pc)? as i64));
        let is_within = |pc: &Pc| {
            pc.address < end
                && pc.address.wrapping_sub(first.address) < 16 * MAX_GAP_BYTES
                && self.code.size(*pc).is_some()
        };
        let pcs: Vec<Pc> = std::iter::successors(Some(first), next).take_while(is_within).collect();
        match pcs.len() {
            ..=MAX_UNFOLDED => pcs.into_iter().for_each(|pc| self.instruction(pc)),
            count => self.rows.push(Row::Folded(first, count)),
        }
    }
}

pub(crate) fn rows(flow: &FlowGraph, code: &Code, generation: Generation) -> Vec<Row> {
    let mut lister = Lister { code: code.clone(), generation, rows: Vec::new() };
    let start = |pc: Pc| code.function(pc).map(|(_, start)| start);
    let is_together = |&a: &Pc, &b: &Pc| {
        a.code_object == b.code_object
            && start(a) == start(b)
            && (start(a).is_some() || b.address - a.address < MAX_GAP_BYTES)
    };
    for executed in Vec::from_iter(flow.nodes.keys().copied()).chunk_by(is_together) {
        let function = code.function(executed[0]);
        let name = function.map_or_else(
            || format!("code at {}", executed[0]),
            |(symbol, _)| symbol.demangled().to_owned(),
        );
        lister.rows.push(Row::Function(name));
        let mut next = function.map_or(executed[0], |(_, start)| start);
        for &pc in executed {
            lister.gap(next, pc.address);
            lister.instruction(pc);
            next = pc.offset(code.size(pc).unwrap_or(4) as i64);
        }
        function.inspect(|(symbol, start)| {
            lister.gap(next, start.address.saturating_add(symbol.size()))
        });
    }
    let target = |row: &Row| if let Row::Instruction(_, target) = *row { target } else { None };
    let targets: BTreeSet<Pc> = lister
        .rows
        .iter()
        .filter_map(target)
        .chain(flow.loops.iter().map(|found| found.head))
        .collect();
    let labelled = lister.rows.into_iter().flat_map(|row| match row {
        Row::Instruction(pc, _) | Row::Folded(pc, _) if targets.contains(&pc) => {
            [Some(Row::Label(pc)), Some(row)]
        }
        _ => [None, Some(row)],
    });
    labelled.flatten().collect()
}
