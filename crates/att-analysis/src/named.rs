//! The names in reports, such as those of rules and units, and how reports are read back from JSON.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One of a small set of words. A field of this type is read with [`read`].
pub type Name = &'static str;

/// A name that has been read lasts as long as the process, so there are bounds on them. Reports have a few hundred.
const MAX_NAMES: usize = 4096;
const MAX_NAME_BYTES: usize = 64;

/// What holds names.
pub trait Names: Sized {
    /// The same with text in their place.
    type Text: de::DeserializeOwned;

    /// `None` if there are too many names, or too long ones.
    fn of(text: Self::Text) -> Option<Self>;
}

impl Names for Name {
    type Text = String;

    fn of(text: String) -> Option<Self> {
        static KNOWN: Mutex<BTreeSet<Name>> = Mutex::new(BTreeSet::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains(&*text) && known.len() < MAX_NAMES && text.len() <= MAX_NAME_BYTES {
            known.insert(text.clone().leak());
        }
        known.get(&*text).copied()
    }
}

impl Names for Option<Name> {
    type Text = Option<String>;

    fn of(text: Option<String>) -> Option<Self> {
        text.map_or(Some(None), |text| Name::of(text).map(Some))
    }
}

impl Names for Vec<Name> {
    type Text = Vec<String>;

    fn of(texts: Vec<String>) -> Option<Self> {
        texts.into_iter().map(Name::of).collect()
    }
}

fn keep<T: Names, E: de::Error>(text: T::Text) -> Result<T, E> {
    T::of(text).ok_or_else(|| E::custom("no report has such a long name, or so many"))
}

/// For serde's `deserialize_with`.
///
/// # Errors
///
/// Fails if the deserializer does, or the names pass their bounds.
pub fn read<'de, D: Deserializer<'de>, T: Names>(deserializer: D) -> Result<T, D::Error> {
    keep(T::Text::deserialize(deserializer)?)
}

/// For serde's `with`: named values as an object, in their order.
pub mod in_order {
    use super::*;

    /// # Errors
    ///
    /// Fails if the serializer does.
    pub fn serialize<S: Serializer, V: Serialize>(
        pairs: &[(Name, V)],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
    }

    /// # Errors
    ///
    /// As [`read`].
    pub fn deserialize<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
        deserializer: D,
    ) -> Result<Vec<(Name, V)>, D::Error> {
        deserializer.deserialize_map(Pairs(PhantomData))
    }

    struct Pairs<V>(PhantomData<V>);

    impl<'de, V: Deserialize<'de>> Visitor<'de> for Pairs<V> {
        type Value = Vec<(Name, V)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
            let mut pairs = Vec::new();
            while let Some((name, value)) = object.next_entry()? {
                pairs.push((keep::<Name, _>(name)?, value));
            }
            Ok(pairs)
        }
    }
}

/// Makes two reports equal if their JSON is. It is for those with fields that only text shows, which are not read back.
#[macro_export]
macro_rules! equal_as_json {
    ($name:ty) => {
        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                serde_json::to_vec(self).ok() == serde_json::to_vec(other).ok()
            }
        }
    };
}
