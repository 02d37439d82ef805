//! Lexers and writers for the tokens of AMD GPU thread traces (ATT, also called SQTT).
//!
//! A trace is the token stream of one shader engine. [`Lexer`] reads a whole one, [`PieceLexer`] one
//! that comes in pieces, and [`Writer`] writes tokens back. They serve every generation, allocate
//! nothing and accept any bytes after a valid header.
//!
//! ```
//! // The start of a gfx1100 trace.
//! let trace = [0x91, 1, 0x90, 0x68, 0, 0, 0, 0, 0x51, 0x26, 0, 9, 2, 0, 0xc2, 0, 0, 1, 0x40];
//! let lexer = att_tokens::Lexer::new(&trace)?;
//! let generation = lexer.generation();
//! let write = lexer.last().unwrap();
//! assert_eq!((write.payload.kind(), write.time), (att_tokens::Kind::Reg, 76));
//! assert_eq!(write.payload.field("address", generation), Some(0xc200));
//! # Ok::<(), att_tokens::HeaderError>(())
//! ```
//!
//! The tokens belong to two families: [`gfx9`] (Vega, and MI100 to MI350) and [`rdna`] (gfx10 to
//! gfx1250). Each has a type for every token, a lexer of its own, and a writer that gives control
//! over each time delta.
//!
//! To turn tokens into waves and instruction timings, use the `att-decoder` crate.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "std")]
// Some of its parts serve only the vector code of x86-64.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
#[clippy::msrv = "1.95"]
#[doc(hidden)]
pub mod bulk;
mod declare;
mod generation;
pub mod gfx9;
mod header;
mod kind;
#[doc(hidden)]
pub mod layout;
mod lexer;
mod payload;
mod pieces;
pub mod rdna;
mod token;
mod writer;

pub use generation::{Generation, HeaderError};
pub use header::Header;
pub use kind::Kind;
pub use lexer::Lexer;
pub use payload::Payload;
pub use pieces::{PieceLexer, PieceTokens};
pub use token::{Token, WriteError};
pub use writer::Writer;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
