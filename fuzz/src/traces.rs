//! The decoder, stitching and the scanner.

use std::io::Cursor;
use std::sync::LazyLock;
use std::time::Duration;

use att_analysis::markers::{MarkerTotals, Markers};
use att_analysis::{Alignment, Analysis, Parts, Summary, Totals};
use att_decoder::{
    Capture, ChunkDecoder, ChunkScanner, Code, Cut, Decoder, DiagnosticKind, Generation, Index,
    InstructionSource, Limit, Line, Pc, Records, Scanner, Threads, Trace,
};
use att_query::Inspector;
use att_sim::{Launch, Simulation, kernels};

/// A trace with its code, for each generation.
static SIMULATED: LazyLock<Vec<(Vec<u8>, Code)>> = LazyLock::new(|| {
    let simulate = |&generation: &Generation| {
        let launch = Launch {
            waves: 4,
            waves_per_group: 2,
            resident: 2,
            trips: 2,
            ..Launch::of(kernels::tiled_product(0x100, generation))
        };
        let simulation = Simulation::new(generation, [launch]);
        (simulation.run().0, simulation.code())
    };
    Generation::ALL.iter().map(simulate).collect()
});

fn code_for(trace: &[u8]) -> Code {
    SIMULATED[Generation::detect(trace).map_or(0, |generation| generation as usize)].1.clone()
}

fn decode_with(trace: &[u8], source: impl InstructionSource) {
    let mut sinks = (Records::default(), Totals::default());
    let Ok(summary) = Decoder::new(source).decode(trace, &mut sinks) else { return };
    assert_eq!(summary.waves, sinks.0.waves.len() as u64);
    let hits: u64 = sinks.1.finish().instructions.into_values().map(|sums| sums.hits).sum();
    let placed =
        sinks.0.waves.iter().flat_map(|wave| &wave.instructions).filter(|inst| inst.is_placed());
    assert_eq!(hits, placed.count() as u64);
}

pub fn decode(data: &[u8]) {
    decode_with(data, code_for(data));
}

/// The input is a generation, and then edits of three bytes: a place and a value.
fn edited(data: &[u8]) -> (Vec<u8>, Code) {
    let (generation, edits) = data.split_first().unwrap_or((&0, &[]));
    let (mut trace, code) = SIMULATED[usize::from(*generation) % SIMULATED.len()].clone();
    for &[low, high, value] in edits.as_chunks().0.iter().take(64) {
        let place = usize::from(u16::from_le_bytes([low, high & 0x3f])) % trace.len();
        // The place's top two bits say whether to insert, remove or replace.
        match high >> 6 {
            0 => trace.insert(place, value),
            1 if trace.len() > 1 => drop(trace.remove(place)),
            _ => trace[place] = value,
        }
    }
    (trace, code)
}

pub fn simulated(data: &[u8]) {
    let (trace, code) = edited(data);
    decode_with(&trace, code);
}

/// Executions are counted alike everywhere, and no class of time is negative.
pub fn analyses(data: &[u8]) {
    let (trace, code) = edited(data);
    let mut marked = MarkerTotals::default();
    let mut timeline = att_export::Perfetto::new(std::io::sink()).with_instructions(true);
    let others =
        (Markers::new(code.clone(), |marker| marked.add(marker)), timeline.stream("", &code, None));
    let _ = Decoder::new(code.clone()).decode(&trace, &mut { others });

    let mut capture = Capture::new();
    if capture.add_bytes("edited", trace).is_err() {
        return;
    }
    capture.traces_mut().iter_mut().for_each(|trace| *trace.code_mut() = code.clone());
    let new = |trace: &Trace| Summary::of_parts(trace.code().clone(), Parts::ALL);
    let _ = Inspector::from(capture).analyse(new, |_, overview| {
        let Alignment { instructions, .. } = Alignment::of([(&overview.flow, &code); 2]);
        assert!(instructions.iter().all(|[one, other]| one == other));
        assert!(
            overview
                .flow
                .nodes
                .iter()
                .all(|(pc, node)| node.executions <= overview.profile.instructions[pc].hits)
        );
        assert!(
            att_analysis::TimeClass::ALL.iter().all(|&class| overview.waves.waits.time[class] >= 0)
        );
    });
}

/// The trace's own last bytes choose the sizes of its pieces.
pub fn split(data: &[u8]) {
    // Repeating it crosses the seams between blocks.
    let trace = data.repeat(20_000 / data.len().max(500));
    let mut whole = Records::default();
    let mut pieces = Records::default();
    let mut decoder = Decoder::new(code_for(&trace));
    let expected = decoder.decode(&trace, &mut whole).ok();
    let mut rest = &trace[..];
    for &size in data.iter().rev().take(24) {
        let piece = rest.split_off(..rest.len().min(usize::from(size).pow(2) / 4)).unwrap();
        let _ = decoder.push(piece, &mut pieces);
    }
    assert_eq!(decoder.decode(rest, &mut pieces).ok(), expected);
    assert!(whole == pieces);
}

