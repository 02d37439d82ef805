//! `att diff`: two captures compared.
//!
//! Kernels find their partners in [`pairing`], and [`judgement`] measures each pair of dispatches. [`kernel`]
//! adds those up for each kernel, and [`verdict`] for the whole capture.

mod digest;
mod judgement;
mod kernel;
mod pair;
mod pairing;
mod verdict;
mod warnings;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::reports::DispatchInfo;
use crate::{Error, Health, Inspector, SCHEMA, request};
use digest::{Digest, Digests};
pub use judgement::Conclusion;
use kernel::{Judged, KernelTimes};
pub use pair::{AdviceChange, Change, InstructionPair, LoopPair, Pair, Side};
use pairing::Partners;
pub use verdict::{CaptureVerdict, KernelChange};
pub use warnings::PairWarning;

/// The dispatches of a capture, A, paired with those of each variant of it, B. It serialises to what `att diff`
/// prints as JSON.
#[derive(Clone, Debug)]
pub struct Comparison {
    before: Vec<Digest>,
    variants: Vec<Variant>,
    health: Health,
}

#[derive(Clone, Debug)]
struct Variant {
    dispatches: Vec<Digest>,
    kernels: Vec<Partners>,
    /// In the order of A.
    pairs: Vec<Judged>,
    verdict: CaptureVerdict,
}

impl Variant {
    fn new(name: &str, before: &[Digest], dispatches: Vec<Digest>, is_same_work: bool) -> Self {
        let kernels = pairing::pair_up(before, &dispatches);
        let times_of = |partners| KernelTimes::of(partners, [before, &dispatches], is_same_work);
        let times = Vec::from_iter(kernels.iter().map(times_of));
        let verdict = CaptureVerdict::of(name, &times);
        let mut pairs = Vec::from_iter(times.into_iter().flat_map(|times| times.pairs));
        pairs.sort_by_key(|pair| pair.indices);
        Self { dispatches, kernels, pairs, verdict }
    }

    /// The pair of the dispatch of A that has this index.
    fn judged(&self, index: usize) -> Option<&Judged> {
        let place = self.pairs.binary_search_by_key(&index, |pair| pair.indices[0]).ok()?;
        Some(&self.pairs[place])
    }

    fn pair(&self, before: &[Digest], index: usize) -> Option<Pair> {
        let judged = self.judged(index)?;
        let [a, b] = judged.indices;
        Some(Pair::of(&self.verdict.variant, [&before[a], &self.dispatches[b]], judged))
    }
}

impl Inspector {
    /// Compares this capture, A, with a later one, B. The nth dispatch of a kernel goes with the nth of that
    /// name or, if there is none, of the kernel whose code is most like its own. Two lone dispatches are always
    /// a pair.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), or if both have dispatches and none has a partner.
    pub fn compare(&self, after: &Self) -> Result<Comparison, Error> {
        self.compare_variants(std::slice::from_ref(after))
    }

    /// The same with each of several later captures.
    ///
    /// # Errors
    ///
    /// As [`compare`](Self::compare).
    pub fn compare_variants(&self, variants: &[Self]) -> Result<Comparison, Error> {
        let mut health = Health::default();
        let before = self.digests(&mut health)?;
        let mut compared = Vec::new();
        for inspector in variants {
            let name = &inspector.opened.name;
            let variant = Variant::new(name, &before, inspector.digests(&mut health)?, false);
            if variant.pairs.is_empty() && !before.is_empty() && !variant.dispatches.is_empty() {
                let advice = "choose one of each with --dispatch-a and --dispatch-b";
                let message =
                    format!("{name}: the captures share no kernel name and no like code; {advice}");
                return Err(Error::nothing(message).after(health));
            }
            compared.push(variant);
        }
        Ok(Comparison { before, variants: compared, health })
    }

    fn digests(&self, health: &mut Health) -> Result<Vec<Digest>, Error> {
        let (mut digests, own) = request::collect(&Digests { name: &self.opened.name }, self)?;
        health.absorb(own);
        // A launch keeps its place even if no wave of it was seen. What comes before the first is no launch.
        digests.retain(|digest| digest.info.position > 0 || digest.waves > 0);
        if digests.iter().all(|digest| digest.info.weight == 0) {
            digests.clear();
        }
        Ok(digests)
    }
}

