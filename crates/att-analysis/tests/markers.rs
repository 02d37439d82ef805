//! Markers, from made-up records.

use att_analysis::markers::{FunctionMap, MAX_DEPTH, Markers};
use att_decoder::{Code, CodeObject, Occupancy, Pc, ShaderData, Sink, StreamSummary};
use att_records::record;

const ELF: &[u8] = include_bytes!("../../../samples/gemm/1_gfx942_code_object_id_1.out");

/// `starts` has the times at which waves take one slot. Each ends just before the next, and the last never.
fn markers(map: &str, starts: &[i64], words: &[(i64, u32)]) -> Vec<String> {
    let mut code = Code::new();
    let mut found = Vec::new();
    code.load(
        1,
        CodeObject::parse(
            att_sim::containers::with_section(ELF, ".sqtt_funcmap", map.as_bytes()).into(),
        )
        .unwrap(),
    );
    let mut sink = Markers::new(code, |one| {
        found.push(format!(
            "{} {}-{} {}",
            one.scope.name.label(),
            one.scope.begin,
            one.end,
            one.ending.name()
        ))
    });
    let edge = |time, is_start| record!(Occupancy { time, is_start, pc: Pc::new(1, 0x1600) });
    sink.occupancy(&Vec::from_iter(
        starts.iter().flat_map(|&time| [edge(time - 1, false), edge(time, true)]).skip(1),
    ));
    sink.shader_data(&Vec::from_iter(
        words.iter().map(|&(time, word)| record!(ShaderData { time, value: word.into() })),
    ));
    sink.end(&record!(StreamSummary { end_time: 9999 }));
    found
}

#[test]
fn a_stack_ends_with_its_wave() {
    assert_eq!(
        markers("U:1:a\nU:2:b", &[0, 100], &[(10, 6), (20, 0), (30, 11), (110, 1), (120, 6)]),
        ["a 10-30 closed", "b 30-99 unclosed", "marker 0 110-110 unopened", "a 120-9999 cut"]
    );
}

#[test]
fn scopes_past_the_cap_keep_the_others_paired() {
    let words =
        Vec::from_iter((0..).zip([6, 1].into_iter().flat_map(|word| [word; MAX_DEPTH + 2])));
    let found = markers("U:1:a", &[0], &words);
    assert_eq!(
        (found.len(), &*found[1], &*found[MAX_DEPTH + 1]),
        (MAX_DEPTH + 2, "a 257-257 too_deep", "a 0-515 closed")
    );
}

#[test]
fn a_packed_clock_is_taken_out_and_applied() {
    let packed = |clock: u32, word: u32| clock >> 4 << 20 | word;
    // The records lag by 10, 10 and 210 cycles.
    let words = [(1610, packed(1600, 6)), (3210, packed(3200, 7)), (5010, packed(4800, 1))];
    assert_eq!(
        markers("U:1:a\nM:shader_clock_bits=12;shader_clock_shift=4", &[0], &words),
        ["a 1610-3210 closed", "a 3210-4825 closed"]
    );
}

#[test]
fn bad_rows_are_warned_of_and_skipped() {
    let map = FunctionMap::parse(b"R:1:x=y;extra_payload_count=2\0P:1:old\nP:1:a::b@f:1@2 \r\n\n P:2:c\nP:+3:d\nU:4:@f\nW:64\nM:shader_clock_bits=30;shader_clock_shift=0");
    let [name] = Vec::from_iter(map.names())[..] else { panic!("{map:?}") };
    assert_eq!((&*name.name, &*name.location, name.payload_words), ("a::b", "f:1@2", 2));
    assert_eq!((map.wave_size(), map.packed_clock(), map.warnings().len()), (Some(64), None, 5));
}
