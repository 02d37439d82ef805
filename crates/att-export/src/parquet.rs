//! Parquet tables. `docs/exports.md` lists their columns.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use att_analysis::{Analysis, Totals};
use att_decoder::{Category, Code, Occupancy, Pc, Sink, Wants, WavePiece};
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnPath;

use crate::listing::source_text;

const ROWS_PER_GROUP: usize = 1 << 17;

#[derive(Default)]
struct Column {
    numbers: Vec<i64>,
    texts: Vec<ByteArray>,
    /// For each row, 1 if it has a value.
    present: Vec<i16>,
}

/// What can stand in a column.
trait Cell {
    fn push(self, column: &mut Column);
}

impl Cell for &ByteArray {
    fn push(self, column: &mut Column) {
        column.present.push(1);
        column.texts.push(self.clone());
    }
}

impl Cell for String {
    fn push(self, column: &mut Column) {
        ByteArray::from(self.into_bytes()).push(column);
    }
}

impl<T: Cell> Cell for Option<T> {
    fn push(self, column: &mut Column) {
        match self {
            Some(value) => value.push(column),
            None => column.present.push(0),
        }
    }
}

macro_rules! number_cells {
    ($($type:ty)*) => {$(
        impl Cell for $type {
            fn push(self, column: &mut Column) {
                column.present.push(1);
                column.numbers.push(self as i64);
            }
        }
    )*};
}
number_cells!(bool u8 u32 i32 u64 i64);

/// Adds a row. The cells are in the order of the table's columns.
macro_rules! row {
    ($table:expr, $($cell:expr),* $(,)?) => {{
        let mut columns = $table.columns.iter_mut();
        $(columns.next().into_iter().zip([$cell]).for_each(|(column, cell)| Cell::push(cell, column));)*
        if $table.columns[0].present.len() >= ROWS_PER_GROUP {
            $table.flush();
        }
    }};
}

struct Table {
    writer: SerializedFileWriter<File>,
    is_text: Vec<bool>,
    columns: Vec<Column>,
    outcome: Result<()>,
}

impl Table {
    /// A `$` marks a column of text.
    fn create(folder: &Path, name: &str, columns: &str) -> Result<Self> {
        let declare = |column: &str| match column.strip_prefix('$') {
            Some(name) => format!("optional binary {name} (STRING);"),
            None => format!("optional int64 {column};"),
        };
        let fields: String = columns.split_whitespace().map(declare).collect();
        let schema = parse_message_type(&format!("message {name} {{ {fields} }}"))?;
        let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        for rising in ["time_cycles", "position"] {
            properties = properties
                .set_column_dictionary_enabled(ColumnPath::from(rising), false)
                .set_column_encoding(ColumnPath::from(rising), Encoding::DELTA_BINARY_PACKED);
        }
        let file = File::create_new(folder.join(format!("{name}.parquet")))?;
        let is_text: Vec<bool> = columns.split_whitespace().map(|c| c.starts_with('$')).collect();
        Ok(Self {
            writer: SerializedFileWriter::new(
                file,
                Arc::new(schema),
                Arc::new(properties.build()),
            )?,
            columns: is_text.iter().map(|_| Column::default()).collect(),
            is_text,
            outcome: Ok(()),
        })
    }

    fn flush(&mut self) {
        if self.outcome.is_ok() && !self.columns[0].present.is_empty() {
            self.outcome = self.write_group();
        }
        for column in &mut self.columns {
            column.numbers.clear();
            column.texts.clear();
            column.present.clear();
        }
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for (column, &is_text) in self.columns.iter().zip(&self.is_text) {
            let (Some(mut writer), present) = (group.next_column()?, Some(&column.present[..]))
            else {
                break;
            };
            match is_text {
                true => {
                    writer.typed::<ByteArrayType>().write_batch(&column.texts, present, None)?
                }
                false => writer.typed::<Int64Type>().write_batch(&column.numbers, present, None)?,
            };
            writer.close()?;
        }
        group.close().map(drop)
    }

    fn finish(mut self) -> Result<()> {
        self.flush();
        self.outcome?;
        self.writer.close().map(drop)
    }
}

/// Writes `instructions`, `waves`, `occupancy` and `code`, each a `.parquet` file.
pub struct ParquetTables {
    instructions: Table,
    waves: Table,
    occupancy: Table,
    code: Table,
}

