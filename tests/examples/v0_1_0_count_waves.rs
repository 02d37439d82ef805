//! Counts waves with a sink.
//!
//! `cargo run --example count_waves -- samples/gemm`

use std::error::Error;

use att_decoder::{Capture, Occupancy, Sink, Wants};

#[derive(Default)]
struct Launches(usize);

impl Sink for Launches {
    /// Asking for no more than this spares the decoder all instructions and code objects.
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.0 += batch.iter().filter(|record| record.is_start).count();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("give a folder of traces")?;
    for trace in Capture::open(folder)?.traces() {
        let mut launches = Launches::default();
        trace.decode(&mut launches)?;
        println!("{}: {} waves", trace.name(), launches.0);
    }
    Ok(())
}