impl Comparison {
    /// Takes each pair to do the same work, even if its kernels differ in name and code. Otherwise such a pair
    /// is not comparable.
    #[must_use]
    pub fn assume_same_work(mut self) -> Self {
        let judge_again = |variant: Variant| {
            Variant::new(&variant.verdict.variant, &self.before, variant.dispatches, true)
        };
        self.variants = self.variants.into_iter().map(judge_again).collect();
        self
    }

    /// What each variant comes to as a whole.
    pub fn verdicts(&self) -> impl Iterator<Item = &CaptureVerdict> {
        self.variants.iter().map(|variant| &variant.verdict)
    }

    /// The pairs, in the order of A and then of the variants. Each is worked out when it is asked for.
    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        (0..self.before.len()).flat_map(|index| self.pairs_of(index))
    }

    /// The same, with the pairs of each dispatch of A together. Those whose time changed most come first, and
    /// then the longest. The runtime's own kernels come last.
    pub fn by_dispatch(&self) -> impl Iterator<Item = Vec<Pair>> {
        let mut ranked = Vec::new();
        for (index, digest) in self.before.iter().enumerate() {
            let pairs = self.variants.iter().filter_map(|variant| variant.judged(index));
            let Some(weight) = pairs.clone().map(|pair| pair.weights[0]).reduce(f64::max) else {
                continue;
            };
            let change = pairs.map(Judged::weight_of_change).fold(0.0, f64::max);
            ranked.push(Rank { index, is_of_runtime: digest.is_of_runtime(), change, weight });
        }
        ranked.sort_by(|one, other| {
            let by_owner = one.is_of_runtime.cmp(&other.is_of_runtime);
            by_owner
                .then(other.change.total_cmp(&one.change))
                .then(other.weight.total_cmp(&one.weight))
        });
        ranked.into_iter().map(|rank| self.pairs_of(rank.index))
    }

    fn pairs_of(&self, index: usize) -> Vec<Pair> {
        self.variants.iter().filter_map(|variant| variant.pair(&self.before, index)).collect()
    }

    /// The pair of this dispatch of A with the first variant.
    pub(crate) fn pair_of(&self, info: &DispatchInfo) -> Option<Pair> {
        let is_meant =
            |own: &Digest| own.info.traces == info.traces && own.info.position == info.position;
        self.variants.first()?.pair(&self.before, self.before.iter().position(is_meant)?)
    }

    /// How many pairs there are.
    pub fn pair_count(&self) -> usize {
        self.variants.iter().map(|variant| variant.pairs.len()).sum()
    }

    /// How many dispatches have no partner. Those of A count for each variant.
    pub fn unpaired_dispatches(&self) -> usize {
        let kernels = self.variants.iter().flat_map(|variant| &variant.kernels);
        kernels.map(|kernel| kernel.before.len().abs_diff(kernel.after.len())).sum()
    }

    /// What was found wrong in all captures.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// A gate for continuous integration, which goes by the [verdicts](Self::verdicts). It fails if the kernels
    /// that are slower or new cost more than `percent` of A's time, or if what matters cannot be compared.
    pub fn gate(&self, percent: f64) -> Health {
        let mut health = Health::default();
        for verdict in self.verdicts() {
            if let Some(complaint) = verdict.complaint(percent) {
                health.fail(format!("{}: {complaint}", verdict.variant));
            }
        }
        health
    }
}

/// How much the pairs of a dispatch of A matter.
struct Rank {
    index: usize,
    is_of_runtime: bool,
    change: f64,
    weight: f64,
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Pairs<'a>(&'a Comparison);
        impl Serialize for Pairs<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.pairs())
            }
        }
        let mut fields = serializer.serialize_struct("Comparison", 4)?;
        fields.serialize_field("schema", &SCHEMA)?;
        fields.serialize_field("verdicts", &Vec::from_iter(self.verdicts()))?;
        fields.serialize_field("pairs", &Pairs(self))?;
        fields.serialize_field("unpaired_dispatches", &self.unpaired_dispatches())?;
        fields.end()
    }
}
