//! Decoding one instruction.

use std::fmt;

use crate::table::Form;
use crate::target::InstructionSet;
use crate::{Class, Target};

static UNKNOWN: Form = Form(0, 0, 1, 0, Class::Unknown, ".long");

/// One decoded instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    form: &'static Form,
    words: [u32; 5],
    length: u8,
}

/// Decodes the instruction at the start of `code`.
///
/// Returns `None` only if there are fewer than 4 bytes. A word that starts no instruction, or one
/// that is cut short, is a 4-byte `.long` of class [`Class::Unknown`].
pub fn decode(target: Target, code: &[u8]) -> Option<Instruction> {
    let (available, _) = code.as_chunks::<4>();
    available.first()?;
    let words = std::array::from_fn(|index| {
        available.get(index).map_or(0, |&word| u32::from_le_bytes(word))
    });
    let (form, length) = find(target, &words)
        .filter(|&(_, length)| usize::from(length) <= available.len())
        .unwrap_or((&UNKNOWN, 1));
    Some(Instruction { form, words, length })
}

fn find(target: Target, words: &[u32; 5]) -> Option<(&'static Form, u8)> {
    let (layout, member) = target.tables();
    let format = layout.encodings.iter().find(|format| (words[0] ^ format.3[0]) & format.0 == 0)?;
    let key = words[0] & (format.0 | format.1);
    let first = layout.forms.partition_point(|form| form.0 < key);
    layout.forms[first..].iter().take_while(|form| form.0 == key).find_map(|form| {
        let encoding = &layout.encodings[usize::from(form.1)];
        let matches = form.3 & member != 0
            && (0..3).all(|index| words[index] & encoding.2[index] == encoding.3[index]);
        let literal = encoding.4.iter().map(|&(low, width)| {
            match words[usize::from(low / 32)] >> (low % 32) & ((1 << width) - 1) {
                255 => 1,
                254 if target.set == InstructionSet::Gfx1250 => 2,
                _ => 0,
            }
        });
        let plain_words = if encoding.3[0] >> 30 == 3 { 2 } else { 1 };
        matches.then(|| {
            (
                form,
                form.2
                    .max(plain_words + literal.max().unwrap_or(0))
                    .min(if encoding.4.is_empty() { form.2 } else { 5 }),
            )
        })
    })
}

impl Instruction {
    /// Its length in bytes, literal included.
    pub fn size(&self) -> usize {
        usize::from(self.length) * 4
    }

    /// Its name as LLVM prints it, with any encoding suffix: `v_add_f32_e32`.
    pub fn mnemonic(&self) -> &str {
        self.form.5
    }

    /// What a thread trace reports when it issues.
    pub fn class(&self) -> Class {
        self.form.4
    }

    /// For a PC-relative branch, the bytes from this instruction's own address to the target.
    pub fn branch_offset(&self) -> Option<i64> {
        let is_relative = self.class() == Class::Branch
            && !matches!(self.mnemonic(), "s_cbranch_join" | "s_cbranch_g_fork");
        is_relative.then(|| 4 + 4 * i64::from(self.words[0] as i16))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.mnemonic())
    }
}
