//! The one table of chips. A new chip whose instructions are those of a known one takes one row here.
//!
//! The figures are from LLVM, AMD's matrix instruction calculator, and AMD's white papers and data sheets.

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
    /// Where sources disagree on those blocks, the largest that any gives.
    pub largest_recorded_lds_granule: u32,
}

impl Capacity {
    /// Scalar registers are given out in blocks of this many.
    pub const SGPR_GRANULE: u32 = 16;

    /// Each wave also gets so many for the trap handler.
    pub const TRAP_SGPRS: u32 = 16;

    /// The waves of one SIMD for which there are scalar registers, where those can run out.
    pub fn waves_by_sgprs(self, sgprs: u32) -> Option<u32> {
        let given =
            sgprs.checked_next_multiple_of(Self::SGPR_GRANULE)?.checked_add(Self::TRAP_SGPRS)?;
        Some(self.sgprs? / given)
    }
}

/// How a chip runs its instructions. Chips with the same instructions agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Behaviour {
    /// The SIMDs of what AMD's tools and data sheets count as a compute unit.
    pub simds_per_compute_unit: u32,
    /// What LDS can read in a cycle.
    pub lds_bytes_per_cycle: u32,
    /// What a read takes if LDS has nothing else to do.
    pub lds_latency_cycles: u32,
    /// A line of the instruction cache.
    pub code_line_bytes: u32,
    /// Whether `s_prefetch_inst` exists.
    pub can_prefetch_code: bool,
    /// Whether compilers reach scratch memory with `buffer_` instructions, and not with `scratch_` ones.
    pub spills_through_buffers: bool,
    /// The operations on 32-bit floats that one SIMD's vector unit can do in a cycle. A multiply-add is two.
    pub vector_operations_per_cycle: u32,
}

const GCN_BEHAVIOUR: Behaviour = Behaviour {
    simds_per_compute_unit: 4,
    lds_bytes_per_cycle: 128,
    lds_latency_cycles: 64,
    code_line_bytes: 64,
    can_prefetch_code: false,
    spills_through_buffers: true,
    vector_operations_per_cycle: 32,
};
const MI200_BEHAVIOUR: Behaviour = Behaviour { vector_operations_per_cycle: 64, ..GCN_BEHAVIOUR };
const MI300_BEHAVIOUR: Behaviour = Behaviour { spills_through_buffers: false, ..MI200_BEHAVIOUR };
const RDNA1_BEHAVIOUR: Behaviour = Behaviour { simds_per_compute_unit: 2, ..MI200_BEHAVIOUR };
const RDNA3_BEHAVIOUR: Behaviour = Behaviour {
    lds_latency_cycles: 33,
    code_line_bytes: 128,
    spills_through_buffers: false,
    vector_operations_per_cycle: 128,
    ..RDNA1_BEHAVIOUR
};
const RDNA4_BEHAVIOUR: Behaviour = Behaviour { can_prefetch_code: true, ..RDNA3_BEHAVIOUR };

impl InstructionSet {
    pub(crate) const fn behaviour(self) -> Behaviour {
        match self {
            Gfx900 | Gfx904 | Gfx906 | Gfx908 => GCN_BEHAVIOUR,
            Gfx90a => MI200_BEHAVIOUR,
            Gfx942 => MI300_BEHAVIOUR,
            Gfx950 => Behaviour { lds_bytes_per_cycle: 256, ..MI300_BEHAVIOUR },
            Gfx1010 | Gfx1011 | Gfx1013 | Gfx1030 => RDNA1_BEHAVIOUR,
            Gfx1100 | Gfx1150 => RDNA3_BEHAVIOUR,
            Gfx1200 => RDNA4_BEHAVIOUR,
            Gfx1250 => Behaviour { simds_per_compute_unit: 4, ..RDNA4_BEHAVIOUR },
        }
    }

    /// Whether vector instructions have to wait while the matrix unit works on inputs of this type.
    pub(crate) fn matrix_excludes_vector(self, input: &str) -> bool {
        match self {
            Gfx1100 | Gfx1150 | Gfx1200 => true,
            Gfx942 => matches!(input, "f32" | "f64"),
            Gfx90a => input == "f64",
            _ => false,
        }
    }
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
    largest_recorded_lds_granule: 512,
};
const MI200: Capacity =
    Capacity { slots: 8, vgprs: 512, vgpr_granule: 8, recorded_per_vgpr: 1, ..GCN };
