//! Selection, and the commands other than `check`.

use std::fs;

use att_decoder::Generation;
use serde_json::json;

use crate::{ELF, ELF_NAME, Sandbox, TRACE, TRACE_NAME, column, three_dispatches};

#[test]
fn dispatches_are_selected_by_number_position_and_kernel() {
    let simulation = three_dispatches(Generation::Gfx12);
    let trace = simulation.run().0;
    let listing = simulation.listing();
    let names = ["a/1_1_shader_engine_0_9.att", "a/1_1_shader_engine_1_9.att", "b/se0.att"];
    let sandbox = Sandbox::with(&[
        (names[0], &trace),
        (names[1], &trace),
        (names[2], &trace),
        ("isa.tsv", listing.as_bytes()),
    ]);
    for (selection, labels, waves) in [
        ("a", json!(["9.1", "9.2", "9.3"]), json!([8, 16, 24])),
        ("a --dispatch 9 --se 1", json!(["9.1", "9.2", "9.3"]), json!([4, 8, 12])),
        ("a --dispatch 9.2,3", json!(["9.2", "9.3"]), json!([16, 24])),
        ("b --dispatch 2", json!(["2"]), json!([8])),
        ("b --kernel 0x3000", json!(["3"]), json!([12])),
    ] {
        let found = &sandbox.run(&format!("stats --format json --isa isa.tsv {selection}")).json()
            ["dispatches"];
        assert_eq!(
            (column(found, "dispatch"), column(found, "waves")),
            (labels, waves),
            "{selection}"
        );
    }
    for selection in ["--dispatch 4", "--se 5", "--kernel none"] {
        sandbox.run(&format!("stats . --isa isa.tsv {selection}")).fails(1, "nothing matches");
    }
}

#[test]
fn jobs_change_nothing() {
    let names: Vec<String> =
        (0..40).map(|n| format!("7_1_shader_engine_{}_{}.att", n % 4, n / 4)).collect();
    let mut files: Vec<(&str, &[u8])> =
        (1..).zip(&names).map(|(n, name)| (&**name, &TRACE[..n * 1500])).collect();
    files.push((ELF_NAME, ELF));
    let sandbox = Sandbox::with(&files);
    for command in ["stats --format json", "check", "scan"] {
        let [one, three] = [1, 3].map(|jobs| sandbox.run(&format!("{command} . --jobs {jobs}")));
        assert!(
            one.out.len() > 1000
                && (one.status, one.out, one.err) == (three.status, three.out, three.err)
        );
    }
}

#[test]
fn the_csv_lists_whole_functions_and_keeps_names_text() {
    let mut elf = ELF.to_vec();
    for start in (0..ELF.len()).filter(|&start| ELF[start..].starts_with(b"gemm\0")) {
        elf[start..start + 4].copy_from_slice(b"\x1b[\"\n");
    }
    let sandbox = Sandbox::with(&[(TRACE_NAME, TRACE), (ELF_NAME, &elf)]);
    let csv = sandbox.run("stats . --format csv").out;
    let rows: Vec<&str> = csv.lines().collect();
    assert_eq!(
        rows[0],
        r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source""#
    );
    assert!(rows[1].ends_with(",\"; \u{fffd}[\"\"\u{fffd}\",0,0,0,0,\"\""), "{}", rows[1]);
    assert!(csv.contains(" -> ") && csv.contains("samples/gemm.cpp:"));
    assert!(
        ["stats .", "check .", "scan ."]
            .iter()
            .all(|command| !sandbox.run(command).out.contains('\x1b'))
    );
}

#[test]
fn dump_and_tokens() {
    let sandbox = Sandbox::sample();
    let dump = sandbox.run("dump .").out;
    assert!(dump.starts_with("trace ./7_1_shader_engine_0_1.att\ngfxip 9\n"));
    let count =
        |text: &str, start: &str| text.lines().filter(|line| line.starts_with(start)).count();
    let lines = sandbox.run("dump . --format json").out;
    assert!(lines.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()));
    assert_eq!(
        (count(&dump, "wave "), count(&dump, "inst ")),
        (24, count(&lines, r#"{"type":"instruction""#))
    );
    let tokens = sandbox.pipe(TRACE, "tokens -").out;
    assert!(tokens.lines().nth(1).unwrap().starts_with("64 0 REG pipe=0 me=1 "));
    assert_eq!(tokens.matches("WAVE_END").count(), 96);
}

#[test]
fn a_cut_is_a_capture_of_its_own() {
    let sandbox = Sandbox::simulated(&three_dispatches(Generation::Gfx11));
    let scan = sandbox.run("scan . --format json").json();
    assert_eq!(column(&scan["dispatches"], "address"), json!([0x1000, 0x2000, 0x3000]));
    let waves = |input: &str| {
        column(
            &sandbox.run(&format!("stats {input} --isa isa.tsv --format json")).json()["dispatches"],
            "waves",
        )
    };
    assert_eq!(sandbox.run("cut se0.att --dispatch 1,3 --output two").status, 0);
    assert_eq!(waves("two"), json!([4, 12]));
    sandbox.run("cut se0.att --dispatch 1,3 --output one.att").fails(2, "makes 2 traces");
    let offset = &scan["dispatches"][2]["byte_offset"];
    assert_eq!(sandbox.run(&format!("cut se0.att --bytes {offset}.. --output one.att")).status, 0);
    assert_eq!(waves("one.att"), json!([12]));

    sandbox.run("cut se0.att --dispatch 2 --output one.att").fails(2, "--force");
    sandbox.run("cut se0.att --dispatch 7 --output none").fails(1, "nothing matches");
    assert_eq!(sandbox.run("cut se0.att --dispatch 2 --output one.att --force").status, 0);
    assert_eq!((waves("one.att"), fs::read_dir(sandbox.path()).unwrap().count()), (json!([8]), 5));
}

#[test]
fn a_cut_takes_the_code_objects_that_it_needs() {
    let sandbox = Sandbox::with(&[
        (TRACE_NAME, TRACE),
        (ELF_NAME, ELF),
        ("7_gfx942_code_object_id_2.out", ELF),
    ]);
    let clean = sandbox.run("stats . --format csv").out;
    assert_eq!(sandbox.run("cut . --kernel gemm --output cut").out.lines().count(), 3);
    assert_eq!(sandbox.run("stats cut --format csv").out, clean);
}
