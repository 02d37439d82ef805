//! What the wave machines of all generations share: their output, waves that leave in pieces, and
//! the means to build waves on several threads and to resume from a checkpoint.
//!
//! This crate is part of `att-decoder` and has no stable interface of its own.

mod leap;
mod machine;
mod occupancy;
mod outbox;
mod pack;
mod spares;
mod stream;
mod timeline;
mod track;

pub use leap::{Draftable, Jumps, LONG_AGO, Leap, Listener};
pub use machine::{Builder, Deliver, Draft, Drafter, Machine};
pub use occupancy::{Location, LocationMap, Resident};
pub use outbox::{BATCH, Item, MAX_DIAGNOSTICS_PER_KIND, Outbox};
pub use pack::{Frozen, Packer};
pub use spares::Spares;
pub use stream::{OPENING_BYTES, SECTION_BYTES, Stream};
pub use timeline::Timeline;
pub use track::{HOLD_RECORDS, MARGIN_RECORDS, MAX_WHOLE_WAVE_RECORDS, Track};
