//! rocprofv3's `kernel_trace.csv`, which has the launches where there is no database.

use crate::store::StoredFile;
use att_stream::Error;

use crate::csv_table::{COPY_AGAIN, CsvTable, TableRow};
use crate::launches::{KernelResources, Launches, Series};

const AXES: [&str; 3] = ["X", "Y", "Z"];

/// Adds to `launches` all the rows that are whole, even if it then fails for one that is not.
pub(crate) fn read(file: &StoredFile, launches: &mut Launches) -> Result<(), Error> {
    let table = CsvTable::read(
        file,
        &["Dispatch_Id", "Kernel_Name", "Start_Timestamp", "End_Timestamp"],
        COPY_AGAIN,
    )?;
    let mut outcome = Ok(());
    for row in table.rows() {
        match launch(&row) {
            Some((number, series, duration)) => launches.add(number, series, duration)?,
            None => outcome = outcome.and(Err(row.lacks_number())),
        }
    }
    outcome
}

fn launch(row: &TableRow<'_>) -> Option<(u64, Series, u64)> {
    let mut grid = [0; 3];
    let mut workgroup = [0; 3];
    for (index, axis) in AXES.into_iter().enumerate() {
        grid[index] = row.number(&format!("Grid_Size_{axis}"))?;
        workgroup[index] = row.number(&format!("Workgroup_Size_{axis}"))?;
    }
    let series = Series {
        kernel: row.text("Kernel_Name")?.to_owned(),
        symbol: None,
        gpu_label: row.text("Agent_Id").map(str::to_owned),
        gpu_handle: None,
        grid,
        workgroup,
        resources: KernelResources {
            vgprs: row.number("VGPR_Count"),
            agprs: row.number("Accum_VGPR_Count"),
            sgprs: row.number("SGPR_Count"),
            lds_bytes: row.number("LDS_Block_Size"),
            scratch_bytes: row.number("Scratch_Size"),
        },
    };
    let start: u64 = row.number("Start_Timestamp")?;
    let end: u64 = row.number("End_Timestamp")?;
    Some((row.number("Dispatch_Id")?, series, end.saturating_sub(start)))
}
