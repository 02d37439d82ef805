//! rocprofv3's `results.db`.
//!
//! It holds the user's whole environment. Only the one variable that names the counters is read from that.

use std::io::{self, Read};
use std::path::Path;

use att_decoder::limits::MAX_FILE_BYTES;
use att_decoder::{Error, StoredFile};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use super::results::with_mask;
use super::{Facts, Gpu, Launch};

/// A view in a damaged file can run for ever, so a query is given up after so many steps of so many
/// instructions. A million dispatches take about half of that.
const MAX_STEPS: u32 = 300;
const STEP_INSTRUCTIONS: i32 = 1_000_000;

const MAX_VALUE_BYTES: i32 = 16 << 20;
const MAX_AGENTS: usize = 1 << 10;
const MAX_LAUNCHES: usize = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Environment {
    #[serde(rename = "ROCPROF_ATT_PARAM_PERFCOUNTERS")]
    counters: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agent {
    id: Option<Handle>,
    cu_count: Option<u32>,
    simd_count: Option<u32>,
    max_engine_clk_fcompute: Option<u32>,
}

#[derive(Deserialize)]
struct Handle {
    handle: u64,
}

pub(super) fn read(file: &StoredFile) -> Result<Facts, Error> {
    let mut plain = att_decoder::Plain::with_any_contents(file)?;
    let failed = |error: rusqlite::Error| {
        Error::unusable(error.to_string(), "copy it again, or remove it", None)
    };
    if file.is_on_disk() && !plain.is_compressed() {
        return query(&file.path().canonicalize()?).map_err(failed);
    }
    let mut copy = tempfile::NamedTempFile::new()?;
    io::copy(&mut (&mut plain).take(MAX_FILE_BYTES), &mut copy)?;
    query(copy.path()).map_err(failed)
}

fn query(path: &Path) -> rusqlite::Result<Facts> {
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

    let mut facts = Facts::default();
    let environment: String =
        database.query_row("SELECT environment FROM rocpd_info_process", [], |row| row.get(0))?;
    let environment: Environment = serde_json::from_str(&environment).unwrap_or_default();
    facts.counter_names = environment
        .counters
        .split([' ', ','])
        .filter(|name| !name.is_empty())
        .map(counter_name)
        .collect();

    let mut agents = database
        .prepare("SELECT name, product_name, extdata FROM rocpd_info_agent WHERE type = 'GPU'")?;
    let gpus = agents.query_map([], |row| {
        let more: Agent = serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_default();
        let gpu = Gpu {
            chip: row.get(0)?,
            product: row.get(1)?,
            compute_units: more.cu_count,
            simds: more.simd_count,
            max_clock_mhz: more.max_engine_clk_fcompute,
        };
        Ok((more.id.map(|id| id.handle), gpu))
    })?;
    facts.gpus = gpus.take(MAX_AGENTS).collect::<Result<_, _>>()?;

    let mut kernels = database.prepare(
        "SELECT dispatch_id, duration, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z FROM kernels",
    )?;
    let launches = kernels.query_map([], |row| {
        let number = |column: usize| row.get::<_, i64>(column).map(|number| number.max(0) as u64);
        let launch = Launch {
            duration_nanoseconds: number(1)?,
            grid: [number(2)?, number(3)?, number(4)?],
            workgroup: [row.get(5)?, row.get(6)?, row.get(7)?],
        };
        Ok((number(0)?, launch))
    })?;
    facts.launches = launches.take(MAX_LAUNCHES).collect::<Result<_, _>>()?;
    Ok(facts)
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
