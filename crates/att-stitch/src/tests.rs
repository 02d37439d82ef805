//! The stitcher on waves that no machine has made.

use att_records::{
    Category, Diagnostic, Generation, Instruction, Pc, RawPiece, Sink, WaveInfo, WavePiece,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{InstructionSource, Line, Stitcher};

/// Instructions of four bytes each, from address 0 on.
struct Program(Vec<&'static str>);

impl InstructionSource for Program {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        Line::from_text(self.0.get(pc.address as usize / 4)?, 4, generation)
    }
}

#[derive(Default)]
struct Kept {
    instructions: Vec<Instruction>,
    diagnostics: Vec<&'static str>,
    end: i64,
}

impl Sink for Kept {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.instructions.extend(piece.instructions());
        self.end = piece.info().end;
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        self.diagnostics.push(diagnostic.name());
    }
}

fn line(number: u64) -> Pc {
    Pc::new(1, 4 * number)
}

fn wave_at(entry: Pc) -> RawPiece {
    RawPiece::new(att_records::record!(WaveInfo { entry, complete: true }))
}

fn stitch(wave: RawPiece, program: &[&'static str], generation: Generation) -> Kept {
    let mut kept = Kept::default();
    Stitcher::new(generation).stitch(wave, &mut Program(program.to_vec()), &mut kept);
    kept
}

#[test]
fn an_anchor_places_what_follows_an_indirect_jump() {
    let mut wave = wave_at(line(0));
    wave.push_instruction(Category::Salu, 0, 1, 0);
    wave.push_anchor(line(2));
    wave.push_instruction(Category::Valu, 1, 1, 0);
    wave.push_instruction(Category::Lds, 2, 1, 0);
    let program = ["s_setpc_b64 s[0:1]", "v_nop", "v_nop", "s_delay_alu 0", "ds_nop"];
    let kept = stitch(wave, &program, Generation::Gfx11);
    let pcs = Vec::from_iter(kept.instructions.iter().map(|instruction| instruction.pc));
    assert_eq!(pcs, [0, 2, 4].map(line));
    assert!(kept.diagnostics.is_empty());
}

#[test]
fn a_wave_without_code_keeps_its_timings() {
    let mut wave = wave_at(line(9));
    wave.push_instruction(Category::Vmem, 70, 12, 8);
    let kept = stitch(wave.clone(), &[], Generation::Gfx9);
    assert!(kept.instructions.iter().copied().eq(wave.instructions()));
    assert_eq!(kept.diagnostics, ["missing_code"]);
}

#[test]
fn an_unfinished_wave_is_stitched_alike_wherever_it_is_cut() {
    let program =
        ["s_nop 0", "v_mfma_scale_f32", "v_mfma_scale_f32", "v_nop", "s_barrier", "v_nop"];
    let records = [
        (Category::Immediate, 0, 4),
        (Category::Valu, 8, 4),
        // It outlasts all that follow it.
        (Category::Valu, 20, 400),
        (Category::Valu, 24, 4),
        (Category::Message, 32, 4),
        (Category::Immediate, 36, 4),
        (Category::Valu, 40, 4),
    ];
    let stitch_in_two = |cut: usize| {
        let mut first = RawPiece::new(att_records::record!(WaveInfo { entry: line(0) }));
        records
            .iter()
            .for_each(|&(kind, time, cycles)| first.push_instruction(kind, time, cycles, 0));
        let mut second = first.clone();
        second.buffers.timings = first.buffers.timings.split_off(cut);
        second.buffers.anchors.clear();
        first.last = false;
        let mut stitcher = Stitcher::new(Generation::Gfx9);
        let mut kept = Kept::default();
        for piece in [first, second] {
            stitcher.stitch(piece, &mut Program(program.to_vec()), &mut kept);
        }
        assert_eq!(stitcher.counts(), (7, 7));
        kept
    };
    let whole = stitch_in_two(0);
    assert_eq!(whole.instructions[1].time, 4);
    assert_eq!(whole.instructions[1].duration, 12);
    for cut in 0..=records.len() {
        let kept = stitch_in_two(cut);
        assert_eq!(kept.instructions, whole.instructions, "cut at {cut}");
        assert_eq!(kept.end, 20 + 400 + 4, "cut at {cut}");
    }
}

const TEXTS: [&str; 11] = [
    "v_nop",
    "v_mov_b64 v[0:1], 0",
    "v_mfma_scale_f32",
    "s_load_b32 s0",
    "s_waitcnt 0",
    "s_barrier",
    "s_barrier_wait -1",
    "s_delay_alu 0",
    "s_cbranch_scc1 -3",
    "s_branch -1",
    "s_endpgm",
];

/// An instruction's category, time, duration and stall, and perhaps the line of an anchor before it.
type Step = (Category, i64, i32, u32, Option<u64>);

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let anchors = prop::option::weighted(0.2, 0..12u64);
    let step =
        (prop::sample::select(Category::ALL), any::<i64>(), any::<i32>(), any::<u32>(), anchors);
    prop::collection::vec(step, 0..40)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

    #[test]
    fn any_wave_keeps_its_instructions_in_any_code(
        steps in steps(),
        program in prop::collection::vec(prop::sample::select(&TEXTS), 0..10),
        generation in prop::sample::select(Generation::ALL),
        (begin, end, complete) in any::<(i64, i64, bool)>(),
    ) {
        let mut wave = RawPiece::new(att_records::record!(WaveInfo { entry: line(0), begin, end, complete }));
        for &(category, time, duration, stall, anchor) in &steps {
            match anchor {
                Some(0) => wave.push_anchor(Pc::NULL),
                Some(number) => wave.push_anchor(line(number)),
                None => {}
            }
            wave.push_instruction(category, time, duration, stall);
        }
        let kept = stitch(wave, &program, generation);
        prop_assert_eq!(kept.instructions.len(), steps.len());
    }
}
