//! Lexing, wave building and stitching, each by itself, on simulated traces. Every benchmark checks
//! its answer.

#![allow(missing_docs)]

use att_decoder::{Decoder, Generation, Sink, Wants};
use att_machine::{Builder, Item};
use att_records::raw::RawPiece;
use att_sim::{Launch, Simulation, kernels};
use att_stitch::Stitcher;
use att_tokens::bulk::{self, Block, Engine, Feed, Recorder, Tape};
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

fn each_block(trace: &[u8], look_ahead: usize, mut take: impl FnMut(Block<'_>)) {
    let mut feed = Feed::new(look_ahead);
    feed.push(trace, &mut take);
    feed.finish(take);
}

fn block_scanner(trace: &[u8], generation: Generation) -> i64 {
    let mut tape = Tape::default();
    let mut record = |scanner: &mut dyn Recorder| {
        each_block(trace, gfx9::LOOK_AHEAD_BYTES, |block| {
            tape.clear();
            scanner.record(block, &mut tape);
        });
    };
    if generation == Generation::Gfx9 {
        let mut scanner = bulk::gfx9::Scanner::timed(Engine::detect(), u32::MAX);
        record(&mut scanner);
        return scanner.time();
    }
    let mut scanner = bulk::rdna::Scanner::timed(Engine::detect(), generation, u32::MAX);
    record(&mut scanner);
    scanner.time()
}

/// Runs a wave machine, and gives each piece to `take`, which may return it for reuse.
fn build_waves(
    trace: &[u8],
    generation: Generation,
    mut take: impl FnMut(RawPiece) -> Option<RawPiece>,
) {
    let (wants, engine, header) = (Wants::WAVES, Engine::detect(), rdna::Header::parse(trace));
    let mut machine = match generation {
        Generation::Gfx9 => att_gfx9::machine(gfx9::Header::parse(trace).unwrap(), wants, engine),
        Generation::Gfx11 => att_rdna::machine::<att_gfx11::Gfx11>(header.unwrap(), wants, engine),
        _ => att_rdna::machine::<att_gfx12::Gfx12>(header.unwrap(), wants, engine),
    };
    let mut drain = |builder: &mut dyn Builder| {
        let outbox = builder.outbox();
        for item in outbox.items.drain(..) {
            if let Item::Wave(piece) = item
                && let Some(mut piece) = take(piece)
            {
                piece.buffers.clear();
                outbox.spare.give(piece.buffers);
            }
        }
    };
    let mut tape = Tape::default();
    each_block(trace, machine.look_ahead(), |block| {
        let (recorder, builder) = machine.halves();
        tape.clear();
        recorder.record(block, &mut tape);
        builder.play(&tape);
        drain(builder);
    });
    machine.finish(trace.len() as u64);
    drain(machine.halves().1);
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
        let ((trace, truth), code) = (simulation.run(), simulation.code());
        let (instructions, end_time) =
            (truth.iter().map(Vec::len).sum::<usize>(), plain_lexer(&trace));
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
                let (mut stitcher, mut code) =
                    (Stitcher::new(generation, Wants::WAVES), code.clone());
                let emptied: Vec<_> = pieces
                    .into_iter()
                    .map(|piece| stitcher.stitch(piece, &mut code, &mut Discard))
                    .collect();
                assert_eq!(stitcher.counts().1, instructions as u64);
                emptied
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
