//! The back end of a live profiler: each shader engine's chunks come on a thread of their own and out of order,
//! while code is loaded and unloaded. It prints the stall cycles of each source line.
//!
//! `cargo run --example live_chunks -- samples/gemm`

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::sync::Mutex;

use att_decoder::{
    Capture, ChunkDecoder, Code, Decoder, Diagnostic, Error, Pc, Sink, Trace, WavePiece,
};

const CHUNK_BYTES: usize = 4096;

/// Stall cycles, by the version of the code and the place in it.
#[derive(Default)]
struct Stalls(HashMap<(u32, Pc), u64>);

impl Sink for Stalls {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        for instruction in piece.instructions().filter(|one| one.is_placed()) {
            let place = (piece.info().code_version, instruction.pc);
            *self.0.entry(place).or_default() += u64::from(instruction.stall);
        }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        eprintln!("{}: {diagnostic}", diagnostic.severity().name());
    }
}

/// Stands in for the callbacks of one engine. A file takes the place of the hardware.
fn run_engine(trace: &Trace, lines: &Mutex<BTreeMap<String, u64>>) -> Result<(), Error> {
    let mut bytes = Vec::new();
    trace.reader()?.read_to_end(&mut bytes)?;
    let chunks = Vec::from_iter((0..).zip(bytes.chunks(CHUNK_BYTES)));
    let mut decoder = ChunkDecoder::new(Decoder::new(Code::new()).with_engine(trace.engine()));
    let mut stalls = Stalls::default();

    // The program loads its code. A profiler would call `Code::load` on a clone of the code so far.
    let loaded = trace.code().clone();
    let versions = HashMap::from([(decoder.set_source(0, loaded.clone()), loaded)]);
    // Of each two chunks, the second comes first.
    for &(number, chunk) in chunks.chunks(2).flat_map(|pair| pair.iter().rev()) {
        decoder.push(number, chunk, &mut stalls)?;
    }
    // The program unloads it, and the waves that have been launched keep it.
    decoder.set_source(chunks.len() as u64, Code::new());
    // A display would show what it has now. The end of the stream adds what is left.
    decoder.flush(&mut stalls)?;
    decoder.finish(&mut stalls)?;

    let mut lines = lines.lock().expect("no other engine has failed");
    for ((version, pc), cycles) in stalls.0 {
        let frames = versions[&version].source(pc);
        let names =
            Vec::from_iter(frames.iter().map(|frame| format!("{}:{}", frame.file, frame.line)));
        *lines.entry(names.join(" < ")).or_default() += cycles;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let capture = Capture::open(std::env::args_os().nth(1).ok_or("give a capture")?)?;
    let lines = Mutex::default();
    std::thread::scope(|scope| {
        let lines = &lines;
        let start = |trace| scope.spawn(move || run_engine(trace, lines));
        let engines = Vec::from_iter(capture.traces().iter().map(start));
        engines.into_iter().try_for_each(|engine| engine.join().expect("no engine panics"))
    })?;
    for (line, cycles) in lines.into_inner()? {
        println!("{cycles:>12} {line}");
    }
    Ok(())
}
