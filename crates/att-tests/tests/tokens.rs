//! The public lexers and writer, on every trace of the corpus.

use att_decoder::tokens::{Lexer, Payload, PieceLexer, Token, Writer};

/// The name and the bytes of each trace.
fn traces() -> impl Iterator<Item = (String, Vec<u8>)> {
    let traces = att_tests::cases().into_iter().flat_map(|case| case.traces());
    traces.map(|trace| {
        let mut bytes = Vec::new();
        trace.read_with(|stream| Ok(stream.read_to_end(&mut bytes)?)).unwrap();
        (trace.path().display().to_string(), bytes)
    })
}

fn timed(token: Token<Payload>) -> (i64, Payload) {
    (token.time, token.payload)
}

fn write_back(lexer: &Lexer<'_>, is_kept: impl Fn(&Token<Payload>) -> bool) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), lexer.header()).unwrap();
    for token in lexer.clone().filter(is_kept) {
        writer.write_at(token.time, token.payload).unwrap();
    }
    writer.finish()
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn pieces_of_any_size_lex_alike() {
    for (name, bytes) in traces() {
        for size in [1, 7, 4099, 1 << 20] {
            let mut whole = Lexer::new(&bytes).unwrap();
            let mut lexer = PieceLexer::new();
            for piece in bytes.chunks(size) {
                for token in lexer.push(piece).unwrap() {
                    assert_eq!(Some(token), whole.next(), "{name} in pieces of {size}");
                }
            }
            assert!(lexer.finish().unwrap().eq(whole), "{name} in pieces of {size}");
        }
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn every_trace_is_written_back_with_the_same_tokens_and_times() {
    let mut changed = Vec::new();
    for (name, bytes) in traces() {
        let lexer = Lexer::new(&bytes).unwrap();
        let written = write_back(&lexer, |_| true);
        let again = Lexer::new(&written).unwrap();
        if again.header() != lexer.header() || !again.map(timed).eq(lexer.map(timed)) {
            changed.push(name);
        }
    }
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn waves_keep_their_times_without_any_other_token() {
    let is_kept = |token: &Token<Payload>| token.payload.name().starts_with("WAVE_");
    for (name, bytes) in traces() {
        let lexer = Lexer::new(&bytes).unwrap();
        let written = write_back(&lexer, is_kept);
        let again = Lexer::new(&written).unwrap().filter(is_kept);
        assert!(again.map(timed).eq(lexer.filter(is_kept).map(timed)), "{name}");
    }
}
