//! Rebuilds waves and the other records from the thread traces of Vega and MI100 to MI350.
//!
//! This crate is part of `att-decoder` and has no stable interface of its own.

mod counters;
mod draft;
mod machine;
mod ops;
mod player;
mod registers;
mod stalls;
mod wave;

pub use counters::MAX_COUNTER_SAMPLES;
pub use machine::{machine, plain_machine};
pub use registers::{Effect, REGISTER_TOKENS, apply_register_token, granules};
pub use wave::MAX_UNTYPED;
