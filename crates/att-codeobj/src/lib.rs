//! AMDGPU code objects, and the containers they come in.
//!
//! [`CodeObject::parse`] reads only the ELF headers. Symbols, kernel resources and the rest are read
//! on first use, once, and can be shared between threads.
//!
//! An [`AddressTable`] says which object is loaded at a GPU address. `att-decoder` builds on both, and
//! also opens the containers.
//!
//! No input makes this crate panic. What cannot be read at all is an [`Error`]; damage that leaves
//! something readable is a warning of the same type, beside what was read.

pub mod bundle;
mod checksums;
mod code_object;
mod demangle;
mod descriptor;
mod dwarf;
mod elf;
mod error;
mod expand;
mod kernel;
pub mod limits;
mod metadata;
mod read;
pub mod rgp;
mod symbols;

pub use att_records::AddressTable;
pub use att_records::Pc;
pub use code_object::{CodeObject, CodeSection};
pub use demangle::demangle;
pub use dwarf::SourceFrame;
pub use error::Error;
pub use kernel::Kernel;
pub use symbols::Symbol;
pub use {elf::is_elf, error::ErrorKind};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
