//! The types of the generated tables.

use crate::Class;

pub(crate) struct Layout {
    pub(crate) encodings: &'static [Encoding],
    pub(crate) forms: &'static [Form],
}

/// Prefix mask, opcode mask, variant mask and value, and the fields that can ask for a literal.
pub(crate) struct Encoding(
    pub(crate) u32,
    pub(crate) u32,
    pub(crate) [u32; 3],
    pub(crate) [u32; 3],
    pub(crate) &'static [(u8, u8)],
);

/// Key, encoding, words, processors, class and mnemonic.
#[derive(Debug)]
pub(crate) struct Form(
    pub(crate) u32,
    pub(crate) u8,
    pub(crate) u8,
    pub(crate) u16,
    pub(crate) Class,
    pub(crate) &'static str,
);
