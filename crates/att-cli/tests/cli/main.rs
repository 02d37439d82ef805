//! The program, as a user runs it.

mod agents;
mod analyses;
mod check;
mod commands;
mod containers;
mod diagnoses;
mod embedding;
mod exports;
mod gate;
mod interface;
mod manual;
mod record;
mod report;
mod safety;
mod sources;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use att_decoder::Generation;
use att_sim::{Launch, Simulation, kernels};
use serde_json::Value;

const TRACE: &[u8] = include_bytes!("../../../../samples/gemm/1_1_shader_engine_0_1.att");
const ELF: &[u8] = include_bytes!("../../../../samples/gemm/1_gfx942_code_object_id_1.out");
const SOURCE: &str = include_str!("../../../../samples/gemm.cpp");
const TRACE_NAME: &str = "7_1_shader_engine_0_1.att";
const ELF_NAME: &str = "7_gfx942_code_object_id_1.out";

/// A folder to run in.
struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Ran {
    fn of(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), out, err }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    #[track_caller]
    fn succeeds(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }

    #[track_caller]
    fn fails(&self, status: i32, message: &str) {
        assert!(self.status == status && self.err.contains(message), "{self:?}");
    }
}

impl Sandbox {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for (name, bytes) in files {
            let path = sandbox.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        sandbox
    }

    fn sample() -> Self {
        Self::with(&[(TRACE_NAME, TRACE), (ELF_NAME, ELF)])
    }

    /// `se0.att` and `isa.tsv`.
    fn simulated(simulation: &Simulation) -> Self {
        Self::with(&[
            ("se0.att", &simulation.run().0),
            ("isa.tsv", simulation.listing().as_bytes()),
        ])
    }

    fn marked() -> Self {
        let files = att_sim::marked_capture(ELF);
        Self::with(&files.each_ref().map(|(name, bytes)| (*name, &bytes[..])))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path().join(folder)).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn run(&self, arguments: &str) -> Ran {
        self.pipe(&[], arguments)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_att"));
        command.current_dir(self.path());
        command
    }

    fn pipe(&self, input: &[u8], arguments: &str) -> Ran {
        let mut child = self
            .command()
            .args(arguments.split(' '))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        Ran::of(child.wait_with_output().unwrap())
    }
}

/// Three dispatches of 4, 8 and 12 waves.
fn three_dispatches(generation: Generation) -> Simulation {
    let launch = |n: u32| Launch {
        waves: 4 * n,
        ..Launch::of(kernels::tiled_product(0x1000 * u64::from(n), generation))
    };
    Simulation::new(generation, [1, 2, 3].map(launch))
}

/// One field of each element of an array.
fn column(array: &Value, field: &str) -> Value {
    array.as_array().unwrap().iter().map(|element| element[field].clone()).collect()
}

/// The sample's code object with other words at `address`.
fn patched_elf(address: u64, words: &[u32]) -> Vec<u8> {
    let object = att_decoder::CodeObject::parse(ELF.into()).unwrap();
    let start = object.code_at(address).unwrap().as_ptr().addr() - ELF.as_ptr().addr();
    let mut elf = ELF.to_vec();
    elf.splice(start..start + 4 * words.len(), words.iter().flat_map(|word| word.to_le_bytes()));
    elf
}
