//! `att diff`: two captures side by side. [`att_analysis::compare`] says which is faster.

mod measured;
mod pair;

use att_analysis::compare::{CaptureVerdict, ComparedCaptures, JudgedPair, compare};
use att_analysis::words::decimal;
use serde::{Deserialize, Serialize, Serializer};

use crate::info::DispatchInfo;
use crate::{Error, Health, Inspector, Level, SCHEMA};
use measured::MeasuredCapture;
pub use pair::{Pair, Side};

/// Kernels that were never traced are mentioned if their time grows by this share of both their own time and
/// that of the traced ones.
const MENTIONED_GROWTH: f64 = 0.1;

/// The dispatches of a capture, A, paired with those of each variant of it, B. It serialises to what `att diff`
/// prints as JSON.
#[derive(Clone, Debug)]
pub struct Comparison {
    before: MeasuredCapture,
    variants: Vec<Variant>,
    health: Health,
}

#[derive(Clone, Debug)]
struct Variant {
    capture: MeasuredCapture,
    outcome: ComparedCaptures,
}

impl Variant {
    fn new(before: &MeasuredCapture, capture: MeasuredCapture, is_same_work: bool) -> Self {
        let sides = [before.against(&capture), capture.against(before)];
        let outcome = compare(&capture.inspector.opened.name, &sides, is_same_work);
        Self { capture, outcome }
    }

    /// The pair of the dispatch of A that has this index.
    fn judged(&self, index: usize) -> Option<&JudgedPair> {
        let pairs = &self.outcome.pairs;
        Some(&pairs[pairs.binary_search_by_key(&index, |pair| pair.indices[0]).ok()?])
    }

    fn pair(&self, before: &MeasuredCapture, index: usize) -> Option<Pair> {
        let judged = self.judged(index)?;
        let [a, b] = judged.indices;
        let digests = [&before.digests[a], &self.capture.digests[b]];
        let sides = [before.sides[a].clone(), self.capture.sides[b].clone()];
        Some(Pair::of(&self.outcome.verdict.variant, digests, judged, sides))
    }

    /// Says so if kernels that the verdict does not cover take much longer.
    fn untraced_growth(&self, before: &MeasuredCapture) -> Option<String> {
        let sides = [before.against(&self.capture), self.capture.against(before)];
        // Those that are new are in the verdict.
        let [a, b]: [f64; 2] = [0, 1].map(|side| {
            let is_shared = |name: &str| sides[1 - side].other_kernels.contains_key(name);
            sides[side]
                .other_kernels
                .iter()
                .filter(|(name, _)| is_shared(name))
                .map(|(_, time)| time)
                .sum()
        });
        let traced: f64 = self.outcome.pairs.iter().map(JudgedPair::weight).sum();
        (b - a > MENTIONED_GROWTH * a.max(traced)).then(|| {
            let name = &self.outcome.verdict.variant;
            let [a, b] = [a, b].map(decimal);
            format!("{name}: kernels that were not traced take {b} us, against {a} us in A; the verdict leaves them out")
        })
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
        let before = MeasuredCapture::of(self, &mut health)?;
        let mut compared = Vec::new();
        for inspector in variants {
            let name = &inspector.opened.name;
            let variant =
                Variant::new(&before, MeasuredCapture::of(inspector, &mut health)?, false);
            if let Some(warning) = variant.untraced_growth(&before) {
                health.say(Level::Warning, warning);
            }
            if variant.outcome.pairs.is_empty()
                && !before.sides.is_empty()
                && !variant.capture.sides.is_empty()
            {
                let advice = "choose one of each with --dispatch-a and --dispatch-b";
                let message =
                    format!("{name}: the captures share no kernel name and no like code; {advice}");
                return Err(Error::nothing(message).after(health));
            }
            compared.push(variant);
        }
        Ok(Comparison { before, variants: compared, health })
    }
}

impl Comparison {
    /// Takes each pair to do the same work, even if its kernels differ in name and code. Otherwise such a pair
    /// is not comparable.
    #[must_use]
    pub fn assume_same_work(mut self) -> Self {
        let judge_again = |variant: Variant| Variant::new(&self.before, variant.capture, true);
        self.variants = self.variants.into_iter().map(judge_again).collect();
        self
    }

    /// What each variant comes to as a whole.
    pub fn verdicts(&self) -> impl Iterator<Item = &CaptureVerdict> {
        self.variants.iter().map(|variant| &variant.outcome.verdict)
    }

    /// The pairs, in the order of A and then of the variants. Each is worked out when it is asked for.
    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        (0..self.before.sides.len()).flat_map(|index| self.pairs_of(index))
    }

    /// The same, with the pairs of each dispatch of A together. Those whose time changed most come first, and
    /// then the longest. The runtime's own kernels come last.
    pub fn by_dispatch(&self) -> impl Iterator<Item = Vec<Pair>> {
        let mut ranked = Vec::new();
        for (index, digest) in self.before.digests.iter().enumerate() {
            let pairs = self.variants.iter().filter_map(|variant| variant.judged(index));
            let Some(weight) = pairs.clone().map(JudgedPair::weight).reduce(f64::max) else {
                continue;
            };
            let change = pairs.map(JudgedPair::weight_of_change).fold(0.0, f64::max);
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
    pub fn pair_of(&self, info: &DispatchInfo) -> Option<Pair> {
        let is_meant = |own: &Side| own.info.is_of_same_dispatch(info);
        self.variants.first()?.pair(&self.before, self.before.sides.iter().position(is_meant)?)
    }

    /// All of it at once, as its JSON reads back.
    pub fn report(&self) -> DiffReport {
        DiffReport {
            schema: SCHEMA,
            verdicts: self.verdicts().cloned().collect(),
            pairs: self.pairs().collect(),
            unpaired_dispatches: self.unpaired_dispatches(),
        }
    }

    /// How many pairs there are.
    pub fn pair_count(&self) -> usize {
        self.variants.iter().map(|variant| variant.outcome.pairs.len()).sum()
    }

    /// How many dispatches have no partner. Those of A count for each variant.
    pub fn unpaired_dispatches(&self) -> usize {
        self.variants.iter().map(|variant| variant.outcome.unpaired_dispatches).sum()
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

/// A [`DiffReport`] whose pairs are worked out as they are written.
#[derive(Serialize)]
struct LazyReport<'a> {
    schema: u32,
    verdicts: Vec<&'a CaptureVerdict>,
    #[serde(serialize_with = "serialize_pairs")]
    pairs: &'a Comparison,
    unpaired_dispatches: usize,
}

/// Two or more captures, compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DiffReport {
    /// The [version](SCHEMA) of the JSON's layout.
    pub schema: u32,
    /// What each variant comes to as a whole.
    pub verdicts: Vec<CaptureVerdict>,
    /// The pairs of dispatches, in the order of A and then of the variants.
    pub pairs: Vec<Pair>,
    /// How many dispatches have no partner.
    pub unpaired_dispatches: usize,
}

/// One pair at a time, since each has all its instructions.
fn serialize_pairs<S: Serializer>(
    comparison: &Comparison,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(comparison.pairs())
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let verdicts = self.verdicts().collect();
        let unpaired_dispatches = self.unpaired_dispatches();
        LazyReport { schema: SCHEMA, verdicts, pairs: self, unpaired_dispatches }
            .serialize(serializer)
    }
}
