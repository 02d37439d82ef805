//! The least that makes an `.rgp` file of either kind, tinygrad's profile, an offload bundle, a host library or a section.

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

/// What an RDF container holds.
#[derive(Clone, Debug, Default)]
pub struct Rdf<'a> {
    /// The major version, minor version and stepping of the chip.
    pub chip: [u16; 3],
    /// The version of the tokens, which is 6 for gfx9.
    pub token_version: u32,
    /// The rate of its constant-rate clock.
    pub realtime_hertz: u64,
    /// Each with its engine and traced compute unit. One of gfx9 has no header.
    pub streams: Vec<(u32, u32, &'a [u8])>,
    /// Each with its load address, in order of loading.
    pub code_objects: Vec<(u64, &'a [u8])>,
}

impl Rdf<'_> {
    /// The file. `compress` makes a zstd frame of a chunk's data, or leaves them plain.
    pub fn bytes(&self, compress: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Vec<u8> {
        const FILE_HEADER_BYTES: usize = 32;
        let mut gpu = vec![0; 608];
        set(&mut gpu, 24, 8, self.realtime_hertz as usize);
        (0..)
            .zip(self.chip)
            .for_each(|(index, part)| set(&mut gpu, 104 + 2 * index, 2, part.into()));
        let mut chunks = vec![("AsicInfo", Vec::new(), gpu)];
        let mut events = Vec::new();
        // An object's number serves as its hash and as the time of its load.
        for (number, &(address, elf)) in (1..).zip(&self.code_objects) {
            chunks.push(("CodeObject", words(&[0, 0, number, 0, 0, 0]), elf.to_vec()));
            events.extend(
                [
                    &words(&[0, 0]),
                    &address.to_le_bytes()[..],
                    &words(&[number, 0, 0, 0, number, 0]),
                ]
                .concat(),
            );
        }
        chunks.push(("COLoadEvent", words(&[self.code_objects.len() as u32]), events));
        for &(engine, traced_cu, stream) in &self.streams {
            chunks.push((
                "SqttData",
                words(&[0, engine, self.token_version, 0, 0, traced_cu, 0, 0, 1, 0]),
                stream.to_vec(),
            ));
        }

        let mut file = vec![0; FILE_HEADER_BYTES];
        let mut index = Vec::new();
        for (name, header, data) in chunks {
            let packed = compress(&data);
            let mut entry = [0; 64];
            entry[..name.len()].copy_from_slice(name.as_bytes());
            entry[16] = packed.is_some().into();
            set(&mut entry, 56, 8, if packed.is_some() { data.len() } else { 0 });
            for (field, part) in [(24, header), (40, packed.unwrap_or(data))] {
                set(&mut entry, field, 8, file.len());
                set(&mut entry, field + 8, 8, part.len());
                file.extend(part);
            }
            index.extend(entry);
        }
        file[..9].copy_from_slice(b"AMD_RDF \x03");
        let index_offset = file.len();
        set(&mut file, 16, 8, index_offset);
        set(&mut file, 24, 8, index.len());
        [file, index].concat()
    }
}

/// tinygrad's profile of one launch of the program `elf`, with a stream for each engine.
pub fn tinygrad_profile(streams: &[&[u8]], elf: &[u8], load_address: u64) -> Vec<u8> {
    let text = |text: &str| [&[0x8c, text.len() as u8], text.as_bytes()].concat();
    let bytes = |bytes: &[u8]| [b"B", &(bytes.len() as u32).to_le_bytes()[..], bytes].concat();
    let number = |number: u64| [&[0x8a, 8], &number.to_le_bytes()[..]].concat();
    // It looks up a class, makes an object of it, and gives that a dictionary of fields.
    let event = |class: &str, fields: &[(&str, Vec<u8>)]| {
        let pairs = fields.iter().flat_map(|(name, value)| [text(name), value.clone()].concat());
        [
            text("tinygrad.device"),
            text(class),
            b"\x93)\x81}(".to_vec(),
            pairs.collect(),
            b"ub".to_vec(),
        ]
        .concat()
    };
    let program = [
        ("name", text("kernel")),
        ("lib", bytes(elf)),
        ("base", number(load_address)),
        ("tag", number(7)),
    ];
    let mut events = event("ProfileProgramEvent", &program);
    for (engine, stream) in (0..).zip(streams) {
        let fields = [
            ("kern", number(7)),
            ("se", number(engine)),
            ("blob", bytes(stream)),
            ("exec_tag", number(1)),
        ];
        events.extend(event("ProfileSQTTEvent", &fields));
    }
    let list = [b"](", &events[..], b"e."].concat();
    [b"\x80\x04\x95", &(list.len() as u64).to_le_bytes()[..], &list].concat()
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

/// The SQL that makes a `results.db` with two GPUs, of which the sample ran on number 6. Each row of `launches` has a
/// number, a kernel, a GPU, a duration, a grid and a workgroup.
pub fn database_script(launches: &str) -> String {
    let tables = r#"
        CREATE TABLE rocpd_info_process (environment);
        INSERT INTO rocpd_info_process VALUES ('{"SECRET": "hunter2"}');
        CREATE TABLE rocpd_info_agent (type, absolute_index, name, product_name, extdata);
        INSERT INTO rocpd_info_agent VALUES
            ('GPU', 5, 'gfx942', 'Other', '{"id": {"handle": 2}, "cu_count": 80}'),
            ('GPU', 6, 'gfx942', 'MI300X', '{"id": {"handle": 1}, "cu_count": 304, "max_engine_clk_fcompute": 2100}');
        CREATE TABLE kernels (dispatch_id, name, agent_abs_index, duration, grid_x, workgroup_x,
            grid_y DEFAULT 8, grid_z DEFAULT 1, workgroup_y DEFAULT 1, workgroup_z DEFAULT 1);
        INSERT INTO kernels (dispatch_id, name, agent_abs_index, duration, grid_x, workgroup_x) VALUES "#;
    format!("{tables}{launches}")
}
