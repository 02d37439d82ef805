//! `att diff`: two captures compared.

mod digest;
mod pair;

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::words::shorten_apart;
use crate::{Error, Health, Inspector, Level, SCHEMA, request};
use digest::{Digest, Digests};
pub use pair::{Change, InstructionPair, LoopPair, Pair, Side};

const KERNEL_CHARACTERS: usize = 160;

/// The dispatches of two captures, paired. It serialises to what `att diff` prints as JSON.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The dispatches of A and of B that have traced waves.
    sides: [Vec<Digest>; 2],
    /// Indices into them.
    pairs: Vec<[usize; 2]>,
    health: Health,
}

impl Inspector {
    /// Compares this capture, A, with a later one, B. Two lone dispatches are a pair. Otherwise the nth
    /// dispatch of a kernel goes with the nth of that name.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), or if both have dispatches and none has a partner.
    pub fn compare(&self, after: &Self) -> Result<Comparison, Error> {
        let mut health = Health::default();
        let mut sides = [Vec::new(), Vec::new()];
        for (side, inspector) in sides.iter_mut().zip([self, after]) {
            let (digests, own) =
                request::collect(&Digests { name: &inspector.opened.name }, inspector)?;
            *side = digests.into_iter().filter(|digest| digest.info.weight > 0).collect();
            health.absorb(own);
        }
        let pairs = pair_up(&sides);
        if pairs.is_empty() && sides.iter().all(|side| !side.is_empty()) {
            let advice = "choose one of each with --dispatch-a and --dispatch-b";
            return Err(Error::nothing(format!("the captures share no kernel name; {advice}"))
                .after(health));
        }
        Ok(Comparison { sides, pairs, health })
    }
}

fn pair_up([before, after]: &[Vec<Digest>; 2]) -> Vec<[usize; 2]> {
    if before.len() == 1 && after.len() == 1 {
        return vec![[0, 0]];
    }
    let mut by_kernel = HashMap::<&str, VecDeque<usize>>::new();
    for (index, digest) in after.iter().enumerate() {
        by_kernel.entry(&digest.info.kernel).or_default().push_back(index);
    }
    let pair = |(index, digest): (usize, &Digest)| {
        Some([index, by_kernel.get_mut(&*digest.info.kernel)?.pop_front()?])
    };
    before.iter().enumerate().filter_map(pair).collect()
}

impl Comparison {
    fn digests(&self) -> impl ExactSizeIterator<Item = [&Digest; 2]> {
        self.pairs.iter().map(|&[a, b]| [&self.sides[0][a], &self.sides[1][b]])
    }

    /// The pairs, in the order of A. Each is worked out when it is asked for.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = Pair> {
        self.digests().map(Pair::of)
    }

    /// How many dispatches with traced waves have no partner.
    pub fn unpaired_dispatches(&self) -> usize {
        self.sides[0].len() + self.sides[1].len() - 2 * self.pairs.len()
    }

    /// What was found wrong in both captures.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// A gate for continuous integration. It fails if the mean wave lifetime of any pair has grown by more
    /// than `percent` or cannot be judged, or if the heaviest kernel of either capture has no partner.
    pub fn gate(&self, percent: f64) -> Health {
        let mut health = Health::default();
        for sides in self.digests() {
            let complaint = match Change::new(sides.map(|side| side.mean_lifetime)).change_percent {
                Some(change) if change <= percent => continue,
                Some(change) => format!(
                    "mean wave lifetime changed by {change:+.1}%, which is above {percent}%"
                ),
                None => "no wave ran from launch to end in both, so it cannot be judged".to_owned(),
            };
            health.fail(format!("{}: {complaint}", sides[1].info.title()));
        }
        self.mention_unjudged(0, "A", &mut health);
        self.mention_unjudged(1, "B", &mut health);
        health
    }

    fn mention_unjudged(&self, side: usize, name: &str, health: &mut Health) {
        let all = &self.sides[side];
        let heaviest =
            all.iter().max_by_key(|digest| digest.info.weight).map(|digest| &*digest.info.kernel);
        let mut kernels: BTreeSet<&str> = all.iter().map(|digest| &*digest.info.kernel).collect();
        for pair in self.digests() {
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
