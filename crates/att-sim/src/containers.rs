//! The least that makes an `.rgp` file, an offload bundle or a section.

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn chunk(kind: u32, index: u32, body: &[&[u8]]) -> Vec<u8> {
    let mut body = body.concat();
    body.resize(body.len().next_multiple_of(4), 0);
    [words(&[kind | index << 8, 0, body.len() as u32 + 16, 0]), body].concat()
}

/// An `.rgp` file with one gfx11 stream for each engine, and one code object at `load_address`.
pub fn rgp(streams: &[&[u8]], elf: &[u8], load_address: u64) -> Vec<u8> {
    let mut file = words(&[0x5030_3042, 1, 6, 1, 56, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    file.extend(chunk(9, 0, &[&words(&[0, 0, 0, 1, elf.len() as u32]), elf]));
    file.extend(chunk(
        10,
        0,
        &[&words(&[0, 0, 40, 1, 0, 0]), &load_address.to_le_bytes(), &[0; 24]],
    ));
    for (engine, stream) in (0..).zip(streams) {
        file.extend(chunk(1, engine, &[&words(&[engine, 11, 0, 0])]));
        file.extend(chunk(
            2,
            engine,
            &[&words(&[0, stream.len().next_multiple_of(4) as u32]), stream],
        ));
    }
    file
}

/// `elf` with one more section.
pub fn with_section(elf: &[u8], name: &str, contents: &[u8]) -> Vec<u8> {
    let field = |at: usize, bytes: usize| {
        elf[at..at + bytes].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
    };
    let (table, count, names) = (field(40, 8), field(60, 2), 64 * field(62, 2));
    let old_names = &elf[field(table + names + 24, 8)..][..field(table + names + 32, 8)];
    let mut file = [elf, old_names, name.as_bytes(), &[0], contents].concat();
    let (start, place) = (file.len() - contents.len(), |at: usize, size: usize| {
        words(&[at as u32, 0, size as u32, 0])
    });
    let mut headers = elf[table..][..64 * count].to_vec();
    headers.splice(names + 24..names + 40, place(elf.len(), start - elf.len()));
    headers.extend(
        [
            words(&[old_names.len() as u32, 1, 0, 0, 0, 0]),
            place(start, contents.len()),
            vec![0; 24],
        ]
        .concat(),
    );
    file.splice(40..48, (file.len() as u64).to_le_bytes());
    file.splice(60..62, (count as u16 + 1).to_le_bytes());
    [file, headers].concat()
}

/// A clang offload bundle with a code object for each of these processors.
pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let ids: Vec<String> =
        entries.iter().map(|(name, _)| format!("hipv4-amdgcn-amd-amdhsa--{name}")).collect();
    let mut file =
        [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat();
    let mut offset = file.len() + ids.iter().map(|id| 24 + id.len()).sum::<usize>();
    for (id, (_, elf)) in ids.iter().zip(entries) {
        file.extend(
            [offset, elf.len(), id.len()]
                .into_iter()
                .flat_map(|field| (field as u64).to_le_bytes()),
        );
        file.extend(id.bytes());
        offset += elf.len();
    }
    entries.iter().for_each(|(_, elf)| file.extend(*elf));
    file
}
