//! The one table of chips. A new chip whose instructions are those of a known one takes one row here.

/// Processors with the same instructions, as far as they print.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum InstructionSet {
    Gfx900,
    Gfx904,
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1011,
    Gfx1013,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx1200,
    Gfx1250,
}
use InstructionSet::*;

const KIB: u32 = 1024;

/// The capacity of a compute unit or, from gfx10 on, of a workgroup processor. Either has four SIMDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capacity {
    /// Waves that one SIMD can hold.
    pub slots: u32,
    /// Vector registers of one SIMD, for waves of 64 lanes on gfx9 and of 32 later.
    pub vgprs: u32,
    /// They are given out in blocks of this many.
    pub vgpr_granule: u32,
    /// The dispatch record counts this many registers for each real one.
    pub recorded_per_vgpr: u32,
    /// Scalar registers of one SIMD, where they can run out.
    pub sgprs: Option<u32>,
    /// Its local data share.
    pub lds_bytes: u32,
    /// LDS is given out in blocks of this many bytes.
    pub lds_granule: u32,
    /// The dispatch record counts LDS in blocks of this many bytes.
    pub recorded_lds_granule: u32,
}

/// Vega and MI100.
const GCN: Capacity = Capacity {
    slots: 10,
    vgprs: 256,
    vgpr_granule: 4,
    recorded_per_vgpr: 2,
    sgprs: Some(800),
    lds_bytes: 64 * KIB,
    lds_granule: 512,
    recorded_lds_granule: 512,
};
const MI200: Capacity =
    Capacity { slots: 8, vgprs: 512, vgpr_granule: 8, recorded_per_vgpr: 1, ..GCN };
const MI350: Capacity =
    Capacity { lds_bytes: 160 * KIB, lds_granule: 1280, recorded_lds_granule: 1280, ..MI200 };
const RDNA1: Capacity = Capacity {
    slots: 20,
    vgprs: 1024,
    vgpr_granule: 8,
    recorded_per_vgpr: 1,
    sgprs: None,
    lds_bytes: 128 * KIB,
    lds_granule: 512,
    recorded_lds_granule: 512,
};
const RDNA2: Capacity = Capacity { slots: 16, vgpr_granule: 16, lds_granule: KIB, ..RDNA1 };
/// The large chips of RDNA 3, and all of RDNA 4.
const RDNA3: Capacity = Capacity { vgprs: 1536, vgpr_granule: 24, ..RDNA2 };
const GFX1250: Capacity = Capacity { lds_bytes: 320 * KIB, recorded_lds_granule: KIB, ..RDNA2 };

pub(crate) struct Chip {
    /// LLVM's name for it.
    pub(crate) name: &'static str,
    /// Its `EF_AMDGPU_MACH` number.
    pub(crate) elf_number: u8,
    pub(crate) set: InstructionSet,
    /// `None` for a generic target whose chips differ.
    pub(crate) capacity: Option<Capacity>,
    /// The compute units of a shader engine, in the smallest of the usual products.
    pub(crate) units_per_engine: u32,
}

const fn chip(
    name: &'static str,
    elf_number: u8,
    set: InstructionSet,
    capacity: Option<Capacity>,
    units_per_engine: u32,
) -> Chip {
    Chip { name, elf_number, set, capacity, units_per_engine }
}

pub(crate) const CHIPS: &[Chip] = &[
    chip("gfx900", 0x2c, Gfx900, Some(GCN), 8),
    chip("gfx902", 0x2d, Gfx900, Some(GCN), 8),
    chip("gfx904", 0x2e, Gfx904, Some(GCN), 8),
    chip("gfx906", 0x2f, Gfx906, Some(GCN), 8),
    chip("gfx908", 0x30, Gfx908, Some(GCN), 15),
    chip("gfx909", 0x31, Gfx900, Some(GCN), 8),
    chip("gfx90a", 0x3f, Gfx90a, Some(MI200), 13),
    chip("gfx90c", 0x32, Gfx900, Some(GCN), 8),
    chip("gfx940", 0x40, Gfx942, Some(MI200), 8),
    chip("gfx941", 0x4b, Gfx942, Some(MI200), 8),
    chip("gfx942", 0x4c, Gfx942, Some(MI200), 9),
    chip("gfx950", 0x4f, Gfx950, Some(MI350), 8),
    chip("gfx1010", 0x33, Gfx1010, Some(RDNA1), 1),
    chip("gfx1011", 0x34, Gfx1011, Some(RDNA1), 1),
    chip("gfx1012", 0x35, Gfx1011, Some(RDNA1), 1),
    chip("gfx1013", 0x42, Gfx1013, Some(RDNA1), 1),
    chip("gfx1030", 0x36, Gfx1030, Some(RDNA2), 7),
    chip("gfx1031", 0x37, Gfx1030, Some(RDNA2), 1),
    chip("gfx1032", 0x38, Gfx1030, Some(RDNA2), 1),
    chip("gfx1033", 0x39, Gfx1030, Some(RDNA2), 1),
    chip("gfx1034", 0x3e, Gfx1030, Some(RDNA2), 1),
    chip("gfx1035", 0x3d, Gfx1030, Some(RDNA2), 1),
    chip("gfx1036", 0x45, Gfx1030, Some(RDNA2), 1),
    chip("gfx1100", 0x41, Gfx1100, Some(RDNA3), 7),
    chip("gfx1101", 0x46, Gfx1100, Some(RDNA3), 7),
    chip("gfx1102", 0x47, Gfx1100, Some(RDNA2), 7),
    chip("gfx1103", 0x44, Gfx1100, Some(RDNA2), 1),
    chip("gfx1150", 0x43, Gfx1150, Some(RDNA2), 1),
    chip("gfx1151", 0x4a, Gfx1150, Some(RDNA3), 7),
    chip("gfx1152", 0x55, Gfx1150, Some(RDNA2), 1),
    chip("gfx1153", 0x58, Gfx1150, Some(RDNA2), 1),
    chip("gfx1200", 0x48, Gfx1200, Some(RDNA3), 7),
    chip("gfx1201", 0x4e, Gfx1200, Some(RDNA3), 7),
    chip("gfx1250", 0x49, Gfx1250, Some(GFX1250), 1),
    chip("gfx1251", 0x5a, Gfx1250, Some(GFX1250), 1),
    chip("gfx9-generic", 0x51, Gfx900, None, 8),
    chip("gfx9-4-generic", 0x5f, Gfx942, None, 8),
    chip("gfx10-1-generic", 0x52, Gfx1010, None, 1),
    chip("gfx10-3-generic", 0x53, Gfx1030, None, 1),
    chip("gfx11-generic", 0x54, Gfx1100, None, 1),
    chip("gfx12-generic", 0x59, Gfx1200, None, 1),
    chip("gfx12-5-generic", 0x5b, Gfx1250, Some(GFX1250), 1),
];

/// Processors that came after the tables, with their `EF_AMDGPU_MACH` numbers.
pub(crate) const LATER_PROCESSORS: &[(&str, u8)] = &[
    ("gfx1154", 0x57),
    ("gfx1170", 0x5d),
    ("gfx1171", 0x5e),
    ("gfx1172", 0x5c),
    ("gfx1310", 0x50),
];

/// How the names of each family begin, and its newest processor. The first that fits applies.
pub(crate) const NEWEST_OF_FAMILY: &[(&str, &str)] = &[
    ("gfx9", "gfx950"),
    ("gfx10", "gfx1030"),
    ("gfx11", "gfx1150"),
    ("gfx125", "gfx1250"),
    ("gfx12-5", "gfx1250"),
    ("gfx12", "gfx1200"),
];
