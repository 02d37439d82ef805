//! The readers of code and of its containers.

use att_codeobj::bundle::{Bundle, is_bundle};
use att_decoder::isa::{self, Target};
use att_decoder::{Capture, Code, CodeObject, Generation, InstructionSource, Pc, Records};

pub fn instruction(data: &[u8]) {
    let names =
        "gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1150 gfx1200 gfx1250";
    for target in names.split(' ').map(|name| Target::from_name(name).unwrap()) {
        let mut rest = &data[..data.len().min(64)];
        while let Some(found) = isa::decode(target.with_wave64(rest.len().is_multiple_of(8)), rest)
        {
            assert!(found.size() >= 4 && found.to_string().starts_with(found.mnemonic()));
            rest = &rest[found.size()..];
        }
    }
}

fn read_all_of(object: CodeObject) {
    let addresses: Vec<u64> = object
        .entry_points()
        .iter()
        .take(4)
        .flat_map(|&entry| (0..12).map(move |n| entry.wrapping_add(n * 36)))
        .collect();
    object.functions().iter().for_each(|symbol| assert!(symbol.demangled().len() < 1 << 24));
    let mut code = Code::new();
    code.load(1, object);
    for pc in addresses.into_iter().map(|address| Pc::new(1, address)) {
        let line = code.line(pc, Generation::Gfx9);
        assert!(line.is_none_or(|line| line.size() >= 4));
        let _ = (code.text(pc), code.source(pc), code.kernel(pc), code.function(pc));
    }
    assert!(code.warnings().len() < 1000);
}

pub fn code_object(data: &[u8]) {
    CodeObject::parse(data.to_vec().into()).into_iter().for_each(read_all_of);
}

/// Plain and compressed bundles, and host files.
pub fn bundle(data: &[u8]) {
    let bundle = match Bundle::parse(data.to_vec().into()) {
        Ok(bundle) => bundle,
        Err(error) => return assert!(error.offset() <= data.len() as u64),
    };
    assert!(is_bundle(data));
    for entry in bundle.entries().iter().take(4) {
        assert!(entry.id().contains(entry.processor()) && !entry.bytes().is_empty());
        match entry.code_object() {
            Ok(object) => read_all_of(object),
            Err(error) => assert!(error.offset() <= data.len() as u64),
        }
    }
}

pub fn rgp(data: &[u8]) {
    let mut capture = Capture::new();
    if capture.add_bytes("input", data.to_vec()).is_ok() {
        for trace in capture.traces() {
            let mut records = Records::default();
            if let Ok(summary) = trace.decode(&mut records) {
                assert_eq!(summary.waves, records.waves.len() as u64);
            }
        }
    }
}

pub fn listing(data: &[u8]) {
    if let Ok(mut listing) = att_decoder::listing::parse(data) {
        for pc in (0x100..0x200).step_by(4).map(|address| Pc::new(1, address)) {
            assert!(listing.line(pc, Generation::Gfx12).is_none() || listing.get(pc).is_some());
        }
    }
}

pub fn function_map(data: &[u8]) {
    let map = att_analysis::markers::FunctionMap::parse(data);
    assert!(map.names().all(|name| !name.label().is_empty()));
    assert!(map.packed_clock().is_none_or(|(bits, shift)| bits > 0 && bits + shift <= 32));
}
