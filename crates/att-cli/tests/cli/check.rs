//! Each verdict of `att check`.

use att_decoder::Generation;
use att_decoder::tokens::gfx9;
use serde_json::{Value, json};

use crate::{ELF, ELF_NAME, Sandbox, TRACE, TRACE_NAME, column, three_dispatches};

/// The first finding of this kind, which must fail the check and be in the text with its remedy.
#[track_caller]
fn finding(sandbox: &Sandbox, arguments: &str, kind: &str) -> Value {
    let text = sandbox.run(&format!("check {arguments}"));
    let json = sandbox.run(&format!("check {arguments} --format json"));
    let report = json.json();
    let verdicts =
        ["dispatches", "files"].into_iter().flat_map(|key| report[key].as_array().unwrap());
    let found = verdicts
        .flat_map(|verdict| verdict["findings"].as_array().unwrap())
        .find(|found| found["kind"] == kind);
    let found = found.unwrap_or_else(|| panic!("{report:#}")).clone();
    assert_eq!((text.status, json.status, &report["ok"]), (1, 1, &json!(false)));
    assert!(
        ["message", "remedy"].iter().all(|key| text.out.contains(found[key].as_str().unwrap())),
        "{text:?}"
    );
    found
}

fn with_trace(trace: &[u8]) -> Sandbox {
    Sandbox::with(&[(TRACE_NAME, trace), (ELF_NAME, ELF)])
}

pub(crate) fn tracing_cu_9() -> Vec<u8> {
    let lexer = gfx9::Lexer::new(TRACE).unwrap();
    let mut writer = gfx9::Writer::new(Vec::new(), lexer.header().cu(9)).unwrap();
    for token in lexer.filter(|token| !matches!(token.payload.name(), "INST" | "ISSUE")) {
        writer.write_at(token.time, token.payload).unwrap();
    }
    writer.finish()
}

#[test]
fn an_ordinary_capture_has_idle_engines_and_ends_mid_token() {
    let cut_in_token = [TRACE, &[1, 0, 0]].concat();
    let sandbox = Sandbox::with(&[
        (TRACE_NAME, &cut_in_token),
        ("7_1_shader_engine_1_1.att", &tracing_cu_9()),
        (ELF_NAME, ELF),
    ]);
    let ran = sandbox.run("check . --format json");
    assert_eq!((ran.status, column(&ran.json()["files"], "verdict")), (0, json!(["ok", "empty"])));
    assert_eq!(column(&ran.json()["dispatches"], "placed_share"), json!([1.0]));
}

#[test]
fn a_buffer_of_zeros() {
    for trace in [vec![0; 4096], [&TRACE[..8], &[0; 4096]].concat()] {
        assert_eq!(finding(&with_trace(&trace), ".", "all_zero")["severity"], "damage");
    }
}

#[test]
fn no_wave_on_the_traced_unit() {
    let found = finding(&with_trace(&tracing_cu_9()), ".", "no_traced_waves");
    assert_eq!((&found["traced_cu"], &found["active_cus"]), (&json!(9), &json!([0, 1, 2, 3])));
    assert!(found["remedy"].as_str().unwrap().contains("--att-target-cu"));
}

#[test]
fn a_full_buffer() {
    let found = finding(&with_trace(&TRACE[..20_000]), ".", "unfinished_waves");
    let last = gfx9::Lexer::new(&TRACE[..20_000]).unwrap().last().unwrap();
    assert_eq!(
        (&found["unfinished_waves"], &found["time_cycles"]),
        (&json!(12), &json!(last.time))
    );
}

#[test]
fn lost_packets() {
    let token = gfx9::Lexer::new(TRACE).unwrap().nth(3000).unwrap();
    let (before, after) =
        TRACE.split_at((token.bit_offset as usize + usize::from(token.bit_length)) / 8);
    let found = finding(&with_trace(&[before, &[0, 0x40], after].concat()), ".", "packet_loss");
    assert_eq!(
        (&found["time_cycles"], &found["byte_offset"]),
        (&json!(token.time), &json!(before.len()))
    );
}

#[test]
fn a_missing_code_object_still_gives_timings() {
    let sandbox = Sandbox::with(&[(TRACE_NAME, TRACE)]);
    assert_eq!(finding(&sandbox, ".", "missing_code")["code_object"], 1);
    let stats = sandbox.run("stats .");
    stats.fails(0, "code object 1 is missing");
    assert!(stats.out.contains("(unplaced valu)"));
}

#[test]
fn code_that_does_not_match() {
    let simulation = three_dispatches(Generation::Gfx11);
    let listing =
        simulation.listing().replace("2004\t4\tv_lshlrev_b32 v1, 3, v0", "2004\t4\ts_load_b32 s9");
    let sandbox =
        Sandbox::with(&[("se0.att", &simulation.run().0), ("isa.tsv", listing.as_bytes())]);
    let found = finding(&sandbox, ". --isa isa.tsv", "mismatch");
    let facts = ["index", "address", "instruction", "token"].map(|key| found[key].clone());
    assert_eq!(json!(facts), json!([1, 0x2004, "s_load_b32 s9", "valu"]));
    let report = sandbox.run("check . --isa isa.tsv --format json").json();
    assert_eq!(column(&report["dispatches"], "verdict"), json!(["ok", "damaged", "ok"]));
}
