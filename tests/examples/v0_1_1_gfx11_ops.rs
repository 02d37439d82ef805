//! Prints the op codes that gfx11 has given another meaning than gfx10 did.
//!
//! `cargo run --example gfx11_ops`

use att_gfx11::tokens::Generation;
use att_gfx11::tokens::rdna::Header;

/// An op code has seven bits.
const CODES: u16 = 128;

fn main() {
    for code in 0..CODES {
        let [before, after] = [Generation::Gfx10, Generation::Gfx11]
            .map(|generation| att_gfx11::op(code, Header::for_generation(generation)));
        if before != after {
            println!("{code:3}: {before:?} became {after:?}");
        }
    }
}
