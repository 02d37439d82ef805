//! The bits of one instruction, and fields within them.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// Little-endian words of the longest instruction, a gfx10 image access with 13 addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bits(pub(crate) [u32; 5]);

/// Consecutive bits: the lowest and the width. Only a literal spans two words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Field(pub(crate) u8, pub(crate) u8);

impl Field {
    pub(crate) fn low(self) -> u8 {
        self.0
    }

    pub(crate) fn width(self) -> u8 {
        self.1
    }

    pub(crate) fn largest(self) -> u32 {
        ((1u64 << self.width()) - 1) as u32
    }

    fn words(self) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.width().div_ceil(32))
            .map(move |word| Self(self.low() + 32 * word, (self.width() - 32 * word).min(32)))
    }

    pub(crate) fn mask(self) -> Bits {
        Bits::NONE.with_wide(self, u64::MAX)
    }

    /// From the lowest of `bits` to the highest.
    pub(crate) fn spanning(bits: Bits) -> Self {
        let ends = bits.positions().next().zip(bits.positions().last());
        ends.map_or(Self(0, 0), |(low, high)| Self(low, high - low + 1))
    }

    /// Bits that hold `value` in this field and zero elsewhere.
    pub(crate) fn is(self, value: u32) -> Bits {
        Bits::NONE.with(self, value)
    }
}

impl Bits {
    pub(crate) const NONE: Self = Self([0; 5]);

    pub(crate) fn word(first: u32) -> Self {
        Self([first, 0, 0, 0, 0])
    }

    pub(crate) fn of(positions: &[u8]) -> Self {
        positions.iter().fold(Self::NONE, |bits, &position| bits.with(Field(position, 1), 1))
    }

    /// Every bit of the first `words` words.
    pub(crate) fn all(words: u8) -> Self {
        Self(std::array::from_fn(|index| if index < words.into() { u32::MAX } else { 0 }))
    }

    pub(crate) fn get(self, field: Field) -> u32 {
        self.0[usize::from(field.low() / 32)] >> (field.low() % 32) & field.largest()
    }

    pub(crate) fn with(mut self, field: Field, value: u32) -> Self {
        let word = &mut self.0[usize::from(field.low() / 32)];
        let shift = field.low() % 32;
        *word = *word & !(field.largest() << shift) | (value & field.largest()) << shift;
        self
    }

    pub(crate) fn get_wide(self, field: Field) -> u64 {
        field.words().rev().fold(0, |value, word| value << 32 | u64::from(self.get(word)))
    }

    pub(crate) fn with_wide(self, field: Field, value: u64) -> Self {
        field
            .words()
            .enumerate()
            .fold(self, |bits, (index, word)| bits.with(word, (value >> (32 * index)) as u32))
    }

    /// The longest field that these bits fill.
    pub(crate) fn longest_run(self) -> Field {
        let positions: Vec<u8> = self.positions().collect();
        let runs = positions.chunk_by(|&a, &b| a + 1 == b && b % 32 != 0);
        runs.max_by_key(|run| run.len()).map_or(Field(0, 0), |run| Field(run[0], run.len() as u8))
    }

    pub(crate) fn any(self) -> bool {
        self != Self::NONE
    }

    pub(crate) fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub(crate) fn positions(self) -> impl Iterator<Item = u8> {
        // Each step clears the lowest bit that is set.
        let of_word = move |word: u8| {
            let rests = std::iter::successors(Some(self.0[usize::from(word)]), |rest| {
                Some(rest & rest.wrapping_sub(1))
            });
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| 32 * word + rest.trailing_zeros() as u8)
        };
        (0..5).flat_map(of_word)
    }

    /// Every subset of these bits, counting upwards.
    pub(crate) fn subsets(self) -> impl Iterator<Item = Self> {
        let positions: Vec<u8> = self.positions().collect();
        (0..1u32 << positions.len()).map(move |number| {
            let placed = positions.iter().enumerate();
            placed.fold(Self::NONE, |bits, (index, &at)| bits.with(Field(at, 1), number >> index))
        })
    }
}

macro_rules! wordwise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Bits {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|index| self.0[index].$method(other.0[index])))
            }
        }
    )*};
}
wordwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Bits {
    type Output = Self;
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
