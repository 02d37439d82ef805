//! What the profiler wrote beside the traces.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use att_decoder::{Capture, StoredFile, Trace};
use serde::Deserialize;

#[derive(Deserialize)]
struct Results {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<Process>,
}

#[derive(Deserialize)]
struct Process {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    config: Config,
}

#[derive(Deserialize)]
struct Config {
    att_param_perfcounters: Vec<Counter>,
}

#[derive(Deserialize)]
struct Counter {
    counter_name: String,
    simd_mask: u32,
}

/// Reads each side file once.
pub(crate) struct SideFiles {
    given_counter_names: Vec<String>,
    counter_names: Mutex<HashMap<PathBuf, Vec<String>>>,
}

impl SideFiles {
    pub(crate) fn new(given_counter_names: Vec<String>) -> Self {
        Self { given_counter_names, counter_names: Mutex::default() }
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    pub(crate) fn counter_names(&self, capture: &Capture, trace: &Trace) -> Vec<String> {
        let name = format!("{}_results.json", trace.prefix().unwrap_or_default());
        match capture.file_beside(trace, &name) {
            Some(file) if self.given_counter_names.is_empty() => {
                let mut known = self.counter_names.lock().unwrap_or_else(PoisonError::into_inner);
                let names = known.entry(file.path().to_owned());
                names.or_insert_with(|| read_names(file).unwrap_or_default()).clone()
            }
            _ => self.given_counter_names.clone(),
        }
    }
}

fn read_names(file: &StoredFile) -> Option<Vec<String>> {
    const ALL_SIMDS: u32 = 0xf;
    let results: Results = serde_json::from_reader(BufReader::new(file.reader().ok()?)).ok()?;
    let name = |Counter { counter_name, simd_mask }| match simd_mask {
        ALL_SIMDS => counter_name,
        _ => format!("{counter_name}:{simd_mask:x}"),
    };
    let process = results.processes.into_iter().next()?;
    Some(process.metadata.config.att_param_perfcounters.into_iter().map(name).collect())
}
