//! How bytes arrive, and what a sink wants, changes no record.

use std::io::{self, Read};

use att_decoder::{
    Decoder, DiagnosticKind, ErrorKind, Generation, NoCode, Occupancy, Records, Sink, Threads,
    Wants, WavePiece,
};
use att_sim::{Launch, Simulation, kernels};
use proptest::prelude::*;

use crate::{decode, normal, seeded, simulations};

/// Takes waves in pieces, and checks what each promises.
struct Pieces {
    wants: Wants,
    records: Records,
    horizon: i64,
}

impl Pieces {
    fn new(wants: Wants) -> Self {
        Self { wants, records: Records::default(), horizon: i64::MIN }
    }
}

impl Sink for Pieces {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        assert!(piece.instructions().all(|instruction| instruction.time >= self.horizon));
        self.horizon = self.horizon.max(piece.horizon());
        self.records.wave(piece);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.records.occupancy(batch);
    }
}

struct Asking(Wants, Records);

impl Sink for Asking {
    fn wants(&self) -> Wants {
        self.0
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.1.wave(piece);
    }
}

/// Long enough for every buffer of two threads to go round several times.
fn long_simulation(generation: Generation) -> Simulation {
    let launch = |waves, trips| Launch {
        waves,
        trips,
        resident: 4,
        ..Launch::of(kernels::tiled_product(0x100, generation))
    };
    Simulation::new(generation, [launch(3000, 4), launch(4, 3000)])
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_instruction_gets_the_pc_that_ran(simulation in simulations()) {
        let (trace, truth) = simulation.run();
        let records = decode(&trace, &simulation.code());
        let paths = records.waves.iter().map(|wave| Vec::from_iter(wave.instructions.iter().map(|i| i.pc.address)));
        prop_assert!(paths.eq(truth));
        prop_assert_eq!(records.diagnostics, []);
    }

    #[test]
    fn piece_size_and_threads_change_nothing(
        simulation in simulations(),
        size in prop_oneof![1..20usize, 1..100_000usize],
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
    ) {
        let mut trace = simulation.run().0;
        let code = simulation.code();
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut trace[8..]) = *byte);
        let mut decoder = Decoder::new(code.clone());
        let mut pushed = Records::default();
        let mut read = Records::default();
        trace.chunks(size).for_each(|piece| decoder.push(piece, &mut pushed).unwrap());
        decoder.finish(&mut pushed).unwrap();
        decoder.read(&trace[..], Threads::Count(2), &mut read).unwrap();
        prop_assert!(pushed == read && normal(read) == decode(&trace, &code));
    }

    #[test]
    fn leaving_out_timelines_changes_no_instruction(
        simulation in simulations(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..200),
    ) {
        let mut trace = simulation.run().0;
        let code = simulation.code();
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut trace[8..]) = *byte);
        let [with, without] = [Wants::WAVES, Wants::INSTRUCTIONS].map(|wants| {
            let mut sink = Asking(wants, Records::default());
            Decoder::new(code.clone()).decode(&trace, &mut sink).unwrap();
            normal(sink.1).waves
        });
        let is_spared = simulation.generation != Generation::Gfx1250;
        prop_assert!(!is_spared || without.iter().all(|wave| wave.timeline.is_empty()));
        prop_assert_eq!(with.len(), without.len());
        for (with, without) in with.iter().zip(&without) {
            prop_assert!(with.info == without.info && with.instructions == without.instructions);
        }
    }

    #[test]
    fn pieces_add_up_to_whole_waves(simulation in simulations(), excludes_waits: bool) {
        let mut trace = simulation.run().0;
        let mut listing = simulation.listing();
        if excludes_waits && simulation.generation == Generation::Gfx12 {
            // Code in which one vector instruction has become a wait that leaves no token.
            trace[7] |= 8;
            listing = listing.replace("s_add_i32", "s_barrier_wait").replace("v_lshlrev_b32", "v_mov_b64");
        }
        let mut code = att_decoder::Code::new();
        code.set_listing(att_decoder::listing::parse(listing.as_bytes()).unwrap());
        let whole = decode(&trace, &code);
        let mut pieces = Pieces::new(Wants::ALL);
        let mut light = Pieces::new(Wants::OCCUPANCY);
        Decoder::new(code).decode(&trace, &mut pieces).unwrap();
        prop_assert!(normal(pieces.records).waves == whole.waves);
        Decoder::new(NoCode).decode(&trace, &mut light).unwrap();
        prop_assert!(light.records.occupancy == whole.occupancy && light.records.waves.is_empty());
    }

    #[test]
    fn a_truncated_trace_keeps_the_waves_that_had_ended(simulation in simulations(), at: prop::sample::Index) {
        let trace = simulation.run().0;
        let code = simulation.code();
        let whole = decode(&trace, &code);
        let cut = decode(&trace[..9 + at.index(trace.len() - 9)], &code);
        let end = cut.summary.unwrap().end_time;
        for wave in whole.waves.iter().filter(|wave| wave.info.end < end) {
            prop_assert!(cut.waves[wave.info.id as usize] == *wave);
        }
        let is_reported = cut.diagnostics.iter().any(|found| matches!(found.kind, DiagnosticKind::UnfinishedWaves { .. }));
        prop_assert_eq!(is_reported, cut.waves.iter().any(|wave| !wave.info.complete));
    }
}

