//! The processors whose code can be decoded.

use std::fmt;

use crate::chips::InstructionSet::{self, *};
use crate::chips::{
    Behaviour, CHIPS, Capacity, Chip, LATER_PROCESSORS, NEWEST_OF_FAMILY, PRODUCTS, Product,
};
use crate::table::{FAMILIES, Family};

/// The name of the processor that a code object's `e_flags` stand for, even one without a [`Target`].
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
        let set = CHIPS[index].set;
        Self { processor: index as u8, set, wave64: set < Gfx1010 }
    }

    /// The processor that a code object's `e_flags` names, in its default wave size: 64 on gfx9,
    /// otherwise 32.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        CHIPS.iter().position(|chip| chip.elf_number == flags as u8).map(Self::at)
    }

    /// The processor with this LLVM name, in its default wave size. Features after a colon are
    /// ignored.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.split(':').next()?;
        CHIPS.iter().position(|chip| chip.name == name).map(Self::at)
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
        self.chip().name
    }

    fn chip(self) -> &'static Chip {
        &CHIPS[usize::from(self.processor)]
    }

    /// Every processor, in its default wave size.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..CHIPS.len()).map(Self::at)
    }

    /// What one of its compute units has to give. `None` for a generic target whose chips differ.
    pub fn capacity(self) -> Option<Capacity> {
        self.chip().capacity
    }

    /// The compute units, or workgroup processors, of a shader engine. Products with the same chip differ,
    /// and this is the fewest of the usual ones.
    pub fn units_per_engine(self) -> u32 {
        self.chip().units_per_engine
    }

    /// How it runs its instructions.
    pub fn behaviour(self) -> Behaviour {
        self.set.behaviour()
    }

    /// The products that are known to have it, the most usual first.
    pub fn products(self) -> impl Iterator<Item = &'static Product> + Clone {
        PRODUCTS.iter().filter(move |product| product.chip == self.name())
    }

    /// The mnemonics of all its instructions, some of them more than once.
    pub fn mnemonics(self) -> impl Iterator<Item = &'static str> {
        let (family, member) = self.tables();
        family.mnemonics(member)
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
