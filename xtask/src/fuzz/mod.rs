//! Running all the fuzz targets through cargo-fuzz, or only replaying their saved inputs.

pub(crate) mod seeds;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{cargo, files_in, root, target_folder};

/// The lexers' targets have a package of their own, so that they build nothing else.
const PACKAGES: [&str; 2] = ["fuzz", "fuzz/lexers"];

const LIMITS: [&str; 4] =
    ["-timeout=10", "-rss_limit_mb=2048", "-max_len=20000", "-print_final_stats=1"];

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The targets [default: all]
    targets: Vec<String>,
    /// How long each one runs
    #[arg(long, default_value_t = 600)]
    seconds: u32,
    /// How many run at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Run only the seeds and the saved regressions, without cargo-fuzz or a sanitizer
    #[arg(long)]
    replay: bool,
}

struct Target {
    name: String,
    package: PathBuf,
}

impl Target {
    fn all() -> Vec<Self> {
        let mut targets = Vec::new();
        for package in PACKAGES.map(|folder| root().join(folder)) {
            for file in files_in(&package.join("fuzz_targets")) {
                let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                targets.push(Self { name, package: package.clone() });
            }
        }
        targets
    }

    /// Its `corpus`, `artifacts` or `regressions`.
    fn folder(&self, kind: &str) -> PathBuf {
        self.package.join(kind).join(&self.name)
    }

    fn log(&self) -> PathBuf {
        self.folder("artifacts").join("log")
    }

    fn replay_command(&self) -> Command {
        let mut command = Command::new(target_folder().join("debug").join(&self.name));
        // With no run of its own allowed, libFuzzer only reads the folders' inputs.
        command.current_dir(self.folder("artifacts")).args(LIMITS).arg("-runs=0");
        command.args(self.input_folders());
        command
    }

    fn fuzz_command(&self, seconds: u32) -> Command {
        let mut command = cargo_fuzz("run", &self.package);
        command.arg(&self.name).args(self.input_folders()).arg("--");
        command.args(LIMITS).arg(format!("-max_total_time={seconds}"));
        let dictionary = self.folder("dictionaries").with_extension("dict");
        if dictionary.exists() {
            command.arg(format!("-dict={}", dictionary.display()));
        }
        command
    }

    /// libFuzzer adds what it finds to the first.
    fn input_folders(&self) -> impl Iterator<Item = PathBuf> {
        let folders = [self.folder("corpus"), self.folder("regressions")];
        folders.into_iter().filter(|folder| folder.is_dir())
    }
}

fn cargo_fuzz(action: &str, package: &Path) -> Command {
    let mut command = cargo();
    // This lets a stable compiler use AddressSanitizer.
    command.env("RUSTC_BOOTSTRAP", "1");
    // The default of one codegen unit makes the build much slower.
    command.args(["fuzz", action, "--codegen-units=16", "--fuzz-dir"]).arg(package);
    command
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut targets = Target::all();
    for name in &options.targets {
        ensure!(targets.iter().any(|target| &target.name == name), "there is no target {name}");
    }
    targets.retain(|target| options.targets.is_empty() || options.targets.contains(&target.name));
    if options.replay {
        let build = ["build", "--quiet", "--locked", "--workspace", "--target-dir"];
        crate::run(cargo().current_dir(root().join("fuzz")).args(build).arg(target_folder()))?;
    } else {
        for target in &targets {
            crate::run(cargo_fuzz("build", &target.package).arg(&target.name))
                .context("this needs `cargo install --locked cargo-fuzz`")?;
        }
    }
    let mut failed = Vec::new();
    for batch in targets.chunks(options.jobs.max(1)) {
        let mut running = Vec::new();
        for target in batch {
            fs::create_dir_all(target.folder("artifacts"))?;
            let mut command = match options.replay {
                true => target.replay_command(),
                false => target.fuzz_command(options.seconds),
            };
            running
                .push(command.stdout(Stdio::null()).stderr(File::create(target.log())?).spawn()?);
        }
        for (target, mut child) in batch.iter().zip(running) {
            let is_clean = child.wait()?.success();
            let verdict = if is_clean { "no finding" } else { "FAILED" };
            println!("{}: {} runs, {verdict}", target.name, executions(&target.log())?);
            if !is_clean {
                failed.push(target.log());
            }
        }
    }
    ensure!(failed.is_empty(), "see {failed:?}");
    Ok(())
}

fn executions(log: &Path) -> Result<String> {
    let text = String::from_utf8_lossy(&fs::read(log)?).into_owned();
    let count = text.lines().find_map(|line| line.strip_prefix("stat::number_of_executed_units:"));
    Ok(count.unwrap_or("?").trim().to_owned())
}
