//! One stream on many threads: what two cores give, and what more would by a model.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use att_analysis::Totals;
use att_decoder::tokens::gfx9::{Header, Issue, Misc, WaveStart, Writer};
use att_query::task_log::{Phase, TaskLog};
use att_query::{Inputs, Inspector, Stats, Summary};
use att_stream::{Decoder, NoCode, Sink, Stage, Threads, Tuning, Wants};

use super::model::makespan;
use super::scaling::Bench;
use super::{SHAPES, cases, race};

const MEGABYTES: u32 = 300;
const PROJECTED_CORES: [usize; 3] = [8, 16, 64];
const ROUNDS: u32 = 5;

/// For so many dispatches, `att stats` and `att summary` put a report together.
const STATS_SHOWN: usize = 20;
const SUMMARIES_SHOWN: usize = 40;

/// It asks for what `att stats` does, and does nothing with it.
struct Idle;

impl Sink for Idle {
    fn wants(&self) -> Wants {
        Totals::default().wants()
    }
}

/// All that a command does between opening a capture and printing.
type Ask = fn(&Inspector) -> Result<()>;

const COMMANDS: [(&str, Ask); 2] = [
    ("stats", |capture| Ok(capture.ask_heaviest(&Stats::new(), STATS_SHOWN).map(drop)?)),
    ("summary", |capture| Ok(capture.ask_heaviest(&Summary::new(), SUMMARIES_SHOWN).map(drop)?)),
];

/// Measures one long dispatch from each gfx9 capture in `folders`, or simulated traces if there are none.
pub(super) fn measure(folders: &[PathBuf]) -> Result<()> {
    let mut tables = Tables::default();
    for folder in folders {
        for case in cases(std::slice::from_ref(folder))? {
            let bench = Bench::new()?;
            let trace = crate::long_trace::write(&case.path, bench.folder.path(), MEGABYTES)?;
            tables.add(&bench, &case.name, &trace)?;
        }
    }
    if folders.is_empty() {
        let bench = Bench::new()?;
        for (name, generation, has_long_waves) in SHAPES {
            tables.add(&bench, name, &bench.trace(generation, has_long_waves, MEGABYTES)?)?;
        }
    }
    tables.print();
    measure_wrong_guesses()
}

/// The rows so far.
#[derive(Default)]
struct Tables {
    commands: Vec<String>,
    stages: Vec<String>,
    projections: Vec<String>,
}

impl Tables {
    fn add(&mut self, bench: &Bench, name: &str, trace: &Path) -> Result<()> {
        let inputs = bench.listing().into_iter().fold(Inputs::new(), Inputs::listing);
        // With a cache, only the first round would decode.
        let capture = inputs.path(trace).open()?.with_cache(0);
        for (command, ask) in COMMANDS {
            let row = format!("|{name}|`{command}`|");
            let [threads, processes] = bench.speedups(command, trace)?;
            let share = 100.0 * threads / processes;
            self.commands.push(format!("{row}{threads:.2}|{processes:.2}|{share:.0}%|"));

            let timings = time(&capture, ask)?;
            let Timings { one, two, .. } = timings;
            let speedup = |threads| one / timings.by_the_model(threads).as_secs_f64();
            let projected = PROJECTED_CORES.map(|cores| format!("{:.1}|", speedup(cores))).concat();
            self.projections.push(format!("{row}{:.2}|{:.2}|{projected}", one / two, speedup(2)));
            let percent = |time: Duration| format!("{:.1}%|", 100.0 * time.as_secs_f64() / one);
            let shares: String = timings.sums().into_iter().map(percent).collect();
            self.stages.push(format!("{row}{one:.2} s|{shares}"));
        }
        Ok(())
    }

    fn print(&self) {
        let stages = Stage::ALL.map(|stage| format!("{stage:?}|")).concat();
        let cores = PROJECTED_CORES.map(|cores| format!("{cores} cores|")).concat();
        for (titles, rows) in [
            ("|Trace|Command|Two threads|Two processes|Share|".to_owned(), &self.commands),
            (format!("|Trace|Command|One thread|{stages}Errands|Results|Rest|"), &self.stages),
            (format!("|Trace|Command|Two threads|By the model|{cores}"), &self.projections),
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
    /// The tasks of the fastest run that timed them, and the time that it spent outside them.
    phases: Vec<Phase>,
    rest: Duration,
}

impl Timings {
    fn by_the_model(&self, threads: usize) -> Duration {
        self.rest + self.phases.iter().map(|phase| makespan(phase, threads)).sum::<Duration>()
    }

    /// The time of each stage, and then that of errands, of work on results, and of the rest.
    fn sums(&self) -> Vec<Duration> {
        let mut stages = [Duration::ZERO; Stage::ALL.len()];
        let mut errands = Duration::ZERO;
        let mut results = Duration::ZERO;
        for phase in &self.phases {
            match phase {
                Phase::SideBySide(times) => results += times.iter().sum::<Duration>(),
                Phase::Chunks(reports) => {
                    for report in reports {
                        stages.iter_mut().zip(report.times).for_each(|(sum, time)| *sum += time);
                        errands += report.errands.iter().map(|(_, time)| time).sum::<Duration>();
                    }
                }
            }
        }
        stages.into_iter().chain([errands, results, self.rest]).collect()
    }
}

fn time(capture: &Inspector, ask: Ask) -> Result<Timings> {
    let log = Arc::new(TaskLog::default());
    let mut phases = Vec::new();
    let mut fastest = Duration::MAX;
    let mut time_tasks = || {
        let began = Instant::now();
        ask(&capture.with_task_log(log.clone()))?;
        let elapsed = began.elapsed();
        let latest = log.take();
        if elapsed < fastest {
            fastest = elapsed;
            phases = latest;
        }
        Ok(())
    };
    let plain = |threads| ask(&capture.clone().with_threads(NonZero::try_from(threads)?));
    let [one, two, _] = race(ROUNDS, [&mut || plain(1), &mut || plain(2), &mut time_tasks])?;
    let in_tasks = phases.iter().map(|phase| makespan(phase, 1)).sum();
    Ok(Timings { one, two, phases, rest: fastest.saturating_sub(in_tasks) })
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
