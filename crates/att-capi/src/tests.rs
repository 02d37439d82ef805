//! The exported functions, called as C would call them. `tests/c` does so from C, with valgrind.

use std::ptr::{null, null_mut};

use att_decoder::{Code, Decoder, Generation, Records};
use att_sim::{Launch, Simulation, kernels};

use super::*;

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../samples/gemm/{name}")).unwrap()
}

/// What the trace callback was given.
#[derive(Default)]
struct Seen {
    major: usize,
    /// The time and the address of each instruction, for each wave.
    waves: Vec<Vec<(i64, u64)>>,
    occupancy: usize,
    dispatch_offsets: Vec<u64>,
    ticks: Vec<u64>,
}

unsafe extern "C" fn note(
    kind: RecordType,
    records: *mut c_void,
    count: u64,
    userdata: *mut c_void,
) -> Status {
    let count = count as usize;
    // SAFETY: every test passes a `Seen`, and the library passes `count` records of that kind.
    unsafe {
        let seen = &mut *userdata.cast::<Seen>();
        match kind {
            RecordType::GFXIP => seen.major = records.addr(),
            RecordType::OCCUPANCY => seen.occupancy += count,
            RecordType::DISPATCH => {
                seen.dispatch_offsets.push((*records.cast::<Dispatch>()).byte_offset);
            }
            RecordType::REALTIME => {
                let readings = std::slice::from_raw_parts(records.cast::<Realtime>(), count);
                seen.ticks.extend(readings.iter().map(|reading| reading.realtime_clock));
            }
            RecordType::WAVE => {
                let wave = &*records.cast::<Wave>();
                let length = wave.instructions_size as usize;
                let list = std::slice::from_raw_parts(wave.instructions_array, length);
                seen.waves.push(list.iter().map(|one| (one.timing.time, one.pc.address)).collect());
            }
            _ => {}
        }
    }
    Status::SUCCESS
}

/// Answers from the `Code` that `userdata` points to, and asks for more room where it needs it.
unsafe extern "C" fn look_up(
    text: *mut c_char,
    memory_size: *mut u64,
    size: *mut u64,
    pc: Pc,
    userdata: *mut c_void,
) -> Status {
    // SAFETY: the test passes a `Code`, and the library passes room for `*size` bytes.
    unsafe {
        let code = &*userdata.cast::<Code>();
        let Some((found, length)) = code.text(att_decoder::Pc::new(pc.code_object_id, pc.address))
        else {
            return Status::ERROR_INVALID_ARGUMENT;
        };
        if size.replace(found.len() as u64) < found.len() as u64 {
            return Status::ERROR_OUT_OF_RESOURCES;
        }
        text.copy_from(found.as_ptr().cast(), found.len());
        memory_size.write(length);
    }
    Status::SUCCESS
}

fn create() -> Handle {
    let mut handle = Handle { handle: 0 };
    // SAFETY: there is room for a handle.
    assert_eq!(unsafe { rocprof_trace_decoder_create_handle(&mut handle) }, Status::SUCCESS);
    handle
}

fn parse(handle: Handle, trace: &[u8]) -> Result<Seen, Status> {
    let mut seen = Seen::default();
    let data = trace.as_ptr().cast();
    let userdata = (&raw mut seen).cast();
    // SAFETY: the bytes are there, and `note` gets its `Seen`.
    match unsafe {
        rocprof_trace_decoder_parse(handle, data, trace.len() as u64, Some(note), userdata)
    } {
        Status::SUCCESS => Ok(seen),
        failure => Err(failure),
    }
}

fn assert_same_as_rust(seen: Seen, trace: &[u8], code: Code) {
    let mut records = Records::default();
    Decoder::new(code).decode(trace, &mut records).unwrap();
    let mut expected = Vec::new();
    for wave in &records.waves {
        assert!(wave.instructions.iter().all(|one| one.is_placed()));
        let instructions = wave.instructions.iter();
        expected.push(instructions.map(|one| (one.time, one.pc.address)).collect::<Vec<_>>());
    }
    let mut waves = seen.waves;
    waves.sort();
    expected.sort();
    assert!(!waves.is_empty() && waves == expected);
    assert_eq!(seen.occupancy, records.occupancy.len());
    assert_eq!(seen.ticks, Vec::from_iter(records.realtime.iter().map(|reading| reading.ticks)));
}

