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

pub use machine::machine;
pub use model::{Action, Op, PacketModel, common_op, later_op};
pub use registers::{Effect, REGISTER_TOKENS, apply_register_token};
pub use slots::MAX_WAVES_PER_SLOT;
