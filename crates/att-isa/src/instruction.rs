//! Decoding and printing one instruction.

use std::fmt;

use crate::table::{Form, Words, two_words};
use crate::{Class, Target};

/// One decoded instruction. It prints in LLVM's syntax.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub(crate) target: Target,
    form: Option<&'static Form>,
    pub(crate) words: Words,
    length: u8,
}

/// Decodes the instruction at the start of `code`.
///
/// Returns `None` only if there are fewer than 4 bytes. A word that starts no instruction, or one
/// that is cut short, is a 4-byte `.long` of class [`Class::Unknown`].
pub fn decode(target: Target, code: &[u8]) -> Option<Instruction> {
    let (available, _) = code.as_chunks::<4>();
    available.first()?;
    let mut words: Words = std::array::from_fn(|index| {
        available.get(index).map_or(0, |&word| u32::from_le_bytes(word))
    });
    let (family, member) = target.tables();
    let found = family.find(&words, member).map(|form| {
        let shape = family.shape(form.shape);
        let pieces = shape.pieces.iter().map(|&piece| family.piece(piece));
        let sources = pieces.filter(|piece| matches!(piece.value(&words), 254 | 255));
        let literals = sources.filter_map(|piece| {
            family.spelling(piece.spelling(&words)).literal(piece.value(&words))
        });
        // A literal that it always has serves every operand.
        let longest =
            literals.map(|(words, _)| words).max().filter(|_| shape.words == shape.plain_words);
        (form, shape.words + longest.unwrap_or(0))
    });
    let found = found.filter(|&(_, length)| length <= available.len());
    let length = found.map_or(1, |(_, length)| length);
    words[length..].fill(0);
    Some(Instruction { target, form: found.map(|(form, _)| form), words, length: length as u8 })
}

impl Instruction {
    /// Its length in bytes, literal included.
    pub fn size(&self) -> usize {
        usize::from(self.length) * 4
    }

    /// Its name as LLVM prints it, with any encoding suffix: `v_add_f32_e32`.
    pub fn mnemonic(&self) -> &'static str {
        self.form.map_or(".long", |form| form.mnemonic)
    }

    /// What a thread trace reports when it issues.
    pub fn class(&self) -> Class {
        Class::of(self.mnemonic(), self.target)
    }

    /// For a PC-relative branch, the bytes from this instruction's own address to the target.
    pub fn branch_offset(&self) -> Option<i64> {
        let mnemonic = self.mnemonic();
        let is_relative = (mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch"))
            && !matches!(mnemonic, "s_cbranch_join" | "s_cbranch_g_fork");
        is_relative.then(|| 4 + 4 * i64::from(self.words[0] as i16))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(form) = self.form else { return write!(text, ".long {:#010x}", self.words[0]) };
        let (family, _) = self.target.tables();
        let shape = family.shape(form.shape);
        text.write_str(form.mnemonic)?;
        for piece in shape.pieces.iter().map(|&piece| family.piece(piece)) {
            let (spelling, value) =
                (family.spelling(piece.spelling(&self.words)), piece.value(&self.words));
            // There is one literal, so a long one serves an operand that asks for a short one too.
            let is_long = usize::from(self.length) == shape.plain_words + 2;
            let literal = spelling
                .literal(value)
                .map(|own| spelling.literal(254).filter(|_| is_long).unwrap_or(own));
            match (piece.symbolic, literal) {
                (Some(rule), _) => rule.write(value, spelling, self.target.set, text)?,
                (None, Some((_, literal))) => {
                    let literal = family.spelling(literal);
                    literal.write(
                        two_words(&self.words, shape.plain_words) & literal.largest(),
                        text,
                    )?;
                }
                (None, None) => spelling.write(value, text)?,
            }
        }
        Ok(())
    }
}
