//! The example, run on the sample.

use std::process::Command;

use att_query::decoder::{Capture, Records};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");

#[test]
fn it_finds_the_longest_stall_of_the_selected_kernel() {
    let mut records = Records::default();
    Capture::open(SAMPLE).unwrap().traces()[0].decode(&mut records).unwrap();
    let stalls = records.waves.iter().flat_map(|wave| &wave.instructions).map(|one| one.stall);
    let expected = format!("dispatch 1: gemm: {} cycles", stalls.max().unwrap());

    let run = |kernel| {
        Command::new(env!("CARGO_BIN_EXE_longest_stall")).args([SAMPLE, kernel]).output().unwrap()
    };
    assert!(String::from_utf8(run("gemm").stdout).unwrap().starts_with(&expected));
    let other = run("softmax");
    assert!(other.stdout.is_empty());
    assert!(String::from_utf8(other.stderr).unwrap().contains("nothing matches"));
}
