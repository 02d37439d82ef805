//! Prints what `att summary --format json` prints, for files that are held in memory, as a profiler has them.
//!
//! `cargo run -p att-query --example summary_from_buffers -- samples/gemm/*`

use std::error::Error;
use std::{env, fs, io};

use att_query::{Inputs, Summary};

/// Summarises traces and code objects, each under the name that rocprofv3 would give its file.
pub(crate) fn summarise(
    buffers: Vec<(String, Vec<u8>)>,
    output: impl io::Write,
) -> Result<(), Box<dyn Error>> {
    let mut inputs = Inputs::new();
    for (name, bytes) in buffers {
        inputs = inputs.buffer(name, bytes);
    }
    let health = inputs.open()?.write_json(&Summary::new(), output)?;
    for message in &health.messages {
        eprintln!("{message}");
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut buffers = Vec::new();
    for path in env::args().skip(1) {
        let bytes = fs::read(&path)?;
        buffers.push((path, bytes));
    }
    summarise(buffers, io::stdout().lock())
}
