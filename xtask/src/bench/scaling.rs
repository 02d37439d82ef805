//! How `att` scales with threads and with the size of a trace.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use att_decoder::Generation;

use super::{race, simulation};

pub(super) struct Bench {
    att: PathBuf,
    pub(super) folder: tempfile::TempDir,
}

impl Bench {
    /// The variable `ATT` can name another build to measure, such as an earlier release.
    pub(super) fn new() -> Result<Self> {
        let att = match std::env::var_os("ATT") {
            Some(program) => std::path::absolute(program)?,
            None => crate::build("att-cli", "release")?.join("att"),
        };
        Ok(Self { att, folder: tempfile::tempdir()? })
    }

    /// Simulates about `megabytes` of many short waves, or of four that last the whole trace.
    pub(super) fn trace(
        &self,
        generation: Generation,
        has_long_waves: bool,
        megabytes: u32,
    ) -> Result<PathBuf> {
        let shaped = |scale: u32| {
            if has_long_waves {
                simulation(generation, 4, scale)
            } else {
                simulation(generation, scale, 4)
            }
        };
        let scale = u64::from(megabytes) * 1_000_000 * 4000 / shaped(4000).run().0.len() as u64;
        let simulation = shaped(scale as u32);
        let path = self.folder.path().join(format!("{megabytes}.att"));
        simulation.write(&mut File::create(&path)?)?;
        fs::write(self.folder.path().join("isa.tsv"), simulation.listing())?;
        Ok(path)
    }

    /// The code of the latest simulated trace.
    pub(super) fn listing(&self) -> Option<PathBuf> {
        Some(self.folder.path().join("isa.tsv")).filter(|listing| listing.exists())
    }

    fn stats(&self, input: &Path, jobs: u32) -> Command {
        self.command("stats", input, jobs)
    }

    pub(super) fn command(&self, words: &str, input: &Path, jobs: u32) -> Command {
        let mut command = Command::new(&self.att);
        command.current_dir(self.folder.path()).args(words.split(' ')).arg(input);
        if let Some(listing) = self.listing() {
            command.arg("--isa").arg(listing);
        }
        command.args(["--jobs", &jobs.to_string()]).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// How many times faster two threads are, and what two processes side by side gain, which share
    /// nothing and so show what the machine allows.
    pub(super) fn speedups(&self, words: &str, input: &Path) -> Result<[f64; 2]> {
        let run = |jobs: u32| crate::run(&mut self.command(words, input, jobs));
        let side_by_side = &mut || {
            let mut other = self.command(words, input, 1).spawn()?;
            let own = run(1);
            ensure!(other.wait()?.success(), "a run failed");
            own
        };
        let [one, two, pair] = race(7, [&mut || run(1), &mut || run(2), side_by_side])?;
        Ok([one / two, 2.0 * one / pair])
    }

    /// The kernel's high-water mark of resident memory, which includes mapped pages.
    pub(super) fn peak_megabytes(&self, words: &str, input: &Path) -> Result<f64> {
        let mut child = self.command(words, input, 2).spawn()?;
        let mut kilobytes = 0.0;
        while child.try_wait()?.is_none() {
            let status =
                fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let mark = status.lines().find_map(|line| {
                line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok()
            });
            kilobytes = mark.unwrap_or(kilobytes);
            std::thread::sleep(Duration::from_millis(1));
        }
        ensure!(child.wait()?.success() && kilobytes > 0.0, "the run could not be measured");
        Ok(kilobytes * 1024.0 / 1e6)
    }
}

/// Peak memory on 500 MB. The outputs take up to 25 GB, one at a time.
pub(super) fn measure_exports() -> Result<()> {
    let bench = Bench::new()?;
    let [short, long] = [(false, 500), (true, 501)]
        .map(|(has_long_waves, size)| bench.trace(Generation::Gfx9, has_long_waves, size));
    let traces = [short?, long?];
    let output = bench.folder.path().join("out");
    println!("\n|Command|Many short waves|Four long waves|\n|---|---|---|");
    let exports = ["viewer", "perfetto", "parquet", "jsonl", "folded"]
        .map(|format| format!("export --format {format}"));
    for words in exports.iter().map(String::as_str).chain(["report"]) {
        let peak = |trace: &PathBuf| {
            let peak = bench.peak_megabytes(&format!("{words} --output out"), trace)?;
            fs::remove_file(&output).or_else(|_| fs::remove_dir_all(&output))?;
            anyhow::Ok(peak)
        };
        println!("|`{words}`|{:.0} MB|{:.0} MB|", peak(&traces[0])?, peak(&traces[1])?);
    }
    Ok(())
}

pub(super) fn measure() -> Result<()> {
    let bench = Bench::new()?;
    println!("\n|Input|Two threads|Two processes|\n|---|---|---|");
    for generation in [Generation::Gfx9, Generation::Gfx12] {
        let row = |name: &str, input: &Path| {
            let [threads, processes] = bench.speedups("stats", input)?;
            println!("|{generation}, {name}|{threads:.2}|{processes:.2}|");
            anyhow::Ok(())
        };
        row("one file of four long waves", &bench.trace(generation, true, 100)?)?;
        let trace = bench.trace(generation, false, 100)?;
        let files = tempfile::tempdir_in(bench.folder.path())?;
        row("one file of many short waves", &trace)?;
        (0..4).try_for_each(|engine| {
            fs::hard_link(&trace, files.path().join(format!("se{engine}.att")))
        })?;
        row("four such files", files.path())?;
    }
    println!(
        "\n|Waves|200 MB|2 GB|Ratio|Peak memory at 2 GB|The same of summary|Summary over stats|\n|---|---|---|---|---|---|---|"
    );
    for (name, has_long_waves) in [("many short", false), ("four long", true)] {
        let small = bench.trace(Generation::Gfx9, has_long_waves, 200)?;
        let large = bench.trace(Generation::Gfx9, has_long_waves, 2000)?;
        // The small trace runs ten times, so that both meet the same share of busy spells. The
        // large one can take several rounds to get into the page cache.
        let ten_times = &mut || (0..10).try_for_each(|_| crate::run(&mut bench.stats(&small, 2)));
        let [ten_short, long] =
            race(6, [ten_times, &mut || crate::run(&mut bench.stats(&large, 2))])?;
        let [stats, summary] = race(
            5,
            [&mut || crate::run(&mut bench.stats(&small, 1)), &mut || {
                crate::run(&mut bench.command("summary", &small, 1))
            }],
        )?;
        println!(
            "|{name}|{:.2} s|{long:.2} s|{:.1}|{:.0} MB|{:.0} MB|{:.2}|",
            ten_short / 10.0,
            10.0 * long / ten_short,
            bench.peak_megabytes("stats", &large)?,
            bench.peak_megabytes("summary", &large)?,
            summary / stats
        );
    }
    Ok(())
}
