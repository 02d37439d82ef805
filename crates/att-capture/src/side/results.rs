//! rocprofv3's `results.json`.

use crate::store::StoredFile;
use att_stream::Error;
use serde::Deserialize;

const ALL_SIMDS: u32 = 0xf;

#[derive(Deserialize)]
struct Results {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<ResultsProcess>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResultsProcess {
    metadata: ResultsMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResultsMetadata {
    config: Config,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    att_param_perfcounters: Vec<CounterSetting>,
}

#[derive(Deserialize)]
struct CounterSetting {
    counter_name: String,
    simd_mask: u32,
}

/// A counter's name as the viewer wants it: with the SIMDs that it counts, unless those are all.
pub(super) fn with_mask(name: &str, simd_mask: u32) -> String {
    if simd_mask == ALL_SIMDS { name.to_owned() } else { format!("{name}:{simd_mask:x}") }
}

pub(super) fn counter_names(file: &StoredFile) -> Result<Vec<String>, Error> {
    let results: Results = crate::json::read(file)?;
    let counters = results
        .processes
        .into_iter()
        .next()
        .unwrap_or_default()
        .metadata
        .config
        .att_param_perfcounters;
    Ok(counters.iter().map(|counter| with_mask(&counter.counter_name, counter.simd_mask)).collect())
}
