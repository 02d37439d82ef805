//! The least that makes an `.rgp` file, an offload bundle, a host library or a section.

use std::io::Read;

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

// The kinds of chunk in an `.rgp` file.
const STREAM_DESCRIPTION: u32 = 1;
const STREAM_DATA: u32 = 2;
const CODE_OBJECT_DATABASE: u32 = 9;
const LOADER_EVENTS: u32 = 10;
const CHUNK_HEADER_BYTES: u32 = 16;

fn chunk(kind: u32, index: u32, body: &[&[u8]]) -> Vec<u8> {
    let mut body = body.concat();
    body.resize(body.len().next_multiple_of(4), 0);
    [words(&[kind | index << 8, 0, body.len() as u32 + CHUNK_HEADER_BYTES, 0]), body].concat()
}

/// An `.rgp` file with one gfx11 stream for each engine, and one code object at `load_address`.
pub fn rgp(streams: &[&[u8]], elf: &[u8], load_address: u64) -> Vec<u8> {
    // The magic, version 1.6, flags, the offset of the first chunk, and a blank date.
    let mut file = words(&[u32::from_le_bytes(*b"B00P"), 1, 6, 1, 56, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    // One record, and its size.
    file.extend(chunk(CODE_OBJECT_DATABASE, 0, &[&words(&[0, 0, 0, 1, elf.len() as u32]), elf]));
    // One event of 40 bytes, which is a load and has no hash.
    let events = words(&[0, 0, 40, 1, 0, 0]);
    file.extend(chunk(LOADER_EVENTS, 0, &[&events, &load_address.to_le_bytes(), &[0; 24]]));
    for (engine, stream) in (0..).zip(streams) {
        let size = stream.len().next_multiple_of(4) as u32;
        file.extend(chunk(STREAM_DESCRIPTION, engine, &[&words(&[engine, 11, 0, 0])]));
        file.extend(chunk(STREAM_DATA, engine, &[&words(&[0, size]), stream]));
    }
    file
}

// The offsets of fields in the header of a 64-bit ELF file, and in that of a section.
const E_MACHINE: usize = 18;
const E_SHOFF: usize = 40;
const E_SHNUM: usize = 60;
const E_SHSTRNDX: usize = 62;
const SH_TYPE: usize = 4;
const SH_OFFSET: usize = 24;
const SH_SIZE: usize = 32;
/// The size of either header.
const HEADER_BYTES: usize = 64;
const SHT_PROGBITS: usize = 1;
const EM_X86_64: usize = 62;

fn get(bytes: &[u8], offset: usize, width: usize) -> usize {
    bytes[offset..][..width].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
}

fn set(bytes: &mut [u8], offset: usize, width: usize, value: usize) {
    bytes[offset..][..width].copy_from_slice(&(value as u64).to_le_bytes()[..width]);
}

/// `elf` with one more section. A longer copy of its names and of its section table go at the end.
pub fn with_section(elf: &[u8], name: &str, contents: &[u8]) -> Vec<u8> {
    let count = get(elf, E_SHNUM, 2);
    let mut table = elf[get(elf, E_SHOFF, 8)..][..HEADER_BYTES * count].to_vec();
    let names_header = &mut table[HEADER_BYTES * get(elf, E_SHSTRNDX, 2)..];
    let old_names = &elf[get(names_header, SH_OFFSET, 8)..][..get(names_header, SH_SIZE, 8)];
    let names = [old_names, name.as_bytes(), &[0]].concat();
    set(names_header, SH_OFFSET, 8, elf.len());
    set(names_header, SH_SIZE, 8, names.len());

    let mut header = [0; HEADER_BYTES];
    set(&mut header, 0, 4, old_names.len());
    set(&mut header, SH_TYPE, 4, SHT_PROGBITS);
    set(&mut header, SH_OFFSET, 8, elf.len() + names.len());
    set(&mut header, SH_SIZE, 8, contents.len());

    let mut file = [elf, &names, contents, &table, &header].concat();
    set(&mut file, E_SHOFF, 8, elf.len() + names.len() + contents.len());
    set(&mut file, E_SHNUM, 2, count + 1);
    file
}

/// An x86-64 ELF file that holds nothing but `bundles`.
pub fn host_library(bundles: &[u8]) -> Vec<u8> {
    // Its one section so far is the table of names, which is the file's last byte.
    let mut elf = vec![0; 2 * HEADER_BYTES + 1];
    elf[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    set(&mut elf, E_MACHINE, 2, EM_X86_64);
    set(&mut elf, E_SHOFF, 8, HEADER_BYTES);
    set(&mut elf, E_SHNUM, 2, 1);
    set(&mut elf, HEADER_BYTES + SH_OFFSET, 8, 2 * HEADER_BYTES);
    set(&mut elf, HEADER_BYTES + SH_SIZE, 8, 1);
    with_section(&elf, ".hip_fatbin", bundles)
}

/// A clang offload bundle with a code object for each of these processors.
pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let ids: Vec<String> =
        entries.iter().map(|(name, _)| format!("hipv4-amdgcn-amd-amdhsa--{name}")).collect();
    let mut file = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    file.extend((entries.len() as u64).to_le_bytes());
    let index_size: usize = ids.iter().map(|id| 3 * size_of::<u64>() + id.len()).sum();
    let mut offset = file.len() + index_size;
    for (id, (_, elf)) in ids.iter().zip(entries) {
        for number in [offset, elf.len(), id.len()] {
            file.extend((number as u64).to_le_bytes());
        }
        file.extend(id.bytes());
        offset += elf.len();
    }
    for (_, elf) in entries {
        file.extend(*elf);
    }
    file
}

/// A bundle as `clang --offload-compress` wraps it, in version 2 and with zlib.
pub fn compressed_bundle(plain: &[u8]) -> Vec<u8> {
    const WRAPPER_BYTES: usize = 24;
    let mut body = Vec::new();
    let mut encoder = flate2::read::ZlibEncoder::new(plain, flate2::Compression::fast());
    encoder.read_to_end(&mut body).expect("a slice can be read");
    let sizes = words(&[(WRAPPER_BYTES + body.len()) as u32, plain.len() as u32]);
    [b"CCOB\x02\0\0\0", &sizes[..], &md5::compute(plain)[..8], &body].concat()
}
