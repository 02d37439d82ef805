//! Encoding one column of one row group, which any thread can do.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use bytes::Bytes;
use parquet::basic::Type;
use parquet::column::page::PageWriter;
use parquet::column::writer::{ColumnCloseResult, get_column_writer, get_typed_column_writer};
use parquet::data_type::{self, DataType};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::keyed::{KeyedColumn, present_numbers, present_ranges};

/// A column that has yet to be encoded.
#[derive(Debug)]
pub struct UnencodedColumn {
    /// Its parts, in order.
    pub(super) arrays: Vec<ArrayRef>,
    pub(super) description: ColumnDescPtr,
    pub(super) properties: Arc<WriterProperties>,
}

/// Its pages, and what the file's footer says of them.
#[derive(Debug)]
pub struct EncodedColumn(pub(super) Result<(Bytes, ColumnCloseResult)>);

impl UnencodedColumn {
    /// Does the work.
    pub fn encode(self) -> EncodedColumn {
        let mut output = TrackedWrite::new(Vec::new());
        let pages = SerializedPageWriter::new(&mut output);
        let written = match self.description.physical_type() {
            Type::INT64 => match self.keyed_numbers() {
                Some(keyed) => keyed.write(self.description, pages),
                None => self.write_values::<data_type::Int64Type>(pages, numbers_of),
            },
            Type::BOOLEAN => self.write_values::<data_type::BoolType>(pages, |array| {
                array.as_boolean().iter().flatten().collect()
            }),
            _ => KeyedColumn::of_texts(&self.arrays).write(self.description, pages),
        };
        EncodedColumn(written.and_then(|written| Ok((output.into_inner()?.into(), written))))
    }

    /// Rising numbers, and very many different ones, are left to the library.
    fn keyed_numbers(&self) -> Option<KeyedColumn> {
        if !self.properties.dictionary_enabled(self.description.path()) {
            return None;
        }
        KeyedColumn::of_number_runs(&self.arrays)
            .or_else(|| KeyedColumn::of_few_numbers(&self.arrays))
    }

    /// `present` gives the values of an array that are not null.
    fn write_values<T: DataType>(
        self,
        pages: impl PageWriter,
        present: fn(&ArrayRef) -> Cow<'_, [T::T]>,
    ) -> Result<ColumnCloseResult> {
        let writer = get_column_writer(self.description, self.properties, Box::new(pages));
        let mut writer = get_typed_column_writer::<T>(writer);
        for array in &self.arrays {
            let mut levels = vec![0; array.len()];
            present_ranges(array).into_iter().for_each(|range| levels[range].fill(1));
            writer.write_batch(&present(array), Some(&levels), None)?;
        }
        writer.close()
    }
}

fn numbers_of(array: &ArrayRef) -> Cow<'_, [i64]> {
    match Vec::from_iter(present_numbers(std::slice::from_ref(array)))[..] {
        [all] => Cow::Borrowed(all),
        ref stretches => Cow::Owned(stretches.concat()),
    }
}
