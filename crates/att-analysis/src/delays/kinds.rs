//! What each instruction of a stream means for delays.

use att_stream::isa::{Counter, Unit};
use att_stream::{Category, Code, Generation, Instruction};

use crate::access::{Access, Direction};
use crate::effects::{effects, mnemonic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Unseen,
    Vector,
    /// It holds the matrix unit for at least so many cycles, whatever its record says.
    Matrix(u16),
    Scalar,
    ScalarMemory,
    /// A vector-memory instruction, and what it is to the counter of loads.
    Memory(Counted),
    Lds,
    /// A wait, with the count to which the counter of loads must fall, if it names that.
    Wait(Option<u8>),
    Barrier,
    End,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counted {
    Load,
    /// On gfx9, stores are counted with the loads.
    Store,
    Not,
}

impl Kind {
    /// `kinds` are by site, and are filled as those are first seen.
    #[inline(always)]
    pub(super) fn known(
        kinds: &mut [Self],
        instruction: &Instruction,
        code: &Code,
        generation: Generation,
    ) -> Self {
        match &mut kinds[instruction.site.index()] {
            // Such a record has the site of the instruction that was interrupted.
            _ if instruction.category == Category::Context => Self::Other,
            Self::Unseen if !instruction.is_placed() => Self::of_category(instruction.category),
            kind @ Self::Unseen => {
                *kind = Self::of(instruction, code, generation);
                *kind
            }
            known => *known,
        }
    }

    #[cold]
    fn of(instruction: &Instruction, code: &Code, generation: Generation) -> Self {
        let by_category = Self::of_category(instruction.category);
        if by_category == Self::Scalar {
            return by_category;
        }
        let effects = effects(code, instruction.pc, generation);
        let mnemonic = || mnemonic(code, instruction.pc);
        match effects.unit {
            // Before gfx12 a record ends with the issue, while the unit works on.
            Some(Unit::Matrix) => Self::Matrix(effects.matrix_cycles.unwrap_or(0) as u16),
            Some(Unit::VectorMemory) => {
                let direction = Access::of(&mnemonic()).map(|access| access.direction);
                Self::Memory(match effects.raises.contains(&Counter::Load) {
                    true if direction == Some(Direction::Load) => Counted::Load,
                    true => Counted::Store,
                    false => Counted::Not,
                })
            }
            _ if !effects.waits.is_empty() => {
                let on_loads = effects.waits.iter().find(|(counter, _)| *counter == Counter::Load);
                Self::Wait(on_loads.map(|&(_, count)| count.try_into().unwrap_or(u8::MAX)))
            }
            Some(Unit::Sequencer) => match &*mnemonic() {
                "s_barrier" | "s_barrier_wait" => Self::Barrier,
                name if name.starts_with("s_endpgm") => Self::End,
                _ => Self::Other,
            },
            _ => by_category,
        }
    }

    /// All that is known of an instruction without a place.
    fn of_category(category: Category) -> Self {
        match category {
            Category::Valu => Self::Vector,
            Category::Salu => Self::Scalar,
            Category::Smem => Self::ScalarMemory,
            Category::Vmem | Category::Flat | Category::Bvh => Self::Memory(Counted::Not),
            Category::Lds => Self::Lds,
            _ => Self::Other,
        }
    }
}
