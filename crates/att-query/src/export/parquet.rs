//! Tables for DuckDB, Polars or Spark.

use std::path::Path;

use att_export::tables::Table;
use att_export::{ParquetTables, UnencodedColumn};

use super::conclude_with_counters;
use super::tables::write_batches;
use crate::pass::Pass;
use crate::{Error, Health, Inspector};

impl Inspector {
    /// Writes Parquet tables into `folder`, which must exist and must not hold them yet.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if there is no stream.
    pub fn write_parquet(&self, folder: impl AsRef<Path>) -> Result<Health, Error> {
        let inspector = self.ready_for(&Table::ALL)?;
        let pass = Pass::with_any_window(&inspector)?;
        let mut tables = ParquetTables::create(folder).map_err(Error::output)?;
        let encode = |columns| pass.map(columns, UnencodedColumn::encode);
        let healths = write_batches(&pass, &Table::ALL, &mut |table, batch| {
            tables.add(table, batch, &encode)
        })?;
        tables.finish().map_err(Error::output)?;
        conclude_with_counters(&pass, &healths)
    }
}
