#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| att_fuzz::traces::live(data));
