//! AMDGPU code objects, and the containers they come in.
//!
//! [`CodeObject::parse`] reads only the ELF headers. Symbols, kernel resources and the rest are read
//! on first use, once, and can be shared between threads.
//!
//! Programs should depend on `att-decoder`, which re-exports these types and opens containers.
//!
//! No input makes this crate panic. What cannot be read at all is an [`Error`]; damage that leaves
//! something readable is a warning of the same type, beside what was read.

#[doc(hidden)]
pub mod bundle;
mod code_object;
mod demangle;
mod descriptor;
mod dwarf;
mod elf;
mod error;
mod expand;
mod kernel;
#[doc(hidden)]
pub mod limits;
mod metadata;
mod read;
#[doc(hidden)]
pub mod rgp;
mod symbols;
mod table;

pub use code_object::{CodeObject, CodeSection};
pub use demangle::{demangle, name_contains};
pub use dwarf::SourceFrame;
pub use error::Error;
pub use kernel::Kernel;
pub use symbols::Symbol;
#[doc(hidden)]
pub use {elf::is_elf, error::ErrorKind, table::AddressTable};
