//! The symbol table: functions, labels and kernel descriptors.

use std::collections::HashMap;
use std::sync::OnceLock;

use object::LittleEndian as LE;
use object::elf::{self, Sym64};

use crate::demangle::try_demangle;
use crate::elf::{ElfLayout, ElfSection, entries};
use crate::error::{ErrorKind, Warnings};
use crate::read::{TextBudget, until_nul};

/// A function or label in a code object's machine code.
#[derive(Clone, Debug)]
pub struct Symbol {
    name: Box<str>,
    demangled: OnceLock<Option<Box<str>>>,
    address: u64,
    size: u64,
    pub(crate) section: usize,
}

impl Symbol {
    /// The name in the symbol table. Bytes that are not UTF-8 are replaced; control characters are not.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The demangled name, or [`name`](Self::name) if that is not a mangled C++ name.
    pub fn demangled(&self) -> &str {
        let demangled = self.demangled.get_or_init(|| try_demangle(&self.name).map(Into::into));
        demangled.as_deref().unwrap_or(&self.name)
    }

    /// The ELF virtual address of the first instruction.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The size in bytes; 0 for a label. A function that states no size, as is common in assembly,
    /// runs to the next function or the end of its section.
    pub fn size(&self) -> u64 {
        self.size
    }
}

/// A `NAME.kd` symbol.
#[derive(Debug)]
pub(crate) struct DescriptorSymbol {
    pub(crate) kernel: Box<str>,
    pub(crate) address: u64,
    pub(crate) file_offset: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    /// Sorted by address, like the labels.
    pub(crate) functions: Vec<Symbol>,
    pub(crate) labels: Vec<Symbol>,
    pub(crate) descriptors: Vec<DescriptorSymbol>,
    pub(crate) warnings: Warnings,
    /// For each function, the index of the one so far that ends last.
    furthest: Vec<usize>,
}

impl Symbols {
    pub(crate) fn parse(data: &[u8], layout: &ElfLayout) -> Self {
        let mut symbols = Self::default();
        // The full table includes the dynamic one, which serves if it was stripped or is damaged.
        for kind in [elf::SHT_SYMTAB, elf::SHT_DYNSYM] {
            let table = layout.sections.iter().find(|section| section.kind == kind);
            if let Some(table) = table.filter(|_| symbols.functions.is_empty()) {
                symbols.descriptors.clear();
                if let Err(cause) = symbols.read_table(data, layout, table) {
                    symbols.warnings.add(cause, table.range.start);
                }
            }
        }
        symbols.functions.sort_by_key(|function| function.address);
        symbols.labels.sort_by_key(|label| label.address);
        symbols.size_functions();
        symbols
    }

    fn read_table(
        &mut self,
        data: &[u8],
        layout: &ElfLayout,
        table: &ElfSection,
    ) -> Result<(), ErrorKind> {
        let strings = layout.sections.get(table.link as usize);
        let strings = strings.ok_or(ErrorKind::Missing("the string table of the symbols"))?;
        let strings = &data[strings.range.clone()];
        let mut budget = TextBudget::for_file(data.len());
        for (index, raw) in entries::<Sym64<LE>>(&data[table.range.clone()]).iter().enumerate() {
            let section_index = usize::from(raw.st_shndx.get(LE).0);
            let Some(section) = layout.sections.get(section_index).filter(|_| section_index != 0)
            else {
                continue;
            };
            let kind = raw.st_type();
            let is_code = section.is_code() && matches!(kind, elf::STT_FUNC | elf::STT_NOTYPE);
            if !is_code && kind != elf::STT_OBJECT {
                continue;
            }
            let Some(name) = strings.get(raw.st_name.get(LE) as usize..).map(until_nul) else {
                let offset = table.range.start + index * size_of_val(raw);
                self.warnings.add(ErrorKind::Damaged("the name of a symbol"), offset);
                continue;
            };
            budget.spend(name.len())?;
            let value = raw.st_value.get(LE);
            let offset =
                if layout.relocatable { value } else { value.wrapping_sub(section.address) };
            let Some(room) = (section.range.len() as u64).checked_sub(offset) else { continue };
            let Some(address) = section.address.checked_add(offset) else { continue };
            let name = String::from_utf8_lossy(name);
            if !is_code {
                self.descriptors.extend(name.strip_suffix(".kd").map(|kernel| DescriptorSymbol {
                    kernel: kernel.into(),
                    address,
                    file_offset: section.range.start + offset as usize,
                }));
                continue;
            }
            let room = room.min(u64::MAX - address);
            let (list, size) = match (kind, raw.st_size.get(LE)) {
                (elf::STT_FUNC, 0) => (&mut self.functions, UNSIZED | room),
                (elf::STT_FUNC, size) => (&mut self.functions, size.min(room)),
                _ => (&mut self.labels, 0),
            };
            if room > 0 && !name.is_empty() {
                let name = name.into();
                let demangled = OnceLock::new();
                list.push(Symbol { name, demangled, address, size, section: section_index });
            }
        }
        Ok(())
    }

    fn size_functions(&mut self) {
        for index in 0..self.functions.len() {
            let Symbol { address, size, .. } = self.functions[index];
            if size & UNSIZED != 0 {
                let next = self.functions.partition_point(|other| other.address <= address);
                let gap = self.functions.get(next).map_or(u64::MAX, |next| next.address - address);
                self.functions[index].size = gap.min(size & !UNSIZED);
            }
            let end = |index: usize| self.functions[index].address + self.functions[index].size;
            let before = self.furthest.last().copied().filter(|&before| end(before) >= end(index));
            self.furthest.push(before.unwrap_or(index));
        }
    }

    pub(crate) fn addresses_by_name(&self) -> HashMap<&str, u64> {
        self.functions.iter().map(|function| (function.name(), function.address)).collect()
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<&Symbol> {
        let last = self.functions.partition_point(|f| f.address <= address).checked_sub(1)?;
        // The nearest function may be nested in a longer one, and end before the address.
        [last, self.furthest[last]]
            .into_iter()
            .map(|index| &self.functions[index])
            .find(|function| address - function.address < function.size)
    }
}

/// Marks, until the table is sorted, a size that is only the room left in the section.
const UNSIZED: u64 = 1 << 63;
