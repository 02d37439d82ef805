//! Uses the gfx9 wave machine alone, to add up the stalls of each category of instruction.
//!
//! `cargo run --example stalls_by_category -- samples/gemm/*.att`

use std::collections::BTreeMap;
use std::error::Error;

use att_gfx9::records::{Diagnostic, RawPiece, Sink, Wants};

#[derive(Default)]
struct Stalls(BTreeMap<&'static str, u64>);

impl Sink for Stalls {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        eprintln!("{diagnostic}");
    }
}

fn add(piece: RawPiece, stalls: &mut Stalls) {
    for instruction in piece.instructions() {
        *stalls.0.entry(instruction.category.name()).or_default() += u64::from(instruction.stall);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let trace = std::fs::read(std::env::args_os().nth(1).ok_or("give a gfx9 trace")?)?;
    let mut stalls = Stalls::default();
    let mut decoder = att_gfx9::decoder();
    decoder.push(&trace, &mut stalls, add)?;
    decoder.finish(&mut stalls, add)?;
    for (category, cycles) in stalls.0 {
        println!("{category}: {cycles} cycles");
    }
    Ok(())
}
