//! Quick scans of chunks, and cuts.

use std::time::Duration;

use att_decoder::tokens::{gfx9, rdna};
use att_decoder::{ChunkError, ChunkScanner, Continuity, Cut, Generation, Pc, Records, Wave};
use att_sim::{Launch, Simulation, kernels};
use proptest::prelude::*;

use crate::{decode, seeded, simulations};

fn token_offsets(trace: &[u8]) -> Vec<u64> {
    let gfx9 = gfx9::Lexer::new(trace).into_iter().flatten().map(|token| token.bit_offset);
    gfx9.chain(rdna::Lexer::new(trace).into_iter().flatten().map(|token| token.bit_offset))
        .collect()
}

fn standalone(cut: &Cut, trace: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    cut.write(&trace[cut.byte_range().start as usize..], &mut bytes).unwrap();
    bytes
}

/// Without what a cut renumbers, and with times from the wave's begin.
fn relative(waves: impl IntoIterator<Item = Wave>) -> Vec<Wave> {
    let shift = |mut wave: Wave| {
        wave.instructions.iter_mut().for_each(|instruction| instruction.time -= wave.info.begin);
        wave.info.end -= wave.info.begin;
        wave.info.begin = 0;
        wave.info.id = 0;
        wave.info.dispatch = None;
        wave
    };
    waves.into_iter().map(shift).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_cut_decodes_to_the_waves_of_its_dispatches(simulation in simulations(), chosen in 1..8u32) {
        let trace = simulation.run().0;
        let code = simulation.code();
        let is_chosen = |index: u32| chosen >> index & 1 == 1;
        let cuts = Cut::of_dispatches(&trace[..], |dispatch| is_chosen(dispatch.index)).unwrap();
        let found = cuts.iter().flat_map(|cut| decode(&standalone(cut, &trace), &code).waves);
        let expected = decode(&trace, &code).waves.into_iter().filter(|wave| wave.info.dispatch.is_some_and(is_chosen));
        prop_assert!(relative(found) == relative(expected));
    }

    #[test]
    fn a_range_of_bytes_is_cut_between_tokens(simulation in simulations(), start in 0..400u64, length in 8..2000u64) {
        let trace = simulation.run().0;
        let Some(cut) = Cut::of_bytes(&trace[..], start..start + length).unwrap() else { return Ok(()) };
        let payloads = |trace: &[u8]| {
            let gfx9 = gfx9::Lexer::new(trace).into_iter().flatten().map(|t| format!("{:?}", t.payload));
            Vec::from_iter(gfx9.chain(rdna::Lexer::new(trace).into_iter().flatten().map(|t| format!("{:?}", t.payload))))
        };
        let all = payloads(&trace[..trace.len().min(4000)]);
        let kept = payloads(&standalone(&cut, &trace));
        let inside = |offset: u64| offset >= cut.byte_range().start * 8 + 4 && offset + 4 < cut.byte_range().end * 8;
        let within: Vec<&String> = all.iter().zip(token_offsets(&trace)).filter(|(_, at)| inside(*at)).map(|(p, _)| p).collect();
        prop_assert!(kept.iter().rev().zip(within.iter().rev()).all(|(a, b)| a == *b) && kept.len() > within.len());
    }

    #[test]
    fn chunk_order_changes_nothing(
        simulation in simulations(),
        seams in prop::collection::vec(prop_oneof![0..24usize, 0..20_000usize], 5),
        order in Just([0, 1, 2, 3, 4, 5]).prop_shuffle(),
    ) {
        let trace = simulation.run().0;
        let starts: Vec<usize> = token_offsets(&trace).iter().filter(|&&at| at % 8 == 0 && at > 0).map(|at| *at as usize / 8).collect();
        let mut bounds: Vec<usize> = seams.iter().map(|seam| starts[seam % starts.len()]).chain([0, trace.len()]).collect();
        bounds.sort_unstable();
        let scanner = ChunkScanner::new().with_patience(Duration::from_secs(60));
        let scan = |index: usize| {
            let mut records = Records::default();
            let outcome = scanner.scan(index as u64, &trace[bounds[index]..bounds[index + 1]], &mut records);
            assert_eq!(outcome, Ok(Continuity::Whole));
            Vec::from_iter(records.dispatches.iter().map(|d| (d.index, d.bit_offset + 8 * bounds[index] as u64, d.entry)))
        };
        let mut found = std::thread::scope(|scope| order.map(|index| scope.spawn(move || scan(index))).map(|t| t.join().unwrap())).concat();
        found.sort_unstable();
        let decoded = decode(&trace, &simulation.code()).dispatches;
        prop_assert_eq!(found, Vec::from_iter(decoded.iter().map(|d| (d.index, d.bit_offset, d.entry))));
    }
}