impl ParquetTables {
    /// Creates the files in `folder`.
    ///
    /// # Errors
    ///
    /// Fails if one exists or cannot be created.
    pub fn create(folder: impl AsRef<Path>) -> io::Result<Self> {
        let table = |name, columns| Table::create(folder.as_ref(), name, columns);
        Ok(Self {
            instructions: table(
                "instructions",
                "$trace wave position $category time_cycles stall_cycles duration_cycles idle_cycles
                 code_object address",
            )?,
            waves: table(
                "waves",
                "$trace wave dispatch $kernel cu simd slot workgroup begin_cycles end_cycles complete
                 instructions code_object address",
            )?,
            occupancy: table(
                "occupancy",
                "$trace time_cycles is_start cu simd slot dispatch code_object address",
            )?,
            code: table(
                "code",
                "$trace code_object address $instruction $function $file line $source hits
                 latency_cycles stall_cycles idle_cycles",
            )?,
        })
    }

    /// The sink for one stream, whose rows all have `name` in their `trace` column.
    pub fn stream<'a>(&'a mut self, name: &str, code: &'a Code) -> impl Sink + use<'a> {
        let name_of = |code| Category::from_code(code).unwrap_or_default().name().into();
        let (trace, categories) = (name.into(), (0..16).map(name_of).collect());
        Stream {
            tables: self,
            code,
            trace,
            categories,
            totals: Totals::default(),
            ends: HashMap::new(),
        }
    }

    /// Completes the files.
    ///
    /// # Errors
    ///
    /// Gives the first error of writing.
    pub fn finish(self) -> io::Result<()> {
        Ok([self.instructions, self.waves, self.occupancy, self.code]
            .into_iter()
            .try_for_each(Table::finish)?)
    }
}

impl fmt::Debug for ParquetTables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetTables").finish_non_exhaustive()
    }
}

struct Stream<'a> {
    tables: &'a mut ParquetTables,
    code: &'a Code,
    trace: ByteArray,
    categories: Vec<ByteArray>,
    totals: Totals,
    /// For each wave that has more pieces to come, the latest end of its placed instructions.
    ends: HashMap<u64, i64>,
}

impl Stream<'_> {
    fn function(&self, pc: Pc) -> Option<String> {
        self.code.function_extent(pc).map(|function| function.demangled.to_owned())
    }
}

impl Sink for Stream<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS | Wants::OCCUPANCY
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.totals.wave(piece);
        let w = piece.info();
        let mut end = self.ends.remove(&w.id).unwrap_or(w.begin);
        for (position, i) in (piece.first_index()..).zip(piece.instructions()) {
            let (pc, category) =
                (i.is_placed().then_some(i.pc), usize::from(i.category.code()) % 16);
            row!(
                self.tables.instructions,
                &self.trace,
                w.id,
                position,
                &self.categories[category],
                i.time,
                i.stall,
                i.duration,
                pc.map(|_| (i.time - end).max(0)),
                pc.map(|pc| pc.code_object),
                pc.map(|pc| pc.address)
            );
            end = pc.map_or(end, |_| end.max(i.end()));
        }
        if piece.is_last() {
            let (kernel, count) =
                (self.function(w.entry), piece.first_index() + piece.instructions().len() as u64);
            row!(
                self.tables.waves,
                &self.trace,
                w.id,
                w.dispatch,
                kernel,
                w.cu,
                w.simd,
                w.slot,
                w.workgroup,
                w.begin,
                w.end,
                w.complete,
                count,
                w.entry.code_object,
                w.entry.address
            );
        } else {
            self.ends.insert(w.id, end);
        }
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        for o in batch {
            row!(
                self.tables.occupancy,
                &self.trace,
                o.time,
                o.is_start,
                o.cu,
                o.simd,
                o.slot,
                o.dispatch,
                o.pc.code_object,
                o.pc.address
            );
        }
    }

    fn end(&mut self, _: &att_decoder::StreamSummary) {
        for (pc, sums) in std::mem::take(&mut self.totals).finish().instructions {
            let (text, function) = (self.code.text(pc).map(|(text, _)| text), self.function(pc));
            let frame = self.code.source(pc).into_iter().next();
            let (line, source) = (
                frame.as_ref().map(|frame| frame.line),
                frame.as_ref().map(|_| source_text(self.code, pc)),
            );
            row!(
                self.tables.code,
                &self.trace,
                pc.code_object,
                pc.address,
                text,
                function,
                frame.map(|frame| frame.file),
                line,
                source,
                sums.hits,
                sums.latency,
                sums.stall,
                sums.idle
            );
        }
    }
}
