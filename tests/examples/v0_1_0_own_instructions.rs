//! Supplies instructions from a disassembler of your own, which here is a listing on standard input.
//!
//! `att disasm --format tsv samples/gemm/*.out | cargo run --example own_instructions -- samples/gemm/*.att`

use std::collections::HashMap;
use std::error::Error;

use att_decoder::{Decoder, Generation, InstructionSource, Line, Pc, Records};

/// The size and text of the instruction at each address.
struct Disassembly(HashMap<u64, (u64, String)>);

impl InstructionSource for Disassembly {
    /// It is asked once for each place, so it need not be fast.
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        let (size, text) = self.0.get(&pc.address)?;
        Line::from_text(text, *size, generation)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let trace = std::fs::read(std::env::args_os().nth(1).ok_or("give a trace")?)?;
    let mut disassembly = Disassembly(HashMap::new());
    for row in std::io::stdin().lines() {
        if let [_, address, size, text] = Vec::from_iter(row?.split('\t'))[..] {
            disassembly.0.insert(u64::from_str_radix(address, 16)?, (size.parse()?, text.into()));
        }
    }
    let summary = Decoder::new(disassembly).decode(&trace, &mut Records::default())?;
    println!(
        "{} of {} instructions were placed",
        summary.placed_instructions, summary.instructions
    );
    Ok(())
}
