//! Pairing the instructions and loops of two builds of a kernel.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use att_stream::{Code, Pc};
use imara_diff::{Algorithm, Diff, InternedInput, Token};

use crate::model::mnemonic;
use crate::{FlowGraph, Loop};

/// What corresponds between two captures. `None` marks what only the other has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alignment {
    /// The executed instructions of both.
    pub instructions: Vec<[Option<Pc>; 2]>,
    /// Indices into their [`loops`](FlowGraph::loops).
    pub loops: Vec<[Option<usize>; 2]>,
}

/// What has to be known of a build to align it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outline<'a> {
    /// The executed instructions, in order.
    pub(super) pcs: &'a [Pc],
    pub(super) loops: &'a [Loop],
    pub(super) code: &'a Code,
}

impl Outline<'_> {
    /// What has to be equal in partners: the mnemonic, a wait's counters, and whether it is in a loop.
    pub(crate) fn keys(&self) -> impl Iterator<Item = (String, bool)> {
        let looped: HashSet<Pc> =
            self.loops.iter().flat_map(|found| &found.body).copied().collect();
        self.pcs.iter().map(move |&pc| {
            let name = match mnemonic(self.code, pc) {
                name if name == "s_waitcnt" => {
                    let (text, _) = self.code.text(pc).unwrap_or_default();
                    text.replace(char::is_numeric, "")
                }
                name => name.into_owned(),
            };
            (name, looped.contains(&pc))
        })
    }
}

impl Alignment {
    /// Pairs instructions by their mnemonics and order, since addresses and registers move; then those
    /// left over by their mnemonics alone; and then each loop with the one that shares most of them.
    pub fn of(captures: [(&FlowGraph, &Code); 2]) -> Self {
        let pcs = captures.map(|(graph, _)| Vec::from_iter(graph.nodes.keys().copied()));
        Self::of_outlines([0, 1].map(|side| {
            let (graph, code) = captures[side];
            Outline { pcs: &pcs[side], loops: &graph.loops, code }
        }))
    }

    pub(super) fn of_outlines([before, after]: [Outline<'_>; 2]) -> Self {
        let mut input = InternedInput::default();
        input.update_before(before.keys());
        input.update_after(after.keys());
        let diff = Diff::compute(Algorithm::Myers, &input);

        let mut kept = VecDeque::new();
        let mut removed = HashMap::<Token, VecDeque<Pc>>::new();
        for ((index, &pc), &key) in (0..).zip(before.pcs).zip(&input.before) {
            match diff.is_removed(index) {
                true => removed.entry(key).or_default().push_back(pc),
                false => kept.push_back(pc),
            }
        }
        let mut instructions = Vec::new();
        for ((index, &pc), key) in (0..).zip(after.pcs).zip(&input.after) {
            // What was removed at one place and added at another has moved.
            let partner = match diff.is_added(index) {
                true => removed.get_mut(key).and_then(VecDeque::pop_front),
                false => kept.pop_front(),
            };
            instructions.push([partner, Some(pc)]);
        }
        instructions.extend(removed.into_values().flatten().map(|pc| [Some(pc), None]));
        instructions.sort_unstable();
        let partners =
            instructions.iter().filter_map(|&[before, after]| before.zip(after)).collect();
        Self { loops: pair_loops(before.loops, after.loops, &partners), instructions }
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
    let mut pairs = Vec::from_iter((0..before.len()).map(|one| [Some(one), None]));
    let mut is_paired = vec![false; after.len()];
    for ([one, other], _) in candidates {
        if pairs[one][1].is_none() && !is_paired[other] {
            pairs[one][1] = Some(other);
            is_paired[other] = true;
        }
    }
    pairs.extend(
        (0..after.len()).filter(|&other| !is_paired[other]).map(|other| [None, Some(other)]),
    );
    pairs
}
