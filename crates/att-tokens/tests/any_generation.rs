//! The lexers and the writer that serve every generation, on arbitrary streams.

mod support;

use att_tokens::{Generation, Lexer, Payload, PieceLexer, Token, WriteError, Writer, gfx9, rdna};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

const RESET: u64 = 0x2000;
const TIMESTAMP: u64 = 1;
const WAVE_END: u64 = 6;

fn gfx9_trace(tokens: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut trace = gfx9::Header::default().version(4).to_bytes().to_vec();
    for token in tokens {
        trace.extend(&token.to_le_bytes()[..gfx9::Kind::of(token).size()]);
    }
    trace
}

/// Random bytes seldom hold resets, or TIMESTAMPs with values near each other.
fn gfx9_token() -> impl Strategy<Value = u64> {
    prop_oneof![
        (0..256_u64).prop_map(|delta| RESET | delta << 4),
        (1_000_000..1_050_000_u64, 0..2_u64)
            .prop_map(|(value, delta)| TIMESTAMP | delta << 4 | value << 16),
        (0..256_u64).prop_map(|delta| delta << 4),
        any::<u64>().prop_filter("has its own case", |token| token % 16 != TIMESTAMP),
    ]
}

fn traces() -> impl Strategy<Value = Vec<u8>> {
    let rdna = (select(&Generation::ALL[1..]), vec(any::<u8>(), 0..300));
    let rdna = rdna.prop_map(|(generation, body)| {
        let writer = Writer::new(Vec::new(), rdna::Header::for_generation(generation)).unwrap();
        [writer.finish(), body].concat()
    });
    let gfx9 = (vec(gfx9_token(), 0..60), vec(any::<u8>(), 0..3));
    prop_oneof![rdna, gfx9.prop_map(|(tokens, tail)| [gfx9_trace(tokens), tail].concat())]
}

fn lex(trace: &[u8]) -> Vec<Token<Payload>> {
    Lexer::new(trace).unwrap().collect()
}

fn lex_in_pieces(trace: &[u8], size: usize) -> Vec<Token<Payload>> {
    let mut lexer = PieceLexer::new();
    let mut tokens = Vec::new();
    for piece in trace.chunks(size) {
        tokens.extend(lexer.push(piece).unwrap());
    }
    tokens.extend(lexer.finish().unwrap());
    tokens
}

fn timed(tokens: &[Token<Payload>]) -> Vec<(i64, Payload)> {
    tokens.iter().map(|token| (token.time, token.payload)).collect()
}

fn written_back(trace: &[u8], tokens: &[Token<Payload>]) -> Vec<(i64, Payload)> {
    let mut writer = Writer::new(Vec::new(), Lexer::new(trace).unwrap().header()).unwrap();
    for token in tokens {
        writer.write_at(token.time, token.payload).unwrap();
    }
    timed(&lex(&writer.finish()))
}

/// `read` must be `wanted`, with nothing between but what the writer says that it adds.
fn assert_keeps(wanted: &[(i64, Payload)], read: &[(i64, Payload)]) {
    let mut wanted = wanted.iter().peekable();
    for &(time, payload) in read {
        let is_same = |own: Payload| match own {
            Payload::Rdna(rdna::Payload::ValuInst(valu)) if own != payload => {
                payload == rdna::Inst::default().slot(valu.slot).op(10).into()
            }
            _ => own == payload,
        };
        if wanted.next_if(|&&(own_time, own)| own_time == time && is_same(own)).is_none() {
            let is_filler = matches!(payload.name(), "TIME" | "TIMESTAMP")
                || matches!(payload, Payload::Gfx9(gfx9::Payload::Misc(misc)) if misc.kind <= 1)
                || payload == rdna::Immediate::default().into();
            assert!(is_filler, "{payload:?} at {time}, while {:?} is due", wanted.peek());
        }
    }
    assert_eq!(wanted.next(), None);
}

