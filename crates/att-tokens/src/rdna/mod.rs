//! The tokens of gfx10, gfx11, gfx12 and gfx1250, which are packed on half bytes up to gfx12.
//!
//! ```
//! use att_tokens::Generation;
//! use att_tokens::rdna::{Header, Inst, Lexer, Payload, Writer};
//!
//! let mut writer = Writer::new(Vec::new(), Header::for_generation(Generation::Gfx12))?;
//! writer.write_at(1000, Inst::default().slot(3).op(34))?;
//! let trace = writer.finish();
//!
//! let last = Lexer::new(&trace)?.last().unwrap();
//! assert!(matches!(last.payload, Payload::Inst(inst) if inst.op == 34));
//! assert_eq!(last.time, 1000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod encoding;
pub(crate) mod lexer;
pub(crate) mod state;
pub(crate) mod timed_writer;
mod tokens;
mod writer;

#[doc(hidden)]
pub use encoding::encodings;
pub use lexer::Lexer;
#[doc(hidden)]
pub use state::RecentSlots;
pub use tokens::*;
pub use writer::Writer;
