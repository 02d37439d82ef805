//! Where fields lie in tokens. The format's documentation is generated from this. Not stable.

use crate::Generation;

/// A run of bits within a token. A width of 0 stands for a field that a generation lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub low: u8,
    pub width: u8,
}

impl Bits {
    pub const NONE: Self = Self::new(0, 0);

    pub const fn new(low: u8, width: u8) -> Self {
        Self { low, width }
    }

    /// The largest value.
    #[inline(always)]
    pub const fn max(self) -> u64 {
        ((1u128 << self.width) - 1) as u64
    }

    #[inline(always)]
    pub const fn read(self, token: u128) -> u64 {
        (token >> self.low) as u64 & self.max()
    }

    #[inline(always)]
    pub(crate) const fn place(self, value: u64) -> u128 {
        ((value & self.max()) as u128) << self.low
    }

    /// Picks from one entry for all generations, or from one each for gfx10 to gfx1250.
    #[inline(always)]
    pub(crate) const fn of(columns: &[Self], generation: Generation) -> Self {
        match (columns, generation) {
            ([_, bits, _, _], Generation::Gfx11)
            | ([_, _, bits, _], Generation::Gfx12)
            | ([_, _, _, bits], Generation::Gfx1250)
            | ([bits, ..], _) => *bits,
            ([], _) => Self::NONE,
        }
    }
}

/// A named field of a token.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub(crate) columns: &'static [Bits],
}

impl Field {
    pub const fn bits(&self, generation: Generation) -> Bits {
        Bits::of(self.columns, generation)
    }
}

/// One way to encode a kind of token.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub struct Encoding<K> {
    pub kind: K,
    /// The value of the token's first `prefix_width` bits.
    pub prefix: u8,
    pub prefix_width: u8,
    /// In bits.
    pub length: u8,
    pub delta: Bits,
    /// Cycles that the token adds besides its delta.
    pub delta_bias: u8,
}

/// A type that a field is read into.
pub(crate) trait FieldValue: Into<u64> {
    fn from_bits(bits: u64) -> Self;
}

impl FieldValue for bool {
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        bits != 0
    }
}

macro_rules! integer_fields {
    ($($type:ty),*) => {$(
        impl FieldValue for $type {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

integer_fields!(u8, u16, u32, u64);
