//! How soon a trace of 2 GB answers: a window through its index, and a cancellation.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use att_decoder::{Cancellation, Code, Decoder, ErrorKind, Index, Sink, Threads, WavePiece};

use super::SHAPES;
use super::scaling::Bench;

const MEGABYTES: u32 = 2000;

/// A window lasts as long as so many bytes of the trace do on average.
const WINDOW_BYTES: u64 = 1_000_000;
const WINDOWS: i64 = 200;

/// Each window is taken so often, and the best time counts. That leaves out other programs' turns.
const TRIES: usize = 3;

const CANCELLATIONS: u32 = 20;

/// Each cancellation comes so much later into its decode than the one before.
const CANCELLATION_STEP: Duration = Duration::from_millis(37);

/// Counts instructions.
#[derive(Default)]
struct Counter(usize);

impl Sink for Counter {
    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.0 += piece.instructions().len();
    }
}

pub(super) fn measure() -> Result<()> {
    let bench = Bench::new()?;
    println!(
        "\n|Trace|First pass|Index|Median window|Slowest|Most bytes decoded|Slowest cancellation|\
         On two threads|\n|---|---|---|---|---|---|---|---|"
    );
    for (name, generation, has_long_waves) in SHAPES {
        let trace = bench.trace(generation, has_long_waves, MEGABYTES)?;
        let mut code = Code::new();
        code.set_listing(att_decoder::listing::open(bench.folder.path().join("isa.tsv"))?);
        let windows = time_windows(&trace, &code)?;
        let alone = slowest_cancellation(&trace, &code, Threads::One)?;
        let shared = slowest_cancellation(&trace, &code, Threads::Count(2))?;
        println!("|{name}|{windows}|{alone:.1?}|{shared:.1?}|");
    }
    Ok(())
}

/// Returns the cells of the table that concern the index.
fn time_windows(trace: &Path, code: &Code) -> Result<String> {
    let began = Instant::now();
    let index = Index::build(File::open(trace)?, code.clone(), Threads::Count(2), &mut Counter(0))?;
    let first_pass = began.elapsed();
    let bytes = fs::metadata(trace)?.len();
    let end = index.summary().end_time;
    let cycles = end / (bytes / WINDOW_BYTES) as i64;

    let file = File::open(trace)?;
    let mut latencies = Vec::new();
    let mut most_bytes = 0;
    for start in (0..WINDOWS).map(|number| (end - cycles) * number / (WINDOWS - 1)) {
        let mut best = Duration::MAX;
        for _ in 0..TRIES {
            let mut counter = Counter::default();
            let began = Instant::now();
            index.window(&file, start..start + cycles, &mut counter)?;
            best = best.min(began.elapsed());
            ensure!(counter.0 > 0, "the window at cycle {start} is empty");
        }
        latencies.push(best);
        most_bytes = most_bytes.max(index.window_bytes(start..start + cycles));
    }
    latencies.sort();
    Ok(format!(
        "{first_pass:.1?}|{:.2}%|{:.1?}|{:.1?}|{:.1} MB",
        100.0 * index.size() as f64 / bytes as f64,
        latencies[latencies.len() / 2],
        latencies[latencies.len() - 1],
        most_bytes as f64 / 1e6
    ))
}

/// The longest time from another thread's cancelling until the decoder has returned and is dropped.
fn slowest_cancellation(trace: &Path, code: &Code, threads: Threads) -> Result<Duration> {
    let mut slowest = Duration::ZERO;
    for number in 1..=CANCELLATIONS {
        let cancellation = Cancellation::new();
        let mut sinks = (Counter::default(), cancellation.clone());
        let canceller = std::thread::spawn(move || {
            std::thread::sleep(CANCELLATION_STEP * number);
            let cancelled = Instant::now();
            cancellation.cancel();
            cancelled
        });
        let outcome = Decoder::new(code.clone()).read(File::open(trace)?, threads, &mut sinks);
        let returned = Instant::now();
        let Ok(cancelled) = canceller.join() else { bail!("the other thread has failed") };
        let is_cancelled = outcome.is_err_and(|error| matches!(error.kind(), ErrorKind::Cancelled));
        ensure!(is_cancelled, "the decode was not cancelled");
        slowest = slowest.max(returned - cancelled);
    }
    Ok(slowest)
}
