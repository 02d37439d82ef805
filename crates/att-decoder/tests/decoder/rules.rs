//! Single rules of wave building and stitching, each on a stream made for it.

use att_decoder::Category::{Immediate, Message, Salu, Valu, Vmem};
use att_decoder::WaveState::{Exec, Idle, Stall, Wait};
use att_decoder::tokens::{gfx9, rdna};
use att_decoder::{Category, DiagnosticKind, Distrust, Generation, Notice, Records, WaveState};

use crate::{code, decode};

pub(crate) fn op(op: u16) -> rdna::Payload {
    rdna::Inst::default().op(op).into()
}

/// One wave that is launched at address 0x100 at time 100. `tokens` follow.
pub(crate) fn rdna_wave(header: rdna::Header, tokens: &[(i64, rdna::Payload)]) -> Vec<u8> {
    let mut writer = rdna::Writer::new(Vec::new(), header).unwrap();
    writer.write(0, rdna::Reg::default().compute(true).address(0x0c).data(1)).unwrap();
    writer.write_at(100, rdna::WaveStart::default().count(32)).unwrap();
    tokens.iter().for_each(|&(time, payload)| writer.write_at(time, payload).unwrap());
    writer.finish()
}

/// The same with a token every ten cycles, and an end.
fn steady_wave(generation: Generation, tokens: &[rdna::Payload]) -> Vec<u8> {
    let tokens = tokens.iter().copied().chain([rdna::WaveEnd::default().into()]);
    rdna_wave(
        rdna::Header::for_generation(generation),
        &Vec::from_iter((110..).step_by(10).zip(tokens)),
    )
}

/// One gfx9 wave at address 0x100. `i` issues, `m` is an immediate, and a number gives a type.
pub(crate) fn gfx9_wave(script: &str) -> gfx9::Writer<Vec<u8>> {
    let mut writer = gfx9::Writer::new(Vec::new(), gfx9::Header::default().version(5)).unwrap();
    writer.write(0, gfx9::RegCs::default().me(1).address(0x0c).data(1)).unwrap();
    writer.write(0, gfx9::WaveStart::default().count(64)).unwrap();
    for word in script.split(' ') {
        match word {
            "i" => writer.write(4, gfx9::Issue::default().statuses(gfx9::Issue::INST)),
            "m" => writer.write(4, gfx9::Issue::default().statuses(gfx9::Issue::IMMEDIATE)),
            "end" => writer.write(4, gfx9::WaveEnd::default()),
            _ => writer.write(0, gfx9::Inst::default().op(word.parse().unwrap())),
        }
        .unwrap();
    }
    writer
}

fn timings(records: &Records) -> Vec<(Category, i64, i32, u32)> {
    records.waves[0]
        .instructions
        .iter()
        .map(|i| (i.category, i.time, i.duration, i.stall))
        .collect()
}

fn timeline(records: &Records) -> Vec<(WaveState, i32)> {
    records.waves[0].timeline.iter().map(|span| (span.state, span.duration)).collect()
}

fn addresses(records: &Records) -> Vec<u64> {
    records.waves[0].instructions.iter().map(|instruction| instruction.pc.address).collect()
}

fn untrusted(records: &Records) -> Vec<(std::ops::Range<u64>, Distrust)> {
    let stretch = |kind: &DiagnosticKind| match kind {
        DiagnosticKind::Untrusted { instructions, cause, .. } => {
            Some((instructions.clone(), *cause))
        }
        _ => None,
    };
    records.diagnostics.iter().filter_map(|found| stretch(&found.kind)).collect()
}

#[test]
fn stalls_and_waits_reach_back() {
    let ready = rdna::WaveReady::default().slots(1);
    let wait = rdna::ImmOne::default();
    let end = rdna::WaveEnd::default();
    let tokens =
        [(120, op(0)), (124, ready.into()), (130, op(34)), (170, wait.into()), (180, end.into())];
    let records =
        decode(&rdna_wave(rdna::Header::for_generation(Generation::Gfx12), &tokens), &code(""));
    assert_eq!(
        timings(&records),
        [(Salu, 120, 1, 0), (Vmem, 124, 8, 6), (Immediate, 132, 39, 38), (Message, 171, 9, 0)]
    );
    assert_eq!(
        timeline(&records),
        [(Idle, 20), (Exec, 4), (Stall, 6), (Exec, 2), (Wait, 39), (Exec, 9)]
    );
}

#[test]
fn a_gfx11_barrier_lasts_until_the_next_token() {
    let records = decode(&steady_wave(Generation::Gfx11, &[op(0), op(19), op(10)]), &code(""));
    assert_eq!(timings(&records)[1..3], [(Message, 111, 19, 9), (Valu, 130, 1, 0)]);
}

#[test]
fn a_gfx1250_replay_stalls_from_the_first_attempt() {
    let tokens = [op(0), op(33), rdna::ImmOne::default().into(), op(79), op(33), op(183), op(178)];
    let records = decode(&steady_wave(Generation::Gfx1250, &tokens), &code(""));
    assert_eq!(timings(&records)[1..3], [(Vmem, 119, 32, 31), (Valu, 169, 9, 0)]);
}

