//! Neither the number of threads nor the size of chunks changes any call of a sink.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use att_decoder::{
    Code, CounterSample, Decoder, Diagnostic, Dispatch, Event, Generation, InstructionSource, Line,
    Notice, Occupancy, OtherSimd, Pc, Realtime, Records, ShaderData, Sink, StreamInfo,
    StreamSummary, Threads, Wants, WavePiece,
};
use att_machine::{Item, Machine, Outbox};
use att_sim::{Launch, Simulation, kernels};
use att_stream::KeptPiece;
use proptest::prelude::*;

use crate::soup::{Soup, soups};
use crate::{code, seeded, simulations};

const BLOCK_BYTES: usize = 8192;

/// The name and a hash of every call but those of progress.
#[derive(Debug, PartialEq)]
struct Calls {
    wants: Wants,
    log: Vec<(&'static str, u64)>,
}

impl Calls {
    fn note(&mut self, name: &'static str, argument: impl Hash) {
        let mut hasher = DefaultHasher::new();
        argument.hash(&mut hasher);
        self.log.push((name, hasher.finish()));
    }
}

macro_rules! note {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(&mut self, argument: $type) {
            self.note(stringify!($method), argument);
        }
    )*};
}

impl Sink for Calls {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.note("info", (piece.info(), piece.is_first(), piece.is_last(), piece.first_index()));
        self.note("instructions", Vec::from_iter(piece.instructions()));
        self.note("timeline", piece.timeline());
        self.note("horizon and sites", (piece.horizon(), piece.pcs().len()));
    }

    note!(
        begin(&StreamInfo),
        dispatch(&Dispatch),
        dispatch_end(u32),
        event(&Event),
        occupancy(&[Occupancy]),
        counters(&[CounterSample]),
        shader_data(&[ShaderData]),
        other_simd(&[OtherSimd]),
        realtime(&[Realtime]),
        realtime_frequency(u64),
        notice(Notice),
        diagnostic(&Diagnostic),
        end(&StreamSummary)
    );
}

/// How a trace is given to a decoder.
#[derive(Clone, Copy, Debug)]
struct Way {
    threads: usize,
    chunk_bytes: Option<usize>,
    /// The size of the slice for each call.
    slice_bytes: usize,
}

fn ways() -> impl Strategy<Value = Way> {
    let threads = prop::sample::select(&[1, 2, 7, 64]);
    let chunks = prop::sample::select(&[None, Some(0), Some(BLOCK_BYTES), Some(4 * BLOCK_BYTES)]);
    let slices = prop_oneof![Just(usize::MAX), 1000..400_000usize];
    (threads, chunks, slices).prop_map(|(threads, chunk_bytes, slice_bytes)| Way {
        threads,
        chunk_bytes,
        slice_bytes,
    })
}

fn all_wants() -> impl Strategy<Value = Wants> {
    prop::sample::select(vec![
        Wants::ALL,
        Wants::ALL | Wants::WHOLE_WAVES,
        Wants::INSTRUCTIONS | Wants::OCCUPANCY | Wants::DISPATCH_ENDS,
        Wants::OCCUPANCY | Wants::OTHER_SIMD,
    ])
}

/// Fails unless decoding in `way` makes the calls of plain pushing. Returns the shares of the chunks whose
/// guessed tokens and whose drafts were used.
fn check(trace: &[u8], code: &Code, wants: Wants, way: Way) -> (f64, f64) {
    let mut expected = Calls { wants, log: Vec::new() };
    let mut calls = Calls { wants, log: Vec::new() };
    let mut decoder = Decoder::new(code.clone());
    decoder.decode(trace, &mut expected).unwrap();
    decoder.tuning().chunk_bytes = way.chunk_bytes;
    decoder.tuning().reports = Some(Vec::new());
    for slice in trace.chunks(way.slice_bytes) {
        decoder.push_from(slice, Threads::Count(way.threads), &mut calls).unwrap();
    }
    decoder.finish(&mut calls).unwrap();
    let first_difference = calls.log.iter().zip(&expected.log).position(|(a, b)| a != b);
    assert_eq!(first_difference.map(|index| (index, calls.log[index], expected.log[index])), None);
    assert_eq!(calls.log.len(), expected.log.len());

    let reports = decoder.tuning().reports.take().unwrap();
    let scans = reports.iter().filter(|report| report.has_scan).count();
    let drafts = reports.iter().filter(|report| report.has_draft).count();
    (scans as f64 / reports.len() as f64, drafts as f64 / reports.len() as f64)
}

fn soup_code() -> Code {
    code(&"v_nop; s_nop 0; s_load_dword s0; s_cbranch_scc1 -4; ".repeat(50))
}

