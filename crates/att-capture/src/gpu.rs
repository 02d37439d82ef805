//! The GPU that a trace was taken on.

use serde::{Deserialize, Serialize};

/// A GPU, as a side file or a container describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gpu {
    /// Its chip, such as `gfx942`.
    pub chip: String,
    /// What it is sold as.
    pub product: Option<String>,
    /// Its compute units.
    pub compute_units: Option<u32>,
    /// Their SIMDs.
    pub simds: Option<u32>,
    /// Its highest shader clock. It mostly runs slower.
    pub max_clock_mhz: Option<u32>,
}
