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

#[cfg(test)]
mod tests {
    use arrow_array::types::UInt32Type;
    use arrow_array::{ArrayRef, DictionaryArray, Int64Array};
    use parquet::file::reader::SerializedFileReader;
    use parquet::record::Field;

    use super::*;

    const ROWS: i64 = 70_001;

    /// Each takes another way through the encoder: all null, long runs, few values with keys of one byte and of two,
    /// values that share their low bits, and too many for short keys.
    const PATTERNS: [fn(i64) -> Option<i64>; 6] = [
        |_| None,
        |row| (row / 1000 % 7 != 3).then_some(row / 1000 - 5),
        |row| (row % 11 != 0).then_some(row * row % 256),
        |row| Some(row * row % 4099 - 2000),
        |row| Some((row % 1000 * 3) << (row / 35_000 * 16)).filter(|_| row % 35_000 < 9000),
        |row| Some(row.wrapping_mul(0x1234_5678_9abc_def1)),
    ];

    #[test]
    fn the_library_reads_back_every_kind_of_column() {
        for pattern in PATTERNS {
            let text_of = |row| pattern(row).map(|number| number.to_string());
            let batch = |rows: std::ops::Range<i64>| {
                let texts = Vec::from_iter(rows.clone().map(text_of));
                let texts =
                    DictionaryArray::<UInt32Type>::from_iter(texts.iter().map(Option::as_deref));
                let numbers = Int64Array::from_iter(rows.map(pattern));
                let schema = Table::Counters.schema();
                let column = |field: &FieldRef| -> ArrayRef {
                    match field.data_type() {
                        DataType::Int64 => Arc::new(numbers.clone()),
                        _ => Arc::new(texts.clone()),
                    }
                };
                RecordBatch::try_new(schema.clone(), schema.fields().iter().map(column).collect())
            };
            let folder = tempfile::tempdir().unwrap();
            let mut tables = ParquetTables::create(folder.path()).unwrap();
            for rows in [0..77, 77..ROWS] {
                tables.add(Table::Counters, batch(rows).unwrap(), &encode_in_turn);
            }
            tables.finish().unwrap();

            let file = File::open(folder.path().join("counters.parquet")).unwrap();
            let mut count = 0;
            for row in SerializedFileReader::new(file).unwrap() {
                for (name, field) in row.unwrap().into_columns() {
                    let found = match field {
                        Field::Long(number) => Some(number),
                        Field::Str(text) => Some(text.parse().unwrap()),
                        _ => None,
                    };
                    assert_eq!(found, pattern(count), "{name} in row {count}");
                }
                count += 1;
            }
            assert_eq!(count, ROWS);
        }
    }
}
