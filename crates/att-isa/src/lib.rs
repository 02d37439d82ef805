//! Decodes AMDGPU machine code, from gfx9 to gfx1250, without LLVM or ROCm.
//!
//! ```
//! use att_isa::{Class, Target, decode};
//!
//! let target = Target::from_name("gfx942").unwrap();
//! let branch = decode(target, &[0xfd, 0xff, 0x85, 0xbf]).unwrap();
//! assert_eq!(branch.mnemonic(), "s_cbranch_scc1");
//! assert_eq!(branch.class(), Class::Branch);
//! assert_eq!(branch.branch_offset(), Some(-8));
//! ```

mod class;
#[rustfmt::skip]
mod generated;
mod instruction;
mod table;
mod target;

pub use class::Class;
pub use instruction::{Instruction, decode};
pub use target::Target;
