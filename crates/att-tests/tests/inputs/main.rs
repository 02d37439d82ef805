//! The library, as a profiler's author uses it.

mod archives;
mod containers;
mod copies;
mod cuts;
mod folders;
mod gates;
mod identity;
mod listings;
mod passes;
mod read_back;
mod side_files;
mod viewer_folders;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use att_query::{Health, Inspector, Request, Stats, Status};
use serde_json::Value;

const TRACE: &[u8] = include_bytes!("../../../../samples/gemm/1_1_shader_engine_0_1.att");
const ELF: &[u8] = include_bytes!("../../../../samples/gemm/1_gfx942_code_object_id_1.out");
const TRACE_NAME: &str = "7_1_shader_engine_0_1.att";
const ELF_NAME: &str = "7_gfx942_code_object_id_1.out";
const VIEWER: &str = "ui_output_agent_1_dispatch_1";

/// A temporary folder.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, bytes)| folder.put(name, bytes));
        folder
    }

    fn sample() -> Self {
        Self::with(&[(TRACE_NAME, TRACE), (ELF_NAME, ELF)])
    }

    /// What rocprofv3 makes of the sample: a viewer's folder, and a table beside it.
    fn exported() -> Self {
        let folder = Self::with(&[]);
        Self::sample().open().write_viewer_folders(Default::default(), folder.path()).unwrap();
        folder
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap()
    }

    fn open(&self) -> Inspector {
        Inspector::open(self.path()).unwrap()
    }

    /// Why `name` cannot be opened.
    fn refusal(&self, name: &str) -> String {
        Inspector::open(self.join(name)).unwrap_err().to_string()
    }
}

/// The answers as JSON, without the names of the files that they are from.
fn answers(inspector: &Inspector, request: &impl Request) -> Vec<Value> {
    let report = inspector.ask(request).unwrap();
    let convert = |answer| {
        let mut value = serde_json::to_value(answer).unwrap();
        value["traces"].take();
        value
    };
    report.dispatches.into_iter().map(convert).collect()
}

/// Each dispatch's kernel, and the address, text, source line and totals of each of its instructions.
fn totals(inspector: &Inspector) -> Vec<(String, Vec<String>)> {
    let report = inspector.ask(&Stats::new()).unwrap();
    assert_eq!(report.health.status, Status::Done, "{:?}", report.health);
    let mut dispatches = Vec::new();
    for stats in report.dispatches {
        let rows = stats.instructions.iter().map(|row| format!("{} {:?}", row.at, row.costs));
        dispatches.push((stats.info.kernel, rows.collect()));
    }
    dispatches
}

#[track_caller]
fn assert_like_sample(inspector: &Inspector) {
    let clean = totals(&Folder::sample().open());
    assert!(clean[0].1.len() > 20);
    assert_eq!(totals(inspector), clean);
}

#[track_caller]
fn assert_says(health: &Health, parts: &[&str]) {
    let says = |text: &str| parts.iter().all(|part| text.contains(part));
    assert!(health.messages.iter().any(|message| says(&message.text)), "{health:?}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let options = lzma_rust2::XzOptions::with_preset(1);
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), options).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}
