//! A generation's crate and the stitcher, composed by hand, give the records of the facade.

use att_decoder::tokens::HeaderError;
use att_decoder::{Code, Decoder, Generation, Records};
use att_gfx9::RawDecoder;
use att_stitch::Stitcher;
use proptest::prelude::*;

use crate::soup::soups;
use crate::{code, seeded, simulations};

fn raw_decoder(generation: Generation) -> RawDecoder {
    match generation {
        Generation::Gfx9 => att_gfx9::decoder(),
        Generation::Gfx10 | Generation::Gfx11 => att_gfx11::decoder(),
        _ => att_gfx12::decoder(),
    }
}

/// Returns the records of the layers and of the facade, without the summary.
fn both_ways(trace: &[u8], mut code: Code, piece_bytes: usize) -> [Records; 2] {
    let mut expected = Records::default();
    Decoder::new(code.clone()).decode(trace, &mut expected).unwrap();

    let generation = Generation::detect(trace).unwrap();
    let mut records = Records::default();
    let mut stitcher = Stitcher::new(generation);
    let mut stitch = |piece, sink: &mut Records| stitcher.stitch(piece, &mut code, sink);
    let mut decoder = raw_decoder(generation);
    for piece in trace.chunks(piece_bytes) {
        decoder.push(piece, &mut records, &mut stitch).unwrap();
    }
    let summary = decoder.finish(&mut records, &mut stitch).unwrap();
    assert_eq!(summary.waves, expected.waves.len() as u64);
    records.summary = None;
    expected.summary = None;
    [records, expected]
}

fn piece_sizes() -> impl Strategy<Value = usize> {
    prop_oneof![1..10usize, 10..100_000usize]
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn simulated_streams(simulation in simulations(), piece_bytes in piece_sizes()) {
        let [records, expected] = both_ways(&simulation.run().0, simulation.code(), piece_bytes);
        prop_assert!(records == expected);
    }

    #[test]
    fn odd_streams(soup in soups(1000..20_000), piece_bytes in piece_sizes()) {
        let code = code(&"v_nop; s_nop 0; s_cbranch_scc1 -3; ".repeat(9));
        let [mut records, mut expected] = both_ways(&soup.trace(), code, piece_bytes);
        // The facade caps them, and names their dispatches.
        prop_assert!(records.diagnostics.len() >= expected.diagnostics.len());
        records.diagnostics.clear();
        expected.diagnostics.clear();
        prop_assert!(records == expected);
    }
}

#[test]
fn a_stream_without_the_right_header_is_refused() {
    let gfx12 = att_sim::Simulation::new(Generation::Gfx12, []).run().0;
    for (generation, trace, error) in [
        (Generation::Gfx9, &gfx12[..], HeaderError::OtherGeneration(Generation::Gfx12)),
        (Generation::Gfx11, &gfx12[..], HeaderError::OtherGeneration(Generation::Gfx12)),
        (Generation::Gfx12, &gfx12[..7], HeaderError::TooShort),
        (Generation::Gfx12, b"no trace at all", HeaderError::Unrecognized),
    ] {
        let mut records = Records::default();
        let mut decoder = raw_decoder(generation);
        let pushed = decoder.push(trace, &mut records, |_, _| {});
        assert_eq!(pushed.is_ok(), error == HeaderError::TooShort);
        assert_eq!(decoder.finish(&mut records, |_, _| {}), Err(error));
        assert!(records == Records::default());
    }
}
