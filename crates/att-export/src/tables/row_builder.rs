//! A batch that is filled row by row, through Arrow's builders.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{BooleanBuilder, Int64Builder, StringDictionaryBuilder};
use arrow_array::types::UInt32Type;

use super::origins::{Label, Origins};
use super::schema::{ColumnKind, Table};

/// What stands in one column of one row.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cell<'a> {
    Null,
    Number(i64),
    Flag(bool),
    Text(&'a str),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl From<bool> for Cell<'_> {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

macro_rules! numbers_are_cells {
    ($($type:ty)*) => {$(
        impl From<$type> for Cell<'_> {
            fn from(number: $type) -> Self {
                Self::Number(number as i64)
            }
        }
    )*};
}
numbers_are_cells!(u8 u16 u32 u64 i64);

enum ColumnBuilder {
    Numbers(Int64Builder),
    Flags(BooleanBuilder),
    Texts(StringDictionaryBuilder<UInt32Type>),
}

pub(super) struct RowBuilder {
    pub(super) origins: Origins,
    columns: Vec<ColumnBuilder>,
}

impl RowBuilder {
    pub(super) fn new(table: Table) -> Self {
        let builder = |&(_, kind): &(&str, ColumnKind)| match kind {
            ColumnKind::Number => ColumnBuilder::Numbers(Int64Builder::new()),
            ColumnKind::Flag => ColumnBuilder::Flags(BooleanBuilder::new()),
            ColumnKind::Text => ColumnBuilder::Texts(StringDictionaryBuilder::new()),
        };
        Self {
            origins: Origins::default(),
            columns: table.own_columns().iter().map(builder).collect(),
        }
    }

    /// The `cells` are those of the table's own columns, in order.
    pub(super) fn push(&mut self, label: &Label, cells: &[Cell<'_>]) {
        self.origins.add(label, 1);
        for (column, &cell) in self.columns.iter_mut().zip(cells) {
            match (column, cell) {
                (ColumnBuilder::Numbers(column), Cell::Number(number)) => {
                    column.append_value(number)
                }
                (ColumnBuilder::Flags(column), Cell::Flag(flag)) => column.append_value(flag),
                (ColumnBuilder::Texts(column), Cell::Text(text)) => column.append_value(text),
                (ColumnBuilder::Numbers(column), _) => column.append_null(),
                (ColumnBuilder::Flags(column), _) => column.append_null(),
                (ColumnBuilder::Texts(column), _) => column.append_null(),
            }
        }
    }

    /// Takes out all rows.
    pub(super) fn finish(&mut self) -> (Origins, Vec<ArrayRef>) {
        let finish = |column: &mut ColumnBuilder| -> ArrayRef {
            match column {
                ColumnBuilder::Numbers(column) => Arc::new(column.finish()),
                ColumnBuilder::Flags(column) => Arc::new(column.finish()),
                ColumnBuilder::Texts(column) => Arc::new(column.finish()),
            }
        };
        (std::mem::take(&mut self.origins), self.columns.iter_mut().map(finish).collect())
    }
}

/// Adds a row to a [`RowBuilder`].
macro_rules! row {
    ($builder:expr, $label:expr, [$($cell:expr),* $(,)?]) => {
        $builder.push($label, &[$($crate::tables::row_builder::Cell::from($cell)),*])
    };
}
pub(super) use row;
