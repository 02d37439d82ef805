//! Every form of input gives what the clean capture gives.

use std::io::Write;

use att_decoder::tokens::gfx9;
use att_decoder::{Code, CodeObject, Generation};
use att_sim::{LOAD_ADDRESS, Launch, Program, Simulation, containers};
use serde_json::{Value, json};

use crate::{ELF, ELF_NAME, Ran, Sandbox, TRACE, TRACE_NAME, column};

const STATS: &str = "stats --format json";

/// The totals of each dispatch, without where its code was.
fn totals(ran: &Ran) -> Vec<Value> {
    let fields = ["hits", "latency_cycles", "stall_cycles", "idle_cycles"];
    let of = |dispatch: &Value| {
        fields.iter().map(|field| column(&dispatch["instructions"], field)).collect()
    };
    ran.json()["dispatches"].as_array().unwrap().iter().map(of).collect()
}

#[track_caller]
fn assert_clean(ran: &Ran, dispatches: usize) {
    let clean = totals(&Sandbox::sample().run(&format!("{STATS} ."))).remove(0);
    assert!(clean[0].as_array().unwrap().len() > 20);
    assert_eq!((ran.status, &*ran.err), (0, ""));
    assert!(totals(ran) == vec![clean; dispatches], "{ran:?}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The sample's trace as a profiler without load markers would have written it.
fn unmarked_trace() -> Vec<u8> {
    let mut trace = TRACE.to_vec();
    for token in gfx9::Lexer::new(TRACE).unwrap().filter(|token| token.payload.name() == "REG") {
        trace[token.bit_offset as usize / 8 + 2] = 0;
    }
    trace
}

/// The sample's ELF with other instructions at its entry.
fn other_elf() -> Vec<u8> {
    let object = CodeObject::parse(ELF.into()).unwrap();
    let start =
        object.code_at(object.entry_points()[0]).unwrap().as_ptr().addr() - ELF.as_ptr().addr();
    [&ELF[..start], &[0, 0, 0x80, 0xbf].repeat(12), &ELF[start + 48..]].concat()
}

#[test]
fn a_folder_with_hosts_processes_gpus_and_litter() {
    let sandbox = Sandbox::with(&[
        ("my hôst/7_1_shader_engine_0_1.ATT", TRACE),
        ("my hôst/7_2_shader_engine_0_1.att", TRACE),
        ("my hôst/7_1_shader_engine_0_10.att", TRACE),
        ("my hôst/7_gfx942_code_object_id_1.OUT", ELF),
        ("my hôst/7_gfx942_code_object_id_2.out", b""),
        ("my hôst/7_gfx942_code_object_id_3.out", &ELF[..70]),
        ("my hôst/17_gfx942_code_object_id_1.out", &other_elf()),
        ("my hôst/._7_1_shader_engine_0_1.att", b"\0\x05\x16\x07 resource fork"),
        ("my hôst/._7_gfx942_code_object_id_1.out", b"\0\x05\x16\x07"),
        ("other/deeper/7_1_shader_engine_0_1.att", TRACE),
        ("other/deeper/7_gfx942_code_object_id_1.out", ELF),
        ("notes.txt", b"hello"),
    ]);
    let ran = sandbox.run(&format!("{STATS} ."));
    assert_clean(&ran, 4);
    assert_eq!(column(&ran.json()["dispatches"], "dispatch"), json!(["1", "1", "10", "1"]));
    sandbox.run("stats --format csv .").fails(2, "different processes");
    assert_eq!(sandbox.run("stats --format csv . --dispatch 10").status, 0);
}

#[test]
fn a_renamed_gzipped_padded_or_piped_trace() {
    let padded = [TRACE, &vec![0; 3 << 20]].concat();
    for (name, bytes) in [
        ("mine.att", TRACE),
        ("trace.bin", TRACE),
        ("a.att.gz", &gzip(TRACE)),
        (TRACE_NAME, &padded),
    ] {
        let sandbox = Sandbox::with(&[(name, bytes), (ELF_NAME, ELF)]);
        assert_clean(&sandbox.run(&format!("{STATS} .")), 1);
        assert_clean(&sandbox.run(&format!("{STATS} {name}")), 1);
    }
    let sandbox = Sandbox::with(&[("k.hsaco", ELF)]);
    for bytes in [TRACE, &gzip(TRACE)] {
        assert_clean(&sandbox.pipe(bytes, &format!("{STATS} - --code-object k.hsaco@1")), 1);
        assert_eq!(sandbox.pipe(bytes, "scan -").status, 0);
    }
}

#[test]
fn a_cut_gzip_file_gives_what_it_holds() {
    let compressed = gzip(TRACE);
    let ran =
        Sandbox::with(&[("a.att.gz", &compressed[..compressed.len() * 3 / 4]), (ELF_NAME, ELF)])
            .run(&format!("{STATS} ."));
    ran.fails(1, "after decompression");
    assert!(ran.json()["dispatches"][0]["waves"].as_u64().unwrap() >= 12);
}

#[test]
fn rocprofv2_files() {
    let list = format!(
        "gemm dispatch[3] GPU[0]: gemm.kd\n{LOAD_ADDRESS:#x} 0x4000 1 /far/away/codeobj_1.out\n"
    );
    for trace in [TRACE, &unmarked_trace()] {
        let sandbox = Sandbox::with(&[
            ("gemm_v0_se0.att", trace),
            ("gemm_v0_kernel.txt", list.as_bytes()),
            ("codeobj_1.out", ELF),
        ]);
        assert_clean(&sandbox.run(&format!("{STATS} . --dispatch 3")), 1);
    }
}

#[test]
fn rgp_files() {
    let mut code = Code::new();
    let object = CodeObject::parse(ELF.into()).unwrap();
    let entry = object.entry_points()[0];
    code.load(1, object);
    let program = Program::of_function(&code, entry, Generation::Gfx11).unwrap();
    let mut trace = Simulation::new(Generation::Gfx11, [Launch::of(program)]).run().0;
    // The enable word and the load marker become padding.
    trace[8..8 + 12 * 8].fill(0);
    let rgp = containers::rgp(&[&trace, &trace], ELF, LOAD_ADDRESS);
    let sandbox = Sandbox::with(&[
        ("a.RGP", &rgp),
        ("b.rgp", b"AMD_RDF \x03\0\0\0"),
        ("c.att", &trace),
        ("k", ELF),
    ]);
    let clean = sandbox.run(&format!("{STATS} c.att --code-object k@{LOAD_ADDRESS:#x}"));
    assert_eq!((clean.status, &clean.json()["dispatches"][0]["unplaced"]), (0, &json!([])));
    assert_eq!(totals(&sandbox.run(&format!("{STATS} a.RGP --se 1"))), totals(&clean));
    assert_eq!(totals(&sandbox.pipe(&gzip(&rgp), &format!("{STATS} - --se 0"))), totals(&clean));
    sandbox.run("stats b.rgp").fails(1, "RDF container");
}

#[test]
fn elf_files_without_segments_or_header_and_bundles() {
    let mut sections_only = ELF.to_vec();
    let mut blank = ELF.to_vec();
    sections_only[56..58].fill(0);
    [0..40, 48..58].into_iter().for_each(|range| blank[range].fill(0));
    let bundle =
        containers::bundle(&[("gfx90a", &other_elf()), ("gfx942", ELF), ("gfx950", &other_elf())]);
    for elf in [&sections_only, &blank, &bundle] {
        let sandbox = Sandbox::with(&[
            ("marked.att", TRACE),
            ("unmarked.att", &unmarked_trace()),
            ("k", elf),
        ]);
        assert_clean(&sandbox.run(&format!("{STATS} marked.att --code-object k@1")), 1);
        assert_clean(
            &sandbox.run(&format!("{STATS} unmarked.att --code-object k@{LOAD_ADDRESS:#x}")),
            1,
        );
    }
}

#[test]
fn a_code_object_is_placed_where_it_fits() {
    let sandbox =
        Sandbox::with(&[("marked.att", TRACE), ("unmarked.att", &unmarked_trace()), ("k", ELF)]);
    for trace in ["marked.att", "unmarked.att"] {
        assert_clean(&sandbox.run(&format!("{STATS} {trace} --code-object k")), 1);
    }
    // Two kernels a megabyte apart, either of which it could be.
    let entry = CodeObject::parse(ELF.into()).unwrap().entry_points()[0];
    let launch = |entry| Launch::of(att_sim::kernels::tiled_product(entry, Generation::Gfx11));
    let mut trace =
        Simulation::new(Generation::Gfx11, [launch(entry), launch(entry + (1 << 20))]).run().0;
    trace[8..8 + 12 * 8].fill(0);
    sandbox.pipe(&trace, "stats - --code-object k").fails(2, "@0x7f0000000000, @0x7f0000100000");
}

#[test]
fn a_code_object_is_refused_only_if_some_wave_ran_elsewhere() {
    let sandbox = Sandbox::with(&[("k", ELF)]);
    let run = |waves| {
        let program = att_sim::kernels::tiled_product(0x7_0000, Generation::Gfx9);
        let simulation =
            Simulation::new(Generation::Gfx9, [Launch { waves, ..Launch::of(program) }]);
        sandbox.pipe(&simulation.run().0, "stats - --code-object k")
    };
    run(1).fails(2, "fits none");
    run(0).fails(1, "no instruction was traced");
}

#[test]
fn one_bad_file_spoils_no_other() {
    let sandbox = Sandbox::with(&[
        (TRACE_NAME, TRACE),
        (ELF_NAME, ELF),
        ("a/text.att", b"just some text"),
        ("a/empty.att", b""),
    ]);
    let ran = sandbox.run(&format!("{STATS} ."));
    ran.fails(1, "text.att: byte 0: not a thread trace");
    ran.fails(1, "empty.att: byte 0: the trace is empty");
    assert_clean(&Ran { status: 0, err: String::new(), ..ran }, 1);
    let ran = sandbox.run(&format!("{STATS} absent {TRACE_NAME}"));
    ran.fails(2, "absent");
    assert_eq!(totals(&ran).len(), 1);
    Sandbox::with(&[]).run("stats .").fails(1, "no thread trace found");
}
