//! Uses the lexer alone, to count the tokens and the starts of waves in a trace.
//!
//! `cargo run --example count_tokens -- samples/gemm/1_1_shader_engine_0_1.att`

use std::error::Error;

use att_tokens::{Generation, gfx9, rdna};

fn main() -> Result<(), Box<dyn Error>> {
    let trace = std::fs::read(std::env::args_os().nth(1).ok_or("give a trace")?)?;
    let (generation, mut tokens, mut waves) = (Generation::detect(&trace)?, 0_u64, 0_u64);
    let mut count = |is_start: bool| (tokens, waves) = (tokens + 1, waves + u64::from(is_start));
    if generation == Generation::Gfx9 {
        gfx9::Lexer::new(&trace)?
            .for_each(|token| count(matches!(token.payload, gfx9::Payload::WaveStart(_))));
    } else {
        rdna::Lexer::new(&trace)?.for_each(|token| {
            count(matches!(
                token.payload,
                rdna::Payload::WaveStart(_) | rdna::Payload::WaveStartExt(_)
            ));
        });
    }
    println!("{generation}: {tokens} tokens, {waves} starts of waves");
    Ok(())
}
