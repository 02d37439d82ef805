//! Takes a trace as a live profiler does: in chunks, on several threads and out of order.
//!
//! `cargo run --example live_chunks -- samples/gemm/1_1_shader_engine_0_1.att`

use std::error::Error;
use std::time::Duration;

use att_decoder::tokens::{gfx9, rdna};
use att_decoder::{ChunkScanner, Decoder, Dispatch, NoCode, Records, Sink};

struct Announcer(u64);

impl Sink for Announcer {
    fn dispatch(&mut self, dispatch: &Dispatch) {
        println!("chunk {} launches the kernel at {}", self.0, dispatch.entry);
    }
}

/// Stands in for the hardware, whose buffers end on token boundaries.
fn chunks(trace: &[u8]) -> Vec<&[u8]> {
    let of_gfx9 = gfx9::Lexer::new(trace).into_iter().flatten().map(|token| token.bit_offset);
    let of_rdna = rdna::Lexer::new(trace).into_iter().flatten().map(|token| token.bit_offset);
    let starts = of_gfx9.chain(of_rdna).filter(|bit| bit % 8 == 0).map(|bit| bit as usize / 8);
    let mut edges = vec![0];
    edges.extend(
        starts.filter(|&start| start > 8).step_by(trace.len() / 8 + 1).chain([trace.len()]),
    );
    edges.windows(2).map(|pair| &trace[pair[0]..pair[1]]).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let trace = std::fs::read(std::env::args_os().nth(1).ok_or("give a trace")?)?;
    let chunks = chunks(&trace);
    let scanner = &ChunkScanner::new().with_patience(Duration::from_secs(5));

    // A quick scan tells which chunks are worth keeping.
    std::thread::scope(|scope| {
        for (index, chunk) in chunks.iter().enumerate().rev() {
            scope.spawn(move || {
                if let Err(error) = scanner.scan(index as u64, chunk, &mut Announcer(index as u64))
                {
                    eprintln!("chunk {index}: {error}");
                }
            });
        }
    });

    // A full decode takes them in order, and keeps none.
    let mut decoder = Decoder::new(NoCode);
    let mut records = Records::default();
    chunks.iter().try_for_each(|chunk| decoder.push(chunk, &mut records))?;
    println!("{} chunks hold {} waves", chunks.len(), decoder.finish(&mut records)?.waves);
    Ok(())
}
