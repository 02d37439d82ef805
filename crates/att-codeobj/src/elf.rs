//! The ELF header and its section and segment tables.
//!
//! Only the structure definitions of `object` are used. Its readers refuse a blank header, skip
//! section 0 (where tinygrad puts the code) and give up on a file at the first damaged table.

use std::ops::Range;

use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::{LittleEndian as LE, Pod, pod};

use crate::error::{Error, ErrorKind, Warnings};
use crate::read::clamp;

const HEADER_BYTES: usize = size_of::<FileHeader64<LE>>();
const CLASS_OFFSET: usize = 4;
const MACHINE_OFFSET: usize = 18;
const SEGMENT_TABLE_FIELD: usize = 32;
const SECTION_TABLE_FIELD: usize = 40;

/// Whether `data` starts like an ELF file, or like one whose header was left blank but for the
/// place of its section table. The first 64 bytes are enough.
///
/// ```
/// assert!(att_codeobj::is_elf(b"\x7fELF\x02\x01"));
/// assert!(!att_codeobj::is_elf(&[0; 64]));
/// ```
pub fn is_elf(data: &[u8]) -> bool {
    data.starts_with(&elf::ELFMAG)
        || pod::from_bytes::<FileHeader64<LE>>(data).is_ok_and(|(header, _)| {
            data[..SECTION_TABLE_FIELD].iter().all(|&byte| byte == 0)
                && (HEADER_BYTES as u64..1 << 32).contains(&header.e_shoff.get(LE))
                && header.e_flags.get(LE).0 == 0
                && header.e_shstrndx.get(LE).0 < header.e_shnum.get(LE)
        })
}

#[derive(Debug)]
pub(crate) struct ElfSection {
    name_offset: u32,
    pub(crate) kind: elf::SectionType,
    flags: elf::SectionFlags,
    pub(crate) address: u64,
    size: u64,
    /// The part of the contents that the file holds.
    pub(crate) range: Range<usize>,
    pub(crate) link: u32,
    pub(crate) info: u32,
}

impl ElfSection {
    pub(crate) fn has(&self, flag: elf::SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    pub(crate) fn is_code(&self) -> bool {
        self.has(elf::SHF_EXECINSTR) && !self.range.is_empty()
    }

    pub(crate) fn is_truncated(&self) -> bool {
        self.kind != elf::SHT_NOBITS && (self.range.len() as u64) < self.size
    }
}

/// A run of machine code.
#[derive(Debug)]
pub(crate) struct CodeRange {
    pub(crate) address: u64,
    pub(crate) range: Range<usize>,
    /// `None` for a segment.
    pub(crate) section: Option<usize>,
}

/// Where things are in an ELF file. Every range lies within the file.
#[derive(Debug, Default)]
pub(crate) struct ElfLayout {
    pub(crate) flags: Option<u32>,
    pub(crate) relocatable: bool,
    pub(crate) sections: Vec<ElfSection>,
    /// Sorted by address.
    pub(crate) code: Vec<CodeRange>,
    pub(crate) notes: Vec<Range<usize>>,
    pub(crate) load_size: u64,
    pub(crate) warnings: Warnings,
    section_names: Range<usize>,
}

impl ElfLayout {
    pub(crate) fn parse(data: &[u8]) -> Result<Self, Error> {
        let header = header(data)?;
        let mut layout = Self {
            flags: Some(header.e_flags.get(LE).0).filter(|&flags| flags != 0),
            relocatable: header.e_type.get(LE) == elf::ET_REL,
            ..Self::default()
        };
        layout.read_sections(data, header);
        layout.read_segments(data, header);
        if layout.code.is_empty() {
            // A sound file may hold only data. A damaged one without code is of no use.
            if let Some(cause) = layout.warnings.as_slice().first() {
                return Err(cause.clone());
            }
            if layout.sections.is_empty() {
                return Err(Error::new(
                    ErrorKind::Missing("the section table"),
                    SECTION_TABLE_FIELD,
                ));
            }
        }
        layout.code.sort_by_key(|code| code.address);
        // Headers that repeat the same bytes would multiply the work of every reader.
        let mut code_bytes = 0_usize;
        let mut note_bytes = 0_usize;
        let fits = |total: &mut usize, range: &Range<usize>| {
            *total = total.saturating_add(range.len());
            *total <= data.len()
        };
        let count = layout.code.len() + layout.notes.len();
        layout.code.retain(|code| fits(&mut code_bytes, &code.range));
        layout.notes.retain(|range| fits(&mut note_bytes, range));
        if layout.code.len() + layout.notes.len() < count {
            layout.warnings.add(ErrorKind::Damaged("the section table"), SECTION_TABLE_FIELD);
        }
        Ok(layout)
    }

    fn read_sections(&mut self, data: &[u8], header: &FileHeader64<LE>) {
        let offset = header.e_shoff.get(LE);
        let count = header.e_shnum.get(LE);
        let (headers, complete) = table::<SectionHeader64<LE>>(data, offset, count);
        if !complete {
            let cause = ErrorKind::Truncated("the section table");
            self.warnings.add(cause, clamp(offset, 0, data.len()).start);
        }
        for (index, raw) in headers.iter().enumerate() {
            let kind = raw.sh_type.get(LE);
            let size = raw.sh_size.get(LE);
            let stored = if kind == elf::SHT_NOBITS { 0 } else { size };
            let section = ElfSection {
                name_offset: raw.sh_name.get(LE),
                kind,
                flags: raw.sh_flags.get(LE),
                address: raw.sh_addr.get(LE),
                size,
                range: clamp(raw.sh_offset.get(LE), stored, data.len()),
                link: raw.sh_link.get(LE),
                info: raw.sh_info.get(LE),
            };
            if section.is_truncated() {
                self.warnings.add(ErrorKind::Truncated("a section"), section.range.start);
            }
            if section.has(elf::SHF_ALLOC) {
                self.load_size = self.load_size.max(section.address.saturating_add(size));
            }
            if section.is_code() {
                self.add_code(section.address, section.range.clone(), Some(index));
            }
            if kind == elf::SHT_NOTE {
                self.notes.push(section.range.clone());
            }
            self.sections.push(section);
        }
        let names = self.sections.get(usize::from(header.e_shstrndx.get(LE).0));
        self.section_names = names.map_or(0..0, |names| names.range.clone());
    }

