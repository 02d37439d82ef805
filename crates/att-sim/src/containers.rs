//! The least that makes an `.rgp` file or an offload bundle.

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
