//! The processors whose code can be decoded.

use std::fmt;

use crate::table::{FAMILIES, Family};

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

/// Name, `EF_AMDGPU_MACH` number and instruction set.
const PROCESSORS: &[(&str, u8, InstructionSet)] = &[
    ("gfx900", 0x2c, Gfx900),
    ("gfx902", 0x2d, Gfx900),
    ("gfx904", 0x2e, Gfx904),
    ("gfx906", 0x2f, Gfx906),
    ("gfx908", 0x30, Gfx908),
    ("gfx909", 0x31, Gfx900),
    ("gfx90a", 0x3f, Gfx90a),
    ("gfx90c", 0x32, Gfx900),
    ("gfx940", 0x40, Gfx942),
    ("gfx941", 0x4b, Gfx942),
    ("gfx942", 0x4c, Gfx942),
    ("gfx950", 0x4f, Gfx950),
    ("gfx1010", 0x33, Gfx1010),
    ("gfx1011", 0x34, Gfx1011),
    ("gfx1012", 0x35, Gfx1011),
    ("gfx1013", 0x42, Gfx1013),
    ("gfx1030", 0x36, Gfx1030),
    ("gfx1031", 0x37, Gfx1030),
    ("gfx1032", 0x38, Gfx1030),
    ("gfx1033", 0x39, Gfx1030),
    ("gfx1034", 0x3e, Gfx1030),
    ("gfx1035", 0x3d, Gfx1030),
    ("gfx1036", 0x45, Gfx1030),
    ("gfx1100", 0x41, Gfx1100),
    ("gfx1101", 0x46, Gfx1100),
    ("gfx1102", 0x47, Gfx1100),
    ("gfx1103", 0x44, Gfx1100),
    ("gfx1150", 0x43, Gfx1150),
    ("gfx1151", 0x4a, Gfx1150),
    ("gfx1152", 0x55, Gfx1150),
    ("gfx1153", 0x58, Gfx1150),
    ("gfx1200", 0x48, Gfx1200),
    ("gfx1201", 0x4e, Gfx1200),
    ("gfx1250", 0x49, Gfx1250),
    ("gfx1251", 0x5a, Gfx1250),
    ("gfx9-generic", 0x51, Gfx900),
    ("gfx9-4-generic", 0x5f, Gfx942),
    ("gfx10-1-generic", 0x52, Gfx1010),
    ("gfx10-3-generic", 0x53, Gfx1030),
    ("gfx11-generic", 0x54, Gfx1100),
    ("gfx12-generic", 0x59, Gfx1200),
    ("gfx12-5-generic", 0x5b, Gfx1250),
];

/// Processors that came after the tables, with their `EF_AMDGPU_MACH` numbers.
const LATER_PROCESSORS: &[(&str, u8)] = &[
    ("gfx1154", 0x57),
    ("gfx1170", 0x5d),
    ("gfx1171", 0x5e),
    ("gfx1172", 0x5c),
    ("gfx1310", 0x50),
];

/// How the names of each family begin, and its newest processor. The first that fits applies.
const NEWEST_OF_FAMILY: &[(&str, &str)] = &[
    ("gfx9", "gfx950"),
    ("gfx10", "gfx1030"),
    ("gfx11", "gfx1150"),
    ("gfx125", "gfx1250"),
    ("gfx12-5", "gfx1250"),
    ("gfx12", "gfx1200"),
];

/// The name of the processor that a code object's `e_flags` stand for, even one without a [`Target`].
#[doc(hidden)]
pub fn processor_name(elf_flags: u32) -> Option<&'static str> {
    let later = LATER_PROCESSORS.iter().find(|&&(_, number)| number == elf_flags as u8);
    Target::from_elf_flags(elf_flags).map(Target::name).or(later.map(|&(name, _)| name))
}

/// A processor and a wave size.
///
/// ```
/// use att_isa::Target;
///
/// let target = Target::from_elf_flags(0x54c).unwrap();
/// assert_eq!((target.name(), target.major()), ("gfx942", 9));
/// assert_eq!(Target::from_name("gfx942:xnack-"), Some(target));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    processor: u8,
    pub(crate) set: InstructionSet,
    wave64: bool,
}

impl Target {
    fn at(index: usize) -> Self {
        let (_, _, set) = PROCESSORS[index];
        Self { processor: index as u8, set, wave64: set < Gfx1010 }
    }

    /// The processor that a code object's `e_flags` names, in its default wave size: 64 on gfx9,
    /// otherwise 32.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        PROCESSORS.iter().position(|&(_, number, _)| number == flags as u8).map(Self::at)
    }

    /// The processor with this LLVM name, in its default wave size. Features after a colon are
    /// ignored.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.split(':').next()?;
        PROCESSORS.iter().position(|&(own, _, _)| own == name).map(Self::at)
    }

    /// The processor with this name or, if that is not known, the newest of its family.
    ///
    /// ```
    /// use att_isa::Target;
    ///
    /// assert_eq!(Target::nearest("gfx1170"), Target::from_name("gfx1150"));
    /// assert_eq!(Target::nearest("gfx803"), None);
    /// ```
    pub fn nearest(name: &str) -> Option<Self> {
        Self::from_name(name).or_else(|| {
            let (_, newest) = NEWEST_OF_FAMILY.iter().find(|(start, _)| name.starts_with(start))?;
            Self::from_name(newest)
        })
    }

    /// LLVM's name for the processor, such as `gfx90a`.
    pub fn name(self) -> &'static str {
        let (name, _, _) = PROCESSORS[usize::from(self.processor)];
        name
    }

    /// The generation, 9 to 12. gfx1250 is 12.
    pub fn major(self) -> u8 {
        match self.set {
            Gfx900 | Gfx904 | Gfx906 | Gfx908 | Gfx90a | Gfx942 | Gfx950 => 9,
            Gfx1010 | Gfx1011 | Gfx1013 | Gfx1030 => 10,
            Gfx1100 | Gfx1150 => 11,
            Gfx1200 | Gfx1250 => 12,
        }
    }

    /// The same processor with waves of 64 or 32 lanes, which decides how lane masks print.
    /// gfx9 and gfx1250 have one wave size and stay as they are.
    #[must_use]
    pub fn with_wave64(self, wave64: bool) -> Self {
        if self.major() == 9 || self.set == Gfx1250 { self } else { Self { wave64, ..self } }
    }

    /// From gfx12 on, its bit among the members that name the 16-bit halves of registers. They follow
    /// the family's one processor.
    pub(crate) fn member_with_halves(self) -> Option<u32> {
        let (_, member) = self.tables();
        (self.set >= Gfx1200).then_some(member << 2)
    }

    /// Its tables, and its bit in their sets of members. Each processor has one for each wave size.
    pub(crate) fn tables(self) -> (&'static Family, u32) {
        let firsts = [Gfx900, Gfx1010, Gfx1100, Gfx1200, Gfx1250];
        let family = firsts.partition_point(|&first| first <= self.set) - 1;
        let processor = self.set as u8 - firsts[family] as u8;
        (&FAMILIES[family], 1 << (2 * processor + u8::from(self.wave64 && self.major() > 9)))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} wave{}", self.name(), if self.wave64 { 64 } else { 32 })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
