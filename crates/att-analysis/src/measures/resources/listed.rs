//! The vector registers of a kernel without a descriptor, as its instructions show them.

use att_stream::isa::Register;
use att_stream::{Code, Pc};

/// Accumulation registers follow the others in one file, from a multiple of this on.
const ACCUMULATOR_ALIGNMENT: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct ListedRegisters {
    /// Accumulation registers included.
    pub(super) vgprs: u32,
    pub(super) agprs: u32,
}

impl ListedRegisters {
    /// `None` if the kernel's extent is not known, or if it calls functions, which may take more.
    pub(super) fn of(code: &Code, entry: Pc) -> Option<Self> {
        let mut ordinary = None;
        let mut agprs = 0;
        for (_, text) in code.function_text(entry) {
            // The last of these has the following operands name registers from 256 on.
            if ["s_swap", "s_call", "s_set_vgpr_msb"].iter().any(|start| text.starts_with(start)) {
                return None;
            }
            for register in Register::named_in(&text) {
                match register {
                    Register::Accumulator(number) => agprs = agprs.max(u32::from(number) + 1),
                    Register::Vector(number) => {
                        ordinary = ordinary.max(Some(u32::from(number) + 1))
                    }
                    _ => {}
                }
            }
        }
        let alignment = if agprs > 0 { ACCUMULATOR_ALIGNMENT } else { 1 };
        Some(Self {
            vgprs: ordinary?.checked_next_multiple_of(alignment)?.checked_add(agprs)?,
            agprs,
        })
    }
}
