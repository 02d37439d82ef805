//! The names of streamed counters, which a trace does not hold.

use std::fs::File;
use std::io::BufReader;

use att_decoder::Trace;
use clap::Args;
use serde::Deserialize;

#[derive(Debug, Args)]
pub(crate) struct CounterNames {
    /// The streamed counters, in order [default: those in rocprofv3's results.json]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    counter_names: Vec<String>,
}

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

impl CounterNames {
    pub(crate) fn of(&self, trace: &Trace) -> Vec<String> {
        match self.counter_names.is_empty() {
            true => from_results(trace).unwrap_or_default(),
            false => self.counter_names.clone(),
        }
    }
}

/// `<prefix>_results.json` stands beside `<prefix>_<agent>_shader_engine_...`.
fn from_results(trace: &Trace) -> Option<Vec<String>> {
    let (before, _) = trace.path().file_name()?.to_str()?.rsplit_once("_shader_engine_")?;
    let path = trace.path().with_file_name(format!("{}_results.json", before.rsplit_once('_')?.0));
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let results: Results = serde_json::from_reader(BufReader::new(file)).ok()?;
    let name = |Counter { counter_name, simd_mask }| match simd_mask {
        0xf => counter_name,
        _ => format!("{counter_name}:{simd_mask:x}"),
    };
    Some(
        results
            .processes
            .into_iter()
            .next()?
            .metadata
            .config
            .att_param_perfcounters
            .into_iter()
            .map(name)
            .collect(),
    )
}
