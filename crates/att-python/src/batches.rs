//! The rows of a table as Arrow arrays. The numbers are moved, not copied.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringViewArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use att_export::tables::{Batch, Column, NULL, Table};

/// The columns of the table's Parquet file.
pub(crate) fn schema(table: Table) -> SchemaRef {
    let field = |(name, is_text)| {
        Field::new(name, if is_text { DataType::Utf8View } else { DataType::Int64 }, true)
    };
    Arc::new(Schema::new(Vec::from_iter(table.columns().map(field))))
}

pub(crate) fn to_arrow(batch: Batch, schema: &SchemaRef) -> Result<RecordBatch, ArrowError> {
    let kinds = batch.table.columns().map(|(_, is_text)| is_text);
    let arrays = batch.columns.into_iter().zip(kinds).map(|(column, is_text)| -> ArrayRef {
        let nulls = nulls(&column);
        match is_text {
            true => Arc::new(texts(&column, nulls)),
            false => Arc::new(Int64Array::new(column.values.into(), nulls)),
        }
    });
    RecordBatch::try_new(schema.clone(), arrays.collect())
}

fn nulls(column: &Column) -> Option<NullBuffer> {
    let is_valid = |row: usize| column.values[row] != NULL;
    column.has_null().then(|| BooleanBuffer::collect_bool(column.values.len(), is_valid).into())
}

/// Each text is held once, and each row has a view of it.
#[allow(unsafe_code)]
fn texts(column: &Column, nulls: Option<NullBuffer>) -> StringViewArray {
    /// What a null row has.
    const EMPTY_VIEW: u128 = 0;

    let (distinct, buffers, _) = StringViewArray::from_iter_values(&column.texts).into_parts();
    let view = |&index: &i64| {
        let view = usize::try_from(index).ok().and_then(|index| distinct.get(index));
        view.copied().unwrap_or(EMPTY_VIEW)
    };
    // SAFETY: each view is empty, or a copy of one from a valid array over the same buffers. `nulls` has
    // a bit for each value. The checked constructor would read a trace's name again for each instruction.
    unsafe {
        StringViewArray::new_unchecked(column.values.iter().map(view).collect(), buffers, nulls)
    }
}
