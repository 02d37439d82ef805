//! Prints the op codes of gfx12 that are instructions, with their categories and cycles.
//!
//! `cargo run --example gfx12_ops`

use att_gfx12::Action;
use att_gfx12::tokens::Generation;
use att_gfx12::tokens::rdna::Header;

fn main() {
    let header = Header::for_generation(Generation::Gfx12);
    for code in 0..=u8::MAX {
        let op = att_gfx12::op(code.into(), header);
        if op.action() == Action::Issue {
            println!("{code:3}: {:?} for {} cycles", op.category(), op.cycles());
        }
    }
}
