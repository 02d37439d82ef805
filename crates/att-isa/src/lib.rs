//! Disassembles AMDGPU machine code, from gfx9 to gfx1250, without LLVM or ROCm.
//!
//! ```
//! use att_isa::{Class, Target, decode};
//!
//! let target = Target::from_name("gfx942").unwrap();
//! let branch = decode(target, &[0xfd, 0xff, 0x85, 0xbf]).unwrap();
//! assert_eq!(branch.to_string(), "s_cbranch_scc1 65533");
//! assert_eq!(branch.class(), Class::Branch);
//! assert_eq!(branch.branch_offset(), Some(-8));
//! ```

mod access;
mod arithmetic;
mod banks;
mod chips;
mod class;
mod effects;
mod format;
mod instruction;
mod matrix;
mod operands;
mod spelling;
mod symbolic;
mod table;
mod target;

pub use access::{Access, Direction};
pub use arithmetic::operations;
pub use banks::VgprBanks;
pub use chips::{Behaviour, Capacity, Product};
pub use class::Class;
pub use effects::{Counter, Effects, Unit};
pub use instruction::{Instruction, decode};
pub use matrix::is_matrix;
pub use operands::{Operands, Register, stem};
pub use target::{Target, processor_name};

/// What the generator of the tables shares with their reader. Not a stable interface.
#[doc(hidden)]
pub mod generator {
    pub use crate::spelling::Style;
    pub use crate::symbolic::Symbolic;

    /// Every mnemonic of `target`, and its class.
    pub fn classes(target: crate::Target) -> impl Iterator<Item = (&'static str, crate::Class)> {
        target.mnemonics().map(move |mnemonic| (mnemonic, crate::Class::of(mnemonic, target)))
    }
}
