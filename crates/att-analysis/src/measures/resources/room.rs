//! How many waves a kernel's needs leave room for, and what it would take to have more.

use att_stream::isa::Capacity;
use serde::{Deserialize, Serialize};

/// What bounds the waves of a SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limiter {
    /// Nothing but the number of wave slots.
    Slots,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// The local data share.
    Lds,
}

impl Limiter {
    /// A short name in snake case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Slots => "slots",
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Lds => "lds",
        }
    }
}

/// What a kernel has to give up for one more workgroup to fit. It has to give up all of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NextOccupancy {
    /// The waves that a SIMD could then hold.
    pub waves_per_simd: f64,
    /// Vector registers per lane.
    pub fewer_vgprs: u32,
    /// Scalar registers per wave, if it is known how many the kernel has.
    pub fewer_sgprs: Option<u32>,
    /// LDS per workgroup. If the kernel's LDS or workgroup is not known, this is not either, and the rest is for one
    /// more wave by registers alone.
    pub fewer_lds_bytes: Option<u32>,
}

impl NextOccupancy {
    /// Such as `8 fewer VGPRs and 1,024 fewer bytes of LDS`.
    pub fn in_words(&self) -> String {
        let amounts = [
            (Some(self.fewer_vgprs), "VGPRs"),
            (self.fewer_sgprs, "SGPRs"),
            (self.fewer_lds_bytes, "bytes of LDS"),
        ];
        let mut parts = Vec::new();
        for (amount, name) in amounts {
            if let Some(amount @ 1..) = amount {
                parts.push(format!("{} fewer {name}", crate::words::grouped(amount)));
            }
        }
        parts.join(" and ")
    }
}

/// A kernel's needs, on one chip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Needs {
    pub(super) chip: Capacity,
    /// The SIMDs that a workgroup can spread over, and their LDS.
    pub(super) simds: u32,
    pub(super) available_lds_bytes: u32,
    pub(super) group_waves: u32,
    /// The registers of the file that one of the kernel's takes.
    pub(super) width: u32,
    pub(super) allocated_vgprs: u32,
    pub(super) used_vgprs: u32,
    pub(super) sgprs: Option<u32>,
    pub(super) lds_bytes: Option<u32>,
}

impl Needs {
    fn groups(&self, waves_per_simd: u32) -> u32 {
        waves_per_simd * self.simds / self.group_waves
    }

    fn waves_per_simd(&self, groups: u32) -> f64 {
        f64::from(groups) * f64::from(self.group_waves) / f64::from(self.simds)
    }

    fn vgpr_blocks(&self) -> u32 {
        self.chip.vgprs / self.chip.vgpr_granule
    }

    fn lds_blocks(&self) -> u32 {
        self.available_lds_bytes / self.chip.lds_granule
    }

    fn groups_by_vgprs(&self, vgprs: u32) -> u32 {
        let blocks = vgprs.saturating_mul(self.width).div_ceil(self.chip.vgpr_granule);
        self.groups(self.vgpr_blocks() / blocks.max(1))
    }

    /// The workgroups that fit, and what allows no more.
    fn fitting(&self) -> (u32, Vec<Limiter>) {
        let by_lds = self
            .lds_bytes
            .and_then(|bytes| self.lds_blocks().checked_div(bytes.div_ceil(self.chip.lds_granule)));
        let by_sgprs = self.sgprs.and_then(|sgprs| self.chip.waves_by_sgprs(sgprs));
        let bounds = [
            (Limiter::Slots, Some(self.groups(self.chip.slots))),
            (Limiter::Lds, by_lds),
            (Limiter::Vgprs, Some(self.groups_by_vgprs(self.allocated_vgprs))),
            (Limiter::Sgprs, by_sgprs.map(|waves| self.groups(waves))),
        ];
        let fitting = bounds.iter().filter_map(|&(_, groups)| groups).min().unwrap_or(0);
        let binding = bounds.iter().filter(|&&(_, groups)| groups == Some(fitting));
        let mut limiters: Vec<Limiter> = binding.map(|&(limiter, _)| limiter).collect();

        // Registers that are only padding would go away with the limit that they were padded to.
        if limiters.len() > 1 && self.groups_by_vgprs(self.used_vgprs) > fitting {
            limiters.retain(|&limiter| limiter != Limiter::Vgprs);
        }
        (fitting, limiters)
    }

    /// The most waves per SIMD, and what allows no more.
    pub(super) fn possible(&self) -> Option<(f64, Vec<Limiter>)> {
        let (groups, limiters) = self.fitting();
        (groups > 0).then(|| (self.waves_per_simd(groups), limiters))
    }

    /// `None` if the wave slots allow no more, or if nothing but padding stands in the way.
    pub(super) fn next(&self) -> Option<NextOccupancy> {
        let (fitting, limiters) = self.fitting();
        if fitting == 0 || limiters.contains(&Limiter::Slots) {
            return None;
        }
        let groups = fitting + 1;
        let waves = (groups * self.group_waves).div_ceil(self.simds);
        let most_vgprs = self.vgpr_blocks() / waves * self.chip.vgpr_granule / self.width;
        let most_sgprs = self.chip.sgprs.map_or(u32::MAX, |all| {
            (all / waves - Capacity::TRAP_SGPRS) / Capacity::SGPR_GRANULE * Capacity::SGPR_GRANULE
        });
        let most_lds_bytes = self.lds_blocks() / groups * self.chip.lds_granule;
        let next = NextOccupancy {
            waves_per_simd: self.waves_per_simd(groups),
            fewer_vgprs: self.used_vgprs.saturating_sub(most_vgprs),
            fewer_sgprs: self.sgprs.map(|sgprs| sgprs.saturating_sub(most_sgprs)),
            fewer_lds_bytes: self.lds_bytes.map(|bytes| bytes.saturating_sub(most_lds_bytes)),
        };
        (!next.in_words().is_empty()).then_some(next)
    }
}
