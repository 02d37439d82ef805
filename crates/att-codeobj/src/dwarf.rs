//! Source lines and inline stacks from DWARF.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use gimli::{EndianArcSlice, LittleEndian, Reader as _};
use object::elf::{self, CompressionHeader64, Rela64, Sym64};
use object::{LittleEndian as LE, pod};

use crate::checksums::Checksums;
use crate::elf::{ElfLayout, ElfSection};
use crate::error::{Error, ErrorKind};
use crate::expand::{Method, expand};
use crate::limits::{MAX_DEBUG_BYTES, MAX_DEBUG_DEPTH};

type DwarfReader = EndianArcSlice<LittleEndian>;

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;

/// A place in the source code. It prints as `file:line`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The path on the machine that compiled it.
    pub file: String,
    /// Counted from 1. Code that stems from no one line has 0.
    pub line: u32,
    /// Counted from 1, or 0.
    pub column: u32,
    /// The demangled name of the function that the line is in.
    pub function: Option<String>,
}

impl fmt::Display for SourceFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

pub(crate) struct DebugInfo {
    /// It parses units as they are needed, and so cannot be shared without a lock.
    context: Option<Mutex<addr2line::Context<DwarfReader>>>,
    /// The sections that `context` reads, and the checksums in them once one is asked for.
    dwarf: Option<Arc<gimli::Dwarf<DwarfReader>>>,
    checksums: OnceLock<Checksums>,
    /// Where `.debug_info` is, since gimli's errors have no offset.
    offset: usize,
    warning: OnceLock<Error>,
}

impl DebugInfo {
    pub(crate) fn parse(data: &[u8], layout: &ElfLayout) -> Self {
        let offset =
            layout.section_named(data, ".debug_info").map(|(_, section)| section.range.start);
        let mut info = Self {
            context: None,
            dwarf: None,
            checksums: OnceLock::new(),
            offset: offset.unwrap_or(0),
            warning: OnceLock::new(),
        };
        if offset.is_some()
            && let Err(cause) = info.load(data, layout)
        {
            info.warn(cause);
        }
        info
    }

    fn load(&mut self, data: &[u8], layout: &ElfLayout) -> Result<(), ErrorKind> {
        let dwarf = Arc::new(sections(data, layout)?);
        let context = addr2line::Context::from_arc_dwarf(dwarf.clone()).or(Err(DAMAGED))?;
        self.context = Some(Mutex::new(context));
        self.dwarf = Some(dwarf);
        Ok(())
    }

    pub(crate) fn checksum(&self, path: &str) -> Option<[u8; 16]> {
        let dwarf = self.dwarf.as_ref()?;
        self.checksums.get_or_init(|| Checksums::read(dwarf)).get(path)
    }

    pub(crate) fn producer(&self) -> Option<String> {
        let dwarf = self.dwarf.as_ref()?;
        let unit = dwarf.unit(dwarf.units().next().ok()??).ok()?;
        let mut entries = unit.entries();
        let name = entries.next_dfs().ok()??.attr_value(gimli::DW_AT_producer)?;
        Some(dwarf.attr_string(&unit, name).ok()?.to_string_lossy().ok()?.into_owned())
    }

    fn warn(&self, cause: ErrorKind) {
        self.warning.get_or_init(|| Error::new(cause, self.offset));
    }

    pub(crate) fn warning(&self) -> Option<&Error> {
        self.warning.get()
    }

    pub(crate) fn frames(&self, address: u64) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        if let Some(context) = &self.context {
            let context = context.lock().unwrap_or_else(PoisonError::into_inner);
            look_up(&context, address, &mut frames).unwrap_or_else(|_| self.warn(DAMAGED));
        }
        frames
    }
}

const DAMAGED: ErrorKind = ErrorKind::Damaged("the DWARF debug information");

fn look_up(
    context: &addr2line::Context<DwarfReader>,
    address: u64,
    frames: &mut Vec<SourceFrame>,
) -> gimli::Result<()> {
    let mut found = context.find_frames(address).skip_all_loads()?;
    while let Some(frame) = found.next()? {
        let name = frame.function.as_ref().map(addr2line::FunctionName::raw_name).transpose()?;
        let Some(location) = frame.location else { continue };
        frames.push(SourceFrame {
            file: location.file.unwrap_or("??").to_owned(),
            line: location.line.unwrap_or(0),
            column: location.column.unwrap_or(0),
            function: name.map(|name| crate::demangle(&name).into_owned()),
        });
    }
    Ok(())
}

