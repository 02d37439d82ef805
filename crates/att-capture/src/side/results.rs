//! rocprofv3's `results.json`, which has what a database would.

use std::collections::HashMap;

use att_stream::Error;
use serde::Deserialize;

use super::Facts;
use crate::gpu::Gpu;
use crate::launches::{KernelResources, Launches, Series, without_suffix};
use crate::limits::MAX_FILE_BYTES;
use crate::store::StoredFile;

const ALL_SIMDS: u32 = 0xf;

/// The type of an agent that is a GPU.
const GPU: u32 = 2;

// The entries of lists have required fields, so what is kept of them is not much larger than the file.

#[derive(Deserialize)]
struct Results {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<ResultsProcess>,
}

#[derive(Default, Deserialize)]
struct ResultsProcess {
    metadata: ResultsMetadata,
    #[serde(default)]
    agents: Vec<ResultsAgent>,
    #[serde(default)]
    kernel_symbols: Vec<KernelSymbol>,
    #[serde(default)]
    buffer_records: BufferRecords,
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

#[derive(Deserialize)]
pub(super) struct AgentHandle {
    pub(super) handle: u64,
}

#[derive(Deserialize)]
struct ResultsAgent {
    id: AgentHandle,
    #[serde(rename = "type")]
    kind: u32,
    name: String,
    product_name: Option<String>,
    cu_count: u32,
    cu_per_engine: Option<u32>,
    num_shader_banks: Option<u32>,
    simd_count: u32,
    max_engine_clk_fcompute: u32,
}

#[derive(Deserialize)]
struct KernelSymbol {
    kernel_id: u64,
    kernel_name: String,
    group_segment_size: u32,
    private_segment_size: u32,
    sgpr_count: Option<u32>,
    arch_vgpr_count: Option<u32>,
    accum_vgpr_count: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BufferRecords {
    kernel_dispatch: Vec<DispatchRecord>,
}

#[derive(Deserialize)]
struct DispatchRecord {
    start_timestamp: u64,
    end_timestamp: u64,
    dispatch_info: DispatchDetails,
}

#[derive(Deserialize)]
struct DispatchDetails {
    agent_id: AgentHandle,
    kernel_id: u64,
    dispatch_id: u64,
    group_segment_size: Option<u32>,
    workgroup_size: Size<u32>,
    grid_size: Size<u64>,
}

#[derive(Deserialize)]
struct Size<T> {
    x: T,
    y: T,
    z: T,
}

impl KernelSymbol {
    fn resources(&self) -> KernelResources {
        KernelResources {
            vgprs: self.arch_vgpr_count,
            agprs: self.accum_vgpr_count,
            sgprs: self.sgpr_count,
            lds_bytes: Some(self.group_segment_size),
            scratch_bytes: Some(self.private_segment_size),
        }
    }
}

/// A counter's name as the viewer wants it: with the SIMDs that it counts, unless those are all.
pub(super) fn with_mask(name: &str, simd_mask: u32) -> String {
    if simd_mask == ALL_SIMDS { name.to_owned() } else { format!("{name}:{simd_mask:x}") }
}

pub(super) fn read(file: &StoredFile) -> Result<Facts, Error> {
    let results: Results = crate::json::read_at_most(file, MAX_FILE_BYTES)?;
    let process = results.processes.into_iter().next().unwrap_or_default();
    let counters = &process.metadata.config.att_param_perfcounters;
    let describe = |agent: &ResultsAgent| Gpu {
        chip: agent.name.clone(),
        product: agent.product_name.clone(),
        compute_units: Some(agent.cu_count),
        shader_engines: Gpu::engines(
            agent.num_shader_banks,
            Some(agent.cu_count),
            agent.cu_per_engine,
        ),
        simds: Some(agent.simd_count),
        max_clock_mhz: Some(agent.max_engine_clk_fcompute),
    };
    let gpus = process.agents.iter().filter(|agent| agent.kind == GPU);
    Ok(Facts {
        gpus: gpus.map(|agent| (Some(agent.id.handle), describe(agent))).collect(),
        counter_names: counters
            .iter()
            .map(|counter| with_mask(&counter.counter_name, counter.simd_mask))
            .collect(),
        launches: launches(&process)?,
        kernels: kernels(&process.kernel_symbols),
    })
}

/// A compiler that runs with the program can give several kernels one name, which then says nothing.
fn kernels(symbols: &[KernelSymbol]) -> HashMap<String, Option<KernelResources>> {
    let mut kernels = HashMap::new();
    for symbol in symbols {
        let resources = Some(symbol.resources());
        let known =
            kernels.entry(without_suffix(&symbol.kernel_name).to_owned()).or_insert(resources);
        *known = known.filter(|_| *known == resources);
    }
    kernels
}

fn launches(process: &ResultsProcess) -> Result<Launches, Error> {
    let symbols: HashMap<_, _> =
        process.kernel_symbols.iter().map(|symbol| (symbol.kernel_id, symbol)).collect();
    let mut launches = Launches::default();
    for record in &process.buffer_records.kernel_dispatch {
        let DispatchDetails { agent_id, workgroup_size: workgroup, grid_size: grid, .. } =
            &record.dispatch_info;
        let Some(symbol) = symbols.get(&record.dispatch_info.kernel_id) else { continue };
        let mut resources = symbol.resources();
        // A launch can add LDS.
        resources.lds_bytes = resources.lds_bytes.max(record.dispatch_info.group_segment_size);
        let series = Series {
            kernel: symbol.kernel_name.clone(),
            symbol: None,
            gpu_label: None,
            gpu_handle: Some(agent_id.handle),
            grid: [grid.x, grid.y, grid.z],
            workgroup: [workgroup.x, workgroup.y, workgroup.z],
            resources,
        };
        let nanoseconds = record.end_timestamp.saturating_sub(record.start_timestamp);
        launches.add(record.dispatch_info.dispatch_id, series, nanoseconds)?;
    }
    Ok(launches)
}
