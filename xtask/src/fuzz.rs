//! Running the fuzz targets on a stable toolchain, with coverage but without a sanitizer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use att_decoder::Generation;
use att_sim::{Launch, Simulation, kernels};

use crate::{cargo, root, target_folder};

const INSTRUMENTATION: &str = "--cfg fuzzing -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=3 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares";

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The targets [default: all]
    targets: Vec<String>,
    /// How long each one runs
    #[arg(long, default_value_t = 300)]
    seconds: u32,
    /// How many run at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Run only the seeds and the saved regressions
    #[arg(long)]
    replay: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let folder = root().join("fuzz");
    let binaries = if options.replay { build_plain(&folder) } else { build_instrumented(&folder) }?;
    let mut targets = options.targets.clone();
    if targets.is_empty() {
        targets.extend(
            files(&folder.join("fuzz_targets"))
                .iter()
                .filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())),
        );
    }
    let mut failed = Vec::new();
    for batch in targets.chunks(options.jobs.max(1)) {
        let running: Result<Vec<_>> =
            batch.iter().map(|target| start(&folder, &binaries, target, options)).collect();
        for (target, (mut child, log)) in batch.iter().zip(running?) {
            let is_clean = child.wait()?.success();
            let text = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
            let runs =
                text.lines().find_map(|line| line.strip_prefix("stat::number_of_executed_units:"));
            println!(
                "{target}: {} runs, {}",
                runs.unwrap_or("?").trim(),
                if is_clean { "no finding" } else { "FAILED" }
            );
            failed.extend((!is_clean).then_some(log));
        }
    }
    ensure!(failed.is_empty(), "see {failed:?}");
    Ok(())
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// A replay needs no coverage, and so takes a fraction of the time to build.
fn build_plain(folder: &Path) -> Result<PathBuf> {
    let arguments = ["build", "--quiet", "--locked", "--target-dir"];
    crate::run(cargo().current_dir(folder).args(arguments).arg(target_folder()))?;
    Ok(target_folder().join("debug"))
}

fn build_instrumented(folder: &Path) -> Result<PathBuf> {
    // Naming the target keeps the flags away from build scripts.
    let host =
        Command::new("rustc").args(["--print", "host-tuple"]).output().context("running rustc")?;
    let host = String::from_utf8(host.stdout)?.trim().to_owned();
    let arguments = ["build", "--release", "--target-dir", "target", "--target", &host];
    crate::run(cargo().current_dir(folder).env("RUSTFLAGS", INSTRUMENTATION).args(arguments))?;
    Ok(folder.join("target").join(host).join("release"))
}

fn start(
    folder: &Path,
    binaries: &Path,
    target: &str,
    options: &Options,
) -> Result<(std::process::Child, PathBuf)> {
    let [corpus, artifacts, regressions] =
        ["corpus", "artifacts", "regressions"].map(|kind| folder.join(kind).join(target));
    fs::create_dir_all(&corpus).and(fs::create_dir_all(&artifacts))?;
    let mut saved = files(&regressions);
    for (index, seed) in seeds(target)?.iter().enumerate() {
        saved.push(corpus.join(format!("seed-{index}")));
        fs::write(&saved[saved.len() - 1], seed)?;
    }
    let (log, mut command) = (artifacts.join("log"), Command::new(binaries.join(target)));
    command.current_dir(&artifacts).args([
        &format!("-max_total_time={}", options.seconds),
        "-timeout=10",
        "-rss_limit_mb=2048",
        "-max_len=20000",
        "-print_final_stats=1",
    ]);
    if options.replay {
        command.args(saved);
    } else {
        command.arg(corpus).args(regressions.is_dir().then_some(regressions));
    }
    Ok((command.stdout(Stdio::null()).stderr(fs::File::create(&log)?).spawn()?, log))
}

fn seeds(target: &str) -> Result<Vec<Vec<u8>>> {
    let elf = fs::read(root().join("samples/gemm/1_gfx942_code_object_id_1.out"))?;
    let simulations = Generation::ALL.iter().map(|&generation| {
        let launch = Launch {
            waves: 2,
            waves_per_group: 2,
            trips: 2,
            ..Launch::of(kernels::tiled_product(0x100, generation))
        };
        Simulation::new(generation, [launch.clone(), launch])
    });
    let traces = simulations.clone().map(|simulation| simulation.run().0);
    Ok(match target {
        "code_object" => vec![att_sim::containers::bundle(&[("gfx942", &elf)]), elf],
        "instruction" => elf.chunks(64).map(Vec::from).collect(),
        "rgp" => traces
            .skip(2)
            .take(1)
            .map(|trace| att_sim::containers::rgp(&[&trace], &elf, 0x1000))
            .collect(),
        "listing" => simulations.map(|simulation| simulation.listing().into()).collect(),
        "simulated" | "stitch" => vec![(0..=255).collect()],
        _ => traces.collect(),
    })
}
