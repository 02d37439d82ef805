//! Uses the lexer alone, to count each kind of token in a trace of any size.
//!
//! `cargo run --example count_tokens -- samples/gemm/1_1_shader_engine_0_1.att`

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::Read;

use att_tokens::PieceLexer;

fn main() -> Result<(), Box<dyn Error>> {
    let mut file = File::open(std::env::args_os().nth(1).ok_or("give a trace")?)?;
    let mut lexer = PieceLexer::new();
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    let mut piece = [0; 4096];
    loop {
        let length = file.read(&mut piece)?;
        if length == 0 {
            break;
        }
        for token in lexer.push(&piece[..length])? {
            *counts.entry(token.payload.name()).or_default() += 1;
        }
    }
    for token in lexer.finish()? {
        *counts.entry(token.payload.name()).or_default() += 1;
    }
    for (name, count) in counts {
        println!("{count:>10} {name}");
    }
    Ok(())
}
