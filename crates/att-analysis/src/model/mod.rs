//! What each executed instruction did: the one model of a wave.
//!
//! A [`Walker`] goes through a wave and gives each instruction its times, its class of time, its unit and the
//! accesses that it waited for. [`Iterations`] adds the iteration of a loop. Measures, tables, schedules and the
//! viewer all read these, so they cannot disagree. They share the code and not its state: each has a walker of
//! its own, and so can run on a thread of its own.

mod counters;
mod effects;
mod iterations;
mod retimer;
mod roles;
mod sample_owners;
mod step;
pub(crate) mod time_split;
mod walker;

pub use counters::Outstanding;
pub(crate) use effects::is_timed_by_record;
pub use effects::{effects, mnemonic};
pub use iterations::{Iterations, LoopShape};
pub use retimer::Retimer;
pub(crate) use roles::{Meaning, Role, Roles};
pub use sample_owners::SampleOwners;
pub use step::Step;
pub(crate) use walker::{BATCH, Follower, Sifted};
pub use walker::{Executed, Walker};

/// A dispatch's place in its stream: from 1, or 0 for the waves from before the first.
pub fn position_of(dispatch: Option<u32>) -> u64 {
    dispatch.map_or(0, |index| u64::from(index) + 1)
}
