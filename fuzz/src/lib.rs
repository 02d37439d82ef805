//! What the fuzz targets do with their input. Each function panics on a finding.

pub mod code;
pub mod inputs;
pub mod traces;
