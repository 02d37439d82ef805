#![no_main]

use att_tokens::Generation;

libfuzzer_sys::fuzz_target!(|data: &[u8]| att_fuzz_lexers::lex(Generation::Gfx11, data));
