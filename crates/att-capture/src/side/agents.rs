//! rocprofv3's `agent_info.csv`.

use crate::store::StoredFile;
use att_stream::Error;

use crate::csv_table::{COPY_AGAIN, CsvTable, TableRow};
use crate::gpu::Gpu;

pub(super) fn read(file: &StoredFile) -> Result<Vec<Gpu>, Error> {
    let table = CsvTable::read(file, &["Agent_Type", "Name"], COPY_AGAIN)?;
    if table.rows().next().is_none() {
        return Err(Error::syntax(1, 0, "rows below the header"));
    }
    let describe = |row: TableRow<'_>| {
        Some(Gpu {
            chip: row.text("Name")?.to_owned(),
            product: row.text("Product_Name").map(str::to_owned),
            compute_units: row.number("Cu_Count"),
            shader_engines: Gpu::engines(
                row.number("Num_Shader_Banks"),
                row.number("Cu_Count"),
                row.number("Cu_Per_Engine"),
            ),
            simds: row.number("Simd_Count"),
            max_clock_mhz: row.number("Max_Engine_Clk_Fcompute"),
        })
    };
    let gpus = table.rows().filter(|row| row.text("Agent_Type") == Some("GPU"));
    Ok(gpus.filter_map(describe).collect())
}
