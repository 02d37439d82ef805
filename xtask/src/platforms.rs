//! Checks and tests for other machines than this one. `docs/platforms.md` says what each needs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use att_decoder::Generation;
use att_sim::{Launch, Simulation, kernels};

use crate::{build, emulated, files_in, root, run as run_command, sample, target_folder};

const WEB_ASSEMBLY: &str = "wasm32-unknown-unknown";
const WINDOWS: &str = "x86_64-pc-windows-msvc";
const WINDOWS_WITH_GCC: &str = "x86_64-pc-windows-gnu";
const ARM: &str = "aarch64-unknown-linux-gnu";

const QEMU: [&str; 3] = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];

/// These build on all the other libraries. Their default features need threads, files or C.
const TOP_LIBRARIES: [&str; 3] = ["att-query", "att-export", "att-user"];

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    #[arg(value_enum)]
    chore: Chore,
    /// A Rust installation that has the targets' standard libraries [default: the one on the PATH]
    #[arg(long, value_name = "FOLDER")]
    toolchain: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Chore {
    /// Check the libraries for WebAssembly and `att` for Windows, without warnings
    Check,
    /// Run the tests of the lexers and the decoder for Arm, under QEMU
    Arm,
    /// Run `att` for Arm under QEMU, and compare with this machine's results
    Qemu,
    /// Run `att` for Windows under Wine, and compare with this machine's results
    Wine,
    /// Decode under Node, and compare with this machine's results
    Node,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    match options.chore {
        Chore::Check => check(options),
        Chore::Arm => test_arm(options),
        Chore::Qemu => compare_under(options, &QEMU, ARM, "att"),
        Chore::Wine => {
            supply_random_numbers()?;
            compare_under(options, &["wine"], WINDOWS_WITH_GCC, "att.exe")
        }
        Chore::Node => decode_under_node(options),
    }
}

/// Apart from the usual one, which another compiler or other flags would make stale.
fn build_folder() -> PathBuf {
    target_folder().join("platforms")
}

impl Options {
    fn cargo(&self, action: &str, target: &str) -> Result<Command> {
        let mut cargo = Command::new("cargo");
        if let Some(toolchain) = &self.toolchain {
            let programs = std::path::absolute(toolchain)?.join("bin");
            cargo = Command::new(programs.join("cargo"));
            cargo.env("RUSTC", programs.join("rustc"));
        }
        cargo.current_dir(root());
        cargo.args([action, "--quiet", "--locked", "--ignore-rust-version", "--target", target]);
        cargo.arg("--target-dir").arg(build_folder());
        cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
        Ok(cargo)
    }
}

fn check(options: &Options) -> Result<()> {
    let mut libraries = options.cargo("check", WEB_ASSEMBLY)?;
    libraries.env("RUSTFLAGS", "-D warnings").arg("--no-default-features");
    run_command(libraries.args(TOP_LIBRARIES.map(|name| format!("--package={name}"))))?;
    let mut program = options.cargo("check", WINDOWS)?;
    // SQLite is C, for which there is no compiler here.
    program.env("RUSTFLAGS", "-D warnings").arg("--no-default-features");
    run_command(program.arg("--package=att-cli"))
}

fn test_arm(options: &Options) -> Result<()> {
    let mut tests = options.cargo("test", ARM)?;
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", QEMU.join(" "));
    run_command(tests.args(["--tests", "--package=att-tokens", "--package=att-decoder"]))
}

/// Puts a library that older versions of Wine lack where `att.exe` will be.
fn supply_random_numbers() -> Result<()> {
    let folder = build_folder().join(WINDOWS_WITH_GCC).join("debug");
    fs::create_dir_all(&folder)?;
    let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
    compiler.arg("-shared").arg(root().join("xtask/src/process_prng.c")).arg("-ladvapi32");
    run_command(compiler.arg("-o").arg(folder.join("bcryptprimitives.dll")))
}

fn compare_under(options: &Options, emulator: &[&str], target: &str, file: &str) -> Result<()> {
    run_command(options.cargo("build", target)?.arg("--package=att-cli"))?;
    let mut foreign = Vec::from_iter(emulator.iter().map(PathBuf::from));
    foreign.push(build_folder().join(target).join("debug").join(file));
    emulated::compare(&foreign, &[build("att-cli", "dev")?.join("att")])
}

fn decode_under_node(options: &Options) -> Result<()> {
    run_command(options.cargo("build", WEB_ASSEMBLY)?.arg("--package=att-wasm-test"))?;
    let module = build_folder().join(WEB_ASSEMBLY).join("debug/att_wasm_test.wasm");

    // The sample has code, but only for gfx9. Bare traces cover the other generations.
    let scratch = tempfile::tempdir()?;
    let mut captures = vec![files_in(&sample::folder())];
    for &generation in Generation::ALL {
        let launch = Launch::of(kernels::tiled_product(0x100, generation));
        let file = scratch.path().join(format!("{generation}.att"));
        fs::write(&file, Simulation::new(generation, [launch]).run().0)?;
        captures.push(vec![file]);
    }
    if std::env::var_os("ATT_CORPUS").is_some() {
        let folders = att_tests::cases().into_iter().map(|case| case.folder.join("capture"));
        captures.extend(folders.map(|folder| files_in(&folder)));
    }

    for files in &mut captures {
        files.retain(|file| file.is_file());
        let mut buffers = Vec::new();
        for file in files.iter() {
            let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            buffers.push((name, fs::read(file)?));
        }
        let expected = att_wasm_test::describe(buffers).map_err(anyhow::Error::msg)?;
        let mut node = Command::new("node");
        let output = node
            .arg(root().join("crates/att-wasm-test/run.js"))
            .arg(&module)
            .args(&*files)
            .output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "Node failed on {files:?}: {complaint}");
        ensure!(output.stdout == expected.as_bytes(), "Node's results differ on {files:?}");
    }
    println!("{} captures give the same records and summaries under Node", captures.len());
    Ok(())
}
