//! Gives each executed instruction of an AMD GPU thread trace its program counter.
//!
//! Programs should depend on `att-decoder`, which re-exports what is stable here.

mod line;
mod text;

pub use line::{InstructionSource, Line, LineClass, NoCode};
