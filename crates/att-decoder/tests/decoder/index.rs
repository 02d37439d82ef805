//! An index gives what a whole decode has for the same times or the same wave.

use std::io::{self, Cursor};
use std::ops::Range;

use att_decoder::{
    Cancellation, Code, ErrorKind, Generation, Index, Instruction, NoCode, Records, Sink, Threads,
    Wave, WavePiece, WaveState,
};
use att_sim::{Launch, Simulation, kernels};

use crate::soup::Soup;
use crate::{code, normal};

/// It checks that each wave's pieces are in order, and notes where the first begins.
#[derive(Default)]
struct Window {
    records: Records,
    first_indices: std::collections::HashMap<u64, u64>,
}

impl Sink for Window {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        let id = piece.info().id;
        assert_eq!(piece.is_first(), !self.first_indices.contains_key(&id));
        let first = self.first_indices.entry(id).or_insert(u64::MAX);
        if piece.instructions().len() > 0 {
            *first = piece.first_index().min(*first);
        }
        self.records.wave(piece);
    }

    fn occupancy(&mut self, batch: &[att_decoder::Occupancy]) {
        self.records.occupancy(batch);
    }

    fn dispatch(&mut self, dispatch: &att_decoder::Dispatch) {
        self.records.dispatch(dispatch);
    }

    fn other_simd(&mut self, batch: &[att_decoder::OtherSimd]) {
        self.records.other_simd(batch);
    }
}

fn overlaps(begin: i64, end: i64, times: &Range<i64>) -> bool {
    begin < times.end && end.max(begin + 1) > times.start
}

fn instructions_in(wave: &Wave, times: &Range<i64>) -> Vec<Instruction> {
    let all = wave.instructions.iter().copied();
    all.filter(|instruction| overlaps(instruction.time, instruction.end(), times)).collect()
}

/// Each with the time at which it begins.
fn spans_in(wave: &Wave, times: &Range<i64>) -> Vec<(i64, WaveState, i32)> {
    let mut end = wave.info.begin;
    let mut spans = Vec::new();
    for span in &wave.timeline {
        let begin = end;
        end += i64::from(span.duration);
        if overlaps(begin, end, times) && span.state != WaveState::Empty {
            spans.push((begin, span.state, span.duration));
        }
    }
    spans
}

fn check_window(index: &Index, trace: &[u8], all: &Records, times: Range<i64>) {
    let mut window = Window::default();
    index.window(Cursor::new(trace), times.clone(), &mut window).unwrap();
    let Window { records, first_indices } = window;
    assert_eq!(records.waves.len(), first_indices.len(), "every wave has a last piece");
    for wave in &all.waves {
        let empty = Wave::default();
        let shown =
            records.waves.iter().find(|shown| shown.info.id == wave.info.id).unwrap_or(&empty);
        assert!(instructions_in(shown, &times) == instructions_in(wave, &times), "{times:?}");
        assert!(spans_in(shown, &times) == spans_in(wave, &times), "{times:?}");
        if let Some(first) = shown.instructions.first() {
            assert_eq!(*first, wave.instructions[first_indices[&wave.info.id] as usize]);
        }
    }
    let dispatches = all.dispatches.iter().filter(|record| times.contains(&record.time));
    let occupancy = all.occupancy.iter().filter(|record| times.contains(&record.time));
    let other_simd = all.other_simd.iter().filter(|record| times.contains(&record.time));
    assert!(dispatches.eq(&records.dispatches) && occupancy.eq(&records.occupancy));
    assert!(other_simd.eq(&records.other_simd));
}

/// Returns the index, after checking windows and waves all over the trace.
fn check(trace: &[u8], code: &Code, threads: Threads) -> Index {
    let mut all = Records::default();
    let index = Index::build(trace, code.clone(), threads, &mut all).unwrap();
    assert_eq!(Some(*index.summary()), all.summary);
    assert!(index.size() < trace.len() / 50, "{} of {}", index.size(), trace.len());
    let end = index.summary().end_time;
    for tenth in 0..=10 {
        check_window(&index, trace, &all, end / 10 * tenth - 500..end / 10 * tenth + 1500);
    }
    check_window(&index, trace, &all, end / 3..end / 2);
    for wave in all.waves.iter().step_by(all.waves.len().div_ceil(5)) {
        let mut records = Records::default();
        index.wave(Cursor::new(trace), wave.info.id, &mut records).unwrap();
        assert!(records.waves == [wave.clone()] && records.occupancy.is_empty());
    }
    index
}

fn long_simulation(generation: Generation) -> Simulation {
    let launch = |entry, waves, trips| Launch {
        waves,
        trips,
        resident: 4,
        ..Launch::of(kernels::tiled_product(entry, generation))
    };
    Simulation::new(generation, [launch(0x100, 4, 4000), launch(0x1100, 1500, 4)])
}

#[test]
fn windows_and_waves_of_simulations() {
    for (&generation, threads) in Generation::ALL.iter().zip(1..) {
        let simulation = long_simulation(generation);
        let trace = simulation.run().0;
        let index = check(&trace, &simulation.code(), Threads::Count(threads));
        let end = index.summary().end_time;
        let decoded = index.window_bytes(end - 1000..end);
        assert!(decoded < trace.len() as u64 * 2 / 3, "{generation}: {decoded} of {}", trace.len());
    }
}

#[test]
fn windows_and_waves_of_odd_streams() {
    let code = code(&"v_nop; s_nop 0; s_cbranch_scc1 -3; ".repeat(9));
    for (&generation, seed) in Generation::ALL.iter().zip(1..) {
        // Waves without a code object hold back their records in the first four megabytes.
        let tokens = if generation == Generation::Gfx9 { 900_000 } else { 500_000 };
        let soup = Soup { generation, seed, tokens, slots: 3, rarity: 20_000 };
        check(&soup.trace(), &code, Threads::Count(2));
    }
}

#[test]
fn the_first_pass_has_the_waves_of_a_plain_decode() {
    let simulation = long_simulation(Generation::Gfx9);
    let trace = simulation.run().0;
    let mut records = Records::default();
    Index::build(&trace[..], simulation.code(), Threads::One, &mut records).unwrap();
    assert!(normal(records) == crate::decode(&trace, &simulation.code()));
}

#[test]
fn threads_share_an_index() {
    let trace = long_simulation(Generation::Gfx12).run().0;
    let mut all = Records::default();
    let index = Index::build(&trace[..], NoCode, Threads::One, &mut all).unwrap();
    let step = index.summary().end_time / 4;
    let check_from = |start| check_window(&index, &trace, &all, start..start + 5000);
    std::thread::scope(|scope| {
        for quarter in 0..4 {
            scope.spawn(move || check_from(quarter * step));
        }
    });
}

#[test]
fn a_query_can_be_cancelled_and_notices_a_shorter_stream() {
    let trace = long_simulation(Generation::Gfx11).run().0;
    let index = Index::build(&trace[..], NoCode, Threads::One, &mut Records::default()).unwrap();
    let everything = 0..i64::MAX;
    let mut cancellation = Cancellation::new();
    cancellation.cancel();
    let error =
        index.window(Cursor::new(&trace), everything.clone(), &mut cancellation).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Cancelled));

    let shorter = Cursor::new(&trace[..100_000]);
    let error = index.window(shorter, everything, &mut Records::default()).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::UnexpectedEof)
    );
    assert!(Index::build(&b"no trace"[..], NoCode, Threads::One, &mut Records::default()).is_err());
}
