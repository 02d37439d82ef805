//! Lexing, wave building and stitching, each by itself, on simulated traces. Every benchmark checks
//! its answer.

#![allow(missing_docs)]

use att_decoder::{Decoder, Generation, Sink, Wants};
use att_machine::{Item, Outbox};
use att_records::RawPiece;
use att_sim::{Launch, Simulation, kernels};
use att_stitch::{Stitched, Stitcher};
use att_tokens::bulk::{self, Cpu, Feed, Recorder, Tape};
use att_tokens::{gfx9, rdna};
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};

struct Discard;

impl Sink for Discard {}

fn plain_lexer(trace: &[u8]) -> i64 {
    let gfx9 = gfx9::Lexer::new(trace).into_iter().flatten().map(|token| token.time);
    gfx9.chain(rdna::Lexer::new(trace).into_iter().flatten().map(|token| token.time))
        .last()
        .unwrap()
}

fn block_scanner(trace: &[u8], generation: Generation) -> i64 {
    let cpu = Cpu::detect();
    let mut recorder = match generation {
        Generation::Gfx9 => Recorder::Gfx9(bulk::gfx9::Scanner::timed(cpu, u32::MAX)),
        _ => Recorder::Rdna(bulk::rdna::Scanner::timed(cpu, generation, u32::MAX)),
    };
    let mut feed = Feed::new(recorder.look_ahead());
    let mut tape = Tape::default();
    let mut record = |block: bulk::Block<'_>| {
        tape.clear();
        recorder.record(block, &mut tape);
    };
    feed.push(trace, &mut record);
    feed.finish(record);
    recorder.finish(trace.len() as u64, &mut tape).time
}

/// Runs a wave machine, and gives each piece to `take`, which may return it for reuse.
fn build_waves(
    trace: &[u8],
    generation: Generation,
    mut take: impl FnMut(RawPiece) -> Option<RawPiece>,
) {
    let wants = Wants::WAVES;
    let cpu = Cpu::detect();
    let header = rdna::Header::parse(trace);
    let mut machine = match generation {
        Generation::Gfx9 => att_gfx9::machine(gfx9::Header::parse(trace).unwrap(), wants, cpu),
        Generation::Gfx11 => att_rdna::machine::<att_gfx11::Gfx11>(header.unwrap(), wants, cpu),
        _ => att_rdna::machine::<att_gfx12::Gfx12>(header.unwrap(), wants, cpu),
    };
    let mut drain = |outbox: &mut Outbox| {
        for item in outbox.items.drain(..) {
            if let Item::Wave(piece) = item
                && let Some(piece) = take(piece)
            {
                outbox.spare.give(piece.buffers);
            }
        }
    };
    machine.push(trace, &mut drain);
    let (_, mut rest) = machine.finish(&mut drain);
    drain(&mut rest);
}

fn stages(criterion: &mut Criterion) {
    for generation in [Generation::Gfx9, Generation::Gfx11, Generation::Gfx12] {
        let launch = Launch {
            waves: 256,
            resident: 16,
            trips: 32,
            ..Launch::of(kernels::tiled_product(0x100, generation))
        };
        let simulation = Simulation::new(generation, [launch]);
        let (trace, truth) = simulation.run();
        let code = simulation.code();
        let instructions: usize = truth.iter().map(Vec::len).sum();
        let end_time = plain_lexer(&trace);
        let mut group = criterion.benchmark_group(generation.name());
        group.throughput(Throughput::Elements(instructions as u64));

        group.bench_function("lex plainly", |b| {
            b.iter(|| assert_eq!(plain_lexer(&trace), end_time))
        });
        group.bench_function("lex in blocks", |b| {
            b.iter(|| assert_eq!(block_scanner(&trace, generation), end_time))
        });
        group.bench_function("lex and build waves", |b| {
            b.iter(|| {
                let mut built = 0;
                build_waves(&trace, generation, |piece| {
                    built += piece.buffers.timings.len();
                    Some(piece)
                });
                assert_eq!(built, instructions);
            });
        });
        let mut pieces = Vec::new();
        build_waves(&trace, generation, |piece| {
            pieces.push(piece);
            None
        });
        group.bench_function("stitch", |b| {
            let stitch = |pieces: Vec<RawPiece>| {
                let mut stitcher = Stitcher::new(generation);
                let mut code = code.clone();
                // They are dropped outside the timing.
                let mut stitched: Vec<Stitched> = Vec::new();
                for piece in pieces {
                    stitcher.place(piece, None, &mut code, &mut |found| stitched.push(found));
                }
                assert_eq!(stitcher.counts().1, instructions as u64);
                stitched
            };
            b.iter_batched(|| pieces.clone(), stitch, BatchSize::LargeInput);
        });
        let mut decoder = Decoder::new(code.clone());
        group.bench_function("decode", |b| {
            b.iter(|| {
                assert_eq!(
                    decoder.decode(&trace, &mut Discard).unwrap().placed_instructions,
                    instructions as u64
                )
            });
        });
    }
}

criterion_group!(benches, stages);
criterion_main!(benches);
