//! Finding the offload bundles in a host executable, library or object file.

use std::ops::Range;

use object::read::pe::PeFile64;

use crate::elf;
use crate::read::clamp;

const ELF_SECTION: &str = ".hip_fatbin";
/// The same name, cut to the eight bytes that a PE file has room for.
const PE_SECTION: &[u8; 8] = b".hip_fat";

/// Where the section with the bundles lies in `file`, if there is one.
pub(super) fn section(file: &[u8]) -> Option<Range<usize>> {
    elf::host_section(file, ELF_SECTION).or_else(|| pe_section(file))
}

fn pe_section(file: &[u8]) -> Option<Range<usize>> {
    let sections = PeFile64::parse(file).ok()?.section_table();
    let section = sections.iter().find(|section| &section.name == PE_SECTION)?;
    let (offset, size) = section.pe_file_range();
    Some(clamp(offset.into(), size.into(), file.len()))
}
