//! What a kernel takes of a compute unit, and how many waves that leaves room for.

use att_decoder::isa::Target;
use att_decoder::{Code, Dispatch, Generation, Kernel, Pc};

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

/// A kernel's use of a compute unit. `None` means that neither its code object nor the trace says.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// The chip that its code object is for.
    pub target: Option<Target>,
    /// Whether the figures are from its code object. The dispatch record's are rougher.
    pub is_described: bool,
    /// Vector registers per lane, accumulation registers included.
    pub vgprs: Option<u32>,
    /// Accumulation registers per lane.
    pub agprs: Option<u32>,
    /// Scalar registers per wave.
    pub sgprs: Option<u32>,
    /// LDS per workgroup, with any that the launch added.
    pub lds_bytes: Option<u32>,
    /// Scratch memory per lane.
    pub scratch_bytes: Option<u32>,
    /// Spills of vector registers, as the compiler counted them.
    pub vgpr_spills: Option<u32>,
    /// Work-items per workgroup.
    pub workgroup_size: Option<u32>,
    /// The most waves per SIMD that these allow, and what sets that bound. It can be fractional, as
    /// whole workgroups spread over four SIMDs.
    pub possible: Option<(f64, Limiter)>,
}

/// The capacity of a compute unit, or of a workgroup processor. Either has four SIMDs.
struct Chip {
    slots: u32,
    /// Vector registers per lane of a wave of the usual size, and their granule.
    vgprs: [u32; 2],
    /// What one of the eight registers in the dispatch record's granule stands for.
    recorded_vgprs: f64,
    /// Bytes of LDS, and their granule.
    lds: [u32; 2],
}

impl Chip {
    fn of(target: Target) -> Option<Self> {
        let chip = |slots, vgprs, lds| Some(Self { slots, vgprs, recorded_vgprs: 1.0, lds });
        match (target.name(), target.major()) {
            (name, _) if name.ends_with("generic") => None,
            ("gfx950", _) => chip(8, [512, 8], [160 << 10, 1280]),
            ("gfx90a" | "gfx940" | "gfx941" | "gfx942", _) => chip(8, [512, 8], [64 << 10, 512]),
            (_, 9) => Some(Self { recorded_vgprs: 0.5, ..chip(10, [256, 4], [64 << 10, 512])? }),
            ("gfx1010" | "gfx1011" | "gfx1012" | "gfx1013", _) => {
                chip(20, [1024, 8], [128 << 10, 512])
            }
            ("gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201", _) => {
                chip(16, [1536, 24], [128 << 10, 1024])
            }
            (_, 10 | 11) => chip(16, [1024, 16], [128 << 10, 1024]),
            _ => None,
        }
    }
}

/// Chips that stand for all those that could have written a trace.
fn candidates(generation: Generation) -> &'static [&'static str] {
    match generation {
        Generation::Gfx9 => &["gfx908", "gfx942", "gfx950"],
        Generation::Gfx10 => &["gfx1010", "gfx1030"],
        Generation::Gfx11 => &["gfx1100", "gfx1102"],
        Generation::Gfx12 => &["gfx1200"],
        _ => &[],
    }
}

/// The dispatch record counts 512 bytes for each granule, although those of gfx950 have 1280.
fn lds_bytes(
    kernel: Option<&Kernel>,
    record: Option<&Dispatch>,
    target: Option<Target>,
) -> Option<u32> {
    let granule = if target.is_some_and(|target| target.name() == "gfx950") { 1280 } else { 512 };
    let launched = record.map(|record| record.lds_bytes / 512 * granule);
    match kernel.and_then(Kernel::lds_bytes) {
        Some(fixed)
            if launched
                .is_none_or(|launched| launched < fixed.saturating_add(granule.max(1024))) =>
        {
            Some(fixed)
        }
        _ => launched,
    }
}

impl Resources {
    /// `lanes` is the most that a wave was seen to have.
    pub(crate) fn of(
        code: &Code,
        entry: Pc,
        record: Option<&Dispatch>,
        generation: Generation,
        lanes: u8,
    ) -> Self {
        let kernel = code.kernel(entry).or_else(|| code.kernel(code.function(entry)?.1));
        // For an object with a blank header, the target only stands for the generation.
        let target =
            code.locate(entry).and_then(|(object, _)| Target::from_elf_flags(object.elf_flags()?));
        let threads = record.map(|record| record.threads.map(|count| count & 0xffff));
        let threads = threads
            .filter(|threads| !threads.contains(&0))
            .or(kernel.and_then(Kernel::workgroup_size));
        let mut resources = Self {
            target,
            is_described: kernel.is_some(),
            vgprs: kernel.and_then(Kernel::vgprs).or(record.map(|record| record.vgprs)),
            agprs: kernel.and_then(Kernel::agprs),
            sgprs: kernel.and_then(Kernel::sgprs),
            lds_bytes: lds_bytes(kernel, record, target),
            scratch_bytes: kernel.and_then(Kernel::scratch_bytes),
            vgpr_spills: kernel.and_then(Kernel::vgpr_spills),
            workgroup_size: threads.map(|threads| threads.into_iter().fold(1, u32::saturating_mul)),
            possible: None,
        };
        let usual_size = if generation == Generation::Gfx9 || lanes > 32 { 64 } else { 32 };
        let wave_size = kernel.and_then(Kernel::wave_size).unwrap_or(usual_size).max(1);
        let on = |target: Target| resources.bound(target, kernel, record, wave_size);
        let guesses = candidates(generation).iter().map(|&name| on(Target::from_name(name)?));
        resources.possible = match target.filter(|&target| Chip::of(target).is_some()) {
            Some(target) => on(target),
            None => guesses.reduce(|one, other| one.filter(|_| one == other)).flatten(),
        };
        resources
    }

    fn bound(
        &self,
        target: Target,
        kernel: Option<&Kernel>,
        record: Option<&Dispatch>,
        wave_size: u32,
    ) -> Option<(f64, Limiter)> {
        let Chip { slots, vgprs: [file, granule], recorded_vgprs, lds: [lds, lds_granule] } =
            Chip::of(target)?;
        let vgprs = match kernel.and_then(Kernel::allocated_vgprs) {
            Some(vgprs) if target.major() > 9 && wave_size == 64 => vgprs.saturating_mul(2),
            Some(vgprs) => vgprs,
            None => (f64::from(record?.vgprs) * recorded_vgprs) as u32,
        };
        let by_sgprs =
            self.sgprs.filter(|_| target.major() == 9).map_or(slots, |sgprs| 800 / sgprs.max(1));
        let group_waves = f64::from(self.workgroup_size?.div_ceil(wave_size));
        let groups = (lds / lds_granule)
            .checked_div(lds_bytes(kernel, record, Some(target))?.div_ceil(lds_granule));
        let bounds = [
            (f64::from(slots), Limiter::Slots),
            (f64::from(file / granule / vgprs.div_ceil(granule).max(1)), Limiter::Vgprs),
            (f64::from(by_sgprs), Limiter::Sgprs),
            (
                groups.map_or(f64::INFINITY, |groups| f64::from(groups) * group_waves / 4.0),
                Limiter::Lds,
            ),
        ];
        let (waves, limiter) =
            bounds.into_iter().reduce(|least, next| if next.0 < least.0 { next } else { least })?;
        Some(((4.0 * waves / group_waves).floor() * group_waves / 4.0, limiter))
            .filter(|&(waves, _)| waves > 0.0)
    }
}
