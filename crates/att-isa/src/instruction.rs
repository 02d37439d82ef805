//! Decoding and printing one instruction.

use std::fmt::{self, Write};

use crate::format::{Format, LITERAL, LONG_LITERAL};
use crate::table::{Family, Form, Shape, TextPiece, UnusedBits, Words, two_words};
use crate::{Class, Target, banks};

/// One decoded instruction. It prints in LLVM's syntax.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub(crate) target: Target,
    format: Option<Format>,
    form: Option<&'static Form>,
    pub(crate) words: Words,
    length: u8,
    vgpr_banks: u8,
}

/// Decodes the instruction at the start of `code`.
///
/// Returns `None` only if there are fewer than 4 bytes. An unknown opcode prints as `.long`, and has
/// the length and class of its format. A word that begins no format, or an instruction that is cut
/// short, is a 4-byte `.long` of class [`Class::Unknown`].
pub fn decode(target: Target, code: &[u8]) -> Option<Instruction> {
    let (available, _) = code.as_chunks::<4>();
    available.first()?;
    let mut words: Words = std::array::from_fn(|index| {
        available.get(index).map_or(0, |&word| u32::from_le_bytes(word))
    });
    let mut found =
        Instruction { target, format: None, form: None, words, length: 1, vgpr_banks: 0 };
    if let Some(format) = Format::of(&words, target) {
        let plain_words = format.plain_words(&words, target);
        let form = find_form(target, &words, plain_words).or_else(|| {
            // Without a source, as in `v_clrexcp`, that field cannot ask for a word of lane controls.
            let (family, _) = target.tables();
            let has_no_operand = |form: &&Form| family.shape(form.shape).pieces.is_empty();
            find_form(target, &words, 1)
                .filter(|form| format == Format::Vop1 && has_no_operand(form))
        });
        let length = match form {
            // Its sources are always vector registers, whatever their fields hold.
            _ if format == Format::Vinterp => plain_words,
            Some(form) => length_of(form, target, &words),
            None => plain_words + format.literal_words(&words, target),
        };
        if length <= available.len() {
            found = Instruction { format: Some(format), form, length: length as u8, ..found };
        }
    }
    words[usize::from(found.length)..].fill(0);
    Some(Instruction { words, ..found })
}

/// Prefers what LLVM prints by default, then what it prints with 16-bit halves, and last what it
/// would print if the bits that the hardware ignores were as LLVM sets them.
fn find_form(target: Target, words: &Words, plain_words: usize) -> Option<&'static Form> {
    let (family, member) = target.tables();
    [UnusedBits::Refuse, UnusedBits::Ignore].into_iter().find_map(|unused_bits| {
        let find = |member| family.find(words, plain_words, member, unused_bits);
        find(member).or_else(|| find(target.member_with_halves()?))
    })
}

/// In words. Unlike the format, the form knows which source fields are in use.
fn length_of(form: &Form, target: Target, words: &Words) -> usize {
    let (family, _) = target.tables();
    let shape = family.shape(form.shape);
    // A literal that it always has serves every operand.
    if shape.words > shape.plain_words {
        return shape.words;
    }
    let pieces = shape.pieces.iter().map(|&piece| family.piece(piece));
    let sources =
        pieces.filter(|piece| matches!(piece.value(words) as u32, LITERAL | LONG_LITERAL));
    let literals = sources
        .filter_map(|piece| family.spelling(piece.spelling(words)).literal(piece.value(words)));
    shape.words + literals.map(|(length, _)| length).max().unwrap_or(0)
}

impl Instruction {
    /// Its length in bytes, literal included.
    pub fn size(&self) -> usize {
        usize::from(self.length) * 4
    }

    /// Its machine code.
    pub fn words(&self) -> &[u32] {
        &self.words[..usize::from(self.length)]
    }

    /// Whether its opcode is known. If not, it prints as `.long`.
    pub fn is_known(&self) -> bool {
        self.form.is_some()
    }

