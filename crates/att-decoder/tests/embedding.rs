//! The library as a profiler's author uses it: buffers, stopping, errors and iterators.

use std::error::Error as _;
use std::io::{self, Read, Write};

use att_decoder::{
    Cancellation, Capture, Decoder, Diagnostic, Dispatch, ErrorKind, Generation, Occupancy,
    Placement, Record, Records, Scanner, Sink, Stop, StreamSummary, Threads, Wants, WavePiece,
};
use att_sim::{Launch, Simulation, kernels};

const TRACE: &[u8] = include_bytes!("../../../samples/gemm/1_1_shader_engine_0_1.att");
const ELF: &[u8] = include_bytes!("../../../samples/gemm/1_gfx942_code_object_id_1.out");
const TRACE_NAME: &str = "run/1_1_shader_engine_0_1.att";
const ELF_NAME: &str = "run/1_gfx942_code_object_id_1.out";

#[track_caller]
fn assert_all_placed(capture: &Capture, traces: usize) {
    assert!(capture.problems().is_empty() && capture.traces().len() == traces, "{capture:?}");
    for trace in capture.traces() {
        let summary = trace.decode(&mut Records::default()).unwrap();
        assert!(summary.instructions > 0 && summary.placed_instructions == summary.instructions);
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Some megabytes in `count` dispatches.
fn long(generation: Generation, count: usize) -> Simulation {
    let launch =
        Launch { waves: 32, trips: 20, ..Launch::of(kernels::tiled_product(0x100, generation)) };
    Simulation::new(generation, vec![launch; count])
}

#[test]
fn buffers_find_their_code_in_any_order() {
    let mut files = [
        (TRACE_NAME, TRACE),
        (ELF_NAME, ELF),
        ("run/1_agent_info.csv", &b"Node_Id"[..]),
        ("run/se1.att", TRACE),
    ];
    for _ in 0..files.len() {
        files.rotate_left(1);
        let mut one_by_one = Capture::new();
        files.iter().for_each(|&(name, bytes)| one_by_one.add_bytes(name, bytes).unwrap());
        let mut together = Capture::new();
        together.add_buffers(files).unwrap();
        for capture in [one_by_one, together] {
            assert_all_placed(&capture, 2);
            assert!(
                capture.traces().iter().all(|trace| trace.process() == 0)
                    && capture.files().is_empty()
            );
        }
    }
}

#[test]
fn code_can_come_before_its_trace() {
    let bundle = att_sim::containers::bundle(&[("gfx942", ELF)]);
    for (code, placement) in
        [(ELF.to_vec(), Some(Placement::Id(1))), (ELF.to_vec(), None), (bundle, None)]
    {
        let mut capture = Capture::new();
        capture.load_code_bytes("kernel", code, placement).unwrap();
        capture.add_bytes("trace", TRACE).unwrap();
        capture.add_reader("pipe", TRACE).unwrap();
        // Another code object describes the traces again, which must not lose the one that was given.
        capture.add_bytes("1_gfx942_code_object_id_7.out", ELF).unwrap();
        assert_all_placed(&capture, 2);
    }
}

#[test]
fn inferring_a_placement_leaves_a_reader_whole() {
    let mut capture = Capture::new();
    capture.add_reader("pipe", TRACE).unwrap();
    capture.load_code_bytes("kernel", ELF, None).unwrap();
    assert_all_placed(&capture, 1);
}

#[test]
fn code_that_fits_no_later_trace_is_named() {
    let mut capture = Capture::new();
    capture.load_code_bytes("kernel", ELF, None).unwrap();
    capture.add_bytes("other", long(Generation::Gfx9, 1).run().0).unwrap();
    assert_eq!(
        capture.passed_over()[0].to_string(),
        "kernel: not used, since it fits none of the traced entry points"
    );
}

#[test]
fn only_a_true_copy_counts_once() {
    for (copy, traces) in [(TRACE, 1), (&TRACE[..9000], 2)] {
        let mut capture = Capture::new();
        capture.add_buffers([("a.att", TRACE.to_vec()), ("a.att.gz", gzip(copy))]).unwrap();
        assert_eq!((capture.traces().len(), capture.passed_over().len()), (traces, 2 - traces));
    }
}

/// Stops after some waves, and fails the test if anything follows.
struct Quitter {
    waves_left: u32,
    stop: Stop,
}

impl Sink for Quitter {
    fn should_stop(&mut self) -> Option<Stop> {
        (self.waves_left == 0).then(|| self.stop.clone())
    }

    fn wave(&mut self, _: &WavePiece<'_>) {
        self.waves_left = self.waves_left.checked_sub(1).expect("a wave after the stop");
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        panic!("{diagnostic}");
    }

    fn end(&mut self, _: &StreamSummary) {
        panic!("an end after the stop");
    }
}

#[test]
fn a_sink_can_stop_or_fail_and_hears_no_more() {
    let simulation = long(Generation::Gfx9, 40);
    let trace = simulation.run().0;
    let mut decoder = Decoder::new(simulation.code());
    for threads in [Threads::One, Threads::Count(2)] {
        let mut rest = &trace[..];
        let summary = decoder
            .read(&mut rest, threads, &mut Quitter { waves_left: 70, stop: Stop::Enough })
            .unwrap();
        assert!(
            summary.is_partial && rest.len() > trace.len() / 2,
            "{} of {}",
            rest.len(),
            trace.len()
        );

        let stop = Stop::failed(io::Error::from(io::ErrorKind::StorageFull));
        let error =
            decoder.read(&trace[..], threads, &mut Quitter { waves_left: 70, stop }).unwrap_err();
        assert_eq!(
            error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(),
            io::ErrorKind::StorageFull
        );
    }
    assert!(!decoder.decode(&trace, &mut Records::default()).unwrap().is_partial);
}

/// Keeps the reports of progress, and cancels at the second.
#[derive(Default)]
struct Impatient(Vec<u64>, Cancellation);

impl Sink for Impatient {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }

    fn progress(&mut self, bytes: u64) {
        self.0.push(bytes);
        if self.0.len() == 2 {
            self.1.cancel();
        }
    }
}

#[test]
fn a_decode_or_scan_of_one_large_piece_can_be_cancelled() {
    let trace = [TRACE, &vec![0; 16 << 20]].concat();
    for scans in [false, true] {
        let impatient = Impatient::default();
        let mut sinks = (impatient.1.clone(), impatient, None::<Records>);
        let error = match scans {
            true => Scanner::new().push(&trace, &mut sinks).unwrap_err(),
            false => Decoder::new(att_decoder::NoCode).decode(&trace, &mut sinks).unwrap_err(),
        };
        assert!(matches!(error.kind(), ErrorKind::Cancelled));
        assert_eq!(sinks.1.0, [2 << 20, 4 << 20]);
    }
}

#[test]
fn a_callers_error_is_not_damage() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("mine"))
        }
    }
    let compressed = gzip(TRACE);
    let mut capture = Capture::new();
    capture.add_bytes("whole.att.gz", compressed.clone()).unwrap();
    capture
        .add_reader("broken", io::Cursor::new(compressed[..3000].to_vec()).chain(Broken))
        .unwrap();
    capture.add_bytes("cut.att.gz", compressed[..3000].to_vec()).unwrap();
    let [whole, broken, cut] = capture.traces() else { panic!() };
    let of_callback = whole.read_with(|_| Err::<(), _>(io::Error::other("mine").into()));
    for error in [of_callback.unwrap_err(), broken.decode(&mut Records::default()).unwrap_err()] {
        assert!(
            matches!(error.kind(), ErrorKind::Io(cause) if cause.to_string() == "mine"),
            "{error}"
        );
    }
    assert!(matches!(
        cut.decode(&mut Records::default()).unwrap_err().kind(),
        ErrorKind::Compression { .. }
    ));
}