#[test]
fn the_built_in_disassembler_places_the_sample() {
    let elf = sample("1_gfx942_code_object_id_1.out");
    let trace = sample("1_1_shader_engine_0_1.att");
    let handle = create();
    // SAFETY: the bytes are there.
    let status = unsafe {
        rocprof_trace_decoder_codeobj_load(handle, 1, 0, 0, elf.as_ptr().cast(), elf.len() as u64)
    };
    assert_eq!(status, Status::SUCCESS);
    let mut code = Code::new();
    code.load(1, CodeObject::parse(elf.into()).unwrap());
    assert_same_as_rust(parse(handle, &trace).unwrap(), &trace, code);

    assert_eq!(rocprof_trace_decoder_codeobj_unload(handle, 1), Status::SUCCESS);
    assert_eq!(rocprof_trace_decoder_codeobj_unload(handle, 1), Status::ERROR);
    let without_code = parse(handle, &trace).unwrap();
    assert!(without_code.waves.iter().flatten().all(|&(_, address)| address == 0));
}

#[test]
fn a_callers_instructions_place_every_generation() {
    for &generation in Generation::ALL {
        let launch = Launch::of(kernels::tiled_product(0x100, generation));
        let simulation = Simulation::new(generation, [launch]);
        let (trace, _) = simulation.run();
        let mut code = simulation.code();
        let handle = create();
        let userdata = (&raw mut code).cast();
        // SAFETY: `code` outlives the parse.
        unsafe { rocprof_trace_decoder_set_isa_callback(handle, Some(look_up), userdata) };
        let seen = parse(handle, &trace).unwrap();
        assert_eq!(seen.major, usize::from(generation.major()));
        assert_same_as_rust(seen, &trace, code);
    }
}

#[test]
fn a_scanned_dispatch_can_be_cut_out_and_parsed() {
    let launch = Launch::of(kernels::tiled_product(0x100, Generation::Gfx9));
    let second = Launch { waves: 4, ..launch.clone() };
    let (trace, _) = Simulation::new(Generation::Gfx9, [launch, second]).run();
    let handle = create();
    let data = trace.as_ptr().cast();
    let size = trace.len() as u64;
    let mut seen = Seen::default();
    let userdata = (&raw mut seen).cast();
    // SAFETY: the bytes are there, and `note` gets its `Seen`.
    let status =
        unsafe { rocprof_trace_decoder_quick_scan(handle, 0, data, size, Some(note), userdata) };
    assert_eq!((status, seen.dispatch_offsets.len()), (Status::SUCCESS, 2));

    let begin = seen.dispatch_offsets[1];
    let mut cut = vec![0_u8; 1];
    for expected in [Status::ERROR_OUT_OF_RESOURCES, Status::SUCCESS] {
        let mut room = cut.len() as u64;
        let out = cut.as_mut_ptr().cast();
        // SAFETY: the bytes are there, and so is the room.
        let status = unsafe {
            rocprof_trace_decoder_build_standalone(
                handle, 0, data, size, begin, size, out, &mut room,
            )
        };
        assert_eq!(status, expected);
        cut.resize(room as usize, 0);
    }
    assert_eq!(parse(handle, &cut).unwrap().waves.len(), 4);
}

#[test]
fn wrong_calls_return_a_status() {
    let handle = create();
    assert_eq!(parse(handle, b"no trace at all").err(), Some(Status::ERROR_INVALID_SHADER_DATA));
    // SAFETY: every function takes null.
    unsafe {
        assert_eq!(rocprof_trace_decoder_get_version(null_mut()), Status::ERROR_INVALID_ARGUMENT);
        assert_eq!(rocprof_trace_decoder_codeobj_load(handle, 1, 0, 0, null(), 9), Status::ERROR);
        let status = att_decoder_list_functions(handle, 1, None, null_mut());
        assert_eq!(status, Status::ERROR_INVALID_ARGUMENT);
    }
    assert_eq!(rocprof_trace_decoder_destroy_handle(handle), Status::SUCCESS);
    assert_eq!(parse(handle, b"anything").err(), Some(Status::ERROR_INVALID_ARGUMENT));
    // SAFETY: the text is static.
    let name = unsafe { CStr::from_ptr(rocprof_trace_decoder_get_status_string(Status(77))) };
    assert_eq!(name, c"STATUS_UNKNOWN");
}
