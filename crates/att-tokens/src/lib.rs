//! Lexers and writers for the tokens of AMD GPU thread traces.

#![no_std]

mod generation;

pub use generation::{Generation, HeaderError};
