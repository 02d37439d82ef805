//! Caps on what an input can make a decoder hold or do. All lie well above real use, and a later
//! release may raise them.

pub use att_gfx9::{MAX_COUNTER_SAMPLES, MAX_UNTYPED as MAX_UNTYPED_INSTRUCTIONS};
pub use att_machine::registers::{MAX_CODE_OBJECTS, MAX_UNPROVEN_MESSAGES};
pub use att_machine::{
    HOLD_RECORDS as MAX_HELD_RECORDS, MAX_DIAGNOSTICS_PER_KIND, MAX_WHOLE_WAVE_RECORDS,
};
pub use att_rdna::MAX_WAVES_PER_SLOT;
pub use att_stitch::MAX_SITES;
pub use att_tokens::gfx9::LOOK_AHEAD_BYTES as MAX_LOOK_AHEAD_BYTES;

/// Into how many separate [`Cut`](crate::Cut)s one stream may be divided. The last takes the rest.
pub const MAX_CUTS: usize = 1 << 16;