#[test]
fn two_threads_give_the_records_of_one_on_a_long_stream() {
    for &generation in Generation::ALL {
        let simulation = long_simulation(generation);
        let trace = simulation.run().0;
        let mut decoder = Decoder::new(simulation.code());
        assert!(trace.len() > 3 << 19, "{generation}: {}", trace.len());
        // The second ends with a full read, and in the third the stream is already under way.
        for (pushed, length) in [(0, trace.len()), (0, 1 << 20), (100_001, 1 << 19)] {
            let [one, two] = [Threads::One, Threads::Count(2)].map(|threads| {
                let mut records = Records::default();
                decoder.push(&trace[..pushed], &mut records).unwrap();
                decoder.read(&trace[pushed..length], threads, &mut records).unwrap();
                records
            });
            assert!(one == two && one.waves.len() > 100, "{generation}");
        }
    }
}

#[test]
#[should_panic = "the sink's own"]
fn a_sink_that_panics_does_not_leave_the_second_thread_waiting() {
    struct Panicking;
    impl Sink for Panicking {
        fn wave(&mut self, piece: &WavePiece<'_>) {
            assert!(piece.info().id < 1500, "the sink's own");
        }
    }
    let trace = long_simulation(Generation::Gfx9).run().0;
    let _ = Decoder::new(NoCode).read(&trace[..], Threads::Count(2), &mut Panicking);
}

#[test]
fn what_is_no_trace_is_named_once_and_the_decoder_goes_on() {
    let mut decoder = Decoder::new(NoCode);
    let zeros_then_text = [&[0; 300_000][..], b"text"].concat();
    for (bytes, expected) in [
        (&b""[..], DiagnosticKind::Empty),
        (&0x8011u64.to_le_bytes(), DiagnosticKind::Empty),
        (&[0; 1 << 20], DiagnosticKind::AllZero),
        (b"has no header", DiagnosticKind::NotATrace),
        (&zeros_then_text, DiagnosticKind::NotATrace),
    ] {
        for threads in [Threads::One, Threads::Count(2)] {
            let mut records = Records::default();
            let error = decoder.read(bytes, threads, &mut records).unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::Invalid(found) if found.kind == expected));
            assert_eq!((records.diagnostics.len(), records.stream), (1, None));
        }
    }
}

#[test]
fn a_failed_read_loses_nothing_before_it() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let short = include_bytes!("../../../../samples/gemm/1_1_shader_engine_0_1.att");
    for (trace, waves) in [(&short[..], 24), (&long_simulation(Generation::Gfx12).run().0, 3004)] {
        for threads in [Threads::One, Threads::Count(2)] {
            let mut records = Records::default();
            let error =
                Decoder::new(NoCode).read(trace.chain(Broken), threads, &mut records).unwrap_err();
            assert_eq!((error.to_string().as_str(), records.waves.len()), ("unplugged", waves));
        }
    }
}

#[test]
fn code_is_shared_between_threads_and_changed_between_decodes() {
    let trace = include_bytes!("../../../../samples/gemm/1_1_shader_engine_0_1.att");
    let elf = include_bytes!("../../../../samples/gemm/1_gfx942_code_object_id_1.out");
    let placed = |decoder: &mut Decoder| {
        decoder.decode(trace, &mut Records::default()).unwrap().placed_instructions
    };
    let mut decoder = Decoder::<att_decoder::Code>::default();
    decoder.source_mut().load(1, att_decoder::CodeObject::parse(elf.to_vec().into()).unwrap());
    let mut other = Decoder::new(decoder.source().clone());
    assert!(placed(&mut decoder) > 0 && decoder.source_mut().unload(1));
    assert_eq!(placed(&mut decoder), 0);
    assert!(std::thread::spawn(move || placed(&mut other)).join().unwrap() > 0);
}
