//! Machine code as a source of instructions.

use att_codeobj::CodeObject;
use att_isa::Class;
use att_records::{Generation, Pc};

use crate::{InstructionSource, Line, LineClass, chip};

/// It takes every [`Pc::address`] for one of its own, whatever the id. So it suits a trace that has load markers and
/// runs no other code.
impl InstructionSource for CodeObject {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        let target = chip::target(self).unwrap_or_else(|| chip::newest_of(generation));
        Line::of_instruction(att_isa::decode(target, self.code_at(pc.address)?)?, generation)
    }
}

impl Line {
    /// What stitching needs of a disassembled instruction. A branch through a register gives nothing.
    pub fn of_instruction(found: att_isa::Instruction, generation: Generation) -> Option<Self> {
        let class = line_class(found.class());
        let size = found.size() as u64;
        if !found.is_known() {
            return Some(Self::unknown(class, found.words()[0], size));
        }
        let line = Self::new(class, found.mnemonic(), size, generation);
        match class {
            LineClass::Branch => Some(line.with_branch_offset(found.branch_offset()?)),
            _ => Some(line),
        }
    }
}

fn line_class(class: Class) -> LineClass {
    match class {
        Class::Valu => LineClass::Valu,
        Class::Salu => LineClass::Salu,
        Class::Smem => LineClass::Smem,
        Class::Vmem => LineClass::Vmem,
        Class::Flat => LineClass::Flat,
        Class::Lds => LineClass::Lds,
        Class::Bvh => LineClass::Bvh,
        Class::Branch => LineClass::Branch,
        Class::Immediate => LineClass::Immediate,
        Class::Skip => LineClass::Skip,
        _ => LineClass::Unknown,
    }
}
