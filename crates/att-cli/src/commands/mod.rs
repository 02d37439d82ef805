//! One module for each command.

pub(crate) mod check;
pub(crate) mod cut;
pub(crate) mod disasm;
pub(crate) mod dump;
pub(crate) mod export;
pub(crate) mod markers;
pub(crate) mod scan;
pub(crate) mod stats;
pub(crate) mod tokens;
