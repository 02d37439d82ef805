//! What `att` says about code that it cannot fully read, or that is not the code that ran.

use serde_json::json;

use super::*;

/// An instruction of eight bytes in the sample's loop.
const WIDE_INSTRUCTION: u64 = 0x1658;

/// The byte of an ELF header that names the chip.
const CHIP_BYTE: usize = 48;

fn hits(sandbox: &Sandbox) -> Value {
    column(&sandbox.run("stats . --format json").json()["dispatches"][0]["instructions"], "hits")
}

#[test]
fn an_unknown_instruction_costs_only_its_text() {
    // Its second word would be a wait, if it were read as an instruction.
    let elf = patched_elf(WIDE_INSTRUCTION, &[0xd37f_0000, 0xbf8c_0f70]);
    let sandbox = Sandbox::with(&[(TRACE_NAME, TRACE), (ELF_NAME, &elf)]);
    assert_eq!(hits(&sandbox), hits(&Sandbox::sample()));
    sandbox.run("summary .").fails(0, "unknown instruction 0xd37f0000 at 0x1658");
    assert!(sandbox.run("check .").succeeds().out.contains("0xd37f0000"));
}

#[test]
fn an_unknown_chip_is_decoded_as_its_family() {
    let mut elf = ELF.to_vec();
    elf[CHIP_BYTE] = 0xf0;
    let sandbox = Sandbox::with(&[(TRACE_NAME, TRACE), (ELF_NAME, &elf)]);
    assert_eq!(hits(&sandbox), hits(&Sandbox::sample()));
    sandbox.run("stats .").fails(0, "is not known, so it is decoded as");
}

#[test]
fn lds_is_not_guessed_for_an_unknown_chip() {
    let summary = Sandbox::with(&[(TRACE_NAME, TRACE)]).run("summary . --format json").json();
    assert_eq!(summary["dispatches"][0]["resources"]["lds_bytes"], Value::Null);
}

#[test]
fn code_that_contradicts_the_dispatch_is_not_sound() {
    let mut code = att_decoder::Code::new();
    code.load(1, att_decoder::CodeObject::parse(ELF.into()).unwrap());
    let program = att_sim::Program::of_function(&code, 0x1600, Generation::Gfx9).unwrap();
    let simulation = Simulation::new(
        Generation::Gfx9,
        [Launch { vgprs: 128, lds_bytes: 4096, ..Launch::of(program) }],
    );
    let sandbox = Sandbox::with(&[(TRACE_NAME, &simulation.run().0), (ELF_NAME, ELF)]);
    let ran = sandbox.run("check .");
    assert!(ran.status == 1 && ran.out.contains("VGPRs, and the launch gave 128"), "{ran:?}");
    sandbox.run("summary .").fails(0, "contradicts the dispatch record");
}

#[test]
fn missing_code_is_reported_for_every_dispatch() {
    let sandbox = Sandbox::simulated(&three_dispatches(Generation::Gfx9));
    let report = sandbox.run("check . --format json").json();
    assert_eq!(
        column(&report["dispatches"], "verdict"),
        json!(["incomplete", "incomplete", "incomplete"])
    );
}

#[test]
fn decoded_records_of_rocprofv2_are_named() {
    let trace = [&TRACE[..8], &[0xff; 8], &TRACE[16..]].concat();
    Sandbox::with(&[("se0.att", &trace)])
        .run("summary .")
        .fails(1, "rocprofv2 has already decoded");
}

#[test]
fn absent_source_lines_come_with_their_remedy() {
    let sandbox = Sandbox::simulated(&three_dispatches(Generation::Gfx9));
    for command in ["hotspots", "annotate"] {
        let ran = sandbox.run(&format!("{command} . --isa isa.tsv")).succeeds();
        assert!(ran.out.contains("compile with -g"), "{ran:?}");
        assert!(!Sandbox::sample().run(&format!("{command} .")).out.contains("compile with -g"));
    }
}

#[test]
fn a_wave_on_another_simd_names_that_simd() {
    use att_decoder::tokens::rdna;
    let trace = three_dispatches(Generation::Gfx11).run().0;
    let header = rdna::Header::read(
        u64::from_le_bytes(*trace.first_chunk().unwrap()).into(),
        Generation::Gfx11,
    );
    let mut writer = rdna::Writer::new(Vec::new(), header.simd(2)).unwrap();
    let is_launch = |name: &str| name.starts_with("WAVE_START") || name == "WAVE_END";
    for token in rdna::Lexer::new(&trace).unwrap().filter(|token| is_launch(token.payload.name())) {
        writer.write_at(token.time, token.payload).unwrap();
    }
    let ran = Sandbox::with(&[("se0.att", &writer.finish())]).run("check .");
    assert!(ran.status == 1 && ran.out.contains("--att-simd-select 0"), "{ran:?}");
}

#[test]
fn a_stall_too_long_to_keep_is_reported() {
    let program = kernels::portable(
        0x100,
        "global_load_dword v0\ns_waitcnt vmcnt(0)\nv_nop\ns_endpgm",
        Generation::Gfx9,
    );
    let launch =
        Launch { load_latency: 3 << 30, waves: 1, waves_per_group: 1, ..Launch::of(program) };
    let ran = Sandbox::simulated(&Simulation::new(Generation::Gfx9, [launch]))
        .run("stats . --isa isa.tsv --format json");
    ran.fails(1, "so a longer one is cut short");
    assert_eq!(ran.json()["dispatches"][0]["instructions"][1]["stall_cycles"], i32::MAX);
}