const MI350: Capacity = Capacity {
    lds_bytes: 160 * KIB,
    lds_granule: 1280,
    recorded_lds_granule: 1280,
    largest_recorded_lds_granule: 1280,
    ..MI200
};
const RDNA1: Capacity = Capacity {
    slots: 20,
    vgprs: 1024,
    vgpr_granule: 8,
    recorded_per_vgpr: 1,
    sgprs: None,
    lds_bytes: 128 * KIB,
    lds_granule: 512,
    recorded_lds_granule: 512,
    largest_recorded_lds_granule: 512,
};
const RDNA2: Capacity = Capacity { slots: 16, vgpr_granule: 16, lds_granule: KIB, ..RDNA1 };
/// The large chips of RDNA 3, and all of RDNA 4.
const RDNA3: Capacity = Capacity { vgprs: 1536, vgpr_granule: 24, ..RDNA2 };
/// LLVM counts its LDS in blocks of 2 KiB, and AMD's decoder in blocks of 1 KiB.
const GFX1250: Capacity = Capacity {
    lds_bytes: 320 * KIB,
    lds_granule: 2 * KIB,
    recorded_lds_granule: KIB,
    largest_recorded_lds_granule: 2 * KIB,
    ..RDNA2
};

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
    chip("gfx1250", 0x49, Gfx1250, Some(GFX1250), 16),
    chip("gfx1250-strict", 0xeb, Gfx1250, Some(GFX1250), 16),
    chip("gfx1251", 0x5a, Gfx1250, Some(GFX1250), 1),
    chip("gfx9-generic", 0x51, Gfx900, None, 8),
    chip("gfx9-4-generic", 0x5f, Gfx942, None, 8),
    chip("gfx10-1-generic", 0x52, Gfx1010, None, 1),
    chip("gfx10-3-generic", 0x53, Gfx1030, None, 1),
    chip("gfx11-generic", 0x54, Gfx1100, None, 1),
    chip("gfx12-generic", 0x59, Gfx1200, None, 1),
    chip("gfx12-5-generic", 0x5b, Gfx1250, Some(GFX1250), 1),
];

/// A GPU as it is sold. Its size, clock and memory do not follow from its chip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Product {
    /// The part of its name that tells it from the others.
    pub name: &'static str,
    /// LLVM's name for its chip.
    pub chip: &'static str,
    /// Its compute units. For a package that shows as two GPUs, all figures are those of one.
    pub compute_units: u32,
    /// Its shader engines.
    pub shader_engines: u32,
    /// Its highest shader clock.
    pub clock_mhz: u32,
    /// The peak bandwidth of its memory.
    pub gigabytes_per_second: u32,
}

const fn product(
    name: &'static str,
    chip: &'static str,
    compute_units: u32,
    shader_engines: u32,
    clock_mhz: u32,
    gigabytes_per_second: u32,
) -> Product {
    Product { name, chip, compute_units, shader_engines, clock_mhz, gigabytes_per_second }
}

/// The most usual product of each chip comes first.
pub(crate) const PRODUCTS: &[Product] = &[
    product("MI100", "gfx908", 120, 8, 1502, 1229),
    product("MI250X", "gfx90a", 110, 8, 1700, 1638),
    product("MI210", "gfx90a", 104, 8, 1700, 1638),
    product("MI300X", "gfx942", 304, 32, 2100, 5300),
    product("MI325X", "gfx942", 304, 32, 2100, 6000),
    product("MI300A", "gfx942", 228, 24, 2100, 5300),
    product("MI350X", "gfx950", 256, 32, 2200, 8000),
    product("MI355X", "gfx950", 256, 32, 2400, 8000),
    product("RX 6900 XT", "gfx1030", 80, 4, 2250, 512),
    product("RX 7900 XTX", "gfx1100", 96, 6, 2500, 960),
    product("RX 7900 XT", "gfx1100", 84, 6, 2400, 800),
    product("Radeon 8060S", "gfx1151", 40, 2, 2900, 256),
    product("RX 9060 XT", "gfx1200", 32, 2, 3130, 320),
    product("RX 9070 XT", "gfx1201", 64, 4, 2970, 640),
    product("RX 9070", "gfx1201", 56, 4, 2520, 640),
];

/// Processors that came after the tables, with their `EF_AMDGPU_MACH` numbers.
pub(crate) const LATER_PROCESSORS: &[(&str, u8)] = &[
    ("gfx1154", 0x57),
    ("gfx1170", 0x5d),
    ("gfx1171", 0x5e),
    ("gfx1172", 0x5c),
    ("gfx11-7-generic", 0x62),
    ("gfx1310", 0x50),
    ("gfx13-generic", 0x63),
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
