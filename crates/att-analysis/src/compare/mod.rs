//! Whether one capture is faster than another. `docs/metrics.md` has the rules.
//!
//! Each dispatch is boiled down to a [`Digest`]. Kernels then find their partners, each pair of dispatches is
//! measured, and those measures are added up for each kernel and for the whole capture.

pub(crate) mod alignment;
mod changes;
mod digest;
mod judgement;
mod kernel;
mod pairing;
mod statistics;
mod verdict;
mod warnings;

use std::collections::{BTreeMap, HashMap};

pub use changes::{AdviceChange, Change, Changes, InstructionPair, LoopPair};
pub use digest::{Circumstances, Digest, LaunchTiming, OtherTimings};
pub use judgement::Conclusion;
pub use kernel::JudgedPair;
use kernel::KernelTimes;
pub use verdict::{CaptureVerdict, KernelChange};
pub use warnings::PairWarning;

/// One side of a comparison.
#[derive(Clone, Debug, Default)]
pub struct Compared<'a> {
    /// Its dispatches, in order.
    pub digests: &'a [Digest],
    /// For each kernel of either side, the microseconds of its launches in this capture's side files whose grid
    /// was never traced.
    pub untraced_microseconds: HashMap<String, f64>,
    /// The microseconds of each kernel in this capture's side files that neither side traced, if both have such files.
    pub other_kernels: BTreeMap<String, f64>,
    /// Whether its side files list all its launches. An export keeps only the traced ones and those like them.
    pub lists_launches: bool,
    /// Whether some of its traces are damaged, so that a kernel can be missing by accident.
    pub is_damaged: bool,
}

/// What two captures come to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComparedCaptures {
    /// In the order of A.
    pub pairs: Vec<JudgedPair>,
    /// How many dispatches have no partner.
    pub unpaired_dispatches: usize,
    /// The verdict on the whole.
    pub verdict: CaptureVerdict,
}

/// Compares A with B, which is called `variant`. With `is_same_work`, a pair is judged even if its kernels differ
/// in name and code.
pub fn compare(variant: &str, sides: &[Compared<'_>; 2], is_same_work: bool) -> ComparedCaptures {
    let kernels = pairing::pair_up(sides[0].digests, sides[1].digests);
    let mut times = Vec::new();
    for partners in &kernels {
        let mut own = KernelTimes::of(partners, [sides[0].digests, sides[1].digests], is_same_work);
        let untraced = [0, 1].map(|side| {
            let name = own.names[side].as_ref().or(own.names[1 - side].as_ref());
            name.and_then(|name| sides[side].untraced_microseconds.get(name))
                .copied()
                .unwrap_or(0.0)
        });
        if let Some(absent) = own.names.iter().position(Option::is_none)
            && (untraced[absent] > 0.0 || sides[absent].is_damaged)
        {
            own.doubt_absence();
        }
        let other_grids =
            own.of_other_grids(untraced).filter(|_| sides.iter().all(|side| side.lists_launches));
        times.push(own);
        times.extend(other_grids);
    }
    times.extend(new_untraced_kernels(sides));
    let verdict =
        CaptureVerdict::of(variant, &times, sides[0].digests.iter().all(Digest::is_whole));
    let mut pairs = Vec::from_iter(times.into_iter().flat_map(|times| times.pairs));
    pairs.sort_by_key(|pair| pair.indices);
    let unpaired = kernels.iter().map(|kernel| kernel.before.len().abs_diff(kernel.after.len()));
    ComparedCaptures { pairs, unpaired_dispatches: unpaired.sum(), verdict }
}

/// The kernels that only B launches and that were not traced, set against those that only A launches.
fn new_untraced_kernels(sides: &[Compared<'_>; 2]) -> Option<KernelTimes> {
    let own = [0, 1].map(|side| {
        let is_own = |name: &str| {
            !sides[1 - side].other_kernels.contains_key(name) && !crate::advice::is_of_runtime(name)
        };
        sides[side].other_kernels.iter().filter(|(name, _)| is_own(name)).collect::<Vec<_>>()
    });
    let heaviest = own.each_ref().map(|kernels| {
        let heaviest = kernels.iter().max_by(|(_, one), (_, other)| one.total_cmp(other));
        heaviest.map(|(name, _)| (*name).clone())
    });
    let microseconds = own.map(|kernels| kernels.into_iter().map(|(_, time)| time).sum());
    heaviest[1].is_some().then(|| KernelTimes::of_untraced(heaviest, microseconds))
}
