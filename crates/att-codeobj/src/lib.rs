//! AMDGPU code objects, and the containers they come in.
//!
//! [`CodeObject::parse`] reads only the ELF headers. Symbols, kernel resources and the rest are read
//! on first use, once, and can be shared between threads. [`bundle`] and [`rgp`] open the two
//! containers that hold code objects.
//!
//! No input makes this crate panic. What cannot be read at all is an [`Error`]; damage that leaves
//! something readable is a warning of the same type, beside what was read. [`limits`] names the caps.

pub mod bundle;
mod code_object;
mod demangle;
mod descriptor;
mod dwarf;
mod elf;
mod error;
mod kernel;
pub mod limits;
mod metadata;
mod read;
pub mod rgp;
mod symbols;
mod table;

pub use code_object::{CodeObject, CodeSection};
pub use demangle::demangle;
pub use dwarf::SourceFrame;
pub use elf::is_elf;
pub use error::{Error, ErrorKind};
pub use kernel::Kernel;
pub use symbols::Symbol;
pub use table::AddressTable;
