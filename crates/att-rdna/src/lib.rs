//! The wave machine of gfx10 and later, generic over each generation's packet model.
//!
//! This crate is part of `att-decoder` and has no stable interface of its own.

mod draft;
mod events;
mod machine;
mod model;
mod player;
mod registers;
mod slots;
mod wave;

pub use att_machine::{Action, Op, RawDecoder};
pub use machine::{decoder, machine};
pub use model::{PacketModel, common_op, later_op};
pub use registers::{Effect, REGISTER_TOKENS, apply_register_token};
pub use slots::MAX_WAVES_PER_SLOT;
