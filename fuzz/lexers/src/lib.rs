//! What the lexers' fuzz targets do with their input. It panics on a finding.

use att_tokens::{Generation, Header, Lexer, Payload, PieceLexer, Token, Writer, gfx9, rdna};

/// `body` is what follows a header of `generation`.
pub fn lex(generation: Generation, body: &[u8]) {
    let header: Header = match generation {
        Generation::Gfx9 => gfx9::Header::default().version(4).into(),
        _ => rdna::Header::for_generation(generation).into(),
    };
    let mut trace = Writer::new(Vec::new(), header).unwrap().finish();
    trace.extend(body);
    let tokens: Vec<_> = Lexer::new(&trace).unwrap().collect();
    for pair in tokens.windows(2) {
        assert!(pair[0].bit_offset + u64::from(pair[0].bit_length) <= pair[1].bit_offset);
    }

    // The input's own last byte makes the choices.
    let choice = body.last().map_or(0, |&byte| usize::from(byte));
    assert!(lex_in_pieces(&trace, 1 + choice % 16) == tokens);
    assert_written_back(header, &tokens);
    let mut filtered = tokens;
    let mut is_kept = true;
    filtered.retain(|token| {
        if token.payload.name() != "EXTENSION" {
            is_kept = choice >> (token.bit_offset / 8 % 8) & 1 == 1;
        }
        is_kept
    });
    assert_written_back(header, &filtered);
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

/// Every token that the writer accepts is read back at its time, whatever it adds between them.
fn assert_written_back(header: Header, tokens: &[Token<Payload>]) {
    let mut writer = Writer::new(Vec::new(), header).unwrap();
    // A gap of years takes gfx11 more steps than the fuzzer has time for.
    let plausible = tokens.iter().take_while(|token| token.time < 1 << 44);
    let accepted: Vec<_> =
        plausible.filter(|token| writer.write_at(token.time, token.payload).is_ok()).collect();
    let trace = writer.finish();
    let mut read = Lexer::new(&trace).unwrap();
    for token in accepted {
        let is_same = |payload: Payload| {
            payload == token.payload
                || (token.payload.name(), payload.name()) == ("VALU_INST", "INST")
        };
        assert!(read.any(|own| own.time == token.time && is_same(own.payload)), "{token:?}");
    }
}
