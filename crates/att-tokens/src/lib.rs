//! Lexers and writers for the tokens of AMD GPU thread traces (ATT, also called SQTT).
//!
//! A trace is the token stream of one shader engine. [`Generation::detect`] tells which of the two
//! families it belongs to: [`gfx9`] (Vega, and MI100 to MI350) or [`rdna`] (gfx10 to gfx1250). The
//! lexers borrow their input, allocate nothing and accept any bytes after a valid header.
//!
//! ```
//! use att_tokens::rdna::{Lexer, Payload};
//!
//! // The start of a gfx1100 trace.
//! let trace = [0x91, 1, 0x90, 0x68, 0, 0, 0, 0, 0x51, 0x26, 0, 9, 2, 0, 0xc2, 0, 0, 1, 0x40];
//! for token in Lexer::new(&trace)? {
//!     if let Payload::Reg(write) = token.payload {
//!         assert_eq!((token.bit_offset, token.time, write.address), (88, 76, 0xc200));
//!     }
//! }
//! # Ok::<(), att_tokens::HeaderError>(())
//! ```
//!
//! To turn tokens into waves and instruction timings, use the `att-decoder` crate.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "std")]
#[doc(hidden)]
pub mod bulk;
mod declare;
mod generation;
pub mod gfx9;
#[doc(hidden)]
pub mod layout;
pub mod rdna;
mod token;

pub use generation::{Generation, HeaderError};
pub use token::{Token, WriteError};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
