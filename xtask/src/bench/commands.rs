//! What the commands cost on one long dispatch, against `att stats`, which only decodes and adds up.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::scaling::Bench;
use super::{cases, race};
use crate::long_trace;

const ROUNDS: u32 = 7;

/// The commands that are timed, and the megabytes of the trace that they get.
const TIMED: [(&str, u32); 5] = [
    ("summary", 300),
    ("hotspots", 300),
    ("report --output out", 20),
    ("export --format parquet --output out", 20),
    ("export --format viewer --output out", 20),
];

const LARGEST_MEGABYTES: u32 = 2000;

/// How many times as long as `stats` a command takes on one thread.
fn ratio(bench: &Bench, words: &str, trace: &Path) -> Result<[f64; 2]> {
    // Each run writes into a folder of its own, so that deleting the files of the last does not count.
    let mut outputs = Vec::new();
    let mut run = || {
        let folder = tempfile::tempdir_in(bench.folder.path())?;
        crate::run(bench.command(words, trace, 1).current_dir(folder.path()))?;
        outputs.push(folder);
        Ok(())
    };
    let [stats, own] =
        race(ROUNDS, [&mut || crate::run(&mut bench.command("stats", trace, 1)), &mut run])?;
    Ok([stats, own / stats])
}

pub(super) fn measure(folders: &[PathBuf]) -> Result<()> {
    for case in cases(folders)? {
        let bench = Bench::new()?;
        let folder = bench.folder.path().join("long");
        fs::create_dir(&folder)?;
        println!("\n|{}|Trace|`stats`|Ratio|\n|---|---|---|---|", case.name);
        for (words, megabytes) in TIMED {
            let trace = long_trace::write(&case.path, &folder, megabytes)?;
            let [stats, ratio] = ratio(&bench, words, &trace)?;
            println!("|`{words}`|{megabytes} MB|{stats:.3} s|{ratio:.2}|");
        }
        let trace = long_trace::write(&case.path, &folder, LARGEST_MEGABYTES)?;
        for words in ["stats", "summary", "hotspots"] {
            let peak = bench.peak_megabytes(words, &trace)?;
            println!("`{words}` takes {peak:.0} MB on {LARGEST_MEGABYTES} MB and two threads.");
        }
    }
    Ok(())
}
