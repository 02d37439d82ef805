//! The 64-byte HSA kernel descriptors.

use object::elf;

use crate::elf::ElfLayout;
use crate::error::{ErrorKind, Warnings};
use crate::read::{u16_at, u32_at, u64_at};
use crate::symbols::Symbols;

const DESCRIPTOR_BYTES: usize = 64;

// The offsets of its fields.
const LDS_SIZE: usize = 0;
const SCRATCH_SIZE: usize = 4;
const KERNARG_SIZE: usize = 8;
const ENTRY_OFFSET: usize = 16;
const COMPUTE_PGM_RSRC3: usize = 44;
const COMPUTE_PGM_RSRC1: usize = 48;
const PROPERTIES: usize = 56;

// Bits of the properties.
const WAVE32: u16 = 1 << 10;
const DYNAMIC_STACK: u16 = 1 << 11;
/// In `COMPUTE_PGM_RSRC1`.
const WORKGROUP_PROCESSOR_MODE: u32 = 1 << 29;

/// The chips that differ in how a descriptor counts registers.
#[derive(Clone, Copy, PartialEq)]
enum RegisterFile {
    Gfx9,
    /// gfx90a and later, whose VGPRs and AGPRs share one allocation.
    Gfx9Unified,
    Rdna,
    Gfx125,
}

impl RegisterFile {
    /// From the `EF_AMDGPU_MACH` byte of `e_flags`.
    fn of(elf_flags: u32) -> Self {
        match elf_flags & 0xff {
            // Up to gfx90c, three gfx6 to gfx8 chips that were numbered late, and gfx9-generic.
            ..=0x32 | 0x3a..=0x3c | 0x51 => Self::Gfx9,
            // gfx90a, gfx940 to gfx950, and gfx9-4-generic.
            0x3f | 0x40 | 0x4b | 0x4c | 0x4f | 0x5f => Self::Gfx9Unified,
            // gfx1250, gfx1251 and gfx12-5-generic.
            0x49 | 0x5a | 0x5b => Self::Gfx125,
            _ => Self::Rdna,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Descriptor {
    pub(crate) name: Option<Box<str>>,
    pub(crate) entry: u64,
    pub(crate) lds_bytes: u32,
    pub(crate) scratch_bytes: u32,
    pub(crate) kernarg_bytes: u32,
    pub(crate) wave_size: u32,
    pub(crate) dynamic_stack: bool,
    pub(crate) cu_mode: bool,
    pub(crate) vgprs: Option<u32>,
    pub(crate) sgprs: Option<u32>,
    pub(crate) agprs: Option<u32>,
}

impl Descriptor {
    fn parse(bytes: &[u8], address: u64, elf_flags: Option<u32>) -> Option<Self> {
        let bytes = bytes.get(..DESCRIPTOR_BYTES)?;
        let rsrc3 = u32_at(bytes, COMPUTE_PGM_RSRC3)?;
        let rsrc1 = u32_at(bytes, COMPUTE_PGM_RSRC1)?;
        let properties = u16_at(bytes, PROPERTIES)?;
        let wave32 = properties & WAVE32 != 0;
        let file = elf_flags.map(RegisterFile::of);
        let vgpr_granule = file.map(|file| match file {
            RegisterFile::Gfx9Unified => 8,
            RegisterFile::Gfx125 => 16,
            RegisterFile::Rdna if wave32 => 8,
            RegisterFile::Gfx9 | RegisterFile::Rdna => 4,
        });
        // Each count is stored as a number of granules, less one.
        let vgprs = vgpr_granule.map(|granule| ((rsrc1 & 0x3f) + 1) * granule);
        let is_gfx9 = matches!(file, Some(RegisterFile::Gfx9 | RegisterFile::Gfx9Unified));
        let first_agpr = ((rsrc3 & 0x3f) + 1) * 4;
        Some(Self {
            name: None,
            // The hardware drops the low byte, and tinygrad relies on that.
            entry: address.wrapping_add(u64_at(bytes, ENTRY_OFFSET)?) & !0xff,
            lds_bytes: u32_at(bytes, LDS_SIZE)?,
            scratch_bytes: u32_at(bytes, SCRATCH_SIZE)?,
            kernarg_bytes: u32_at(bytes, KERNARG_SIZE)?,
            // gfx1250 has no wave64, and need not say so.
            wave_size: if wave32 || file == Some(RegisterFile::Gfx125) { 32 } else { 64 },
            dynamic_stack: properties & DYNAMIC_STACK != 0,
            cu_mode: file == Some(RegisterFile::Rdna) && rsrc1 & WORKGROUP_PROCESSOR_MODE == 0,
            vgprs,
            sgprs: is_gfx9.then_some(((rsrc1 >> 6 & 0xf) + 1) * 8),
            agprs: match file {
                Some(RegisterFile::Gfx9Unified) => vgprs.map(|all| all.saturating_sub(first_agpr)),
                _ => None,
            },
        })
    }
}

/// The descriptors whose entry lies in the code.
pub(crate) fn find_all(
    data: &[u8],
    layout: &ElfLayout,
    symbols: &Symbols,
    warnings: &mut Warnings,
) -> Vec<Descriptor> {
    if symbols.descriptors.is_empty() {
        return unnamed(data, layout).into_iter().collect();
    }
    // In a relocatable file the entry offset is still to be filled in by the linker.
    let unlinked = layout.relocatable.then(|| symbols.addresses_by_name());
    let mut found = Vec::new();
    for symbol in &symbols.descriptors {
        let descriptor =
            Descriptor::parse(&data[symbol.file_offset..], symbol.address, layout.flags).and_then(
                |descriptor| {
                    let entry = match &unlinked {
                        Some(functions) => *functions.get(&*symbol.kernel)?,
                        None => descriptor.entry,
                    };
                    layout.code_holding(entry)?;
                    Some(Descriptor { name: Some(symbol.kernel.clone()), entry, ..descriptor })
                },
            );
        match descriptor {
            Some(descriptor) => found.push(descriptor),
            None => warnings.add(ErrorKind::Damaged("a kernel descriptor"), symbol.file_offset),
        }
    }
    found
}

/// tinygrad writes no symbols, and one descriptor as the whole of `.rodata`.
fn unnamed(data: &[u8], layout: &ElfLayout) -> Option<Descriptor> {
    let (_, section) = layout.section_named(data, ".rodata")?;
    if section.range.len() != DESCRIPTOR_BYTES || section.has(elf::SHF_EXECINSTR) {
        return None;
    }
    Descriptor::parse(&data[section.range.clone()], section.address, layout.flags)
        .filter(|descriptor| layout.code_holding(descriptor.entry).is_some())
}
