//! Finding each dispatch's partner in another capture.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::digest::Digest;

/// Two kernels with different names are one if this share of their instructions have the same mnemonics.
const MIN_LIKENESS: f64 = 0.7;

/// So many kernels of each capture are compared by their code.
const MAX_RENAMED: usize = 256;

/// Indices of partners, in the order of `before`.
pub(super) fn pair_up(before: &[Digest], after: &[Digest]) -> Vec<[usize; 2]> {
    if before.len() == 1 && after.len() == 1 {
        return vec![[0, 0]];
    }
    let mut by_kernel = HashMap::<&str, VecDeque<usize>>::new();
    for (index, digest) in after.iter().enumerate() {
        by_kernel.entry(&digest.info.kernel).or_default().push_back(index);
    }
    let renamed = renamed(before, after);
    let pair = |(index, digest): (usize, &Digest)| {
        let name = &*digest.info.kernel;
        Some([index, by_kernel.get_mut(renamed.get(name).copied().unwrap_or(name))?.pop_front()?])
    };
    before.iter().enumerate().filter_map(pair).collect()
}

/// The kernels of `own` whose names `other` lacks, in the order of their first dispatches.
fn unmatched<'a>(own: &'a [Digest], other: &[Digest]) -> Vec<(&'a str, BTreeMap<String, u32>)> {
    let mut seen: HashSet<&str> = other.iter().map(|digest| &*digest.info.kernel).collect();
    let firsts = own.iter().filter(|&digest| seen.insert(&digest.info.kernel)).take(MAX_RENAMED);
    firsts.map(|digest| (&*digest.info.kernel, digest.mnemonics())).collect()
}

/// The new name of each kernel that seems to have got one. The most alike pair first, and equals in order.
fn renamed<'a>(before: &'a [Digest], after: &'a [Digest]) -> HashMap<&'a str, &'a str> {
    let new_names = unmatched(after, before);
    let mut candidates = Vec::new();
    for (old, old_code) in unmatched(before, after) {
        candidates.extend(
            new_names.iter().map(|(new, new_code)| (old, *new, likeness(&old_code, new_code))),
        );
    }
    candidates.retain(|&(_, _, likeness)| likeness >= MIN_LIKENESS);
    candidates.sort_by(|(_, _, one), (_, _, other)| other.total_cmp(one));
    let mut renamed = HashMap::new();
    for (old, new, _) in candidates {
        if !renamed.contains_key(old) && !renamed.values().any(|taken| *taken == new) {
            renamed.insert(old, new);
        }
    }
    renamed
}

pub(super) fn is_other_kernel([one, other]: [&Digest; 2]) -> bool {
    one.has_code()
        && other.has_code()
        && likeness(&one.mnemonics(), &other.mnemonics()) < MIN_LIKENESS
}

fn likeness(one: &BTreeMap<String, u32>, other: &BTreeMap<String, u32>) -> f64 {
    let shared: u32 =
        one.iter().filter_map(|(name, count)| Some(*other.get(name)?.min(count))).sum();
    let larger = one.values().sum::<u32>().max(other.values().sum());
    f64::from(shared) / f64::from(larger.max(1))
}
