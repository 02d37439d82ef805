use proptest::prelude::*;

use super::*;
use crate::expand::Method;
use crate::expand::tests::compress;

fn plain(processor: &str, code: &[u8]) -> Vec<u8> {
    let id = format!("hipv4-amdgcn-amd-amdhsa--{processor}");
    let code_offset = MAGIC.len() + 4 * NUMBER_BYTES + id.len();
    let index = [1, code_offset, code.len(), id.len()].map(|number| (number as u64).to_le_bytes());
    [MAGIC, index.as_flattened(), id.as_bytes(), code].concat()
}

fn wrapped(version: u16, method: Method, plain: &[u8]) -> Vec<u8> {
    let body = compress(method, plain);
    let (sizes, width) = match version {
        1 => (vec![plain.len()], 4),
        2 => (vec![24 + body.len(), plain.len()], 4),
        _ => (vec![32 + body.len(), plain.len()], 8),
    };
    let mut file = compressed::MAGIC.to_vec();
    file.extend(version.to_le_bytes());
    file.extend((method as u16).to_le_bytes());
    for size in sizes {
        file.extend(&(size as u64).to_le_bytes()[..width]);
    }
    file.extend(&md5::compute(plain)[..8]);
    file.extend(body);
    file
}

/// A plain bundle, and then one of each compressed form, with or without zeros between them.
fn every_form() -> Vec<u8> {
    let mut file = plain("gfx900", b"plain");
    for method in [Method::Zlib, Method::Zstd] {
        for version in 1..=3 {
            file.extend(wrapped(version, method, &plain("gfx942", &[version as u8; 100])));
        }
        file.extend([0; 37]);
    }
    file
}

fn assert_holds_every_form(file: Vec<u8>) {
    assert!(is_bundle(&file));
    let bundle = Bundle::parse(file.into()).unwrap();
    assert_eq!(bundle.warnings(), []);
    let first_bytes: Vec<u8> = bundle.entries().iter().map(|entry| entry.bytes()[0]).collect();
    assert_eq!(first_bytes, [b'p', 1, 2, 3, 1, 2, 3]);
    assert_eq!(bundle.entries()[6].processor(), "gfx942");
}

fn put(file: &mut [u8], offset: usize, bytes: &[u8]) {
    file[offset..][..bytes.len()].copy_from_slice(bytes);
}

const SECTION_OFFSET: usize = 512;

/// An x86-64 ELF file with a table of names and one other section.
fn host_elf(name: &str, contents: &[u8]) -> Vec<u8> {
    let mut file = vec![0; SECTION_OFFSET];
    put(&mut file, 0, b"\x7fELF\x02\x01\x01");
    put(&mut file, 18, &62_u16.to_le_bytes()); // e_machine
    put(&mut file, 40, &64_u64.to_le_bytes()); // e_shoff
    put(&mut file, 60, &[2, 0, 1, 0]); // e_shnum and e_shstrndx
    for (header, offset, size) in [(64, SECTION_OFFSET, contents.len()), (128, 256, 32)] {
        put(&mut file, header + 24, &(offset as u64).to_le_bytes());
        put(&mut file, header + 32, &(size as u64).to_le_bytes());
    }
    put(&mut file, 256, name.as_bytes());
    [&file, contents].concat()
}

/// A PE32+ file with one section.
fn host_pe(name: &[u8; 8], contents: &[u8]) -> Vec<u8> {
    let mut file = vec![0; SECTION_OFFSET];
    put(&mut file, 0, b"MZ");
    put(&mut file, 60, &64_u32.to_le_bytes()); // e_lfanew
    put(&mut file, 64, b"PE\0\0\x64\x86\x01\0"); // the machine, and one section
    put(&mut file, 84, &112_u16.to_le_bytes()); // the size of the optional header
    put(&mut file, 88, &0x20b_u16.to_le_bytes()); // its magic
    put(&mut file, 200, name);
    let size = contents.len() as u32;
    let place = [size, 0x1000, size, SECTION_OFFSET as u32].map(u32::to_le_bytes);
    put(&mut file, 208, place.as_flattened());
    [&file, contents].concat()
}

#[test]
fn every_version_and_method_is_read() {
    assert_holds_every_form(every_form());
}

#[test]
fn host_files_give_all_their_bundles() {
    assert_holds_every_form(host_elf(".hip_fatbin", &every_form()));
    assert_holds_every_form(host_pe(b".hip_fat", &every_form()));
    assert!(!is_bundle(&host_elf(".rodata", &every_form())));
    assert!(!is_bundle(&host_pe(b".rdata\0\0", &every_form())));
}

#[test]
fn errors_count_from_the_start_of_the_file() {
    let first = plain("gfx942", b"no ELF");
    let contents = [first.clone(), wrapped(2, Method::Zstd, &first)].concat();
    let bundle = Bundle::parse(host_elf(".hip_fatbin", &contents).into()).unwrap();
    let offset = |index: usize| bundle.entries()[index].code_object().unwrap_err().offset();
    let second_start = (SECTION_OFFSET + first.len()) as u64;
    assert_eq!(offset(0), second_start - b"no ELF".len() as u64);
    assert_eq!(offset(1), second_start);
}

#[test]
fn a_damaged_bundle_leaves_the_earlier_ones() {
    let sound = plain("gfx942", b"code");
    let mut damaged = wrapped(2, Method::Zstd, &sound);
    damaged[16] ^= 1; // in the hash
    let bundle = Bundle::parse([sound.clone(), damaged].concat().into()).unwrap();
    assert_eq!(bundle.entries().len(), 1);
    let expected = Error::new(ErrorKind::Damaged("a compressed bundle"), sound.len());
    assert_eq!(bundle.warnings(), [expected]);
}

#[test]
fn an_oversized_bundle_is_refused_by_its_header() {
    let mut file = wrapped(3, Method::Zlib, &plain("gfx942", b"code"));
    put(&mut file, 16, &(MAX_EXPANDED_BUNDLE_BYTES as u64 + 1).to_le_bytes());
    let error = Bundle::parse(file.into()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit { limit: MAX_EXPANDED_BUNDLE_BYTES, .. }));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_cut_or_changed_file_never_gives_other_code(place: prop::sample::Index, flip in 1_u8..) {
        for method in [Method::Zlib, Method::Zstd] {
            let mut file = wrapped(3, method, &plain("gfx942", b"code"));
            let place = place.index(file.len());
            file[place] ^= flip;
            for bytes in [file[..place].to_vec(), file] {
                if let Ok(bundle) = Bundle::parse(bytes.into()) {
                    prop_assert_eq!(&bundle.entries()[0].bytes()[..], b"code");
                }
            }
        }
    }
}
