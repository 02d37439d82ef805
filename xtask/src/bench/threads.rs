//! One stream on many threads: what two cores give, and what more would by a model.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use att_analysis::{Summary, Totals};
use att_decoder::tokens::gfx9::{Header, Issue, Misc, WaveStart, Writer};
use att_decoder::{
    ChunkReport, Code, Decoder, Generation, Listing, NoCode, Sink, Stage, Threads, Tuning, Wants,
};

use super::model::makespan;
use super::scaling::Bench;
use super::{Case, SHAPES, cases, race};

const MEGABYTES: u32 = 300;
const PROJECTED_CORES: [usize; 3] = [8, 16, 64];
const ROUNDS: u32 = 5;
const HEADER_BYTES: usize = 8;

/// It asks for what `att stats` does, and does nothing with it.
struct Idle;

impl Sink for Idle {
    fn wants(&self) -> Wants {
        Totals::default().wants()
    }
}

type NewSink = fn(&Code) -> Box<dyn Sink>;

const SINKS: [(&str, NewSink); 3] = [
    ("none", |_| Box::new(Idle)),
    ("`Totals`", |_| Box::new(Totals::default())),
    ("`Summary`", |code| Box::new(Summary::new(code.clone()))),
];

/// Measures the captures in `folders`, or simulated traces if there are none.
pub(super) fn measure(folders: &[PathBuf]) -> Result<()> {
    let bench = Bench::new()?;
    let listing = bench.folder.path().join("isa.tsv");
    let mut tables = Tables::default();
    for folder in folders {
        for case in cases(std::slice::from_ref(folder))? {
            fs::copy(folder.join("isa.tsv"), &listing)?;
            let trace = bench.folder.path().join("repeated.att");
            repeat(&case, &trace)?;
            tables.add(&bench, &case.name, &trace, &case.code)?;
            fs::remove_file(&listing)?;
        }
    }
    if folders.is_empty() {
        for (name, generation, has_long_waves) in SHAPES {
            let trace = bench.trace(generation, has_long_waves, MEGABYTES)?;
            let mut code = Code::new();
            code.set_listing(Listing::open(&listing)?);
            tables.add(&bench, name, &trace, &code)?;
        }
    }
    tables.print();
    measure_wrong_guesses()
}

/// Writes the trace of `case` again and again.
fn repeat(case: &Case, path: &Path) -> Result<()> {
    // A gfx9 header cannot recur. Later generations need zeros to complete a token that was cut off.
    let (header, body, padding) = match Generation::detect(&case.trace)? {
        Generation::Gfx9 => (&case.trace[..HEADER_BYTES], &case.trace[HEADER_BYTES..], &[][..]),
        _ => (&[][..], &case.trace[..], &[0; 32][..]),
    };
    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(header)?;
    for _ in 0..(MEGABYTES as usize * 1_000_000).div_ceil(body.len()) {
        file.write_all(body)?;
        file.write_all(padding)?;
    }
    Ok(file.flush()?)
}

/// The rows so far.
#[derive(Default)]
struct Tables {
    commands: Vec<String>,
    stages: Vec<String>,
    projections: Vec<String>,
}

impl Tables {
    fn add(&mut self, bench: &Bench, name: &str, trace: &Path, code: &Code) -> Result<()> {
        for command in ["stats", "summary"] {
            let [threads, processes] = bench.speedups(command, trace)?;
            let share = 100.0 * threads / processes;
            self.commands
                .push(format!("|{name}|`{command}`|{threads:.2}|{processes:.2}|{share:.0}%|"));
        }
        for (sink_name, new_sink) in SINKS {
            let Timings { one, two, reports } = time(trace, code, new_sink)?;
            let speedup = |threads| one / makespan(&reports, threads).as_secs_f64();
            let projected = PROJECTED_CORES.map(|cores| format!("{:.1}|", speedup(cores))).concat();
            let row = format!("|{name}|{sink_name}|");
            self.projections.push(format!("{row}{:.2}|{:.2}|{projected}", one / two, speedup(2)));
            let shares = Stage::ALL.map(|stage| {
                let sum: Duration = reports.iter().map(|chunk| chunk.times[stage as usize]).sum();
                format!("{:.0}%|", 100.0 * sum.as_secs_f64() / one)
            });
            let drafts = reports.iter().filter(|chunk| chunk.has_draft).count();
            let right = 100.0 * drafts as f64 / reports.len() as f64;
            self.stages.push(format!("{row}{one:.2} s|{}{right:.0}%|", shares.concat()));
        }
        Ok(())
    }