#[test]
fn an_abandoned_decoder_can_be_reset() {
    let mut decoder = Decoder::new(att_decoder::NoCode);
    let mut both = vec![Records::default(), Records::default()];
    decoder.decode(TRACE, &mut both[0]).unwrap();
    decoder.push(&TRACE[..9001], &mut Records::default()).unwrap();
    decoder.reset();
    let mut again = both.split_off(1);
    decoder.decode(TRACE, &mut again).unwrap();
    assert!(both == again && !again[0].waves.is_empty());
}

#[test]
fn pulled_records_are_those_of_a_sink() {
    let simulation = long(Generation::Gfx12, 12);
    let trace = simulation.run().0;
    let mut expected = Records::default();
    Decoder::new(simulation.code()).decode(&trace, &mut expected).unwrap();
    let mut waves = Vec::new();
    let mut occupancy = Vec::new();
    for record in
        Decoder::new(simulation.code()).records(&trace[..], Wants::ALL | Wants::WHOLE_WAVES)
    {
        match record.unwrap() {
            Record::Wave(wave) => waves.push(wave),
            Record::Occupancy(record) => occupancy.push(record),
            _ => {}
        }
    }
    assert!(waves.len() == 12 * 32 && waves == expected.waves && occupancy == expected.occupancy);
    let refused: Vec<_> =
        Decoder::new(simulation.code()).records(&b"no trace at all"[..], Wants::ALL).collect();
    assert!(matches!(refused[..], [Ok(Record::Diagnostic(_)), Err(_)]), "{refused:?}");
}

/// Fails the test if a record follows the end of its dispatch.
#[derive(Default)]
struct Ends {
    ended: Vec<u32>,
    most_open: u32,
}

impl Sink for Ends {
    fn wants(&self) -> Wants {
        Wants::ALL | Wants::DISPATCH_ENDS
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.most_open = self.most_open.max(dispatch.index + 1 - self.ended.len() as u32);
    }

    fn dispatch_end(&mut self, index: u32) {
        self.ended.push(index);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        assert!(!self.ended.contains(&piece.info().dispatch.unwrap()));
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        assert!(batch.iter().all(|record| !self.ended.contains(&record.dispatch.unwrap())));
    }
}

#[test]
fn a_dispatch_ends_soon_after_its_last_record() {
    for &generation in Generation::ALL {
        let simulation = long(generation, 12);
        let mut ends = Ends::default();
        Decoder::new(simulation.code()).decode(&simulation.run().0, &mut ends).unwrap();
        assert!(ends.ended.len() >= 10 && ends.most_open <= 3, "{generation}: {}", ends.most_open);
    }
}

#[cfg(feature = "serde")]
#[test]
fn records_go_through_serde_and_back() {
    let mut records = Records::default();
    Decoder::new(att_decoder::NoCode).decode(&TRACE[..20_000], &mut records).unwrap();
    let json = serde_json::to_string(&records).unwrap();
    assert!(json.contains(r#""category":"valu""#) && json.contains("unfinished_waves"));
    assert!(serde_json::from_str::<Records>(&json).unwrap() == records);
}
