//! The decoder in a live profiler: code that changes, flushes, and chunks that are late or lost.

use att_decoder::tokens::{Kind, Lexer, rdna};
use att_decoder::{
    ChunkDecoder, Code, Decoder, DiagnosticKind, Distrust, Generation, InstructionSource, Line, Pc,
    Records, Sink, Threads, Wave, WavePiece,
};
use att_sim::{Launch, Simulation, kernels};
use proptest::prelude::*;

use crate::soup::soups;
use crate::{code, decode, normal, seeded, simulations};

/// Kernels that differ, and all run at one address.
fn kernels_at_one_address(generation: Generation, trips: &[u32]) -> Simulation {
    let launch = |(index, &trips): (usize, &u32)| {
        let scalar = "s_add_i32 s6, s6, 1\n".repeat(index + 1);
        let source = format!(
            "top:\n{scalar}global_load_dword v1, v2, s[0:1]\ns_waitcnt vmcnt(0)\nv_add_u32 v1, v1, v2\ns_cbranch_scc1 top\ns_endpgm"
        );
        Launch { trips, ..Launch::of(kernels::portable(0x100, &source, generation)) }
    };
    Simulation::new(generation, Vec::from_iter(trips.iter().enumerate().map(launch)))
}

fn code_of_kernel(simulation: &Simulation, index: usize) -> Code {
    Simulation::new(simulation.generation, [simulation.launches[index].clone()]).code()
}

/// Takes long waves in pieces, as most sinks do.
#[derive(Default)]
struct InPieces(Records, i64);

impl Sink for InPieces {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        assert!(self.0.waves.is_empty() || piece.instructions().all(|one| one.time >= self.1));
        self.1 = self.1.max(piece.horizon());
        self.0.wave(piece);
    }
}

fn without_versions(records: Records) -> Vec<Wave> {
    let mut waves = normal(records).waves;
    waves.iter_mut().for_each(|wave| wave.info.code_version = 0);
    waves
}

/// Chunks of about so many bytes, each of which begins with a token.
fn chunks(trace: &[u8], bytes: usize) -> Vec<&[u8]> {
    let mut edges = vec![0];
    for token in Lexer::new(trace)
        .unwrap()
        .filter(|token| token.bit_offset % 8 == 0 && token.payload.kind() != Kind::Extension)
    {
        let offset = token.bit_offset as usize / 8;
        if offset >= edges[edges.len() - 1] + bytes {
            edges.push(offset);
        }
    }
    edges.push(trace.len());
    edges.windows(2).map(|pair| &trace[pair[0]..pair[1]]).collect()
}