    /// Its name as LLVM prints it, with any encoding suffix: `v_add_f32_e32`.
    pub fn mnemonic(&self) -> &'static str {
        self.form.map_or(".long", |form| form.mnemonic)
    }

    /// What a thread trace reports when it issues.
    pub fn class(&self) -> Class {
        match (self.form, self.format) {
            (Some(form), _) => Class::of(form.mnemonic, self.target),
            (None, Some(format)) => format.class(&self.words, self.target),
            (None, None) => Class::Unknown,
        }
    }

    /// For a PC-relative branch, the bytes from this instruction's own address to the target.
    pub fn branch_offset(&self) -> Option<i64> {
        let mnemonic = self.mnemonic();
        let is_relative = (mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch"))
            && !matches!(mnemonic, "s_cbranch_join" | "s_cbranch_g_fork");
        is_relative.then(|| 4 + 4 * i64::from(self.words[0] as i16))
    }

    /// The operand of the `s_set_vgpr_msb` that is in force, as [`VgprBanks`](crate::VgprBanks) found it.
    pub fn vgpr_banks(&self) -> u8 {
        self.vgpr_banks
    }

    /// The same instruction under that setting of gfx1250's banks of vector registers.
    #[must_use]
    pub fn with_vgpr_banks(self, vgpr_banks: u8) -> Self {
        Self { vgpr_banks, ..self }
    }

    /// The form that names 16-bit halves, where that is another than `plain`.
    fn form_with_halves(&self, plain: &Form) -> Option<&'static Form> {
        let (family, _) = self.target.tables();
        let plain_words = family.shape(plain.shape).plain_words;
        let member = self.target.member_with_halves()?;
        let form = family.find(&self.words, plain_words, member, UnusedBits::Ignore)?;
        (form.shape != plain.shape).then_some(form)
    }

    fn write_form(&self, form: &Form, text: &mut impl Write) -> fmt::Result {
        let (family, _) = self.target.tables();
        let shape = family.shape(form.shape);
        text.write_str(form.mnemonic)?;
        for piece in shape.pieces.iter().map(|&piece| family.piece(piece)) {
            let offset = match self.format {
                Some(format) if self.vgpr_banks != 0 => {
                    banks::offset(self.vgpr_banks, format, piece.low, form.mnemonic)
                }
                _ => 0,
            };
            if offset == 0 {
                self.write_piece(family, shape, piece, text)?;
            } else {
                let mut operand = String::new();
                self.write_piece(family, shape, piece, &mut operand)?;
                banks::write_operand(&operand, offset, text)?;
            }
        }
        Ok(())
    }

    fn write_piece(
        &self,
        family: &Family,
        shape: &Shape,
        piece: &TextPiece,
        text: &mut impl Write,
    ) -> fmt::Result {
        let spelling = family.spelling(piece.spelling(&self.words));
        let value = piece.value(&self.words);
        if let Some(rule) = piece.symbolic {
            return rule.write(value, spelling, self.target.set, text);
        }
        let Some(own) = spelling.literal(value) else { return spelling.write(value, text) };
        // There is one literal, so a long one serves an operand that asks for a short one too.
        let (_, index) = match usize::from(self.length) - shape.plain_words {
            2 => spelling.literal(LONG_LITERAL.into()).unwrap_or(own),
            _ => own,
        };
        let literal = family.spelling(index);
        literal.write(two_words(&self.words, shape.plain_words) & literal.largest(), text)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(form) = self.form else {
            let words = Vec::from_iter(self.words().iter().map(|word| format!("{word:#010x}")));
            return write!(text, ".long {}", words.join(", "));
        };
        let Some(with_halves) = self.form_with_halves(form) else {
            return self.write_form(form, text);
        };
        // From gfx12 on, LLVM's default spelling names no halves. It stands unless it cannot say that
        // a high half is meant.
        let mut plain = String::new();
        let mut exact = String::new();
        self.write_form(form, &mut plain)?;
        self.write_form(with_halves, &mut exact)?;
        let loses_half = exact.contains(".h") && !plain.contains("op_sel");
        let is_refused = plain.to_ascii_lowercase().contains("/*invalid");
        text.write_str(if loses_half || is_refused { &exact } else { &plain })
    }
}
