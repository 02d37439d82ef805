//! Rebuilds waves and the other records from the thread traces of gfx12 and gfx1250 (RDNA 4 and MI400).
//!
//! [`decoder`] takes bytes, and gives waves without program counters. `att-stitch` adds those, and
//! `att-decoder` does both for every generation. [`op`] says what an INST token's op code means.

mod models;

pub use att_rdna::{Action, Op, RawDecoder};
#[doc(hidden)]
pub use models::{Gfx12, Gfx1250};
pub use {att_records as records, att_tokens as tokens};

use att_rdna::PacketModel;
use att_tokens::rdna::Header;

/// A decoder for one stream of gfx12 or gfx1250.
pub fn decoder() -> RawDecoder {
    att_rdna::decoder::<Gfx12, Gfx1250>()
}

/// What the op `code` of an INST token means in a trace with `header`.
///
/// The header's version chooses gfx1250 or else gfx12, and its settings give some of the cycles.
pub fn op(code: u16, header: Header) -> Op {
    let is_gfx1250 = header.version == Header::for_generation(Gfx1250::GENERATION).version;
    if is_gfx1250 { Gfx1250::op(code.into(), header) } else { Gfx12::op(code.into(), header) }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(test)]
mod tests {
    use att_records::Generation;

    use super::*;

    #[test]
    fn only_gfx1250_replays() {
        const REPLAY: u16 = 79;
        let action = |generation| op(REPLAY, Header::for_generation(generation)).action();
        assert_eq!(action(Generation::Gfx12), Action::Nothing);
        assert_eq!(action(Generation::Gfx1250), Action::Replay);
    }

    #[test]
    fn a_barrier_token_marks_the_release() {
        const BARRIER: u16 = 19;
        let barrier = op(BARRIER, Header::for_generation(Generation::Gfx12));
        assert_eq!(barrier.action(), Action::BarrierRelease);
    }

    #[test]
    fn any_code_and_any_settings_have_a_meaning() {
        for generation in [Generation::Gfx12, Generation::Gfx1250] {
            let header =
                Header::for_generation(generation).double_rate(u8::MAX).double_derate(u8::MAX);
            for op in (0..=u16::MAX).map(|code| op(code, header)) {
                assert_eq!(op.cycles() == 0, op.category() == records::Category::None);
            }
        }
    }
}
