//! Encoding one column of one row group, which any thread can do.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{Array, ArrayRef};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::{ColumnCloseResult, get_column_writer, get_typed_column_writer};
use parquet::data_type::{self, DataType};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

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
            Type::INT64 => self.write_values::<data_type::Int64Type>(pages, present_numbers),
            Type::BOOLEAN => self.write_values::<data_type::BoolType>(pages, |array| {
                array.as_boolean().iter().flatten().collect()
            }),
            _ => self.write_texts(pages),
        };
        EncodedColumn(written.and_then(|written| Ok((output.into_inner()?.into(), written))))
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

    /// The column is a dictionary and keys already. The library takes only a string for each row, which it
    /// hashes to find the key again. That is far slower, so the two pages are put together here.
    fn write_texts(self, mut pages: impl PageWriter) -> Result<ColumnCloseResult> {
        let arrays =
            Vec::from_iter(self.arrays.iter().map(|array| array.as_dictionary::<UInt32Type>()));
        let rows: usize = arrays.iter().map(|array| array.len()).sum();
        let texts: usize = arrays.iter().map(|array| array.values().len()).sum();
        let key_bytes = (usize::BITS - texts.leading_zeros()).div_ceil(u8::BITS).max(1) as usize;

        let mut dictionary = Vec::new();
        let mut levels = Vec::new();
        let mut keys = Vec::new();
        let mut first_key = 0;
        for (array, whole) in arrays.iter().zip(&self.arrays) {
            for text in array.values().as_string::<i32>().iter().map(Option::unwrap_or_default) {
                dictionary.extend((text.len() as u32).to_le_bytes());
                dictionary.extend(text.bytes());
            }
            let mut end = 0;
            for range in present_ranges(whole) {
                put_run(&mut levels, &[0], range.start - end);
                put_run(&mut levels, &[1], range.len());
                end = range.end;
                for alike in array.keys().values()[range].chunk_by(|one, next| one == next) {
                    put_run(
                        &mut keys,
                        &(first_key + alike[0]).to_le_bytes()[..key_bytes],
                        alike.len(),
                    );
                }
            }
            put_run(&mut levels, &[0], array.len() - end);
            first_key += array.values().len() as u32;
        }
        let mut data = Vec::from((levels.len() as u32).to_le_bytes());
        data.extend(levels);
        data.push(key_bytes as u8 * u8::BITS as u8);
        data.extend(keys);

        let dictionary_page = Page::DictionaryPage {
            buf: compress(&dictionary)?,
            num_values: texts as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        let data_page = Page::DataPage {
            buf: compress(&data)?,
            num_values: rows as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let first = pages.write_page(CompressedPage::new(dictionary_page, dictionary.len()))?;
        let second = pages.write_page(CompressedPage::new(data_page, data.len()))?;
        pages.close()?;
        let metadata = ColumnChunkMetaData::builder(self.description)
            .set_compression(Compression::SNAPPY)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(rows as i64)
            .set_total_compressed_size((first.compressed_size + second.compressed_size) as i64)
            .set_total_uncompressed_size(
                (first.uncompressed_size + second.uncompressed_size) as i64,
            )
            .set_dictionary_page_offset(Some(first.offset as i64))
            .set_data_page_offset(second.offset as i64)
            .build()?;
        Ok(ColumnCloseResult {
            bytes_written: first.bytes_written + second.bytes_written,
            rows_written: rows as u64,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        })
    }
}

fn compress(bytes: &[u8]) -> Result<Bytes> {
    Ok(snap::raw::Encoder::new().compress_vec(bytes).map_err(std::io::Error::from)?.into())
}

/// The stretches of rows that are not null.
fn present_ranges(array: &ArrayRef) -> Vec<Range<usize>> {
    match array.nulls() {
        Some(nulls) => nulls.valid_slices().map(|(start, end)| start..end).collect(),
        None => std::iter::once(0..array.len()).collect(),
    }
}

fn present_numbers(array: &ArrayRef) -> Cow<'_, [i64]> {
    let values = array.as_primitive::<Int64Type>().values();
    if array.null_count() == 0 {
        return Cow::Borrowed(values);
    }
    Vec::from_iter(present_ranges(array).into_iter().map(|range| &values[range])).concat().into()
}

/// Parquet's run-length encoding: twice the length of the run, and its value.
fn put_run(bytes: &mut Vec<u8>, value: &[u8], length: usize) {
    if length > 0 {
        prost::encoding::encode_varint(2 * length as u64, bytes);
        bytes.extend_from_slice(value);
    }
}
