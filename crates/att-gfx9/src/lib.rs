//! Rebuilds waves and the other records from the thread traces of Vega and MI100 to MI350.
//!
//! [`decoder`] takes bytes, and gives waves without program counters. `att-stitch` adds those, and
//! `att-decoder` does both for every generation. [`op`] says what an INST token's op code means.

mod counters;
mod draft;
mod machine;
mod ops;
mod phase;
mod player;
mod registers;
mod stalls;
mod wave;

pub use att_machine::{Action, Op, RawDecoder};
pub use machine::decoder;
pub use ops::op;
pub use {att_records as records, att_tokens as tokens};
#[doc(hidden)]
pub use {
    counters::MAX_COUNTER_SAMPLES,
    machine::{decoder_of_phases, machine, plain_machine},
    phase::phase_note,
    registers::{Effect, REGISTER_TOKENS, apply_register_token, granules},
    wave::MAX_UNTYPED,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
