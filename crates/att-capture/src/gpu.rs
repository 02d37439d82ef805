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
    /// The shader engines that those are spread over.
    pub shader_engines: Option<u32>,
    /// Their SIMDs.
    pub simds: Option<u32>,
    /// Its highest shader clock. It mostly runs slower.
    pub max_clock_mhz: Option<u32>,
}

impl Gpu {
    /// The shader engines, from what rocprofv3 says of an agent. Its units per engine are rounded down, so they
    /// only stand in.
    pub(crate) fn engines(
        shader_banks: Option<u32>,
        compute_units: Option<u32>,
        per_engine: Option<u32>,
    ) -> Option<u32> {
        let stated = shader_banks.filter(|&banks| banks > 0);
        stated.or_else(|| compute_units?.checked_div(per_engine?))
    }
}