fn sections(data: &[u8], layout: &ElfLayout) -> Result<gimli::Dwarf<DwarfReader>, ErrorKind> {
    let mut room = MAX_DEBUG_BYTES;
    let dwarf = gimli::Dwarf::load(|id| {
        let is_needed = !matches!(id, gimli::SectionId::DebugLoc | gimli::SectionId::DebugLocLists);
        let mut bytes = Vec::new();
        if let Some((index, section)) = layout.section_named(data, id.name()).filter(|_| is_needed)
        {
            bytes = contents(&data[section.range.clone()], section, room)?;
            room -= bytes.len();
            relocate(&mut bytes, index, data, layout);
        }
        Ok(DwarfReader::new(Arc::from(bytes), LittleEndian))
    })?;
    // Inlined calls are read by recursion.
    if depth(&dwarf).or(Err(DAMAGED))? > MAX_DEBUG_DEPTH as isize {
        return Err(ErrorKind::Limit { what: "levels of debug entries", limit: MAX_DEBUG_DEPTH });
    }
    Ok(dwarf)
}

fn depth(dwarf: &gimli::Dwarf<DwarfReader>) -> gimli::Result<isize> {
    let mut deepest = 0;
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let abbreviations = dwarf.abbreviations(&header)?;
        let mut entries = header.entries_raw(&abbreviations, None)?;
        while !entries.is_empty() {
            deepest = deepest.max(entries.next_depth());
            if let Some(abbreviation) = entries.read_abbreviation()? {
                entries.skip_attributes(abbreviation.attributes())?;
            }
        }
    }
    Ok(deepest)
}

/// A section's bytes, expanded if they are compressed. There may be at most `room` of them.
fn contents(stored: &[u8], section: &ElfSection, room: usize) -> Result<Vec<u8>, ErrorKind> {
    let too_large = ErrorKind::Limit { what: "bytes of debug information", limit: MAX_DEBUG_BYTES };
    if !section.has(elf::SHF_COMPRESSED) {
        return if stored.len() <= room { Ok(stored.to_vec()) } else { Err(too_large) };
    }
    let (header, mut body) = pod::from_bytes::<CompressionHeader64<LE>>(stored).or(Err(DAMAGED))?;
    let method = match header.ch_type.get(LE) {
        elf::ELFCOMPRESS_ZLIB => Method::Zlib,
        elf::ELFCOMPRESS_ZSTD => Method::Zstd,
        _ => return Err(ErrorKind::Unsupported("this compression of debug information")),
    };
    let size = header.ch_size.get(LE);
    if size > room as u64 {
        return Err(too_large);
    }
    expand(method, &mut body, size).ok_or(DAMAGED)
}

/// In an unlinked file, the offsets between debug sections are still relocations.
fn relocate(bytes: &mut [u8], index: usize, data: &[u8], layout: &ElfLayout) -> Option<()> {
    let applies =
        |section: &&ElfSection| section.kind == elf::SHT_RELA && section.info as usize == index;
    let table = layout.sections.iter().find(applies).filter(|_| layout.relocatable)?;
    let symbols = &data[layout.sections.get(table.link as usize)?.range.clone()];
    let symbols: &[Sym64<LE>] = pod::slice_from_all_bytes(symbols).ok()?;
    for relocation in pod::slice_from_all_bytes::<Rela64<LE>>(&data[table.range.clone()]).ok()? {
        let info = relocation.r_info.get(LE);
        let width = match info as u32 {
            R_AMDGPU_ABS64 => 8,
            R_AMDGPU_ABS32 => 4,
            _ => continue,
        };
        let symbol = symbols.get((info >> 32) as usize)?.st_value.get(LE);
        let value = symbol.wrapping_add_signed(relocation.r_addend.get(LE)).to_le_bytes();
        let place = bytes.get_mut(usize::try_from(relocation.r_offset.get(LE)).ok()?..)?;
        place.get_mut(..width)?.copy_from_slice(&value[..width]);
    }
    Some(())
}
