//! Tables for DuckDB, Polars or Spark.

use std::path::Path;

use att_export::ParquetTables;

use super::conclude;
use crate::pass::Pass;
use crate::{Error, Health, Inspector};

impl Inspector {
    /// Writes Parquet tables into `folder`, which must exist and must not hold them yet.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if there is no stream.
    pub fn write_parquet(&self, folder: impl AsRef<Path>) -> Result<Health, Error> {
        let pass = Pass::new(self)?;
        let mut tables = ParquetTables::create(folder).map_err(Error::output)?;
        let mut healths = Vec::new();
        for job in &pass.jobs {
            let mut stream = tables.stream(job.trace.name(), job.trace.code());
            healths.push(pass.decode(job, pass.all_threads(job), &mut stream));
            pass.check_cancelled()?;
        }
        tables.finish().map_err(Error::output)?;
        conclude(&pass, &healths)
    }
}