/// What a wave did, whatever its id and the origin of its clock.
fn shape(wave: &Wave) -> Vec<(Pc, i64, i32, u32)> {
    wave.instructions
        .iter()
        .map(|one| (one.pc, one.time - wave.info.begin, one.duration, one.stall))
        .collect()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn each_wave_keeps_the_code_of_its_launch(
        generation in prop::sample::select(Generation::ALL),
        trips in prop::collection::vec(prop_oneof![1..9u32, 300..2500u32], 2..5),
        steps in prop::collection::vec((prop_oneof![1..300usize, 5000..200_000usize], 1..4usize, any::<[bool; 2]>()), 1..12),
        in_pieces: bool,
    ) {
        let simulation = kernels_at_one_address(generation, &trips);
        let trace = simulation.run().0;
        let codes = Vec::from_iter((0..trips.len()).map(|index| code_of_kernel(&simulation, index)));
        let mut expected = Vec::new();
        for (index, code) in (0..).zip(&codes) {
            expected.extend(decode(&trace, code).waves.into_iter().filter(|wave| wave.info.dispatch == Some(index)));
        }
        prop_assert_eq!(expected.iter().flat_map(|wave| &wave.instructions).find(|one| one.pc.is_null()), None);

        let mut whole = Records::default();
        let mut pieces = InPieces::default();
        let sink: &mut dyn Sink = if in_pieces { &mut pieces } else { &mut whole };
        let mut decoder = Decoder::new(Code::new());
        decoder.tuning().chunk_bytes = Some(8192);
        let starts = Vec::from_iter(decode(&trace, &Code::new()).dispatches.iter().map(|one| one.bit_offset as usize / 8));
        let mut steps = steps.iter().cycle();
        let mut done = 0;
        for (index, end) in starts.iter().copied().chain([trace.len()]).enumerate() {
            while done < end {
                let &(bytes, threads, [flushes, reloads]) = steps.next().unwrap();
                // Many small steps in a long trace would only take time.
                let next = end.min(done + bytes.max((done - starts[index.saturating_sub(1)].min(done)) / 8));
                decoder.push_from(&trace[done..next], Threads::Count(threads), sink).unwrap();
                done = next;
                if flushes {
                    decoder.flush(sink).unwrap();
                }
                if reloads {
                    let code = std::mem::take(decoder.source_mut());
                    *decoder.source_mut() = code;
                }
            }
            *decoder.source_mut() = codes.get(index).cloned().unwrap_or_default();
        }
        decoder.finish(sink).unwrap();
        prop_assert_eq!(&whole.diagnostics, &[]);
        let records = if in_pieces { pieces.0 } else { whole };
        prop_assert!(without_versions(records) == expected);
    }

    #[test]
    fn a_flush_changes_no_record(soup in soups(100..20_000), cuts in prop::collection::vec(any::<prop::sample::Index>(), 1..10)) {
        let trace = soup.trace();
        let code = code(&"v_add_u32 v0, v0, v1; ".repeat(50));
        let mut cuts = Vec::from_iter(cuts.iter().map(|cut| cut.index(trace.len())).chain([0, trace.len()]));
        cuts.sort_unstable();
        let mut records = Records::default();
        let mut decoder = Decoder::new(code.clone());
        for pair in cuts.windows(2) {
            decoder.push(&trace[pair[0]..pair[1]], &mut records).unwrap();
            decoder.flush(&mut records).unwrap();
        }
        decoder.finish(&mut records).unwrap();
        let [flushed, plain] = [normal(records), decode(&trace, &code)].map(|mut records| {
            records.occupancy.sort_by_key(|one| one.is_missed_start.then_some((one.cu, one.simd, one.slot)));
            records.notices.sort_by_key(|notice| notice.code());
            // From gfx10 on, a soup gives tokens to waves long after their ends, which no hardware does.
            if soup.generation != Generation::Gfx9 {
                records.waves.iter_mut().for_each(|wave| *wave = Wave::default());
                records.notices.clear();
                records.summary = None;
            }
            // Which are left out, where there are many, goes by their order.
            records.diagnostics.clear();
            records.summary.iter_mut().for_each(|summary| summary.omitted_diagnostics = 0);
            records
        });
        prop_assert_eq!(flushed.summary, plain.summary);
        prop_assert!(flushed.waves == plain.waves);
        prop_assert!(flushed.occupancy == plain.occupancy);
        prop_assert!(flushed == plain);
    }

    #[test]
    fn all_outside_the_gaps_is_exact(simulation in simulations(), fates in prop::collection::vec((0..8u8, any::<u8>()), 40)) {
        let trace = simulation.run().0;
        let chunks = chunks(&trace, (trace.len() / 36).max(600));
        let is_lost = |number: usize| number > 0 && number + 1 < chunks.len() && fates[number].0 == 0;
        let mut order = Vec::from_iter((0..chunks.len()).filter(|&number| !is_lost(number)));
        order.sort_by_key(|&number| fates[number].1);
        let mut records = Records::default();
        let mut decoder = ChunkDecoder::new(Decoder::new(simulation.code()));
        order.iter().for_each(|&number| decoder.push(number as u64, chunks[number], &mut records).unwrap());
        let summary = decoder.finish(&mut records).unwrap();
        prop_assert_eq!(summary.bytes as usize, order.iter().map(|&number| chunks[number].len()).sum::<usize>());

        let gaps = (1..chunks.len()).filter(|&number| is_lost(number) && !is_lost(number - 1)).count();
        let count = |name| records.diagnostics.iter().filter(|found| found.name() == name).count();
        prop_assert_eq!([count("gap"), count("mismatch"), summary.packet_losses as usize], [gaps, 0, gaps]);
        let starts = records.occupancy.iter().filter(|record| record.is_start).count();
        prop_assert_eq!(2 * starts, records.occupancy.len());

        let plain = decode(&trace, &simulation.code());
        let is_untrusted = |wave: &Wave| records.diagnostics.iter().any(|found| {
            matches!(found.kind, DiagnosticKind::Untrusted { wave: id, cause: Distrust::PacketLoss, .. } if id == wave.info.id)
        });
        for wave in records.waves.iter().filter(|wave| wave.info.complete && !is_untrusted(wave)) {
            // The simulated kernels differ only in their addresses, so a lost dispatch cannot be noticed.
            let timing = |wave: &Wave| Vec::from_iter(shape(wave).into_iter().map(|(pc, time, duration, stall)| (pc.address - wave.info.entry.address, time, duration, stall)));
            prop_assert!(plain.waves.iter().any(|own| own.info.slot == wave.info.slot && timing(own) == timing(wave)));
        }
        if gaps == 0 {
            prop_assert!(normal(records) == plain);
        }
    }
}