/// The header, the load marker, and three dispatches each without the next one's registers.
fn chunks() -> (Vec<Vec<u8>>, Simulation) {
    let launch = Launch {
        waves: 4,
        trips: 1,
        ..Launch::of(kernels::tiled_product(0x100, Generation::Gfx9))
    };
    let simulation = Simulation::new(Generation::Gfx9, vec![launch; 3]);
    let trace = simulation.run().0;
    let dispatches = decode(&trace, &simulation.code()).dispatches;
    let starts = dispatches.iter().map(|dispatch| dispatch.bit_offset as usize / 8);
    let bounds: Vec<usize> = [0, 8].into_iter().chain(starts).chain([trace.len()]).collect();
    (bounds.windows(2).map(|pair| trace[pair[0]..pair[1]].to_vec()).collect(), simulation)
}

fn scan(
    scanner: &ChunkScanner,
    index: u64,
    chunk: &[u8],
) -> Result<(Continuity, Option<Pc>), ChunkError> {
    let mut records = Records::default();
    Ok((
        scanner.scan(index, chunk, &mut records)?,
        records.dispatches.first().map(|dispatch| dispatch.entry),
    ))
}

#[test]
fn a_late_chunk_wedges_nothing_and_is_made_good() {
    let scanner = ChunkScanner::new().with_patience(Duration::ZERO);
    let (chunks, _) = chunks();
    assert_eq!(scan(&scanner, 1, &chunks[1]), Err(ChunkError::PredecessorMissing));
    assert_eq!(scan(&scanner, 0, b"no header"), Err(ChunkError::NotATrace));
    scan(&scanner, 0, &chunks[0]).unwrap();
    assert_eq!(scan(&scanner, 2, &chunks[2]), Err(ChunkError::PredecessorMissing));
    let unresolved = Pc::new(0, att_sim::LOAD_ADDRESS + 0x100);
    assert_eq!(scan(&scanner, 3, &chunks[3]), Ok((Continuity::AfterGap, Some(unresolved))));
    assert_eq!(scan(&scanner, 1, &chunks[1]), Ok((Continuity::Whole, None)));
    assert_eq!(scan(&scanner, 4, &chunks[4]), Ok((Continuity::Whole, Some(Pc::new(1, 0x100)))));
}

#[test]
fn empty_chunks_pass_the_state_on_until_it_is_evicted() {
    let scanner = ChunkScanner::new().with_capacity(4);
    let (chunks, simulation) = chunks();
    for (index, chunk) in (0..).zip([&chunks[0][..], &chunks[1], &[], &[], &[], &[]]) {
        scan(&scanner, index, chunk).unwrap();
    }
    assert_eq!(scan(&scanner, 1, &chunks[1]), Err(ChunkError::Evicted));
    assert_eq!(scanner.cut(2, &chunks[2], 0..16), Err(ChunkError::Evicted));
    assert_eq!(scan(&scanner, 6, &chunks[2]), Ok((Continuity::Whole, Some(Pc::new(1, 0x100)))));
    let summary =
        decode(&scanner.cut(6, &chunks[2], 0..chunks[2].len()).unwrap(), &simulation.code())
            .summary
            .unwrap();
    assert_eq!((summary.waves, summary.placed_instructions), (4, summary.instructions));
}
