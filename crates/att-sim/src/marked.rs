//! A capture whose waves write markers.

use att_decoder::Generation;

use crate::{Launch, Simulation, containers, kernels};

/// Three scopes of `inner` in one of `outer`, and then one of each flaw.
const KERNEL: &str = "mark 1
    mark 6
    loop:
    mark 10
    global_load_dword v0, v1, off
    s_waitcnt vmcnt(0)
    mark 1
    s_cbranch_scc1 loop
    mark 12
    mark 5
    mark 39
    v_nop
    s_endpgm";

const FUNCTION_MAP: &[u8] =
    b"U:1:outer\nF:2:_Z5innerv@k.cpp:3\nP:3:<value>\nR:3:extra_payload_count=1\nK:gemm\nX:?\n";

/// Where the kernel of the sample's code object begins.
const ENTRY: u64 = 0x1600;

/// The names and contents of its files. The sample's code object, `elf`, gets the function map, and `isa.tsv` has
/// the code that ran.
pub fn marked_capture(elf: &[u8]) -> [(&'static str, Vec<u8>); 3] {
    let source = KERNEL.replace("mark", "s_ttracedata_imm");
    let program = kernels::portable(ENTRY, &source, Generation::Gfx9);
    let simulation =
        Simulation::new(Generation::Gfx9, [Launch { trips: 3, ..Launch::of(program) }]);
    let mapped = containers::with_section(elf, ".sqtt_funcmap", FUNCTION_MAP);
    [
        ("7_1_shader_engine_0_1.att", simulation.run().0),
        ("7_gfx942_code_object_id_1.out", mapped),
        ("isa.tsv", simulation.listing().into_bytes()),
    ]
}
