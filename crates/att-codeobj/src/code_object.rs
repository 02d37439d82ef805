//! A code object, with each part read on first use.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use bytes::Bytes;

use crate::dwarf::{DebugInfo, SourceFrame};
use crate::elf::{CodeRange, ElfLayout};
use crate::error::{Error, Warnings};
use crate::kernel::{self, Kernel};
use crate::metadata::Metadata;
use crate::read::until_nul;
use crate::symbols::{Symbol, Symbols};
use crate::{descriptor, limits};

/// An AMDGPU ELF file: an HSA code object, a PAL pipeline, or bare sections as tinygrad packs them.
///
/// Addresses are ELF virtual addresses: a PC less the address at which the object was loaded.
/// The bytes need no alignment and are never copied.
pub struct CodeObject {
    bytes: Bytes,
    layout: ElfLayout,
    symbols: OnceLock<Symbols>,
    entry_points: OnceLock<Vec<u64>>,
    kernels: OnceLock<Kernels>,
    dwarf: OnceLock<DebugInfo>,
}

struct Kernels {
    list: Vec<Kernel>,
    pipeline_hash: Option<[u64; 2]>,
    processor: Option<Box<str>>,
    warnings: Warnings,
}

impl CodeObject {
    /// Reads the headers, and nothing else.
    ///
    /// # Errors
    ///
    /// If the bytes are no AMDGPU ELF file, or one so damaged that no code can be found in it.
    /// Lesser damage is left to [`warnings`](Self::warnings).
    pub fn parse(bytes: Bytes) -> Result<Self, Error> {
        Ok(Self {
            layout: ElfLayout::parse(&bytes)?,
            bytes,
            symbols: OnceLock::new(),
            entry_points: OnceLock::new(),
            kernels: OnceLock::new(),
            dwarf: OnceLock::new(),
        })
    }

    /// The whole file.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The header's `e_flags`, whose low byte names the chip. `None` if the header is blank.
    pub fn elf_flags(&self) -> Option<u32> {
        self.layout.flags
    }

    /// The chip that the compiler's metadata names, such as `gfx942`.
    pub fn processor(&self) -> Option<&str> {
        self.kernel_table().processor.as_deref()
    }

    /// The bytes of address space that the object takes when loaded, counted from address 0.
    pub fn load_size(&self) -> u64 {
        self.layout.load_size
    }

    /// The machine code from `address` to the end of its section. Never empty.
    pub fn code_at(&self, address: u64) -> Option<&[u8]> {
        let (code, offset) = self.layout.code_holding(address)?;
        Some(&self.bytes[code.range.start + offset..code.range.end])
    }

