//! `cargo xtask`: generators, benchmarks and other chores.

mod bench;
mod damage;
mod fuzz;
mod isa;
mod sample;
mod token_tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the opcode tables by probing llvm-mc-22
    IsaTables(isa::TableOptions),
    /// Compare the disassembler with llvm-mc-22 on every opcode
    IsaSweep(isa::SweepOptions),
    /// Regenerate the token tables of docs/format.md
    TokenTables(Freshness),
    /// Regenerate samples/gemm with clang-22 and the simulator
    Sample(Freshness),
    /// Measure speed and memory
    Bench(bench::Options),
    /// Run `att` on damaged copies of captures (Unix)
    Damage(damage::Options),
    /// Run the fuzz targets
    Fuzz(fuzz::Options),
}

#[derive(Clone, Copy, Debug, clap::Args)]
struct Freshness {
    /// Write nothing, and fail if the committed files are out of date
    #[arg(long)]
    check: bool,
}

impl Freshness {
    /// `path` is relative to the repository.
    fn write(self, path: &str, contents: &[u8]) -> Result<()> {
        let file = root().join(path);
        if fs::read(&file).is_ok_and(|old| old == contents) {
            return Ok(());
        }
        ensure!(!self.check, "{path} is out of date; run this task without --check");
        fs::write(file, contents).with_context(|| format!("writing {path}"))
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

fn run(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("running {:?}", command.get_program()))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

/// Builds a package for release, and returns the folder with the result.
fn build_release(package: &str) -> Result<PathBuf> {
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .map_or(root().join("target"), |folder| root().join(folder));
    run(cargo().args(["build", "--release", "--package", package]))?;
    Ok(target.join("release"))
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::IsaTables(options) => isa::update_tables(&options),
        Task::IsaSweep(options) => isa::sweep(&options),
        Task::TokenTables(freshness) => token_tables::update(freshness),
        Task::Sample(freshness) => sample::update(freshness),
        Task::Bench(options) => bench::run(&options),
        Task::Damage(options) => damage::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
    }
}
