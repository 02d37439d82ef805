//! Composes the layers by hand, and checks that they give the records of `att-decoder`.
//!
//! `cargo run --example by_hand -- samples/gemm/*.att samples/gemm/*.out`

use std::error::Error;
use std::fs;

use att_codeobj::CodeObject;
use att_decoder::{Capture, Records};
use att_gfx9::records::Generation;
use att_stitch::Stitcher;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [trace, object] = &arguments[..] else {
        return Err("give a gfx9 trace and its code object".into());
    };
    let mut source = CodeObject::parse(fs::read(object)?.into())?;

    // The wave machine gives its waves to the stitcher, and both give their records to one sink.
    let mut by_hand = Records::default();
    let mut stitcher = Stitcher::new(Generation::Gfx9);
    let mut stitch = |piece, sink: &mut Records| stitcher.stitch(piece, &mut source, sink);
    let mut decoder = att_gfx9::decoder();
    decoder.push(&fs::read(trace)?, &mut by_hand, &mut stitch)?;
    decoder.finish(&mut by_hand, &mut stitch)?;

    let mut expected = Records::default();
    Capture::open(trace)?.traces().first().ok_or("no trace")?.decode(&mut expected)?;
    // Only the facade counts the instructions.
    by_hand.summary = expected.summary;
    if by_hand != expected {
        return Err("the records differ".into());
    }
    println!("{} waves are the same either way", by_hand.waves.len());
    Ok(())
}