    /// The executable sections by address, or the executable segments of a file that has none.
    pub fn executable_sections(&self) -> impl ExactSizeIterator<Item = CodeSection<'_>> {
        self.layout.code.iter().map(|code| CodeSection { object: self, code })
    }

    /// The contents of the first section with this name, as far as the file holds them.
    pub fn section(&self, name: &str) -> Option<&[u8]> {
        Some(&self.bytes[self.layout.section_named(&self.bytes, name)?.1.range.clone()])
    }

    /// The function symbols, by address.
    pub fn functions(&self) -> &[Symbol] {
        &self.symbols().functions
    }

    /// The function that holds `address`.
    pub fn function_at(&self, address: u64) -> Option<&Symbol> {
        self.symbols().function_at(address)
    }

    /// The symbols in the code that are not functions, by address: the labels of assembly sources.
    pub fn labels(&self) -> &[Symbol] {
        &self.symbols().labels
    }

    /// The addresses at which a wave can start, ascending.
    ///
    /// They come from the kernel descriptors. In a file without any, every function counts, and
    /// without functions the start of every executable section.
    pub fn entry_points(&self) -> &[u64] {
        self.entry_points.get_or_init(|| {
            // `kernels` reports the same damage.
            let descriptors = self.descriptors(&mut Warnings::default());
            let mut entries: Vec<u64> = descriptors.iter().map(|found| found.entry).collect();
            if entries.is_empty() {
                entries.extend(self.functions().iter().map(Symbol::address));
            }
            if entries.is_empty() {
                entries.extend(self.layout.code.iter().map(|code| code.address));
            }
            entries.sort_unstable();
            entries.dedup();
            entries
        })
    }

    /// The kernels with their resources, by entry address.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernel_table().list
    }

    /// The kernel whose first instruction is at `entry`.
    pub fn kernel_at(&self, entry: u64) -> Option<&Kernel> {
        let kernels = self.kernels();
        let index = kernels.partition_point(|kernel| kernel.entry() < entry);
        kernels.get(index).filter(|kernel| kernel.entry() == entry)
    }

    /// The source line of the instruction at `address`, and then that of each call through which it
    /// was inlined. Empty without debug information.
    pub fn source(&self, address: u64) -> Vec<SourceFrame> {
        self.debug_info().frames(address)
    }

    /// The MD5 sum of the text that was compiled as the [`file`](SourceFrame::file) of a frame, if the
    /// line table records it. Those of clang do from DWARF 5 on.
    pub fn source_checksum(&self, file: &str) -> Option<[u8; 16]> {
        self.debug_info().checksum(file)
    }

    /// What the debug information calls the compiler, such as `triton`.
    pub fn producer(&self) -> Option<String> {
        self.debug_info().producer()
    }

    fn debug_info(&self) -> &DebugInfo {
        self.dwarf.get_or_init(|| DebugInfo::parse(&self.bytes, &self.layout))
    }

    /// The damage found in the parts that have been read so far, so ask after using them.
    /// Each part reports only its first few.
    pub fn warnings(&self) -> impl Iterator<Item = &Error> {
        let parts = [
            Some(&self.layout.warnings),
            self.symbols.get().map(|symbols| &symbols.warnings),
            self.kernels.get().map(|kernels| &kernels.warnings),
        ];
        parts
            .into_iter()
            .flatten()
            .flat_map(Warnings::as_slice)
            .chain(self.dwarf.get().and_then(DebugInfo::warning))
    }

    /// What an `.rgp` file's load events call this object, if it is a PAL pipeline.
    pub(crate) fn pipeline_hash(&self) -> Option<[u64; 2]> {
        self.kernel_table().pipeline_hash
    }

    fn symbols(&self) -> &Symbols {
        self.symbols.get_or_init(|| Symbols::parse(&self.bytes, &self.layout))
    }

    fn descriptors(&self, warnings: &mut Warnings) -> Vec<descriptor::Descriptor> {
        descriptor::find_all(&self.bytes, &self.layout, self.symbols(), warnings)
    }

    fn kernel_table(&self) -> &Kernels {
        self.kernels.get_or_init(|| {
            let mut warnings = Warnings::default();
            let descriptors = self.descriptors(&mut warnings);
            let metadata = Metadata::parse(&self.bytes, &self.layout, &mut warnings);
            let list = kernel::join(descriptors, metadata.kernels, self.symbols());
            let Metadata { pipeline_hash, processor, .. } = metadata;
            Kernels { list, pipeline_hash, processor, warnings }
        })
    }
}

impl fmt::Debug for CodeObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeObject")
            .field("len", &self.bytes.len())
            .field("elf_flags", &self.elf_flags())
            .finish_non_exhaustive()
    }
}

/// One run of machine code in a [`CodeObject`].
#[derive(Clone, Copy, Debug)]
pub struct CodeSection<'a> {
    object: &'a CodeObject,
    code: &'a CodeRange,
}

impl<'a> CodeSection<'a> {
    /// The section's name, cut if it is very long. Empty for a segment.
    pub fn name(&self) -> Cow<'a, str> {
        let CodeObject { bytes, layout, .. } = self.object;
        let Some(index) = self.code.section else { return Cow::Borrowed("") };
        let names = layout.name_onwards(bytes, &layout.sections[index]);
        String::from_utf8_lossy(until_nul(
            &names[..names.len().min(limits::MAX_SECTION_NAME_BYTES)],
        ))
    }

    /// The ELF virtual address of the first byte. Adding the length does not overflow.
    pub fn address(&self) -> u64 {
        self.code.address
    }

    /// The machine code.
    pub fn data(&self) -> &'a [u8] {
        &self.object.bytes[self.code.range.clone()]
    }

    /// Whether `symbol`, of the same object, is defined here. Its address alone does not tell in an
    /// unlinked file, where every section starts at 0.
    pub fn defines(&self, symbol: &Symbol) -> bool {
        self.code.section == Some(symbol.section)
    }
}
