//! How bytes arrive, and what a sink wants, changes no record.

use std::io::{self, Read};

use att_decoder::{
    Decoder, DiagnosticKind, ErrorKind, NoCode, Occupancy, Records, Sink, Threads, Wants, WavePiece,
};
use proptest::prelude::*;

use crate::{decode, normal, seeded, simulations};

/// Takes waves in pieces, and checks what each promises.
struct Pieces {
    wants: Wants,
    records: Records,
    horizon: i64,
    longest: usize,
}

impl Pieces {
    fn new(wants: Wants) -> Self {
        Self { wants, records: Records::default(), horizon: i64::MIN, longest: 0 }
    }
}

impl Sink for Pieces {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        assert!(piece.instructions().all(|instruction| instruction.time >= self.horizon));
        self.horizon = self.horizon.max(piece.horizon());
        self.longest = self.longest.max(piece.instructions().len());
        self.records.wave(piece);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.records.occupancy(batch);
    }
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
        let (mut trace, code) = (simulation.run().0, simulation.code());
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut trace[8..]) = *byte);
        let (mut decoder, mut pushed, mut read) = (Decoder::new(code.clone()), Records::default(), Records::default());
        trace.chunks(size).for_each(|piece| decoder.push(piece, &mut pushed).unwrap());
        decoder.finish(&mut pushed).unwrap();
        decoder.read(&trace[..], Threads::Two, &mut read).unwrap();
        prop_assert!(pushed == read && normal(read) == decode(&trace, &code));
    }

    #[test]
    fn pieces_add_up_to_whole_waves(simulation in simulations(), excludes_waits: bool) {
        let (mut trace, mut listing) = (simulation.run().0, simulation.listing());
        if excludes_waits && simulation.generation == att_decoder::Generation::Gfx12 {
            // Code in which one vector instruction has become a wait that leaves no token.
            trace[7] |= 8;
            listing = listing.replace("s_add_i32", "s_barrier_wait").replace("v_lshlrev_b32", "v_mov_b64");
        }
        let mut code = att_decoder::Code::new();
        code.set_listing(att_decoder::Listing::parse(listing.as_bytes()).unwrap());
        let (whole, mut pieces, mut light) = (decode(&trace, &code), Pieces::new(Wants::ALL), Pieces::new(Wants::OCCUPANCY));
        Decoder::new(code).decode(&trace, &mut pieces).unwrap();
        prop_assert!(pieces.longest < 7000 && normal(pieces.records).waves == whole.waves);
        Decoder::new(NoCode).decode(&trace, &mut light).unwrap();
        prop_assert!(light.records.occupancy == whole.occupancy && light.records.waves.is_empty());
    }

    #[test]
    fn a_truncated_trace_keeps_the_waves_that_had_ended(simulation in simulations(), at: prop::sample::Index) {
        let (trace, code) = (simulation.run().0, simulation.code());
        let (whole, cut) = (decode(&trace, &code), decode(&trace[..9 + at.index(trace.len() - 9)], &code));
        let end = cut.summary.unwrap().end_time;
        for wave in whole.waves.iter().filter(|wave| wave.info.end < end) {
            prop_assert!(cut.waves[wave.info.id as usize] == *wave);
        }
        let is_reported = cut.diagnostics.iter().any(|found| matches!(found.kind, DiagnosticKind::UnfinishedWaves { .. }));
        prop_assert_eq!(is_reported, cut.waves.iter().any(|wave| !wave.info.complete));
    }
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
        for threads in [Threads::One, Threads::Two] {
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
    let trace = include_bytes!("../../../../samples/gemm/1_1_shader_engine_0_1.att");
    for threads in [Threads::One, Threads::Two] {
        let mut records = Records::default();
        let error =
            Decoder::new(NoCode).read(trace.chain(Broken), threads, &mut records).unwrap_err();
        assert_eq!((error.to_string().as_str(), records.waves.len()), ("unplugged", 24));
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