fn long_simulation(generation: Generation) -> Simulation {
    let launch = |entry, waves, trips| Launch {
        waves,
        trips,
        resident: 8,
        ..Launch::of(kernels::tiled_product(entry, generation))
    };
    let launches = [launch(0x100, 8, 1200), launch(0x1100, 1000, 4), launch(0x2100, 8, 300)];
    Simulation::new(generation, launches)
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn odd_streams(soup in soups(40_000..120_000), wants in all_wants(), way in ways()) {
        check(&soup.trace(), &soup_code(), wants, way);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn damaged_simulations(
        simulation in simulations(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..12),
        wants in all_wants(),
        way in ways(),
    ) {
        let mut trace = simulation.run().0;
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut trace[8..]) = *byte);
        check(&trace, &simulation.code(), wants, way);
    }

    #[test]
    fn the_short_cuts_of_gfx9_change_nothing(soup in soups(1000..60_000)) {
        let trace = Soup { generation: Generation::Gfx9, ..soup }.trace();
        let header = att_decoder::tokens::gfx9::Header::parse(&trace).unwrap();
        let waves = |mut machine: Machine| {
            let mut waves = Vec::new();
            let mut take = |outbox: &mut Outbox| {
                for item in outbox.items.drain(..) {
                    if let Item::Wave(piece) = item {
                        let buffers = piece.buffers;
                        waves.push((piece.info, buffers.timings, buffers.timeline, buffers.anchors));
                    }
                }
            };
            machine.push(&trace, &mut take);
            let (_, mut rest) = machine.finish(&mut take);
            take(&mut rest);
            waves
        };
        let cpu = att_decoder::tokens::bulk::Cpu::detect();
        let plain = waves(att_gfx9::plain_machine(header, Wants::ALL));
        prop_assert!(waves(att_gfx9::machine(header, Wants::ALL, cpu)) == plain);
    }
}

/// Otherwise the tests above would show only that the way back to one thread works.
#[test]
fn most_guesses_are_right_on_every_generation() {
    let way = Way { threads: 7, chunk_bytes: Some(2 * BLOCK_BYTES), slice_bytes: usize::MAX };
    for &generation in Generation::ALL {
        let simulation = long_simulation(generation);
        let (scans, drafts) = check(&simulation.run().0, &simulation.code(), Wants::ALL, way);
        assert!(scans > 0.9 && drafts > 0.9, "{generation}: {scans} and {drafts}");

        let soup = Soup { generation, seed: 1, tokens: 300_000, slots: 8, rarity: 100_000 };
        let (scans, drafts) = check(&soup.trace(), &soup_code(), Wants::ALL, way);
        assert!(scans > 0.5 && drafts > 0.3, "{generation}: {scans} and {drafts} of a soup");
    }
}

#[test]
fn only_the_calling_thread_uses_the_source_and_the_sink() {
    /// It is not `Send`, and counts the places that it is asked about.
    struct Local(Code, Rc<Cell<usize>>);
    impl InstructionSource for Local {
        fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
            self.1.set(self.1.get() + 1);
            self.0.line(pc, generation)
        }
    }
    let simulation = long_simulation(Generation::Gfx11);
    let trace = simulation.run().0;
    let [(one, few), (many, more)] = [1, 7].map(|threads| {
        let asked = Rc::new(Cell::new(0));
        let mut records = Records::default();
        let mut decoder = Decoder::new(Local(simulation.code(), asked.clone()));
        decoder.tuning().chunk_bytes = Some(BLOCK_BYTES);
        decoder.read(&trace[..], Threads::Count(threads), &mut records).unwrap();
        (records, asked.get())
    });
    assert!(one == many && more < 2 * few);
}

#[test]
fn kept_pieces_stay_as_they_were_delivered() {
    #[derive(Default)]
    struct Keeper(Vec<KeptPiece>);
    impl Sink for Keeper {
        fn wave(&mut self, piece: &WavePiece<'_>) {
            self.0.push(KeptPiece::of(piece));
        }
    }
    let simulation = long_simulation(Generation::Gfx9);
    let trace = simulation.run().0;
    let calls = || Calls { wants: Wants::WAVES, log: Vec::new() };
    let mut sinks = (Keeper::default(), calls());
    Decoder::new(simulation.code()).read(&trace[..], Threads::Count(2), &mut sinks).unwrap();
    let (Keeper(kept), mut expected) = sinks;
    let replay = std::thread::spawn(move || {
        let mut later = calls();
        kept.iter().for_each(|kept| later.wave(&kept.piece()));
        later
    });
    let of_waves = ["info", "instructions", "timeline", "horizon and sites"];
    expected.log.retain(|(name, _)| of_waves.contains(name));
    assert!(expected.log.len() > 4000 && replay.join().unwrap() == expected);
}
