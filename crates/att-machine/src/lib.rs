//! What the wave machines of all generations share: their output, waves that leave in pieces, and
//! the means to build waves on several threads and to resume from a checkpoint.
//!
//! Programs should depend on `att-gfx9`, `att-gfx11` or `att-gfx12`, which re-export what is stable here.

mod leap;
mod machine;
mod occupancy;
mod op;
mod outbox;
mod pack;
mod preview;
mod raw_decoder;
pub mod registers;
mod spares;
mod stream;
mod timeline;
mod track;

pub use op::{Action, Op};
pub use raw_decoder::RawDecoder;
#[doc(hidden)]
pub use {
    leap::{Draftable, Jumps, LONG_AGO, Leap, Listener},
    machine::{Builder, Deliver, Draft, Drafter, Machine},
    occupancy::{Location, LocationMap, Resident},
    outbox::{BATCH, Item, MAX_DIAGNOSTICS_PER_KIND, Outbox},
    pack::{Frozen, Packer},
    spares::{Batched, Spares},
    stream::{OPENING_BYTES, SECTION_BYTES, Stream},
    timeline::Timeline,
    track::{HOLD_RECORDS, MARGIN_RECORDS, MAX_WHOLE_WAVE_RECORDS, Track},
};
