//! Ranks source lines by the cycles for which their instructions stalled.
//!
//! `cargo run --example stalls_by_line -- samples/gemm`

use std::collections::BTreeMap;
use std::error::Error;

use att_analysis::{Analysis, Totals};
use att_decoder::Capture;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("give a folder of traces")?;
    let mut lines: BTreeMap<String, i64> = BTreeMap::new();
    for trace in Capture::open(folder)?.traces() {
        let mut totals = Totals::default();
        trace.decode(&mut totals)?;
        for (pc, sums) in totals.finish().instructions {
            let line = trace.code().source(pc).first().map(ToString::to_string);
            *lines.entry(line.unwrap_or("(no source line)".into())).or_default() += sums.stall;
        }
    }
    let mut lines = Vec::from_iter(lines);
    lines.sort_by_key(|&(_, stall)| std::cmp::Reverse(stall));
    for (line, stall) in lines.iter().take(10) {
        println!("{stall:>12} {}", line.escape_debug());
    }
    Ok(())
}
