//! The GPU that a dispatch ran on: what side files say, and for the rest the usual product with its chip.

use att_stream::isa::{Product, Target};

use super::subject::RunFacts;
use crate::Overview;
use crate::measures::resources::SIMDS_PER_CU;

#[derive(Clone, Copy, Debug)]
pub(super) struct Machine {
    /// The product that has its peaks.
    pub(super) product: Option<&'static Product>,
    /// Whether a side file names that product.
    pub(super) is_named: bool,
    pub(super) simds: Option<u32>,
    pub(super) shader_engines: Option<u32>,
    pub(super) max_clock_mhz: Option<u32>,
    /// The compute units of an engine, or from gfx10 on its workgroup processors, if a side file says.
    pub(super) stated_units_per_engine: Option<u32>,
}

impl Machine {
    pub(super) fn of(run: RunFacts<'_>, overview: &Overview) -> Self {
        let above_zero = |number: Option<u32>| number.filter(|&number| number > 0);
        let units = above_zero(run.compute_units);
        let engines = above_zero(run.shader_engines);
        let products = overview.resources.target.map(Target::products).into_iter().flatten();
        // A GPU that is split into partitions has the name of the whole, and only a part of its memory.
        let mut fitting =
            products.filter(|product| units.is_none_or(|units| units == product.compute_units));
        let named = fitting
            .clone()
            .find(|product| run.product.is_some_and(|name| name.contains(product.name)));
        let product = named.or(fitting.next());

        let simds_per_unit = overview.target_or_newest().behaviour().simds_per_compute_unit;
        let simds_of = |units: u32| units.checked_mul(simds_per_unit);
        let stated_simds = units.and_then(simds_of);
        Self {
            product,
            is_named: named.is_some(),
            simds: stated_simds.or(product.and_then(|product| simds_of(product.compute_units))),
            shader_engines: engines.or(product.map(|product| product.shader_engines)),
            max_clock_mhz: above_zero(run.max_clock_mhz)
                .or(product.map(|product| product.clock_mhz)),
            stated_units_per_engine: stated_simds
                .zip(engines)
                .map(|(simds, engines)| simds / SIMDS_PER_CU / engines),
        }
    }
}
