//! rocprofv3's `results.db`.
//!
//! It holds the user's whole environment. Only the one variable that names the counters is read from that.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;

use crate::limits::MAX_FILE_BYTES;
use crate::store::StoredFile;
use att_stream::Error;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use super::Facts;
use super::results::{AgentHandle, with_mask};
use crate::gpu::Gpu;
use crate::launches::{KernelResources, Launches, Series};

/// A view in a damaged file can run for ever, so a query is given up after so many steps of so many
/// instructions. A million dispatches take about half of that.
const MAX_STEPS: u32 = 300;
const STEP_INSTRUCTIONS: i32 = 1_000_000;

const MAX_VALUE_BYTES: i32 = 16 << 20;
const MAX_AGENTS: usize = 1 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Environment {
    #[serde(rename = "ROCPROF_ATT_PARAM_PERFCOUNTERS")]
    counters: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agent {
    id: Option<AgentHandle>,
    cu_count: Option<u32>,
    cu_per_engine: Option<u32>,
    num_shader_banks: Option<u32>,
    simd_count: Option<u32>,
    max_engine_clk_fcompute: Option<u32>,
}

pub(super) fn read(file: &StoredFile) -> Result<Facts, Error> {
    let mut plain = crate::store::Plain::with_any_contents(file)?;
    if file.is_on_disk() && !plain.is_compressed() {
        return query(&file.path().canonicalize()?);
    }
    let mut copy =
        tempfile::NamedTempFile::new().map_err(crate::store::spool::no_temporary_file)?;
    io::copy(&mut (&mut plain).take(MAX_FILE_BYTES), &mut copy)?;
    query(copy.path())
}

fn failed(error: rusqlite::Error) -> Error {
    Error::unusable(error.to_string(), "copy it again, or remove it", None)
}

fn query(path: &Path) -> Result<Facts, Error> {
    let database = open(path).map_err(failed)?;
    let counter_names = counter_names(&database).map_err(failed)?;
    let agents = agents(&database).map_err(failed)?;
    let launches = launches(&database, &agents)?;
    let gpus = agents.into_iter().map(|agent| (agent.handle, agent.gpu)).collect();
    Ok(Facts { gpus, counter_names, launches, ..Facts::default() })
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    // As immutable, it is read without a lock, and no journal appears beside it.
    let uri = format!(
        "file:{}?immutable=1",
        percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)
    );
    let mut database = Connection::open_with_flags(
        uri,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
    )?;
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    let mut steps = 0;
    let is_too_long = move || {
        steps += 1;
        steps > MAX_STEPS
    };
    database.progress_handler(STEP_INSTRUCTIONS, Some(is_too_long))?;
    Ok(database)
}

fn counter_names(database: &Connection) -> rusqlite::Result<Vec<String>> {
    let environment: String =
        database.query_row("SELECT environment FROM rocpd_info_process", [], |row| row.get(0))?;
    let environment: Environment = serde_json::from_str(&environment).unwrap_or_default();
    let names = environment.counters.split([' ', ',']).filter(|name| !name.is_empty());
    Ok(names.map(counter_name).collect())
}

/// `column` of a view for a query, or `NULL` if this version of the database lacks it.
fn column_or_null<'a>(database: &Connection, view: &str, column: &'a str) -> &'a str {
    let exists = database.prepare(&format!("SELECT {column} FROM {view}")).is_ok();
    if exists { column } else { "NULL" }
}

struct AgentRow {
    /// What rows of launches call it.
    index: Option<i64>,
    /// What the names of traces call it.
    handle: Option<u64>,
    gpu: Gpu,
}

fn agents(database: &Connection) -> rusqlite::Result<Vec<AgentRow>> {
    let index = column_or_null(database, "rocpd_info_agent", "absolute_index");
    let mut query = database.prepare(&format!(
        "SELECT name, product_name, extdata, {index} AS agent FROM rocpd_info_agent WHERE type = 'GPU'"
    ))?;
    let agents = query.query_map([], |row| {
        let more: Agent =
            serde_json::from_str(&row.get::<_, String>("extdata")?).unwrap_or_default();
        let gpu = Gpu {
            chip: row.get("name")?,
            product: row.get("product_name")?,
            compute_units: more.cu_count,
            shader_engines: Gpu::engines(more.num_shader_banks, more.cu_count, more.cu_per_engine),
            simds: more.simd_count,
            max_clock_mhz: more.max_engine_clk_fcompute,
        };
        Ok(AgentRow { index: row.get("agent")?, handle: more.id.map(|id| id.handle), gpu })
    })?;
    agents.take(MAX_AGENTS).collect()
}

fn launches(database: &Connection, agents: &[AgentRow]) -> Result<Launches, Error> {
    let handles: HashMap<_, _> = agents.iter().map(|agent| (agent.index, agent.handle)).collect();
    let agent = column_or_null(database, "kernels", "agent_abs_index");
    let symbol =
        "(SELECT kernel_name FROM rocpd_info_kernel_symbol AS symbol WHERE symbol.id = kernel_id)";
    let symbol = column_or_null(database, "kernels", symbol);
    let columns = "dispatch_id, name, duration, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z";
    let resources = ["vgpr_count", "accum_vgpr_count", "sgpr_count", "lds_size", "scratch_size"]
        .map(|column| format!("{} AS {column}", column_or_null(database, "kernels", column)))
        .join(", ");
    let query =
        format!("SELECT {columns}, {resources}, {agent} AS agent, {symbol} AS symbol FROM kernels");
    let mut query = database.prepare(&query).map_err(failed)?;
    let rows = query.query_map([], |row| {
        let number = |column: &str| row.get::<_, i64>(column).map(|number| number.max(0) as u64);
        let agent: Option<i64> = row.get("agent")?;
        let series = Series {
            kernel: row.get("name")?,
            symbol: row.get("symbol")?,
            gpu_label: agent.map(|index| index.to_string()),
            gpu_handle: agent.and_then(|index| *handles.get(&Some(index))?),
            grid: [number("grid_x")?, number("grid_y")?, number("grid_z")?],
            workgroup: [row.get("workgroup_x")?, row.get("workgroup_y")?, row.get("workgroup_z")?],
            resources: KernelResources {
                vgprs: row.get("vgpr_count")?,
                agprs: row.get("accum_vgpr_count")?,
                sgprs: row.get("sgpr_count")?,
                lds_bytes: row.get("lds_size")?,
                scratch_bytes: row.get("scratch_size")?,
            },
        };
        Ok((number("dispatch_id")?, series, number("duration")?))
    });
    let mut launches = Launches::default();
    for row in rows.map_err(failed)? {
        let (number, series, nanoseconds) = row.map_err(failed)?;
        launches.add(number, series, nanoseconds)?;
    }
    Ok(launches)
}

/// `NAME` or `NAME:MASK`, with the mask in any base.
fn counter_name(text: &str) -> String {
    let masked = text.split_once(':').and_then(|(name, mask)| {
        let number = match mask.to_ascii_lowercase().strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => mask.parse().ok()?,
        };
        Some(with_mask(name, number))
    });
    masked.unwrap_or_else(|| text.to_owned())
}
