//! The totals in rocprofv3's `stats_*.csv`, for when that is all that was kept of a capture.

use att_stream::{Error, Pc};

use super::table::whole_number;
use crate::csv_table::{CsvTable, TableRow};
use crate::store::StoredFile;

const COLUMNS: [&str; 6] = ["CodeObj", "Vaddr", "Hitcount", "Latency", "Stall", "Idle"];

/// What all executions of one instruction cost, as `att stats` defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TotalsRow {
    /// The instruction.
    pub pc: Pc,
    /// Its records.
    pub hits: u64,
    /// Cycles from the first attempt to issue until the end.
    pub latency: i64,
    /// Cycles from that attempt until the issue.
    pub stall: i64,
    /// Cycles before that attempt.
    pub idle: i64,
}

/// Whether `file` begins like such a table.
pub(crate) fn is_table(file: &StoredFile) -> bool {
    let start = file.open().map(|plain| crate::text::decode(plain.head())).unwrap_or_default();
    ["CodeObj", "Hitcount"].iter().all(|column| start.contains(column))
}

/// The rows of the instructions that were executed.
pub(crate) fn read(file: &StoredFile) -> Result<Vec<TotalsRow>, Error> {
    let table = CsvTable::read(
        file,
        &COLUMNS,
        "give the viewer's folder or the .att files that it came with",
    )?;
    let mut rows = Vec::new();
    for row in table.rows() {
        let totals = totals(&row).ok_or_else(|| row.lacks_number())?;
        rows.extend((totals.hits > 0).then_some(totals));
    }
    Ok(rows)
}

fn totals(row: &TableRow<'_>) -> Option<TotalsRow> {
    let [code_object, address, hits, latency, stall, idle] =
        COLUMNS.map(|column| whole_number(row.text(column)?));
    // No trace has more, and sums of such numbers cannot overflow.
    let bounded = |number: Option<u64>| number.filter(|&number| number < 1 << 40);
    Some(TotalsRow {
        pc: Pc::new(code_object?, address?),
        hits: bounded(hits)?,
        latency: bounded(latency)? as i64,
        stall: bounded(stall)? as i64,
        idle: bounded(idle)? as i64,
    })
}
