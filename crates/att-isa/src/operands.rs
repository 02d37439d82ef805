//! The vector registers that an instruction names.

use std::ops::RangeInclusive;

/// Vector or accumulation registers in a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VectorRegisters {
    /// `v`, or `a` for accumulation registers.
    file: char,
    numbers: RangeInclusive<u32>,
}

impl VectorRegisters {
    /// Those that the operands of an instruction in LLVM's syntax name, as `v4`, `v4.h` or `a[0:3]`, in order.
    /// An instruction that writes any has those first.
    pub fn named_in(text: &str) -> impl Iterator<Item = Self> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_[:".contains(c));
        words.filter_map(|word| {
            let numbers = word.strip_prefix(['v', 'a'])?.trim_start_matches('[');
            let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
            Some(Self {
                file: word.chars().next()?,
                numbers: first.parse().ok()?..=last.parse().ok()?,
            })
        })
    }

    /// Whether they are accumulation registers.
    pub fn are_accumulators(&self) -> bool {
        self.file == 'a'
    }

    /// The number after the last of them.
    pub fn end(&self) -> u32 {
        self.numbers.end().saturating_add(1)
    }

    /// Whether the two have a register in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file
            && self.numbers.start() <= other.numbers.end()
            && other.numbers.start() <= self.numbers.end()
    }
}
