//! Where the fields of each instruction format lie. This is all that the generator is told:
//! opcodes, operand kinds and modifiers are learnt from LLVM's answers.

mod memory;
mod scalar;
mod vector;

use crate::bits::{Bits, Field};

/// A set of instruction formats, shared by one or more processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layout {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
}

impl Layout {
    pub(crate) fn of(target: att_isa::Target) -> Self {
        match target.major() {
            9 => Self::Gfx9,
            10 => Self::Gfx10,
            11 => Self::Gfx11,
            _ if target.name().starts_with("gfx125") => Self::Gfx1250,
            _ => Self::Gfx12,
        }
    }

    /// Its formats. Where two overlap, the earlier takes the instruction.
    pub(crate) fn encodings(self) -> Vec<Encoding> {
        [scalar::encodings(self), vector::encodings(self), memory::encodings(self)].concat()
    }

    /// The number of the scalar register that reads as zero.
    fn null(self) -> u32 {
        if self >= Self::Gfx11 { 0x7c } else { 0x7d }
    }
}

/// One instruction format, or one variant of it such as DPP.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encoding {
    pub(crate) name: &'static str,
    /// The leading bits of the first word that name the format.
    pub(crate) prefix_mask: u32,
    /// The opcode's bits in the first word.
    pub(crate) opcode_mask: u32,
    /// The prefix, and the field values that select this variant.
    pub(crate) value: Bits,
    pub(crate) mask: Bits,
    /// Bits that can add or remove operands. Each setting is a form of its own.
    pub(crate) splits: Bits,
    /// Length without a literal.
    pub(crate) words: u8,
    /// Fields that operands come from.
    pub(crate) registers: Vec<Field>,
    /// Fields that operands or modifiers come from.
    pub(crate) numbers: Vec<Field>,
    /// Fields that can ask for a literal.
    pub(crate) sources: Vec<Field>,
    /// Bits that only make sense together.
    pub(crate) groups: Vec<Bits>,
    /// Operand settings to try in turn, until LLVM accepts one.
    pub(crate) bases: Vec<Bits>,
    /// Changes to the base that reveal operands which it hides.
    pub(crate) contexts: Vec<Bits>,
    /// Whether some opcodes always have a literal.
    pub(crate) fixed_literals: bool,
    /// Whether it only has opcodes that the plain format has too.
    pub(crate) is_variant: bool,
    /// Whether all its text after the mnemonic is one operand.
    pub(crate) is_one_operand: bool,
}

impl Encoding {
    fn new(name: &'static str, prefix: u32, prefix_bits: u8, opcode: Field, words: u8) -> Self {
        let prefix_mask = u32::MAX << (32 - prefix_bits);
        Self {
            name,
            prefix_mask,
            opcode_mask: opcode.mask().0[0],
            value: Bits::word(prefix),
            mask: Bits::word(prefix_mask),
            words,
            bases: vec![Bits::NONE],
            ..Self::default()
        }
    }

    /// The variant in which `field` holds `value`.
    fn when(&self, name: &'static str, field: Field, value: u32) -> Self {
        let mut variant = self.clone();
        variant.name = name;
        variant.value = self.value.with(field, value);
        variant.mask = self.mask | field.mask();
        variant.registers.retain(|&other| other != field);
        variant.sources.retain(|&other| other != field);
        variant
    }

    fn opcode_bits(mut self, positions: &[u8]) -> Self {
        self.opcode_mask |= Bits::of(positions).0[0];
        self
    }

    fn splits(mut self, positions: &[u8]) -> Self {
        self.splits = self.splits | Bits::of(positions);
        self
    }

    fn registers(mut self, fields: &[Field]) -> Self {
        self.registers.extend(fields);
        self
    }

    fn numbers(mut self, fields: &[Field]) -> Self {
        self.numbers.extend(fields);
        self
    }

    fn sources(mut self, fields: &[Field]) -> Self {
        self.sources.extend(fields);
        self.registers(fields)
    }

    fn group(mut self, bits: Bits) -> Self {
        self.groups.push(bits);
        self
    }

    /// Tries every base so far with each of these added.
    fn bases(mut self, additions: &[Bits]) -> Self {
        let combine = |&addition| self.bases.iter().map(move |&base| base | addition);
        self.bases = additions.iter().flat_map(combine).collect();
        self
    }

    fn context(mut self, change: Bits) -> Self {
        self.contexts.push(change);
        self
    }

    fn fixed_literals(mut self) -> Self {
        self.fixed_literals = true;
        self
    }

    /// The bits that tell this format's forms apart.
    pub(crate) fn identity(&self) -> Bits {
        self.mask | self.splits | Bits::word(self.opcode_mask)
    }
}

/// `count` byte-wide fields from bit `first` on.
fn bytes(first: u8, count: u8) -> Vec<Field> {
    (0..count).map(|index| Field(first + 8 * index, 8)).collect()
}
