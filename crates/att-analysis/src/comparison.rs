//! Pairing the instructions and loops of two builds of a kernel.

use std::collections::BTreeMap;

use att_decoder::{Code, Pc};
use imara_diff::{Algorithm, Diff, InternedInput};

use crate::effects::mnemonic;
use crate::{FlowGraph, Loop};

/// What corresponds between two captures. `None` marks what only the other has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alignment {
    /// The executed instructions of both, in order of address.
    pub instructions: Vec<[Option<Pc>; 2]>,
    /// Indices into their [`loops`](FlowGraph::loops).
    pub loops: Vec<[Option<usize>; 2]>,
}

impl Alignment {
    /// Pairs instructions by their mnemonics and order, since addresses and registers move, and then
    /// each loop with the one that shares most of them.
    pub fn of(captures: [(&FlowGraph, &Code); 2]) -> Self {
        let mut input = InternedInput::default();
        let [before, after] =
            captures.map(|(graph, code)| graph.nodes.keys().map(|&pc| mnemonic(code, pc)));
        input.update_before(before);
        input.update_after(after);
        let diff = Diff::compute(Algorithm::Myers, &input);
        let [mut before, mut after] =
            captures.map(|(graph, _)| (0..).zip(graph.nodes.keys().copied()).peekable());
        let next = || match before.next_if(|&(index, _)| diff.is_removed(index)) {
            Some((_, removed)) => Some([Some(removed), None]),
            None => {
                let (index, pc) = after.next()?;
                Some([
                    if diff.is_added(index) { None } else { before.next().map(|(_, pc)| pc) },
                    Some(pc),
                ])
            }
        };
        let instructions: Vec<[Option<Pc>; 2]> = std::iter::from_fn(next).collect();
        let partners =
            instructions.iter().filter_map(|&[before, after]| before.zip(after)).collect();
        Self {
            loops: pair_loops(&captures[0].0.loops, &captures[1].0.loops, &partners),
            instructions,
        }
    }
}

fn pair_loops(
    before: &[Loop],
    after: &[Loop],
    partners: &BTreeMap<Pc, Pc>,
) -> Vec<[Option<usize>; 2]> {
    let mut holders: BTreeMap<Pc, Vec<usize>> = BTreeMap::new();
    for (index, found) in after.iter().enumerate() {
        found.body.iter().for_each(|&pc| holders.entry(pc).or_default().push(index));
    }
    let mut shared: BTreeMap<[usize; 2], u32> = BTreeMap::new();
    for (one, found) in before.iter().enumerate() {
        let others = found.body.iter().filter_map(|pc| holders.get(partners.get(pc)?)).flatten();
        others.for_each(|&other| *shared.entry([one, other]).or_default() += 1);
    }
    let likeness = |&([one, other], count): &([usize; 2], u32)| {
        f64::from(count) / (before[one].body.len() + after[other].body.len()) as f64
    };
    let mut candidates = Vec::from_iter(shared);
    candidates.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    let (mut pairs, mut is_paired) =
        (Vec::from_iter((0..before.len()).map(|one| [Some(one), None])), vec![false; after.len()]);
    for ([one, other], _) in candidates {
        if pairs[one][1].is_none() && !is_paired[other] {
            (pairs[one][1], is_paired[other]) = (Some(other), true);
        }
    }
    pairs.extend(
        (0..after.len()).filter(|&other| !is_paired[other]).map(|other| [None, Some(other)]),
    );
    pairs
}
