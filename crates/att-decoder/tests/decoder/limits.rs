//! Inputs that try to make the decoder grow or crawl. Quadratic work would make these tests hang.

use att_decoder::tokens::{gfx9, rdna};
use att_decoder::{
    Decoder, DiagnosticKind, Generation, InstructionSource, Limit, Line, Pc, Records, limits,
};

use crate::rules::{gfx9_wave, op, rdna_wave};
use crate::{code, decode};

fn reached(records: &Records, limit: Limit) -> bool {
    records.diagnostics.iter().any(|found| found.kind == DiagnosticKind::LimitReached(limit))
}

#[test]
fn resets_without_a_timestamp() {
    let mut trace = gfx9_wave("end").finish();
    trace.extend([0x10, 0x20].repeat(1_000_000));
    assert_eq!(decode(&trace, &code("")).summary.unwrap().end_time, 4 + 4 * 500_000);
}

#[test]
fn a_loop_of_skipped_instructions() {
    let lines = format!("{}s_branch -20001", "s_delay_alu 0; ".repeat(20_000));
    let jumps: Vec<_> = (101..300_000).map(|time| (time, op(3))).collect();
    let trace = rdna_wave(rdna::Header::for_generation(Generation::Gfx11), &jumps);
    assert_eq!(
        decode(&trace, &code(&lines)).summary.unwrap().placed_instructions,
        jumps.len() as u64
    );
}

#[test]
fn code_that_is_skipped_without_end() {
    struct Endless(u64);
    impl InstructionSource for Endless {
        fn line(&mut self, _: Pc, generation: Generation) -> Option<Line> {
            Some(Line::new(att_decoder::LineClass::Skip, "s_delay_alu", self.0, generation))
        }
    }
    let trace =
        rdna_wave(rdna::Header::for_generation(Generation::Gfx12), &[(110, op(10)), (120, op(10))]);
    // The second size leads back to the start after two steps.
    for (size, is_capped) in [(4, true), (1 << 63, false)] {
        let mut records = Records::default();
        let summary = Decoder::new(Endless(size)).decode(&trace, &mut records).unwrap();
        assert_eq!((summary.instructions, reached(&records, Limit::Sites)), (2, is_capped));
    }
}

#[test]
fn issues_that_never_get_a_type() {
    let records = decode(&gfx9_wave(&format!("{}end", "i ".repeat(20_000))).finish(), &code(""));
    assert!(
        reached(&records, Limit::UntypedInstructions)
            && records.waves[0].instructions.len() == 20_000
    );
}

#[test]
fn launches_into_one_slot() {
    let launches: Vec<_> =
        (101..1100).map(|time| (time, rdna::WaveStart::default().into())).collect();
    let records =
        decode(&rdna_wave(rdna::Header::for_generation(Generation::Gfx11), &launches), &code(""));
    assert!(reached(&records, Limit::WavesPerSlot) && records.waves.len() == 1000);
    assert_eq!(records.diagnostics.len() as u64, limits::MAX_DIAGNOSTICS_PER_KIND + 1);
    assert!(records.summary.unwrap().omitted_diagnostics > 800);
}

#[test]
fn intervals_announced_between_all_samples() {
    let mut writer = gfx9_wave("end");
    let word = |word| gfx9::Reg::default().write(true).address(0xc342).data(word);
    writer.write(0, word(0x434f_5200)).unwrap();
    for _ in 0..50_000 {
        writer.write_at(writer.time() + 40, gfx9::Perf::default().counter0(1)).unwrap();
        writer.write(0, word(4 << 12 | 0x106)).unwrap();
    }
    let samples = decode(&writer.finish(), &code("")).counters;
    assert_eq!(samples.iter().filter(|sample| sample.values[0] == 1).count(), 50_000);
}
