//! One module for each command.

pub(crate) mod advise;
pub(crate) mod annotate;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod cut;
pub(crate) mod diff;
pub(crate) mod disasm;
pub(crate) mod dump;
pub(crate) mod export;
pub(crate) mod hotspots;
pub(crate) mod loops;
pub(crate) mod man;
pub(crate) mod markers;
pub(crate) mod report;
pub(crate) mod scan;
pub(crate) mod schedule;
pub(crate) mod stats;
pub(crate) mod summary;
pub(crate) mod tokens;
pub(crate) mod view;
pub(crate) mod waits;
pub(crate) mod waves;
