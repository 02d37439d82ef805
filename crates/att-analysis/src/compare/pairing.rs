//! Finding each kernel's partner in another capture.

use std::collections::{BTreeMap, HashMap};

use super::digest::Digest;

/// Two kernels with different names are one if this share of their instructions are alike.
const MIN_LIKENESS: f64 = 0.7;

/// Most kernels are much alike in the use of their units, so without names more of that must agree.
const MIN_MIX_LIKENESS: f64 = 0.85;

/// Tuning a kernel does not change the number of instructions that it executes by more than this factor.
const MAX_WORK_RATIO: f64 = 4.0;

/// So many kernels of each capture are compared by their code.
const MAX_RENAMED: usize = 256;

/// The dispatches of one kernel in A and in B, as indices in order. The nth of one side goes with the nth
/// of the other, and a side can have none.
#[derive(Clone, Debug, Default)]
pub(super) struct Partners {
    pub(super) before: Vec<usize>,
    pub(super) after: Vec<usize>,
}

impl Partners {
    pub(super) fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.before.iter().zip(&self.after).map(|(&a, &b)| [a, b])
    }
}

/// Every kernel of both captures. Those of A come first, in the order of their first dispatches.
pub(super) fn pair_up(before: &[Digest], after: &[Digest]) -> Vec<Partners> {
    let mut kernels = Vec::<Partners>::new();
    let mut by_name = HashMap::<&str, usize>::new();
    for (is_before, digests) in [(true, before), (false, after)] {
        for (index, digest) in digests.iter().enumerate() {
            let place = *by_name.entry(digest.kernel()).or_insert(kernels.len());
            if place == kernels.len() {
                kernels.push(Partners::default());
            }
            let kernel = &mut kernels[place];
            if is_before { &mut kernel.before } else { &mut kernel.after }.push(index);
        }
    }
    join_renamed(&mut kernels, before, after);
    join_lone(&mut kernels, before, after);
    kernels.retain(|kernel| !kernel.before.is_empty() || !kernel.after.is_empty());
    kernels
}

/// Of some dispatches of one kernel, the first that shows its code, or else the first.
pub(super) fn specimen<'a>(all: &'a [Digest], indices: &[usize]) -> Option<&'a Digest> {
    let mut own = indices.iter().map(|&index| &all[index]);
    own.clone().find(|digest| digest.has_code()).or(own.next())
}

/// Joins the kernels that seem to have got a new name: the most alike first, and equals in order.
fn join_renamed(kernels: &mut [Partners], before: &[Digest], after: &[Digest]) {
    let mut old = Vec::new();
    let mut new = Vec::new();
    for (place, kernel) in kernels.iter().enumerate() {
        let (list, digest) =
            match [specimen(before, &kernel.before), specimen(after, &kernel.after)] {
                [Some(digest), None] => (&mut old, digest),
                [None, Some(digest)] => (&mut new, digest),
                _ => continue,
            };
        if list.len() < MAX_RENAMED && !digest.is_of_runtime() {
            list.push((place, digest.mnemonics()));
        }
    }
    let mut candidates = Vec::new();
    for (old_place, old_code) in &old {
        for (new_place, new_code) in &new {
            candidates.push((*old_place, *new_place, likeness(old_code, new_code)));
        }
    }
    candidates.retain(|&(_, _, likeness)| likeness >= MIN_LIKENESS);
    candidates.sort_by(|(_, _, one), (_, _, other)| other.total_cmp(one));
    for (old_place, new_place, _) in candidates {
        if kernels[old_place].after.is_empty() {
            kernels[old_place].after = std::mem::take(&mut kernels[new_place].after);
        }
    }
}

/// Where each capture has only one dispatch worth a look, the two are shown together, whatever they are.
fn join_lone(kernels: &mut [Partners], before: &[Digest], after: &[Digest]) {
    let lone = |all: &[Digest]| {
        let is_worth_a_look =
            |digest: &Digest| all.len() == 1 || digest.waves > 0 && !digest.is_of_runtime();
        let mut indices = (0..all.len()).filter(|&index| is_worth_a_look(&all[index]));
        indices.next().filter(|_| indices.next().is_none())
    };
    let Some((a, b)) = lone(before).zip(lone(after)) else { return };
    let old = kernels.iter().position(|one| one.before.contains(&a) && one.after.is_empty());
    let new = kernels.iter().position(|one| one.after.contains(&b) && one.before.is_empty());
    if let Some((old, new)) = old.zip(new) {
        kernels[old].after = std::mem::take(&mut kernels[new].after);
    }
}

/// Whether two dispatches seem to be of kernels that have nothing to do with each other.
pub(super) fn are_unrelated([one, other]: [&Digest; 2]) -> bool {
    if one.circumstances.is_named && other.circumstances.is_named {
        return one.kernel() != other.kernel()
            && likeness(&one.mnemonics(), &other.mnemonics()) < MIN_LIKENESS;
    }
    // Without names, only what their waves executed can tell, or else what they were launched with.
    let work = one.work_per_engine.zip(other.work_per_engine);
    if work.is_some_and(|(own, theirs)| own.max(theirs) > MAX_WORK_RATIO * own.min(theirs)) {
        return true;
    }
    let Some((own, theirs)) = one.mix.zip(other.mix) else {
        let launch = |side: &Digest| {
            side.circumstances.record.map(|record| (record.vgprs, record.lds_bytes, record.threads))
        };
        return launch(one) != launch(other);
    };
    own.into_iter().zip(theirs).map(|(own, theirs)| own.min(theirs)).sum::<f64>() < MIN_MIX_LIKENESS
}

fn likeness(one: &BTreeMap<String, u32>, other: &BTreeMap<String, u32>) -> f64 {
    let shared: u32 =
        one.iter().filter_map(|(name, count)| Some(*other.get(name)?.min(count))).sum();
    let larger = one.values().sum::<u32>().max(other.values().sum());
    f64::from(shared) / f64::from(larger.max(1))
}