/// Any number of threads on the smallest chunks gives the records of one, and so does an index. The
/// input's last byte chooses the number.
pub fn threads(data: &[u8]) {
    const HEADER_BYTES: usize = 8;
    /// Enough for a few seams between chunks.
    const TRACE_BYTES: usize = 50_000;
    let Some((header, tokens @ [.., choice])) = data.split_at_checked(HEADER_BYTES) else { return };
    let threads = Threads::Count([1, 2, 7, 64][usize::from(choice % 4)]);
    let trace = [header, &tokens.repeat(TRACE_BYTES / tokens.len().max(500))].concat();
    let mut decoder = Decoder::new(code_for(&trace));
    let mut plain = Records::default();
    let mut chunked = Records::default();
    let expected = decoder.decode(&trace, &mut plain).ok();
    decoder.tuning().chunk_bytes = Some(0);
    assert_eq!(decoder.read(&trace[..], threads, &mut chunked).ok(), expected);
    assert!(plain == chunked);

    let mut first_pass = Records::default();
    let Ok(index) = Index::build(&trace[..], code_for(&trace), threads, &mut first_pass) else {
        return assert_eq!(expected, None);
    };
    let end = index.summary().end_time;
    index.window(Cursor::new(&trace), end / 2..end, &mut Records::default()).unwrap();
    if let Some(wave) = first_pass.waves.last() {
        let mut again = Records::default();
        index.wave(Cursor::new(&trace), wave.info.id, &mut again).unwrap();
        assert!(again.waves == [wave.clone()]);
    }
}

/// The scanners find the decoder's dispatches, and every cut is a trace.
pub fn scan(data: &[u8]) {
    let mut decoded = Records::default();
    let mut scanned = Records::default();
    let mut chunked = Records::default();
    if Decoder::new(Code::new()).decode(data, &mut decoded).is_err() {
        return;
    }
    Scanner::new().read(data, &mut scanned).unwrap();
    let places = |records: &Records| {
        Vec::from_iter(records.dispatches.iter().map(|d| (d.bit_offset, d.entry)))
    };
    assert_eq!(places(&scanned), places(&decoded));
    let chunks = ChunkScanner::new().with_patience(Duration::ZERO);
    chunks.scan(0, data, &mut chunked).unwrap();
    assert!(chunked == scanned);
    let middle = data.len() / 3..data.len() - 1;
    let mut traces = Vec::from_iter(chunks.cut(0, data, middle.clone()));
    let cuts = Cut::of_dispatches(data, |dispatch| dispatch.index % 2 == 0).unwrap();
    for cut in cuts
        .iter()
        .take(3)
        .chain(&Cut::of_bytes(data, middle.start as u64..middle.end as u64).unwrap())
    {
        traces.push(Vec::new());
        cut.write(&data[cut.byte_range().start as usize..], traces.last_mut().unwrap()).unwrap();
    }
    traces
        .iter()
        .for_each(|trace| Scanner::new().read(&trace[..], &mut Records::default()).unwrap());
}

/// Each pair of bytes is an instruction and its operand or size.
struct Arbitrary<'a>(&'a [[u8; 2]]);

impl InstructionSource for Arbitrary<'_> {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        const MNEMONICS: [&str; 16] = [
            "v_mov_b32",
            "v_mov_b64",
            "v_mfma_scale_f32",
            "s_mov_b32",
            "s_load_b32",
            "global_load_b32",
            "ds_read_b32",
            "s_waitcnt",
            "s_barrier",
            "s_barrier_wait",
            "s_delay_alu",
            "exp",
            "s_branch",
            "s_endpgm",
            "flat_store_b32",
            "",
        ];
        let [kind, operand] = *self.0.get(pc.address.checked_sub(0x100)? as usize / 4)?;
        let size = if kind >= 0xf0 { i64::from(operand as i8) as u64 } else { 4 };
        Line::from_text(
            &format!("{} {}", MNEMONICS[usize::from(kind % 16)], operand as i8),
            size,
            generation,
        )
    }
}

pub fn stitch(data: &[u8]) {
    let [choice, code @ ..] = data else { return };
    let mut trace = SIMULATED[usize::from(choice / 2) % SIMULATED.len()].0.clone();
    // On gfx12 this bit says that barrier waits may be missing.
    trace[7] |= (choice % 2) << 3;
    decode_with(&trace, Arbitrary(code.as_chunks().0));
}

/// The first bytes say what becomes of each chunk of an edited trace. Unless one is lost, flushes and changes of the
/// code to a clone of itself change no wave without saying so.
pub fn live(data: &[u8]) {
    const CHUNKS: usize = 16;
    let Some((fates, edits)) = data.split_first_chunk::<CHUNKS>() else { return };
    let (trace, code) = edited(edits);
    let mut chunks =
        Vec::from_iter((0..).zip(trace.chunks(trace.len().div_ceil(CHUNKS))).zip(fates));
    chunks.sort_by_key(|(_, fate)| *fate >> 4);
    let mut decoder = ChunkDecoder::new(Decoder::new(code.clone()));
    let mut records = Records::default();
    let mut is_whole = true;
    for ((number, chunk), fate) in chunks {
        is_whole &= fate % 16 < 12;
        let _ = match fate % 16 {
            12 => decoder.lose(number, &mut records),
            13 => decoder.stop_waiting(&mut records),
            _ => decoder.push(number, chunk, &mut records),
        };
        match fate % 16 {
            0..4 => drop(decoder.flush(&mut records)),
            4..8 => _ = decoder.set_source(number, code.clone()),
            14 => _ = decoder.set_source(number, Code::new()),
            _ => {}
        }
    }
    let Ok(summary) = decoder.finish(&mut records) else { return };
    assert_eq!(summary.waves, records.waves.len() as u64);
    let late = DiagnosticKind::LimitReached(Limit::LateTokens);
    if is_whole && records.diagnostics.iter().all(|diagnostic| diagnostic.kind != late) {
        let mut plain = Records::default();
        let expected = Decoder::new(code).decode(&trace, &mut plain).expect("it is the same trace");
        assert_eq!(
            (summary.instructions, summary.launches),
            (expected.instructions, expected.launches)
        );
        assert_eq!(records.occupancy.len(), plain.occupancy.len());
        assert_eq!((records.dispatches, records.events), (plain.dispatches, plain.events));
    }
}