proptest! {
    #![proptest_config(support::seeded(1024))]

    #[test]
    fn pieces_give_the_tokens_of_the_whole(trace in traces(), size in 1..40_usize) {
        prop_assert_eq!(lex_in_pieces(&trace, size), lex(&trace));
    }

    #[test]
    fn the_families_lexers_agree_but_for_the_header(trace in traces()) {
        let mut expected = Vec::new();
        if let Ok(lexer) = gfx9::Lexer::new(&trace) {
            expected.extend(lexer.map(|token| (token.time, token.payload.into())));
        }
        if let Ok(lexer) = rdna::Lexer::new(&trace) {
            expected.extend(lexer.skip(1).map(|token| (token.time, token.payload.into())));
        }
        prop_assert_eq!(timed(&lex(&trace)), expected);
    }

    #[test]
    fn all_tokens_are_written_back(trace in traces()) {
        let tokens = lex(&trace);
        let read = written_back(&trace, &tokens);
        if Generation::detect(&trace) == Ok(Generation::Gfx9) {
            // A first reset that has no TIMESTAMP gains one.
            assert_keeps(&timed(&tokens), &read);
        } else {
            prop_assert_eq!(read, timed(&tokens));
        }
    }

    #[test]
    fn a_filter_keeps_the_times_of_the_others(trace in traces(), choices in vec(any::<bool>(), 1..20)) {
        let mut tokens = lex(&trace);
        let mut choices = choices.into_iter().cycle();
        let mut is_kept = true;
        tokens.retain(|token| {
            if token.payload.name() != "EXTENSION" {
                is_kept = choices.next().unwrap();
            }
            is_kept
        });
        assert_keeps(&timed(&tokens), &written_back(&trace, &tokens));
    }
}

#[test]
fn resets_that_step_either_way_are_written_back_exactly() {
    let stamp = |value: u64| TIMESTAMP | value << 16;
    let trace = gfx9_trace([
        RESET | 0xff0,
        stamp(1_001_018),
        RESET,
        WAVE_END | 0x10,
        stamp(1_900_001),
        RESET | 0x10,
        stamp(1_000_500),
        WAVE_END,
    ]);
    let tokens = lex(&trace);
    let times: Vec<i64> = tokens.iter().map(|token| token.time).collect();
    assert_eq!(times, [1016, 1016, 899_996, 900_000, 900_000, 496, 496, 496]);
    assert_eq!(written_back(&trace, &tokens), timed(&tokens));
}

#[test]
fn a_timestamp_at_the_edge_of_the_look_ahead_is_treated_alike_everywhere() {
    let last_in_reach = gfx9::LOOK_AHEAD_BYTES / 2 - 2;
    for gap in [last_in_reach, last_in_reach + 1] {
        let start = [RESET | 0xff0, TIMESTAMP | 1 << 36, RESET];
        let filler = std::iter::repeat_n(WAVE_END, gap);
        let trace = gfx9_trace(start.into_iter().chain(filler).chain([TIMESTAMP | 1 << 37]));
        let tokens = lex(&trace);
        assert_eq!(tokens[2].time > 1016, gap == last_in_reach);
        assert!(lex_in_pieces(&trace, 1) == tokens);
        assert!(lex_in_pieces(&trace, trace.len()) == tokens);
        assert!(written_back(&trace, &tokens) == timed(&tokens));
    }
}

#[test]
fn what_cannot_be_written_is_refused() {
    let mut old = Writer::new(Vec::new(), gfx9::Header::default().version(4)).unwrap();
    assert_eq!(old.write_at(0, rdna::WaveEnd::default()), Err(WriteError::Payload));
    for time in [-4, 2, i64::MAX - 3] {
        assert_eq!(old.write_at(time, gfx9::WaveEnd::default()), Err(WriteError::Time));
    }
    let mut new = Writer::new(Vec::new(), rdna::Header::for_generation(Generation::Gfx12)).unwrap();
    new.write_at(100, rdna::WaveEnd::default()).unwrap();
    assert_eq!(new.write_at(99, rdna::WaveEnd::default()), Err(WriteError::Time));
    assert_eq!(new.write_at(100, rdna::Extension::default()), Err(WriteError::Context));
}