#[test]
fn waves_before_and_after_a_gap_are_all_there() {
    for &generation in Generation::ALL {
        let launch =
            Launch { waves: 64, trips: 3, ..Launch::of(kernels::tiled_product(0x100, generation)) };
        let simulation = Simulation::new(generation, [launch]);
        let trace = simulation.run().0;
        let chunks = chunks(&trace, trace.len() / 20);
        let mut records = Records::default();
        let mut decoder = ChunkDecoder::new(Decoder::new(simulation.code()))
            .with_max_waiting_bytes(trace.len() / 8);
        for (number, chunk) in (0..).zip(&chunks).filter(|(number, _)| *number != 9) {
            decoder.push(number, chunk, &mut records).unwrap();
        }
        // It has been given up, without waiting for the end.
        assert!(decoder.push(9, chunks[9], &mut records).is_err());
        decoder.finish(&mut records).unwrap();
        let plain = Vec::from_iter(decode(&trace, &simulation.code()).waves.iter().map(shape));
        let exact = records.waves.iter().filter(|wave| plain.contains(&shape(wave))).count();
        // Eight are resident at once, and a twentieth of the trace holds less than a round of them.
        assert!((48..64).contains(&exact), "{generation}: {exact}");
    }
}

#[test]
fn a_kernel_whose_dispatch_was_lost_does_not_blame_the_code() {
    let generation = Generation::Gfx12;
    let other = kernels::portable(
        0x4000,
        &format!("{}s_endpgm", "s_add_i32 s6, s6, 1\n".repeat(5)),
        generation,
    );
    let simulation = Simulation::new(
        generation,
        [
            Launch::of(kernels::tiled_product(0x100, generation)),
            Launch { waves: 64, ..Launch::of(other) },
        ],
    );
    let trace = simulation.run().0;
    let second = decode(&trace, &Code::new()).dispatches[1].bit_offset as usize / 8;
    let mut records = Records::default();
    let mut decoder = Decoder::new(simulation.code());
    let mut offset = 0;
    let mut is_in_gap = false;
    for chunk in chunks(&trace, 16) {
        let was_in_gap =
            std::mem::replace(&mut is_in_gap, (second - 200..second + 32).contains(&offset));
        match is_in_gap {
            false => decoder.push(chunk, &mut records).unwrap(),
            true if !was_in_gap => decoder.gap(&mut records).unwrap(),
            true => {}
        }
        offset += chunk.len();
    }
    decoder.finish(&mut records).unwrap();
    let last = records.waves.last().unwrap();
    assert!(!last.instructions.is_empty() && last.instructions.iter().all(|one| !one.is_placed()));
    assert!(records.diagnostics.iter().all(|found| ["gap", "untrusted"].contains(&found.name())));
}

#[test]
fn a_flush_gives_the_waves_of_a_short_trace() {
    for &generation in Generation::ALL {
        let simulation = kernels_at_one_address(generation, &[3, 30]);
        let trace = simulation.run().0;
        let mut records = Records::default();
        let mut decoder = Decoder::new(code_of_kernel(&simulation, 0));
        decoder.push(&trace, &mut records).unwrap();
        decoder.flush(&mut records).unwrap();
        assert_eq!(records.dispatches.len(), 2);
        assert!(records.waves.len() >= 8 && records.occupancy.len() >= 32, "{generation}");
    }
}

