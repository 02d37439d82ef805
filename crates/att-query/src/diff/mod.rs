//! `att diff`: two captures compared.

mod digest;
mod judgement;
mod pair;
mod pairing;

use std::collections::BTreeSet;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::reports::DispatchInfo;
use crate::words::shorten_apart;
use crate::{Error, Health, Inspector, Level, SCHEMA, request};
use digest::{Digest, Digests};
pub use judgement::{Conclusion, PairWarning};
pub use pair::{AdviceChange, Change, InstructionPair, LoopPair, Pair, Side};

const KERNEL_CHARACTERS: usize = 160;

/// The dispatches of a capture, A, paired with those of each variant of it, B. It serialises to what `att diff`
/// prints as JSON.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The dispatches that have traced waves.
    before: Vec<Digest>,
    variants: Vec<Variant>,
    health: Health,
}

#[derive(Clone, Debug)]
struct Variant {
    name: String,
    dispatches: Vec<Digest>,
    /// Indices into the dispatches of A and into its own, in order.
    pairs: Vec<[usize; 2]>,
}

impl Inspector {
    /// Compares this capture, A, with a later one, B. Two lone dispatches are a pair. Otherwise the nth
    /// dispatch of a kernel goes with the nth of that name or, if there is none, of the kernel whose code is
    /// most like its own.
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
        let mut paired = Vec::new();
        for variant in variants {
            let name = variant.opened.name.clone();
            let dispatches = variant.digests(&mut health)?;
            let pairs = pairing::pair_up(&before, &dispatches);
            if pairs.is_empty() && !before.is_empty() && !dispatches.is_empty() {
                let advice = "choose one of each with --dispatch-a and --dispatch-b";
                let message =
                    format!("{name}: the captures share no kernel name and no like code; {advice}");
                return Err(Error::nothing(message).after(health));
            }
            paired.push(Variant { name, dispatches, pairs });
        }
        Ok(Comparison { before, variants: paired, health })
    }

    fn digests(&self, health: &mut Health) -> Result<Vec<Digest>, Error> {
        let (mut digests, own) = request::collect(&Digests { name: &self.opened.name }, self)?;
        health.absorb(own);
        digests.retain(|digest| digest.info.weight > 0);
        Ok(digests)
    }
}

impl Comparison {
    fn digests<'a>(&'a self, variant: &'a Variant) -> impl Iterator<Item = [&'a Digest; 2]> {
        variant.pairs.iter().map(|&[a, b]| [&self.before[a], &variant.dispatches[b]])
    }

    /// The pairs, in the order of A and then of the variants. Each is worked out when it is asked for.
    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.by_dispatch().flatten()
    }

    /// The same, with the pairs of each dispatch of A together.
    pub fn by_dispatch(&self) -> impl Iterator<Item = Vec<Pair>> {
        let pairs_of = |(index, before): (usize, &Digest)| {
            let pair = |variant: &Variant| {
                let place = variant.pairs.binary_search_by_key(&index, |&[a, _]| a).ok()?;
                let [_, b] = variant.pairs[place];
                Some(Pair::of(&variant.name, [before, &variant.dispatches[b]]))
            };
            Vec::from_iter(self.variants.iter().filter_map(pair))
        };
        self.before.iter().enumerate().map(pairs_of).filter(|pairs| !pairs.is_empty())
    }

    /// The pair of this dispatch of A with the first variant.
    pub(crate) fn pair_of(&self, info: &DispatchInfo) -> Option<Pair> {
        let variant = self.variants.first()?;
        let is_meant = |[own, _]: &[&Digest; 2]| {
            own.info.traces == info.traces && own.info.position == info.position
        };
        Some(Pair::of(&variant.name, self.digests(variant).find(is_meant)?))
    }

    /// How many pairs there are.
    pub fn pair_count(&self) -> usize {
        self.variants.iter().map(|variant| variant.pairs.len()).sum()
    }

    /// How many dispatches with traced waves have no partner. Those of A count for each variant.
    pub fn unpaired_dispatches(&self) -> usize {
        let all: usize =
            self.variants.iter().map(|variant| self.before.len() + variant.dispatches.len()).sum();
        all - 2 * self.pair_count()
    }

    /// What was found wrong in all captures.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// A gate for continuous integration. It fails if the mean wave lifetime of any pair has grown by more
    /// than `percent` or cannot be judged, or if the heaviest kernel of either capture has no partner.
    pub fn gate(&self, percent: f64) -> Health {
        let mut health = Health::default();
        for variant in &self.variants {
            self.judge(variant, percent, &mut health);
        }
        health
    }

    fn judge(&self, variant: &Variant, percent: f64, health: &mut Health) {
        let prefix =
            if self.variants.len() > 1 { format!("{}: ", variant.name) } else { String::new() };
        for sides in self.digests(variant) {
            let complaint = match Change::new(sides.map(|side| side.mean_lifetime)).change_percent {
                Some(change) if change <= percent => continue,
                Some(change) => format!(
                    "mean wave lifetime changed by {change:+.1}%, which is above {percent}%"
                ),
                None => "no wave ran from launch to end in both, so it cannot be judged".to_owned(),
            };
            health.fail(format!("{prefix}{}: {complaint}", sides[1].info.title()));
        }
        self.mention_unjudged(variant, 0, "A", health);
        self.mention_unjudged(
            variant,
            1,
            if prefix.is_empty() { "B" } else { &variant.name },
            health,
        );
    }

    fn mention_unjudged(&self, variant: &Variant, side: usize, name: &str, health: &mut Health) {
        let all = [&self.before, &variant.dispatches][side];
        let heaviest =
            all.iter().max_by_key(|digest| digest.info.weight).map(|digest| &*digest.info.kernel);
        let mut kernels: BTreeSet<&str> = all.iter().map(|digest| &*digest.info.kernel).collect();
        for pair in self.digests(variant) {
            kernels.remove(&*pair[side].info.kernel);
        }
        let kernels = Vec::from_iter(kernels);
        for (kernel, short) in kernels.iter().zip(shorten_apart(&kernels, KERNEL_CHARACTERS)) {
            let outcome =
                "has no partner, so it was not judged; pair it with --dispatch-a and --dispatch-b";
            if Some(*kernel) == heaviest {
                health.fail(format!("{short}, the heaviest kernel of {name}, {outcome}"));
            } else {
                health.say(Level::Warning, format!("{short} of {name}, {outcome}"));
            }
        }
    }
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Pairs<'a>(&'a Comparison);
        impl Serialize for Pairs<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.pairs())
            }
        }
        let mut fields = serializer.serialize_struct("Comparison", 3)?;
        fields.serialize_field("schema", &SCHEMA)?;
        fields.serialize_field("pairs", &Pairs(self))?;
        fields.serialize_field("unpaired_dispatches", &self.unpaired_dispatches())?;
        fields.end()
    }
}
