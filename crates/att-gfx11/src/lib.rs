//! Rebuilds waves and the other records from the thread traces of gfx10 and gfx11 (RDNA 1 to 3.5).
//!
//! [`decoder`] takes bytes, and gives waves without program counters. `att-stitch` adds those, and
//! `att-decoder` does both for every generation. [`op`] says what an INST token's op code means.

mod models;

pub use att_rdna::{Action, Op, RawDecoder};
#[doc(hidden)]
pub use models::{Gfx10, Gfx11};
pub use {att_records as records, att_tokens as tokens};

use att_rdna::PacketModel;
use att_tokens::rdna::Header;

/// A decoder for one stream of gfx10 or gfx11.
pub fn decoder() -> RawDecoder {
    att_rdna::decoder::<Gfx10, Gfx11>()
}

/// What the op `code` of an INST token means in a trace with `header`.
///
/// The header's version chooses gfx11 or else gfx10, and its settings give some of the cycles.
pub fn op(code: u16, header: Header) -> Op {
    let is_gfx11 = header.version == Header::for_generation(Gfx11::GENERATION).version;
    if is_gfx11 { Gfx11::op(code.into(), header) } else { Gfx10::op(code.into(), header) }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(test)]
mod tests {
    use att_records::Generation;

    use super::*;

    #[test]
    fn the_header_chooses_the_model_and_the_rate_of_doubles() {
        const DOUBLE_ON_GFX11: u16 = 10;
        let header = |generation| Header::for_generation(generation).double_rate(5);
        assert_eq!(op(DOUBLE_ON_GFX11, header(Generation::Gfx10)).cycles(), 1);
        assert_eq!(op(DOUBLE_ON_GFX11, header(Generation::Gfx11)).cycles(), 16);
    }

    #[test]
    fn a_barrier_token_marks_the_arrival() {
        const BARRIER: u16 = 19;
        let barrier = op(BARRIER, Header::for_generation(Generation::Gfx11));
        assert_eq!(barrier.action(), Action::BarrierArrival);
    }

    #[test]
    fn any_code_and_any_settings_have_a_meaning() {
        for generation in [Generation::Gfx10, Generation::Gfx11] {
            let header =
                Header::for_generation(generation).double_rate(u8::MAX).double_derate(u8::MAX);
            for op in (0..=u16::MAX).map(|code| op(code, header)) {
                assert_eq!(op.cycles() == 0, op.category() == records::Category::None);
            }
        }
    }
}
