//! What a compute unit has to give.

use att_stream::Generation;
use att_stream::isa::Target;

const KIB: u32 = 1024;

/// The capacity of a compute unit or, from gfx10 on, of a workgroup processor. Either has four SIMDs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chip {
    /// Waves that one SIMD can hold.
    pub(super) slots: u32,
    /// Vector registers of one SIMD, for waves of 64 lanes on gfx9 and of 32 later.
    pub(super) vgprs: u32,
    /// They are given out in blocks of this many.
    pub(super) vgpr_granule: u32,
    /// The dispatch record counts this many registers for each real one.
    pub(super) recorded_per_vgpr: u32,
    /// Scalar registers of one SIMD, where they can run out.
    pub(super) sgprs: Option<u32>,
    pub(super) lds_bytes: u32,
    /// LDS is given out in blocks of this many bytes.
    pub(super) lds_granule: u32,
    /// The dispatch record counts LDS in blocks of this many bytes.
    pub(super) recorded_lds_granule: u32,
}

/// Vega and MI100.
const GCN: Chip = Chip {
    slots: 10,
    vgprs: 256,
    vgpr_granule: 4,
    recorded_per_vgpr: 2,
    sgprs: Some(800),
    lds_bytes: 64 * KIB,
    lds_granule: 512,
    recorded_lds_granule: 512,
};
const MI200: Chip = Chip { slots: 8, vgprs: 512, vgpr_granule: 8, recorded_per_vgpr: 1, ..GCN };
pub(super) const MI350: Chip =
    Chip { lds_bytes: 160 * KIB, lds_granule: 1280, recorded_lds_granule: 1280, ..MI200 };
const RDNA1: Chip = Chip {
    slots: 20,
    vgprs: 1024,
    vgpr_granule: 8,
    recorded_per_vgpr: 1,
    sgprs: None,
    lds_bytes: 128 * KIB,
    lds_granule: 512,
    recorded_lds_granule: 512,
};
const RDNA2: Chip = Chip { slots: 16, vgpr_granule: 16, lds_granule: KIB, ..RDNA1 };
/// The large chips of RDNA 3, and all of RDNA 4.
const RDNA3: Chip = Chip { vgprs: 1536, vgpr_granule: 24, ..RDNA2 };
const GFX1250: Chip = Chip { lds_bytes: 320 * KIB, recorded_lds_granule: KIB, ..RDNA2 };

impl Chip {
    /// `None` for a generic target whose chips differ.
    pub(super) fn of(target: Target) -> Option<Self> {
        match (target.name(), target.major()) {
            ("gfx1250" | "gfx1251" | "gfx12-5-generic", _) => Some(GFX1250),
            (name, _) if name.ends_with("generic") => None,
            ("gfx950", _) => Some(MI350),
            ("gfx90a" | "gfx940" | "gfx941" | "gfx942", _) => Some(MI200),
            (_, 9) => Some(GCN),
            ("gfx1010" | "gfx1011" | "gfx1012" | "gfx1013", _) => Some(RDNA1),
            ("gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201", _) => Some(RDNA3),
            (_, 10 | 11) => Some(RDNA2),
            _ => None,
        }
    }

    /// All that could have written a trace of this generation.
    pub(super) fn all_of(generation: Generation) -> &'static [Self] {
        match generation {
            Generation::Gfx9 => &[GCN, MI200, MI350],
            Generation::Gfx10 => &[RDNA1, RDNA2],
            Generation::Gfx11 => &[RDNA2, RDNA3],
            Generation::Gfx12 => &[RDNA3],
            _ => &[GFX1250],
        }
    }
}
