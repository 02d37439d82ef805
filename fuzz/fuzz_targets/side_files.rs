#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| att_fuzz::inputs::side_files(data));