#[test]
fn a_source_without_snapshots_is_asked_again_for_code_that_it_lacked() {
    struct Late(Option<Code>);
    impl InstructionSource for Late {
        fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
            self.0.as_mut()?.line(pc, generation)
        }
    }
    let simulation = kernels_at_one_address(Generation::Gfx9, &[3, 3]);
    let trace = simulation.run().0;
    let second = decode(&trace, &Code::new()).dispatches[1].bit_offset as usize / 8;
    let mut records = Records::default();
    let mut decoder = Decoder::new(Late(None));
    decoder.push(&trace[..second], &mut records).unwrap();
    decoder.flush(&mut records).unwrap();
    decoder.source_mut().0 = Some(code_of_kernel(&simulation, 1));
    decoder.decode(&trace[second..], &mut records).unwrap();
    assert!(!records.waves[0].instructions[0].is_placed());
    assert!(records.waves.last().unwrap().instructions.iter().all(|one| one.is_placed()));
}

#[test]
fn a_wave_jumps_within_the_code_that_markers_named_at_its_launch() {
    let mut writer =
        rdna::Writer::new(Vec::new(), rdna::Header::for_generation(Generation::Gfx12)).unwrap();
    let mark = |writer: &mut rdna::Writer<Vec<u8>>, words: &[u32]| {
        for &word in words {
            writer.write(0, rdna::Reg::default().address(0xc342).data(word)).unwrap();
        }
    };
    let load = |id: u32| [0x204, 0x100, 0x304, 0, 0x104, 0x1000, 0x404, 0, 4, id << 2];
    mark(&mut writer, &load(1));
    writer.write(0, rdna::Reg::default().compute(true).address(0x0c).data(1)).unwrap();
    writer.write_at(100, rdna::WaveStart::default().count(32)).unwrap();
    mark(&mut writer, &[4, 1 << 2 | 1]);
    mark(&mut writer, &load(2));
    writer.write_at(110, rdna::NewPc::default().pc(0x180 / 4)).unwrap();
    let mut anchors = Vec::new();
    let mut take = |piece: att_records::RawPiece, _: &mut Records| {
        anchors.extend(piece.anchors().map(|(_, pc)| pc))
    };
    let mut decoder = att_gfx12::decoder();
    let mut records = Records::default();
    decoder.push(&writer.finish(), &mut records, &mut take).unwrap();
    decoder.finish(&mut records, &mut take).unwrap();
    assert_eq!(records.events.len(), 3);
    assert_eq!(anchors, [Pc::new(1, 0), Pc::new(1, 0x80)]);
}

#[test]
fn streams_in_one_sink_keep_their_waves_apart() {
    let trace = kernels_at_one_address(Generation::Gfx12, &[3]).run().0;
    let mut records = Records::default();
    for engine in [4, 7, 7] {
        Decoder::new(Code::new()).with_engine(engine).decode(&trace, &mut records).unwrap();
    }
    let ids =
        std::collections::HashSet::<u64>::from_iter(records.waves.iter().map(|wave| wave.info.id));
    assert_eq!(ids.len(), 24);
    let starts =
        Vec::from_iter(records.streams.iter().map(|stream| (stream.info.engine, stream.waves)));
    assert_eq!(starts, [(Some(4), 0), (Some(7), 8), (Some(7), 16)]);
    assert_eq!(records.waves[8].info.engine, Some(7));
}

#[test]
fn a_stitcher_refuses_a_wave_of_another_generation() {
    let simulation = kernels_at_one_address(Generation::Gfx9, &[3]);
    let mut source = simulation.code();
    let mut stitcher = att_stitch::Stitcher::new(Generation::Gfx12);
    let mut stitch = |piece, sink: &mut Records| stitcher.stitch(piece, &mut source, sink);
    let mut records = Records::default();
    let mut decoder = att_gfx9::decoder();
    decoder.push(&simulation.run().0, &mut records, &mut stitch).unwrap();
    decoder.finish(&mut records, &mut stitch).unwrap();
    assert_eq!(records.diagnostics[0].name(), "other_generation");
    assert!(records.waves.iter().flat_map(|wave| &wave.instructions).all(|one| !one.is_placed()));
}
