//! Rows of a table, held column by column.

use std::sync::Arc;

use att_stream::Wants;

/// The tables. `docs/exports.md` describes their columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Table {
    Instructions,
    Waves,
    Occupancy,
    Code,
    Waits,
    Counters,
}

impl Table {
    /// Every table, in the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Instructions, Self::Waves, Self::Occupancy, Self::Code, Self::Waits, Self::Counters];

    /// The name of its file, without the ending.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Waves => "waves",
            Self::Occupancy => "occupancy",
            Self::Code => "code",
            Self::Waits => "waits",
            Self::Counters => "counters",
        }
    }

    /// The records that `tables` are made from.
    pub fn wants(tables: &[Self]) -> Wants {
        let needs = |table: &Self| match table {
            Self::Occupancy => Wants::OCCUPANCY,
            Self::Counters => Wants::COUNTERS,
            _ => Wants::INSTRUCTIONS,
        };
        tables.iter().map(needs).fold(Wants::DISPATCH_ENDS, |all, more| all | more)
    }

    /// The name of each column, and whether it holds text.
    pub fn columns(self) -> impl Iterator<Item = (&'static str, bool)> {
        // A `$` marks a column of text.
        let names = match self {
            Self::Instructions => {
                "$trace wave position $category time_cycles stall_cycles duration_cycles idle_cycles
                 code_object address iteration"
            }
            Self::Waves => {
                "$trace wave dispatch $kernel cu simd slot workgroup begin_cycles end_cycles complete
                 instructions code_object address"
            }
            Self::Occupancy => "$trace time_cycles is_start cu simd slot dispatch code_object address",
            Self::Code => {
                "$trace code_object address $instruction $function $file line $source hits latency_cycles
                 stall_cycles idle_cycles"
            }
            Self::Waits => {
                "$trace wave position code_object address source_position source_code_object source_address
                 distance_cycles latency_cycles"
            }
            Self::Counters => "$trace time_cycles cu $counter value",
        };
        names.split_whitespace().map(|name| (name.trim_start_matches('$'), name.starts_with('$')))
    }
}

/// Stands for a missing value.
pub const NULL: i64 = i64::MIN;

/// The values of one column. Text is held once, and each row has its index.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// For each row a number, an index into `texts`, or [`NULL`].
    pub values: Vec<i64>,
    /// Empty in a column of numbers.
    pub texts: Vec<Arc<str>>,
}

impl Column {
    /// Whether any value is missing.
    pub fn has_null(&self) -> bool {
        // Hardly any other value is negative, and all signs can be joined in vectors.
        const { assert!(NULL < 0) };
        self.values.iter().fold(0, |signs, value| signs | value) < 0 && self.values.contains(&NULL)
    }

    /// The index of `text`. Rows mostly repeat the latest.
    pub(super) fn index_of(&mut self, text: &str) -> i64 {
        if self.texts.last().is_none_or(|last| **last != *text) {
            self.texts.push(text.into());
        }
        self.texts.len() as i64 - 1
    }
}

/// Some rows of one table.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Which table.
    pub table: Table,
    /// In the order of [`Table::columns`].
    pub columns: Vec<Column>,
}

impl Batch {
    /// One without rows.
    pub fn new(table: Table) -> Self {
        Self { table, columns: table.columns().map(|_| Column::default()).collect() }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.columns[0].values.len()
    }

    /// Adds the rows of a batch of the same table.
    pub fn append(&mut self, other: Self) {
        if self.rows() == 0 {
            return *self = other;
        }
        for (own, other) in self.columns.iter_mut().zip(other.columns) {
            // A column of numbers has no texts to count on from.
            let offset = own.texts.len() as i64;
            own.values.extend(
                other.values.iter().map(|&value| if value == NULL { NULL } else { value + offset }),
            );
            own.texts.extend(other.texts);
        }
    }
}

/// What can stand in a column.
pub(super) trait Cell {
    fn value(self, column: &mut Column) -> i64;
}

impl Cell for &str {
    fn value(self, column: &mut Column) -> i64 {
        column.index_of(self)
    }
}

impl<T: Cell> Cell for Option<T> {
    #[inline]
    fn value(self, column: &mut Column) -> i64 {
        self.map_or(NULL, |cell| cell.value(column))
    }
}

macro_rules! number_cells {
    ($($type:ty)*) => {$(
        impl Cell for $type {
            #[inline]
            fn value(self, _: &mut Column) -> i64 {
                self as i64
            }
        }
    )*};
}
number_cells!(bool u8 u16 u32 u64 i64 usize);

/// Adds a row to a batch. The cells are those of the columns after `trace`, in order.
macro_rules! row {
    ($batch:expr, $($cell:expr),* $(,)?) => {{
        let mut columns = $batch.columns.iter_mut();
        columns.next().into_iter().for_each(|trace| trace.values.push(0));
        $(if let Some(column) = columns.next() {
            let value = $crate::tables::batch::Cell::value($cell, column);
            column.values.push(value);
        })*
    }};
}
pub(super) use row;
