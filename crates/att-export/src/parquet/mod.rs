//! Parquet tables. `docs/exports.md` lists their columns.

mod column;
mod keyed;

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef};
use parquet::basic::{Compression, Encoding};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnPath;

use crate::tables::{BATCH_ROWS, RecordBatch, Table};
pub use column::{EncodedColumn, UnencodedColumn};

/// The columns whose values mostly rise a little from row to row.
const RISING_COLUMNS: [&str; 3] = ["position", "source_position", "time_cycles"];

/// Encodes the columns of a row group, in any order, and returns them in theirs.
pub type Encode<'a> = &'a dyn Fn(Vec<UnencodedColumn>) -> Vec<EncodedColumn>;

struct TableFile {
    writer: SerializedFileWriter<File>,
    /// The rows of the next row group.
    batches: Vec<RecordBatch>,
    outcome: Result<()>,
}

impl TableFile {
    fn create(folder: &Path, table: Table) -> Result<Self> {
        let declare = |field: &FieldRef| match field.data_type() {
            DataType::Int64 => format!("optional int64 {};", field.name()),
            DataType::Boolean => format!("optional boolean {};", field.name()),
            _ => format!("optional binary {} (STRING);", field.name()),
        };
        let fields: String = table.schema().fields().iter().map(declare).collect();
        let schema = parse_message_type(&format!("message {} {{ {fields} }}", table.name()))?;
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        for rising in RISING_COLUMNS {
            properties = properties
                .set_column_dictionary_enabled(ColumnPath::from(rising), false)
                .set_column_encoding(ColumnPath::from(rising), Encoding::DELTA_BINARY_PACKED);
        }
        let file = File::create_new(folder.join(table.name()).with_extension("parquet"))?;
        let writer =
            SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build()))?;
        Ok(Self { writer, batches: Vec::new(), outcome: Ok(()) })
    }

    fn flush(&mut self, encode: Encode<'_>) {
        let batches = std::mem::take(&mut self.batches);
        if self.outcome.is_ok() && !batches.is_empty() {
            self.outcome = self.write_group(&batches, encode);
        }
    }

    fn write_group(&mut self, batches: &[RecordBatch], encode: Encode<'_>) -> Result<()> {
        let described = self.writer.schema_descr().columns().iter().enumerate();
        let unencoded = described.map(|(index, description)| UnencodedColumn {
            arrays: batches.iter().map(|batch| batch.column(index).clone()).collect(),
            description: description.clone(),
            properties: self.writer.properties().clone(),
        });
        let encoded = encode(unencoded.collect());
        let mut group = self.writer.next_row_group()?;
        for EncodedColumn(column) in encoded {
            let (bytes, description) = column?;
            group.append_column(&bytes, description)?;
        }
        group.close().map(drop)
    }
}

fn encode_in_turn(columns: Vec<UnencodedColumn>) -> Vec<EncodedColumn> {
    columns.into_iter().map(UnencodedColumn::encode).collect()
}

/// Writes `instructions`, `waves`, `occupancy`, `code`, `waits` and `counters`, each a `.parquet` file.
pub struct ParquetTables {
    /// By the number of the table.
    files: Vec<TableFile>,
}

impl ParquetTables {
    /// Creates the files in `folder`.
    ///
    /// # Errors
    ///
    /// Fails if one exists or cannot be created.
    pub fn create(folder: impl AsRef<Path>) -> io::Result<Self> {
        let files = Table::ALL.into_iter().map(|table| TableFile::create(folder.as_ref(), table));
        Ok(Self { files: files.collect::<Result<_>>()? })
    }

    /// Adds rows from a [`TableRows`](crate::tables::TableRows).
    pub fn add(&mut self, table: Table, batch: RecordBatch, encode: Encode<'_>) {
        /// Each batch keeps some spare room, however few rows it has.
        const MAX_JOINED_BATCHES: usize = 256;

        let file = &mut self.files[table as usize];
        file.batches.push(batch);
        // Only the small batches of short traces are joined.
        let rows: usize = file.batches.iter().map(RecordBatch::num_rows).sum();
        if rows >= BATCH_ROWS / 2 || file.batches.len() == MAX_JOINED_BATCHES {
            file.flush(encode);
        }
    }

    /// Completes the files.
    ///
    /// # Errors
    ///
    /// Gives the first error of writing.
    pub fn finish(self) -> io::Result<()> {
        for mut file in self.files {
            file.flush(&encode_in_turn);
            file.outcome?;
            file.writer.close()?;
        }
        Ok(())
    }
}

impl fmt::Debug for ParquetTables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetTables").finish_non_exhaustive()
    }
}
