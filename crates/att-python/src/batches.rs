//! The tables as Python gets them: with plain text in place of dictionaries, which libraries would take for
//! categories that cannot be joined.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, RecordBatch, StringViewArray};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema, SchemaRef};
use att_export::tables::Table;
use serde_json::Value;

/// The columns of the table's Parquet file.
pub(crate) fn schema(table: Table) -> SchemaRef {
    let plain = |field: &FieldRef| match field.data_type() {
        DataType::Dictionary(..) => Arc::new((**field).clone().with_data_type(DataType::Utf8View)),
        _ => field.clone(),
    };
    Arc::new(Schema::new(Vec::from_iter(table.schema().fields().iter().map(plain))))
}

pub(crate) fn with_plain_text(
    batch: &RecordBatch,
    schema: &SchemaRef,
) -> Result<RecordBatch, ArrowError> {
    let plain = |column: &ArrayRef| match column.as_dictionary_opt() {
        Some(dictionary) => Arc::new(views(dictionary)),
        None => column.clone(),
    };
    RecordBatch::try_new(schema.clone(), batch.columns().iter().map(plain).collect())
}

/// One value of a column. Tables have only numbers, flags and text.
pub(crate) fn cell(column: &ArrayRef, row: usize) -> Value {
    match column.data_type() {
        _ if column.is_null(row) => Value::Null,
        DataType::Int64 => column.as_primitive::<Int64Type>().value(row).into(),
        DataType::Boolean => column.as_boolean().value(row).into(),
        _ => column.as_string_view().value(row).into(),
    }
}

/// Each text is held once, and each row has a view of it.
#[allow(unsafe_code)]
fn views(column: &DictionaryArray<UInt32Type>) -> StringViewArray {
    /// What a null row has, if there is no text at all.
    const EMPTY_VIEW: u128 = 0;

    let (distinct, buffers, _) =
        StringViewArray::from(column.values().as_string::<i32>()).into_parts();
    let view = |&key: &u32| distinct.get(key as usize).copied().unwrap_or(EMPTY_VIEW);
    let views = column.keys().values().iter().map(view).collect();
    // SAFETY: each view is empty, or a copy of one from a valid array over the same buffers. The nulls have
    // a bit for each key. The checked constructor would read a kernel's name again for each instruction.
    unsafe { StringViewArray::new_unchecked(views, buffers, column.nulls().cloned()) }
}
