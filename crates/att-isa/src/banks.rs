//! Vector registers above `v255`.
//!
//! gfx1250 has 1,024 of them, and operand fields of eight bits. `s_set_vgpr_msb` chooses a bank of 256
//! for each of an instruction's three sources and for its destination.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use crate::Instruction;
use crate::format::Format;

const BANK_REGISTERS: u32 = 256;

/// Follows `s_set_vgpr_msb` through one function, so that instructions print with the registers that
/// they really use.
///
/// ```
/// use att_isa::{Target, VgprBanks, decode};
///
/// let target = Target::from_name("gfx1250").unwrap();
/// let mut banks = VgprBanks::default();
/// banks.follow(0, decode(target, &0xbf86_0040_u32.to_le_bytes()).unwrap());
/// let mov = banks.follow(4, decode(target, &0x7e10_0280_u32.to_le_bytes()).unwrap());
/// assert_eq!(mov.to_string(), "v_mov_b32_e32 v8 /*v264*/, 0");
/// ```
#[derive(Clone, Debug, Default)]
pub struct VgprBanks {
    /// Two bits for each [`OperandRole`].
    setting: u8,
    /// The instruction before cannot fall through, so only a branch leads here.
    is_after_jump: bool,
    /// The setting with which earlier branches go to each address ahead.
    ahead: BTreeMap<u64, u8>,
}

impl VgprBanks {
    /// Takes the function's next instruction, in order of address, and returns it with its banks.
    pub fn follow(&mut self, address: u64, instruction: Instruction) -> Instruction {
        let from_branch = self.ahead.remove(&address);
        if self.is_after_jump {
            self.setting = from_branch.unwrap_or(0);
        }
        let result = instruction.with_vgpr_banks(self.setting);
        let mnemonic = instruction.mnemonic();
        if mnemonic == "s_set_vgpr_msb" {
            self.setting = instruction.words[0] as u8;
        }
        if let Some(offset @ 1..) = instruction.branch_offset()
            && self.setting != 0
        {
            self.ahead.insert(address.wrapping_add_signed(offset), self.setting);
        }
        self.is_after_jump = matches!(mnemonic, "s_branch" | "s_endpgm" | "s_set_pc_i64");
        result
    }
}

/// The operands that have a bank each, in the order of their bits in the setting.
#[derive(Clone, Copy)]
enum OperandRole {
    Source0,
    Source1,
    Source2,
    Destination,
}

/// The role of the operand whose field begins at bit `low`.
fn role(format: Format, low: usize, mnemonic: &str) -> Option<OperandRole> {
    use Format::*;
    // `fmamk` multiplies by its literal, which leaves the register field to the third source.
    let has_literal_factor = mnemonic.contains("fmamk");
    Some(match (format, low) {
        (Vop2, 9) | (Vopd, 9 | 41) if has_literal_factor => OperandRole::Source2,
        (Vop1 | Vop2 | Vopc, 0 | 32) | (Vopd | Vopd3, 0 | 32) => OperandRole::Source0,
        (Vop2 | Vopc, 9) | (Vopd, 9 | 41) | (Vopd3, 48 | 72) => OperandRole::Source1,
        (Vopd3, 56 | 80) => OperandRole::Source2,
        (Vop1 | Vop2, 17) | (Vopd, 49 | 56) | (Vopd3, 64 | 88) => OperandRole::Destination,
        (Vop3 | Vop3p, 32 | 64) | (ScaledMatrix, 96) => OperandRole::Source0,
        (Vop3 | Vop3p, 41) | (ScaledMatrix, 105) => OperandRole::Source1,
        (Vop3 | Vop3p, 50) | (ScaledMatrix, 114) => OperandRole::Source2,
        (Vop3 | Vop3p, 0) | (ScaledMatrix, 64) => OperandRole::Destination,
        (Ds, 32) | (Flat | Buffer, 64) => OperandRole::Source0,
        (Ds, 40) | (Flat, 55) => OperandRole::Source1,
        (Ds, 48) => OperandRole::Source2,
        (Ds, 56) | (Flat | Buffer, 32) => OperandRole::Destination,
        _ => return None,
    })
}

/// How far the registers of the field at bit `low` lie beyond those that it names.
pub(crate) fn offset(setting: u8, format: Format, low: usize, mnemonic: &str) -> u32 {
    let bank = role(format, low, mnemonic).map_or(0, |role| setting >> (2 * role as u8) & 3);
    u32::from(bank) * BANK_REGISTERS
}

/// Writes an operand. If it is a vector register, a comment gives the one that lies `offset` further.
pub(crate) fn write_operand(operand: &str, offset: u32, text: &mut impl Write) -> fmt::Result {
    let is_register = |&(start, _): &(usize, &str)| {
        operand[start + 1..].starts_with(|next: char| next == '[' || next.is_ascii_digit())
    };
    let Some((start, _)) = operand.match_indices('v').find(is_register) else {
        return text.write_str(operand);
    };
    let length = operand[start..].find(['|', ')', ' ', ',']).unwrap_or(operand.len() - start);
    let (through_register, rest) = operand.split_at(start + length);
    write!(text, "{through_register} /*")?;
    let register = &through_register.as_bytes()[start..];
    for part in register.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let part = String::from_utf8_lossy(part);
        match part.parse::<u32>() {
            Ok(number) => write!(text, "{}", number + offset)?,
            Err(_) => text.write_str(&part)?,
        }
    }
    write!(text, "*/{rest}")
}