#[test]
fn a_silent_barrier_wait_is_made_up_and_a_traced_one_is_not() {
    let header = rdna::Header::for_generation(Generation::Gfx12).exclude_barrier_waits(true);
    let lines = code("s_barrier_signal -1; s_barrier_wait 0xffff; v_mov_b32 v2, 0; s_endpgm");
    let end = (150, rdna::WaveEnd::default().into());
    let silent = decode(&rdna_wave(header, &[(110, op(122)), (140, op(10)), end]), &lines);
    assert_eq!(timings(&silent)[1], (Immediate, 111, 29, 0));
    assert_eq!(timeline(&silent), [(Idle, 10), (Exec, 1), (Wait, 29), (Exec, 10)]);
    let traced =
        decode(&rdna_wave(header, &[(110, op(122)), (130, op(19)), (140, op(10)), end]), &lines);
    assert_eq!([addresses(&silent), addresses(&traced)], [[0x100, 0x104, 0x108, 0x10c]; 2]);
}

#[test]
fn a_call_into_missing_code_resumes_at_the_return() {
    let jump = |address: u64| rdna::NewPc::default().pc(address / 4).into();
    let tokens = [op(5), jump(0x9000), op(10), op(5), jump(0x104), op(10)];
    let records = decode(
        &steady_wave(Generation::Gfx11, &tokens),
        &code("s_swappc_b64; v_mov_b32; s_endpgm"),
    );
    assert_eq!(addresses(&records), [0x100, 0, 0, 0x104, 0x108]);
    assert!(
        matches!(records.diagnostics[0].kind, DiagnosticKind::MissingCode { pc, .. } if pc.address == 0x9000)
    );
}

#[test]
fn doubtful_stretches_are_named() {
    let lines = code("s_mov_b32; s_nop 0; v_mov_b32; s_load_b32; s_endpgm");
    let mismatch = decode(&steady_wave(Generation::Gfx10, &[op(0), op(10), op(10)]), &lines);
    assert_eq!(
        (addresses(&mismatch), untrusted(&mismatch)),
        (vec![0x100, 0x108, 0, 0], vec![(1..4, Distrust::Mismatch)])
    );
    assert!(matches!(
        mismatch.diagnostics[0].kind,
        DiagnosticKind::Mismatch { index: 1, category: Valu, .. }
    ));

    let loss = rdna::Misc::default().packet_loss(true).into();
    let lost = decode(&steady_wave(Generation::Gfx10, &[op(0), loss, op(10), op(1)]), &lines);
    assert_eq!(
        (untrusted(&lost), &lost.notices[..]),
        (vec![(1..4, Distrust::PacketLoss)], &[Notice::DataLost][..])
    );

    let jumped = decode(
        &steady_wave(Generation::Gfx10, &[op(5), op(10)]),
        &code("s_setpc_b64; v_mov_b32; s_endpgm"),
    );
    assert_eq!(untrusted(&jumped), [(1..3, Distrust::LostJump)]);
}

#[test]
fn a_branch_out_of_the_code_stops_only_its_wave() {
    let records =
        decode(&steady_wave(Generation::Gfx11, &[op(3), op(10)]), &code("s_branch 100; v_mov_b32"));
    assert_eq!(addresses(&records), [0x100, 0, 0]);
}

#[test]
fn tokens_after_a_run_of_zeros_count() {
    let mut trace = steady_wave(Generation::Gfx11, &[op(10)]);
    trace.splice(8..8, [0; 40]);
    assert_eq!(timings(&decode(&trace, &code("")))[0], (Valu, 110, 1, 0));
}

#[test]
fn gfx9_swaps_neighbours_and_counts_a_barrier_twice() {
    let lines =
        code("s_memtime; ds_read_b32 v0, v1; v_mov_b32 v2, 0; s_memtime; s_barrier; s_endpgm");
    let records = decode(&gfx9_wave("i 0 i 5 i 6 i 0 i 15 m i 15 end").finish(), &lines);
    assert_eq!(addresses(&records), [0x100, 0x104, 0x108, 0x10c, 0x110, 0x110, 0x114]);
    assert_eq!(timings(&records)[1].0, Category::Lds);
}

#[test]
fn a_gfx9_replay_leaves_later_issues_in_order() {
    let records = decode(&gfx9_wave("i 2 i 1 i i 21 5 end").finish(), &code(""));
    let categories: Vec<Category> = timings(&records).iter().map(|timing| timing.0).collect();
    assert_eq!((categories, timings(&records)[0].2), (vec![Vmem, Salu, Valu], 16));
}

#[test]
fn an_impossible_gfx9_slot_is_passed_over() {
    let mut writer = gfx9_wave("i 5");
    writer.write(0, gfx9::Inst::default().slot(12)).unwrap();
    writer.write(4, gfx9::WaveEnd::default()).unwrap();
    let records = decode(&writer.finish(), &code("v_mov_b32"));
    assert_eq!(
        (&records.diagnostics[0].kind, records.diagnostics[0].byte_offset),
        (&DiagnosticKind::InvalidToken, 24)
    );
    assert!(records.waves[0].info.complete);
}

#[test]
fn a_load_event_has_the_whole_id() {
    let mut writer = gfx9_wave("end");
    for word in [0x434f_5200, 0x504, 7, 0x604, 9, 4, 0] {
        writer.write(0, gfx9::Reg::default().write(true).address(0xc342).data(word)).unwrap();
    }
    assert_eq!(decode(&writer.finish(), &code("")).events[0].payload, 9 << 32 | 7);
}
