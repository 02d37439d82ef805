//! A run of bits in a register.

/// Where a field lies in a word of 32 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterField {
    low: u32,
    width: u32,
}

impl RegisterField {
    pub(crate) const fn new(low: u32, width: u32) -> Self {
        Self { low, width }
    }

    /// The field's value in `word`.
    pub(crate) const fn of(self, word: u32) -> u32 {
        (word >> self.low) % (1 << self.width)
    }

    /// A word that has `value` in the field, and nothing else.
    pub(crate) const fn with(self, value: u32) -> u32 {
        value << self.low
    }
}