    /// Segments stand in for whatever the sections did not give.
    fn read_segments(&mut self, data: &[u8], header: &FileHeader64<LE>) {
        let offset = header.e_phoff.get(LE);
        let count = header.e_phnum.get(LE);
        let (headers, complete) = table::<ProgramHeader64<LE>>(data, offset, count);
        if !complete {
            self.warnings.add(ErrorKind::Truncated("the segment table"), SEGMENT_TABLE_FIELD);
        }
        let wants_code = self.code.is_empty();
        let wants_notes = self.notes.is_empty();
        for raw in headers {
            let address = raw.p_vaddr.get(LE);
            let size = raw.p_filesz.get(LE);
            let range = clamp(raw.p_offset.get(LE), size, data.len());
            match raw.p_type.get(LE) {
                elf::PT_LOAD => {
                    let end = address.saturating_add(raw.p_memsz.get(LE));
                    self.load_size = self.load_size.max(end);
                    if wants_code && raw.p_flags.get(LE).0 & elf::PF_X.0 != 0 {
                        if (range.len() as u64) < size {
                            self.warnings.add(ErrorKind::Truncated("the code"), range.start);
                        }
                        self.add_code(address, range, None);
                    }
                }
                elf::PT_NOTE if wants_notes => self.notes.push(range),
                _ => {}
            }
        }
    }

    fn add_code(&mut self, address: u64, range: Range<usize>, section: Option<usize>) {
        match address.checked_add(range.len() as u64) {
            Some(_) if range.is_empty() => {}
            Some(end) => {
                self.load_size = self.load_size.max(end);
                self.code.push(CodeRange { address, range, section });
            }
            None => self.warnings.add(ErrorKind::Damaged("the address of the code"), range.start),
        }
    }

    /// The code that holds `address`, and the address's offset in it.
    pub(crate) fn code_holding(&self, address: u64) -> Option<(&CodeRange, usize)> {
        let after = self.code.partition_point(|code| code.address <= address);
        let start = self.code[..after].last()?.address;
        // The sections of a relocatable file all start at 0: take the first.
        let code = &self.code[self.code.partition_point(|code| code.address < start)];
        let offset = usize::try_from(address - start).ok()?;
        (offset < code.range.len()).then_some((code, offset))
    }

    /// The section name table from this section's name on.
    pub(crate) fn name_onwards<'a>(&self, data: &'a [u8], section: &ElfSection) -> &'a [u8] {
        data[self.section_names.clone()].get(section.name_offset as usize..).unwrap_or_default()
    }

    /// The first section of that name, and its index.
    pub(crate) fn section_named(&self, data: &[u8], name: &str) -> Option<(usize, &ElfSection)> {
        self.sections.iter().enumerate().find(|(_, section)| {
            let rest = self.name_onwards(data, section).strip_prefix(name.as_bytes());
            rest.is_some_and(|rest| matches!(rest.first(), None | Some(0)))
        })
    }
}

/// Where a section lies in a 64-bit ELF file for some other machine than an AMD GPU.
pub(crate) fn host_section(data: &[u8], name: &str) -> Option<Range<usize>> {
    if !matches!(header(data).err()?.kind(), ErrorKind::WrongMachine(_)) {
        return None;
    }
    let (header, _) = pod::from_bytes(data).ok()?;
    let mut layout = ElfLayout::default();
    layout.read_sections(data, header);
    let (_, section) = layout.section_named(data, name)?;
    Some(section.range.clone())
}

fn header(data: &[u8]) -> Result<&FileHeader64<LE>, Error> {
    if data.is_empty() {
        return Err(Error::new(ErrorKind::Empty, 0));
    }
    if !is_elf(data) {
        return Err(Error::new(ErrorKind::WrongFormat("an ELF code object"), 0));
    }
    let (header, _) = pod::from_bytes::<FileHeader64<LE>>(data)
        .map_err(|()| Error::new(ErrorKind::Truncated("the ELF header"), data.len()))?;
    if header.e_ident.class == elf::ELFCLASS32 || header.e_ident.data == elf::ELFDATA2MSB {
        let cause = ErrorKind::Unsupported("a 32-bit or big-endian ELF file");
        return Err(Error::new(cause, CLASS_OFFSET));
    }
    match header.e_machine.get(LE) {
        elf::EM_AMDGPU | elf::EM_NONE => Ok(header),
        other => Err(Error::new(ErrorKind::WrongMachine(other.0), MACHINE_OFFSET)),
    }
}

/// The entries of a header table that the file holds, and whether that is all of them.
fn table<T: Pod>(data: &[u8], offset: u64, count: u16) -> (&[T], bool) {
    if offset == 0 {
        return (&[], true);
    }
    let size = u64::from(count) * size_of::<T>() as u64;
    let found = entries(&data[clamp(offset, size, data.len())]);
    (found, found.len() == usize::from(count))
}

/// The whole `T`s in `data`.
pub(crate) fn entries<T: Pod>(data: &[u8]) -> &[T] {
    pod::slice_from_bytes(data, data.len() / size_of::<T>()).map_or(&[], |(entries, _)| entries)
}