    fn print(&self) {
        let stages = Stage::ALL.map(|stage| format!("{stage:?}|")).concat();
        let cores = PROJECTED_CORES.map(|cores| format!("{cores} cores|")).concat();
        for (titles, rows) in [
            ("|Trace|Command|Two threads|Two processes|Share|".to_owned(), &self.commands),
            (format!("|Trace|Sink|One thread|{stages}Drafts used|"), &self.stages),
            (format!("|Trace|Sink|Two threads|By the model|{cores}"), &self.projections),
        ] {
            let rule = "|---".repeat(titles.matches('|').count() - 1);
            println!("\n{titles}\n{rule}|\n{}", rows.join("\n"));
        }
    }
}

struct Timings {
    /// The seconds that one thread takes, and two.
    one: f64,
    two: f64,
    /// The best time of each stage of each chunk.
    reports: Vec<ChunkReport>,
}

fn time(trace: &Path, code: &Code, new_sink: NewSink) -> Result<Timings> {
    let decode = |threads, tuning| {
        let mut decoder = Decoder::new(code.clone());
        *decoder.tuning() = tuning;
        let summary = decoder.read(File::open(trace)?, threads, new_sink(code).as_mut())?;
        anyhow::Ok((summary, decoder.tuning().reports.take().unwrap_or_default()))
    };
    let (expected, _) = decode(Threads::One, Tuning::default())?;
    let checked = |threads, tuning| {
        let (summary, reports) = decode(threads, tuning)?;
        ensure!(summary == expected, "{threads:?} gave {summary:?}, not {expected:?}");
        Ok(reports)
    };
    let mut reports: Vec<ChunkReport> = Vec::new();
    // One thread runs every stage as many threads would, so that no stage waits or is disturbed.
    let mut time_stages = || {
        let tuning = Tuning { chunk_bytes: Some(usize::MAX), reports: Some(Vec::new()) };
        let mut latest = checked(Threads::One, tuning)?;
        for (chunk, earlier) in latest.iter_mut().zip(&reports) {
            chunk.times = std::array::from_fn(|stage| chunk.times[stage].min(earlier.times[stage]));
        }
        reports = latest;
        Ok(())
    };
    let plain = |threads| checked(threads, Tuning::default()).map(drop);
    let [one, two, _] =
        race(ROUNDS, [&mut || plain(Threads::One), &mut || plain(Threads::Two), &mut time_stages])?;
    Ok(Timings { one, two, reports })
}

/// A gfx9 stream in which every guess is wrong, and is found to be so as late as can be.
///
/// Its ISSUE tokens lie across the places where a scan guesses that they start, and their second halves
/// read as ISSUE tokens too. The last block of each chunk reports lost packets, at which a draft gives up.
fn defiant_trace() -> Result<Vec<u8>> {
    const BYTES: usize = 50 << 20;
    const LOSS_BEFORE_END: usize = 4096;
    const STALLED_SLOT: u8 = 4;
    const BUSY_SLOT: u8 = 5;
    let statuses = Issue::STALL << (2 * STALLED_SLOT) | Issue::IMMEDIATE << (2 * BUSY_SLOT);
    let mut writer = Writer::new(Vec::new(), Header::default().version(5))?;
    // It is half as long as the others, and so shifts them.
    writer.write(0, Misc::default())?;
    for slot in [STALLED_SLOT, BUSY_SLOT] {
        writer.write(0, WaveStart::default().slot(slot).count(64))?;
    }
    for end in (Tuning::CHUNK_BYTES..BYTES).step_by(Tuning::CHUNK_BYTES) {
        while writer.get_mut().len() < end - LOSS_BEFORE_END {
            writer.write(4, Issue::default().statuses(statuses))?;
        }
        writer.write(0, Misc::default().kind(Misc::PACKET_LOST))?;
        writer.write(0, Misc::default())?;
    }
    Ok(writer.finish())
}

fn measure_wrong_guesses() -> Result<()> {
    let trace = defiant_trace()?;
    let mut decoder = Decoder::new(NoCode);
    *decoder.tuning() = Tuning { chunk_bytes: Some(usize::MAX), reports: Some(Vec::new()) };
    decoder.read(&trace[..], Threads::One, &mut Idle)?;
    let reports = decoder.tuning().reports.take().unwrap_or_default();
    // The last chunk stops short of its loss.
    let right = reports.iter().filter(|chunk| chunk.has_scan || chunk.has_draft).count();
    ensure!(right <= 1, "{right} of {} guesses were right", reports.len());

    let [mut one, mut two, mut many] = [1, 2, 64].map(|count| {
        let trace = &trace[..];
        move || Ok(Decoder::new(NoCode).read(trace, Threads::Count(count), &mut Idle).map(drop)?)
    });
    let [one, two, many] = race(ROUNDS, [&mut one, &mut two, &mut many])?;
    println!(
        "\nWhere every guess is wrong, 2 threads take {:.2} times as long as one, and 64 take {:.2}.",
        two / one,
        many / one
    );
    Ok(())
}
