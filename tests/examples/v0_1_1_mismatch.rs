//! Uses the stitcher alone, on a wave that did not run the code that it is given.
//!
//! `cargo run --example mismatch`

use att_stitch::records::{
    Category, Diagnostic, Generation, Pc, RawPiece, Sink, WaveInfo, WavePiece,
};
use att_stitch::{InstructionSource, Line, Stitcher};

const INSTRUCTION_BYTES: u64 = 4;
const PROGRAM: [&str; 4] =
    ["s_mov_b32 s0, 0", "v_mov_b32 v0, s0", "s_load_b32 s1, s[2:3]", "s_endpgm"];

fn text(pc: Pc) -> Option<&'static str> {
    PROGRAM.get((pc.address / INSTRUCTION_BYTES) as usize).copied()
}

struct Source;

impl InstructionSource for Source {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        Line::from_text(text(pc)?, INSTRUCTION_BYTES, generation)
    }
}

struct Printer;

impl Sink for Printer {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        for instruction in piece.instructions() {
            let found = if instruction.is_placed() { text(instruction.pc) } else { None };
            println!("{:?}: {}", instruction.category, found.unwrap_or("(not placed)"));
        }
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        println!("{diagnostic}");
    }
}

fn main() {
    let mut info = WaveInfo::default();
    info.entry = Pc::new(1, 0);
    let mut wave = RawPiece::new(info);
    for (time, category) in (0..).zip([Category::Salu, Category::Valu, Category::Lds]) {
        wave.push_instruction(category, time, 1, 0);
    }
    Stitcher::new(Generation::Gfx12).stitch(wave, &mut Source, &mut Printer);
}
