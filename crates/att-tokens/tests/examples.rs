//! Short streams whose tokens are known.

use att_tokens::{Generation, HeaderError, WriteError, gfx9, rdna};

/// A gfx9 trace of tokens given as numbers.
fn gfx9_trace(tokens: &[u64]) -> Vec<u8> {
    let mut trace = gfx9::Header::default().version(4).to_bytes().to_vec();
    for &token in tokens {
        trace.extend(&token.to_le_bytes()[..gfx9::Kind::of(token).size()]);
    }
    trace
}

fn gfx9_times(trace: &[u8]) -> Vec<i64> {
    gfx9::Lexer::new(trace).unwrap().map(|token| token.time).collect()
}

#[test]
fn a_reset_takes_its_time_from_a_later_timestamp() {
    let trace = gfx9_trace(&[
        0x2ff0,
        0x6000,
        0x35a2_a2ef_3cd8_0001,
        0x10,
        0x10,
        0x2ff0,
        0x7_fe85,
        0x35a2_a2ef_43fa_0011,
    ]);
    assert_eq!(gfx9_times(&trace), [1016, 1016, 1016, 1020, 1024, 2840, 2840, 2840]);
}

#[test]
fn a_reset_uses_up_a_second_reset() {
    assert_eq!(gfx9_times(&gfx9_trace(&[0x2010, 0x2ff0, 0x5000_0011])), [4, 4, 8]);
}

#[test]
fn a_reset_does_not_see_past_the_look_ahead() {
    let with_gap = |gap: usize| {
        let tokens = [vec![0x2ff0], vec![0; gap], vec![0x5000_0001]].concat();
        gfx9_times(&gfx9_trace(&tokens))[0]
    };
    assert_eq!(with_gap(gfx9::LOOK_AHEAD_BYTES / 2 - 2), 1016);
    assert_eq!(with_gap(gfx9::LOOK_AHEAD_BYTES / 2 - 1), 1020);
}

#[test]
fn a_cut_token_is_left_unread() {
    let trace = gfx9_trace(&[0x10, 0x7_fe85]);
    let mut lexer = gfx9::Lexer::new(&trace[..15]).unwrap();
    assert_eq!(lexer.by_ref().count(), 1);
    assert_eq!(lexer.bit_offset(), 80);
}

#[test]
fn the_start_of_a_gfx1200_trace() {
    let words: [u64; 3] = [0x0913_1008_6870_0211, 0x40_8001, 0x1_001e_8209];
    let trace = words.map(u64::to_le_bytes).concat();
    let tokens: Vec<_> = rdna::Lexer::new(&trace).unwrap().collect();
    let header = rdna::Header::parse(&trace).unwrap();
    assert_eq!((header.version, header.double_derate, header.exclude_barrier_waits), (4, 4, true));
    let write = rdna::Reg::default().me(1).compute(true).address(0x1e).data(1);
    assert_eq!(
        (tokens[2].bit_offset, tokens[2].time, tokens[2].payload),
        (128, 1032, write.into())
    );
    assert_eq!(tokens[1].payload.fields(Generation::Gfx12).last(), Some(("value", 1032)));
}

#[test]
fn odd_bytes_extend_a_gfx12_wave_start() {
    let header = rdna::Header::for_generation(Generation::Gfx12);
    let mut writer = rdna::Writer::new(Vec::new(), header).unwrap();
    writer.write(0, rdna::WaveStartExt::default()).unwrap();
    writer.write(0, rdna::Nop::default()).unwrap();
    assert_eq!(writer.write(0, rdna::ValuInst::default()), Err(WriteError::Context));
    writer.write(0, rdna::Extension::default().data(4)).unwrap();
    writer.write(1, rdna::Inst::default()).unwrap();
    writer.write(0, rdna::ValuInst::default()).unwrap();
    let trace = writer.finish();
    let names: Vec<_> = rdna::Lexer::new(&trace).unwrap().map(|t| t.payload.name()).collect();
    assert_eq!(names, ["HEADER", "WAVE_START_EXT", "EXTENSION", "INST", "VALU_INST"]);
}

#[test]
fn a_gfx1250_valu_token_names_a_recent_slot() {
    let header = rdna::Header::for_generation(Generation::Gfx1250);
    let mut writer = rdna::Writer::new(Vec::new(), header).unwrap();
    assert_eq!(writer.write(1, rdna::ValuInst::default().slot(7)), Err(WriteError::Context));
    for slot in [7, 2] {
        writer.write(0, rdna::Inst::default().slot(slot).op(10)).unwrap();
    }
    writer.write(3, rdna::ValuInst::default().slot(7)).unwrap();
    let trace = writer.finish();
    assert_eq!(trace.last(), Some(&0x63));
    let last = rdna::Lexer::new(&trace).unwrap().last().unwrap();
    assert_eq!((last.time, last.payload), (3, rdna::ValuInst::default().slot(7).into()));
}

#[test]
fn other_files_are_no_traces() {
    assert_eq!(Generation::detect(b"short"), Err(HeaderError::TooShort));
    for start in [&[0; 8], b"has text", b"\x7fELF\x02\x01\x01\x40"] {
        assert_eq!(Generation::detect(start), Err(HeaderError::Unrecognized));
    }
    let gfx9 = gfx9_trace(&[]);
    assert_eq!(rdna::Lexer::new(&gfx9).err(), Some(HeaderError::OtherGeneration(Generation::Gfx9)));
}
