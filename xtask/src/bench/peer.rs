//! Our C library against another, through the same callbacks.

#![allow(unsafe_code)]

use std::collections::HashMap;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::c_void;
use std::path::Path;

use anyhow::{Result, ensure};
use att_decoder::{Category, Decoder, Pc, Records};
use libloading::Library;

use super::{Case, race};

const WAVE_RECORD: u32 = 3;

#[derive(Clone, Copy)]
#[repr(C)]
struct CPc {
    address: u64,
    code_object: u64,
}

#[repr(C)]
struct CInst {
    category_and_stall: u32,
    duration: i32,
    time: i64,
    pc: CPc,
}

#[repr(C)]
struct CWave {
    head: [u64; 5],
    count: u64,
    timeline: *const c_void,
    instructions: *const CInst,
}

/// What releases agree on: where each wave's last vector instruction is, and how many there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Answer {
    last_addresses: u64,
    vector_instructions: u64,
}

impl Answer {
    /// Takes the address of each instruction of a wave, if it is a vector instruction.
    fn add(&mut self, addresses: impl DoubleEndedIterator<Item = u64>, thorough: bool) {
        let mut backwards = addresses.rev().peekable();
        self.last_addresses += backwards.peek().copied().unwrap_or(0);
        self.vector_instructions += if thorough { backwards.count() as u64 } else { 0 };
    }
}

struct Call<'a> {
    trace: Option<&'a [u8]>,
    lines: &'a HashMap<Pc, (String, u64)>,
    /// Whether to look at every instruction, which would weigh on the timing.
    thorough: bool,
    answer: Answer,
}

extern "C" fn serve_trace(buffer: &mut *const u8, size: &mut u64, call: &mut Call<'_>) -> u64 {
    let trace = call.trace.take().unwrap_or_default();
    *buffer = trace.as_ptr();
    *size = trace.len() as u64;
    *size
}

unsafe extern "C" fn serve_line(
    text: *mut u8,
    size: &mut u64,
    room: &mut u64,
    pc: CPc,
    call: &mut Call<'_>,
) -> u32 {
    let Some((line, length)) = call.lines.get(&Pc::new(pc.code_object, pc.address)) else {
        return 3;
    };
    if std::mem::replace(room, line.len() as u64) < line.len() as u64 {
        return 2;
    }
    // SAFETY: the library has said that there is this much room.
    unsafe { text.copy_from_nonoverlapping(line.as_ptr(), line.len()) };
    *size = *length;
    0
}

unsafe extern "C" fn take_records(
    kind: u32,
    records: *const CWave,
    count: u64,
    call: &mut Call<'_>,
) -> u32 {
    for index in (0..count as usize).filter(|_| kind == WAVE_RECORD) {
        // SAFETY: the interface gives `count` waves, each with an array of its stated length.
        let instructions = unsafe {
            let wave = &*records.add(index);
            if wave.count == 0 {
                &[]
            } else {
                std::slice::from_raw_parts(wave.instructions, wave.count as usize)
            }
        };
        let vector = instructions
            .iter()
            .filter(|inst| inst.category_and_stall as u8 == Category::Valu.code());
        call.answer.add(vector.map(|inst| inst.pc.address), call.thorough);
    }
    0
}

fn parse(library: &Library, mut call: Call<'_>) -> Result<Answer> {
    type Parse = unsafe extern "C" fn(*const (), *const (), *const (), *mut Call<'_>) -> u32;
    // SAFETY: this is the function's signature, and the callbacks have the types that it expects.
    let status = unsafe {
        let parse = library.get::<Parse>(b"rocprof_trace_decoder_parse_data")?;
        parse(
            serve_trace as *const (),
            take_records as *const (),
            serve_line as *const (),
            &mut call,
        )
    };
    ensure!(status == 0, "the library returned status {status}");
    Ok(call.answer)
}

pub(super) fn compare(peer: &Path, cases: &[Case]) -> Result<()> {
    let ours = crate::build("att-capi", "release")?
        .join(format!("{DLL_PREFIX}rocprof_trace_decoder{DLL_SUFFIX}"));
    // SAFETY: loading runs a library's initialisers, which is what the user has asked for.
    let (ours, theirs) = unsafe { (Library::new(ours)?, Library::new(peer.canonicalize()?)?) };
    println!("\n|Trace|att-decoder|Peer|Ratio|\n|---|---|---|---|");
    for Case { name, trace, code, .. } in cases {
        let mut records = Records::default();
        let mut expected = Answer::default();
        let mut lines = HashMap::new();
        let instructions = Decoder::new(code.clone()).decode(trace, &mut records)?.instructions;
        for wave in &records.waves {
            let vector = wave.instructions.iter().filter(|inst| inst.category == Category::Valu);
            expected.add(vector.map(|inst| inst.pc.address), true);
            for mut pc in wave.instructions.iter().map(|inst| inst.pc) {
                while let Some(line) = (!lines.contains_key(&pc)).then(|| code.text(pc)).flatten() {
                    let next = pc.offset(line.1 as i64);
                    lines.insert(std::mem::replace(&mut pc, next), line);
                }
            }
        }
        let run = |library: &Library, thorough: bool| {
            let answer = parse(
                library,
                Call { trace: Some(trace), lines: &lines, thorough, answer: Answer::default() },
            )?;
            let expected =
                if thorough { expected } else { Answer { vector_instructions: 0, ..expected } };
            ensure!(answer == expected, "{name}: {library:?} gave {answer:?}, not {expected:?}");
            Ok(())
        };
        run(&ours, true).and(run(&theirs, true))?;
        // Two runs in a row, as the other side's run leaves the caches cold.
        let [_, own, peer] = race(
            40,
            [&mut || run(&ours, false), &mut || run(&ours, false), &mut || run(&theirs, false)],
        )?;
        let cell = |seconds: f64| {
            format!(
                "{:.0} MB/s, {:.0} ns",
                trace.len() as f64 / 1e6 / seconds,
                seconds * 1e9 / instructions as f64
            )
        };
        println!("|{name}|{}|{}|{:.1}|", cell(own), cell(peer), peer / own);
    }
    Ok(())
}
