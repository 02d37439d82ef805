//! `cargo xtask`: generators, benchmarks and other chores.

mod bench;
mod c;
mod damage;
mod emulated;
mod fuzz;
mod isa;
mod long_trace;
mod platforms;
mod sample;
mod token_tables;
mod types;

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
    /// Regenerate the Python classes of the reports, and the types of the page
    Types(Freshness),
    /// Regenerate samples/gemm with clang-22 and the simulator
    Sample(Freshness),
    /// Write a capture whose waves write markers, for the tests of the page
    MarkedSample {
        /// A folder that exists
        folder: PathBuf,
    },
    /// Regenerate the C headers
    Headers(Freshness),
    /// Lay out the C libraries with their headers and pkg-config and CMake files
    Dist(c::dist::Options),
    /// Build the C programs of crates/att-capi/tests/c with CMake, and run them under valgrind
    CClients,
    /// Measure speed and memory
    Bench(bench::Options),
    /// Make one long dispatch from a real gfx9 trace, for the benchmarks
    LongTrace(long_trace::Options),
    /// Run `att` on damaged copies of captures (Unix)
    Damage(damage::Options),
    /// Run the fuzz targets
    Fuzz(fuzz::Options),
    /// Regenerate the inputs that the fuzz targets start from
    FuzzSeeds,
    /// Check or test for other machines
    Platforms(platforms::Options),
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

/// What a folder holds, in order. One that does not exist holds nothing.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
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

fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Builds a package, and returns the folder with the result.
fn build(package: &str, profile: &str) -> Result<PathBuf> {
    run(cargo().args(["build", "--quiet", "--profile", profile, "--package", package]))?;
    Ok(target_folder().join(if profile == "dev" { "debug" } else { profile }))
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::IsaTables(options) => isa::update_tables(&options),
        Task::IsaSweep(options) => isa::sweep(&options),
        Task::TokenTables(freshness) => token_tables::update(freshness),
        Task::Types(freshness) => types::update(freshness),
        Task::Sample(freshness) => sample::update(freshness),
        Task::MarkedSample { folder } => sample::write_marked(&folder),
        Task::Headers(freshness) => c::headers::update(freshness),
        Task::Dist(options) => c::dist::run(&options),
        Task::CClients => c::clients::run(),
        Task::Bench(options) => bench::run(&options),
        Task::LongTrace(options) => long_trace::run(&options),
        Task::Damage(options) => damage::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::FuzzSeeds => fuzz::seeds::update(),
        Task::Platforms(options) => platforms::run(&options),
    }
}
