//! The decoder against the corpus's expected records.

use std::collections::BTreeMap;
use std::fs;

use att_analysis::{Analysis, Totals};
use att_decoder::{
    Capture, Cut, Generation, Occupancy, Pc, Records, Sink, Threads, Trace, Wants, Wave, WavePiece,
};
use att_export::RecordText;
use att_tests::{by_kind, cases};

fn records(trace: &Trace) -> Records {
    let mut records = Records::default();
    trace.decode(&mut records).unwrap();
    records
}

/// Keeps waves and occupancy, but asks for something else than `Records` does.
struct Asking {
    wants: Wants,
    records: Records,
}

impl Asking {
    fn new(wants: Wants) -> Self {
        Self { wants, records: Records::default() }
    }
}

impl Sink for Asking {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.records.wave(piece);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.records.occupancy(batch);
    }
}

/// Sites are numbered in order of discovery, which pieces change.
fn without_sites(mut waves: Vec<Wave>) -> Vec<Wave> {
    waves.sort_by_key(|wave| wave.info.id);
    waves
        .iter_mut()
        .flat_map(|wave| &mut wave.instructions)
        .for_each(|inst| inst.site = Default::default());
    waves
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn every_record_is_as_expected() {
    for case in cases() {
        for trace in case.traces() {
            let mut text = RecordText::new(Vec::new());
            trace.decode(&mut text).unwrap();
            let text = String::from_utf8(text.finish().unwrap()).unwrap();
            assert!(by_kind(&text) == by_kind(&case.expected(&trace)), "{}", trace.name());
        }
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn totals_are_those_of_the_expected_records() {
    for case in cases() {
        let mut expected = BTreeMap::<Pc, [i64; 4]>::new();
        let mut end = 0;
        for line in
            case.traces().iter().map(|trace| case.expected(trace)).collect::<String>().lines()
        {
            let fields: Vec<&str> = line.split(' ').collect();
            let number = |index: usize| fields[index].parse::<i64>().unwrap();
            // An `inst` line has a time, a category, a stall, a duration, a code object and an address.
            if fields[0] == "wave" {
                end = number(4);
            } else if fields[0] == "inst" && fields[5..] != ["0", "0"] {
                let pc = Pc::new(number(5) as u64, u64::from_str_radix(fields[6], 16).unwrap());
                let amounts = [1, number(4), number(3), (number(1) - end).max(0)];
                expected
                    .entry(pc)
                    .or_default()
                    .iter_mut()
                    .zip(amounts)
                    .for_each(|(sum, amount)| *sum += amount);
                end = end.max(number(1) + number(4));
            }
        }
        // As a user would: the folder alone, and a code object without its address.
        let mut capture = Capture::open(case.folder.join("capture")).unwrap();
        for file in case.files(&["hsaco"]) {
            capture.load_code_object(file, None).unwrap();
        }
        let mut totals = Totals::default();
        for trace in capture.traces() {
            trace.decode(&mut totals).unwrap();
        }
        let sums = totals.finish().instructions.into_iter();
        let found: BTreeMap<Pc, [i64; 4]> =
            sums.map(|(pc, s)| (pc, [s.hits as i64, s.latency, s.stall, s.idle])).collect();
        assert!(found == expected, "{}", case.folder.display());
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn pieces_threads_and_wants_change_nothing() {
    for trace in cases().iter().flat_map(|case| case.traces()) {
        let whole = records(&trace);
        let mut pieces = Asking::new(Wants::ALL);
        trace
            .read_with(|bytes| trace.decoder().read(bytes, Threads::Count(2), &mut pieces))
            .unwrap();
        let mut waves = without_sites(whole.waves);
        let mut bare = Asking::new(Wants::INSTRUCTIONS);
        assert!(without_sites(pieces.records.waves) == waves, "{}", trace.name());
        trace.decode(&mut bare).unwrap();
        waves.iter_mut().chain(&mut bare.records.waves).for_each(|wave| wave.timeline.clear());
        assert!(without_sites(bare.records.waves) == waves, "{}", trace.name());
        let mut light = Asking::new(Wants::OCCUPANCY);
        trace.decode(&mut light).unwrap();
        assert!(
            light.records.occupancy == whole.occupancy && light.records.waves.is_empty(),
            "{}",
            trace.name()
        );
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn any_number_of_threads_on_tiny_chunks_changes_nothing() {
    for trace in cases().iter().flat_map(|case| case.traces()) {
        let bytes = fs::read(trace.path()).unwrap();
        let mut decoder = trace.decoder();
        let mut whole = Records::default();
        let mut pieces = Asking::new(Wants::ALL);
        decoder.decode(&bytes, &mut whole).unwrap();
        decoder.decode(&bytes, &mut pieces).unwrap();
        // The smallest that there are.
        decoder.tuning().chunk_bytes = Some(0);
        for threads in [1, 2, 7, 64].map(Threads::Count) {
            let mut chunked_whole = Records::default();
            let mut chunked_pieces = Asking::new(Wants::ALL);
            decoder.read(&bytes[..], threads, &mut chunked_whole).unwrap();
            decoder.read(&bytes[..], threads, &mut chunked_pieces).unwrap();
            assert!(chunked_whole == whole, "{} on {threads:?}", trace.name());
            assert!(chunked_pieces.records == pieces.records, "{} on {threads:?}", trace.name());
        }
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn the_scan_finds_the_decoded_dispatches() {
    for trace in cases().iter().flat_map(|case| case.traces()) {
        let mut decoded = records(&trace);
        let mut scanned = Records::default();
        trace.scan(&mut scanned).unwrap();
        decoded.dispatches.iter_mut().for_each(|dispatch| dispatch.time = 0);
        assert_eq!(scanned.dispatches, decoded.dispatches, "{}", trace.name());
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_cut_holds_the_waves_of_its_dispatch() {
    let mut moved = 0;
    let mut all = 0;
    let mut furthest = 0;
    for trace in cases().iter().flat_map(|case| case.traces()) {
        let whole = records(&trace);
        let bytes = fs::read(trace.path()).unwrap();
        let waves = without_sites(whole.waves);
        for index in whole.dispatches.iter().map(|dispatch| dispatch.index) {
            let cut =
                &Cut::of_dispatches(&bytes[..], |dispatch| dispatch.index == index).unwrap()[0];
            let mut standalone = Vec::new();
            let mut decoded = Records::default();
            cut.write(&bytes[cut.byte_range().start as usize..], &mut standalone).unwrap();
            trace.decoder().decode(&standalone, &mut decoded).unwrap();
            let is_own = |wave: &&Wave, index| {
                wave.info.dispatch == Some(index) && !wave.info.entry.is_null()
            };
            let own: Vec<&Wave> = waves.iter().filter(|wave| is_own(wave, index)).collect();
            let in_cut = without_sites(decoded.waves);
            let in_cut: Vec<&Wave> = in_cut.iter().filter(|wave| is_own(wave, 0)).collect();
            assert_eq!(in_cut.len(), own.len(), "{}", trace.name());
            for (cut, own) in in_cut.iter().zip(own) {
                let path = |wave: &Wave| {
                    Vec::from_iter(wave.instructions.iter().map(|inst| (inst.pc, inst.category)))
                };
                assert!(path(cut) == path(own), "{} wave {}", trace.name(), own.info.id);
                for (a, b) in cut.instructions.iter().zip(&own.instructions) {
                    let shift = (a.time - cut.info.begin) - (b.time - own.info.begin);
                    let distance = shift
                        .abs()
                        .max((a.duration - b.duration).abs().into())
                        .max(a.stall.abs_diff(b.stall).into());
                    let is_gfx9 = trace.generation() == Some(Generation::Gfx9);
                    assert!(
                        distance <= if is_gfx9 { 4 } else { 0 },
                        "{}: {a:?} {b:?}",
                        trace.name()
                    );
                    moved += u64::from(distance > 0);
                    all += u64::from(is_gfx9);
                    furthest = furthest.max(distance);
                }
            }
        }
    }
    println!("{moved} of {all} gfx9 timings moved, by up to {furthest} cycles");
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_truncated_trace_keeps_the_waves_that_had_ended() {
    for trace in cases().iter().flat_map(|case| case.traces()) {
        let waves = without_sites(records(&trace).waves);
        let bytes = fs::read(trace.path()).unwrap();
        for length in
            [bytes.len() / 2 + 9, bytes.len() * 7 / 8 + 9].map(|length| length.min(bytes.len()))
        {
            let mut cut = Records::default();
            let summary = trace.decoder().decode(&bytes[..length], &mut cut).unwrap();
            let kept = without_sites(cut.waves);
            // The last tokens may lack their TIMESTAMP, or a wave its last PC token.
            for wave in waves
                .iter()
                .filter(|wave| wave.info.complete && wave.info.end + 1100 < summary.end_time)
            {
                assert!(
                    kept[wave.info.id as usize] == *wave,
                    "{} wave {}",
                    trace.name(),
                    wave.info.id
                );
            }
        }
    }
}

/// The trace of a hardware capture that has the most bytes, and those bytes.
fn largest_trace(name: &str) -> (att_decoder::Trace, Vec<u8>) {
    let case = att_tests::cases().into_iter().find(|case| case.folder.ends_with(name)).unwrap();
    let trace = case.traces().into_iter().max_by_key(|trace| trace.size()).unwrap();
    let bytes = std::fs::read(trace.path()).unwrap();
    (trace, bytes)
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn two_real_kernels_at_one_address_each_keep_their_code() {
    let (first, first_bytes) = largest_trace("gfx1201-tinygrad-gemm-small");
    let (second, second_bytes) = largest_trace("gfx1201-tinygrad-gemm");
    let alone = [&first, &second]
        .map(|trace| trace.decode(&mut Records::default()).unwrap().placed_instructions);
    let mut records = Records::default();
    let mut decoder = first.decoder();
    decoder.push(&first_bytes, &mut records).unwrap();
    *decoder.source_mut() = second.code().clone();
    decoder.push(&second_bytes, &mut records).unwrap();
    *decoder.source_mut() = att_decoder::Code::new();
    let summary = decoder.finish(&mut records).unwrap();
    assert_eq!([summary.instructions, summary.placed_instructions], [alone[0] + alone[1]; 2]);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn flushes_give_real_waves_early_and_unchanged() {
    let mut early = 0;
    let mut all = 0;
    for case in
        att_tests::cases().iter().filter(|case| case.folder.to_string_lossy().contains("hardware"))
    {
        for trace in case.traces() {
            let bytes = std::fs::read(trace.path()).unwrap();
            let mut records = Records::default();
            let mut decoder = trace.decoder();
            for piece in bytes.chunks(bytes.len() / 7 + 1) {
                decoder.push(piece, &mut records).unwrap();
                decoder.flush(&mut records).unwrap();
            }
            early += records.waves.len();
            decoder.finish(&mut records).unwrap();
            all += records.waves.len();
            let mut plain = Records::default();
            trace.decode(&mut plain).unwrap();
            for records in [&mut records, &mut plain] {
                records.waves.sort_by_key(|wave| wave.info.id);
                records
                    .waves
                    .iter_mut()
                    .flat_map(|wave| &mut wave.instructions)
                    .for_each(|one| one.site = Default::default());
            }
            assert!(
                records.waves == plain.waves && records.occupancy == plain.occupancy,
                "{}",
                trace.name()
            );
        }
    }
    assert!(early * 100 >= all * 99, "{early} of {all}");
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_tenth_left_out_adds_no_stall_and_blames_no_code() {
    let stalls = |records: &Records| {
        records
            .waves
            .iter()
            .flat_map(|wave| &wave.instructions)
            .map(|one| u64::from(one.stall))
            .sum::<u64>()
    };
    for name in ["gfx950-triton-gemm", "gfx1201-tinygrad-gemm-small", "gfx1100-tinygrad-gemm-small"]
    {
        let (trace, bytes) = largest_trace(name);
        let edge = |tenths: usize| {
            let mut starts = att_decoder::tokens::Lexer::new(&bytes)
                .unwrap()
                .map(|token| token.bit_offset as usize);
            starts.find(|&bit| bit % 8 == 0 && bit / 8 >= bytes.len() * tenths / 10).unwrap() / 8
        };
        let mut whole = Records::default();
        trace.decode(&mut whole).unwrap();
        let mut records = Records::default();
        let mut decoder = trace.decoder();
        decoder.push(&bytes[..edge(4)], &mut records).unwrap();
        decoder.gap(&mut records).unwrap();
        decoder.decode(&bytes[edge(5)..], &mut records).unwrap();
        assert!(stalls(&records) < stalls(&whole), "{name}");
        assert!(
            records
                .diagnostics
                .iter()
                .all(|found| ["gap", "untrusted", "partial_token"].contains(&found.name())),
            "{name}"
        );
    }
}
