//! A token's kind and fields, in any generation.

use crate::{Generation, Kind, gfx9, rdna};

/// A token's kind and fields, in any generation.
///
/// Match on it for typed fields, or go by [`kind`](Self::kind) and [`field`](Self::field) to treat
/// all generations alike. Tokens and fields that mean the same have the same kind and name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Payload {
    /// A token of gfx9.
    Gfx9(gfx9::Payload),
    /// A token of gfx10 or later.
    Rdna(rdna::Payload),
}

impl Payload {
    /// What it is.
    pub const fn kind(&self) -> Kind {
        match self {
            Self::Gfx9(payload) => payload.kind().in_any_family(),
            Self::Rdna(payload) => payload.kind().in_any_family(),
        }
    }

    /// The token's name in capitals, such as `WAVE_START`.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Gfx9(payload) => payload.name(),
            Self::Rdna(payload) => payload.name(),
        }
    }

    /// The name and value of each field that the token has in `generation`.
    pub fn fields(
        &self,
        generation: Generation,
    ) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        // The two families' iterators differ in type, so one of these two stays empty.
        let mut of_gfx9 = None;
        let mut of_rdna = None;
        match self {
            Self::Gfx9(payload) => of_gfx9 = Some(payload.fields(generation)),
            Self::Rdna(payload) => of_rdna = Some(payload.fields(generation)),
        }
        of_gfx9.into_iter().flatten().chain(of_rdna.into_iter().flatten())
    }

    /// The value of one field, if the token has it in `generation`.
    pub fn field(&self, name: &str, generation: Generation) -> Option<u64> {
        self.fields(generation).find(|&(own, _)| own == name).map(|(_, value)| value)
    }
}

impl From<gfx9::Payload> for Payload {
    fn from(payload: gfx9::Payload) -> Self {
        Self::Gfx9(payload)
    }
}

impl From<rdna::Payload> for Payload {
    fn from(payload: rdna::Payload) -> Self {
        Self::Rdna(payload)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_go_by_name_in_both_families() {
        let old = Payload::from(gfx9::WaveEnd::default().slot(3));
        let new = Payload::from(rdna::WaveEnd::default().slot(3));
        assert_eq!(old.name(), new.name());
        assert_eq!([old.kind(), new.kind()], [Kind::WaveEnd; 2]);
        assert_eq!(old.field("slot", Generation::Gfx9), Some(3));
        assert_eq!(new.field("slot", Generation::Gfx12), Some(3));
        assert_eq!(new.field("cu", Generation::Gfx12), None);
    }

    #[test]
    fn a_field_that_the_generation_lacks_is_absent() {
        let start = Payload::from(rdna::WaveStart::default());
        assert_eq!(start.field("queue", Generation::Gfx11), Some(0));
        assert_eq!(start.field("queue", Generation::Gfx12), None);
    }
}
