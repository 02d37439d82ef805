//! The tokens of Vega and MI100 to MI350: an 8-byte software header, then tokens of 2 to 8 bytes.
//!
//! ```
//! use att_tokens::gfx9::{Header, Lexer, WaveEnd, Writer};
//!
//! let mut writer = Writer::new(Vec::new(), Header::default().version(5))?;
//! writer.write_at(4000, WaveEnd::default().cu(3))?;
//! let trace = writer.finish();
//!
//! let last = Lexer::new(&trace)?.last().unwrap();
//! assert_eq!((last.payload.name(), last.time), ("WAVE_END", 4000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod clock;
pub(crate) mod lexer;
pub(crate) mod timed_writer;
mod tokens;
mod writer;

pub use clock::LOOK_AHEAD_BYTES;
pub use lexer::Lexer;
pub use tokens::*;
pub use writer::Writer;
