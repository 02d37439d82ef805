//! Encoding one column of one row group, which any thread can do.

use std::borrow::Cow;
use std::collections::BTreeMap;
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
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

/// Numbers whose runs are shorter are left to the library.
const MIN_MEAN_RUN: usize = 64;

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
            Type::INT64 => match self.number_runs() {
                Some(runs) => runs.write(self.description, pages),
                None => self.write_values::<data_type::Int64Type>(pages, present_numbers),
            },
            Type::BOOLEAN => self.write_values::<data_type::BoolType>(pages, |array| {
                array.as_boolean().iter().flatten().collect()
            }),
            _ => self.text_runs().write(self.description, pages),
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
    /// hashes to find the key again. That is far slower.
    fn text_runs(&self) -> Runs {
        let mut runs = Runs::default();
        for whole in &self.arrays {
            let array = whole.as_dictionary::<UInt32Type>();
            let first_key = runs.entries;
            for text in array.values().as_string::<i32>().iter().map(Option::unwrap_or_default) {
                runs.add_entry(&[&(text.len() as u32).to_le_bytes(), text.as_bytes()]);
            }
            for range in runs.add_rows(whole) {
                let alike = array.keys().values()[range].chunk_by(|one, next| one == next);
                runs.keys.extend(alike.map(|alike| (first_key + alike[0], alike.len())));
            }
        }
        runs
    }

    /// The runs of a column of numbers such as the wave's, unless they are short. The library would work on each row.
    fn number_runs(&self) -> Option<Runs> {
        let rows: usize = self.arrays.iter().map(|array| array.len()).sum();
        let mut runs = Runs::default();
        let mut keys = BTreeMap::new();
        for array in &self.arrays {
            let values = array.as_primitive::<Int64Type>().values();
            for range in runs.add_rows(array) {
                for alike in values[range].chunk_by(|one, next| one == next) {
                    if runs.keys.len() >= rows / MIN_MEAN_RUN {
                        return None;
                    }
                    let key = *keys
                        .entry(alike[0])
                        .or_insert_with(|| runs.add_entry(&[&alike[0].to_le_bytes()]));
                    runs.keys.push((key, alike.len()));
                }
            }
        }
        let [least, most] =
            [keys.first_key_value(), keys.last_key_value()].map(|entry| Some(*entry?.0));
        let nulls = self.arrays.iter().map(|array| array.null_count() as u64).sum();
        runs.statistics = Some(Statistics::int64(least, most, None, Some(nulls), false));
        Some(runs)
    }
}

/// A column whose rows come in runs, as a dictionary and the keys of those runs. Its two pages are put together here.
#[derive(Default)]
struct Runs {
    rows: usize,
    dictionary: Vec<u8>,
    entries: u32,
    /// Which rows are null, encoded.
    levels: Vec<u8>,
    /// The key and the length of each run of the other rows.
    keys: Vec<(u32, usize)>,
    statistics: Option<Statistics>,
}

impl Runs {
    /// Returns the key of the entry, which is these `parts` end to end.
    fn add_entry(&mut self, parts: &[&[u8]]) -> u32 {
        parts.iter().for_each(|part| self.dictionary.extend_from_slice(part));
        self.entries += 1;
        self.entries - 1
    }

    /// Returns the stretches of rows that are not null, whose keys have to follow.
    fn add_rows(&mut self, array: &ArrayRef) -> Vec<Range<usize>> {
        let ranges = present_ranges(array);
        let mut end = 0;
        for range in &ranges {
            put_run(&mut self.levels, &[0], range.start - end);
            put_run(&mut self.levels, &[1], range.len());
            end = range.end;
        }
        put_run(&mut self.levels, &[0], array.len() - end);
        self.rows += array.len();
        ranges
    }

    fn write(
        self,
        description: ColumnDescPtr,
        mut pages: impl PageWriter,
    ) -> Result<ColumnCloseResult> {
        let Self { rows, dictionary, entries, levels, keys, statistics } = self;
        let key_bytes = (u32::BITS - entries.leading_zeros()).div_ceil(u8::BITS).max(1) as usize;
        let mut data = Vec::from((levels.len() as u32).to_le_bytes());
        data.extend(levels);
        data.push(key_bytes as u8 * u8::BITS as u8);
        for (key, length) in keys {
            put_run(&mut data, &key.to_le_bytes()[..key_bytes], length);
        }

        let dictionary_page = Page::DictionaryPage {
            buf: compress(&dictionary)?,
            num_values: entries,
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
        let mut metadata = ColumnChunkMetaData::builder(description)
            .set_compression(Compression::SNAPPY)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(rows as i64)
            .set_total_compressed_size((first.compressed_size + second.compressed_size) as i64)
            .set_total_uncompressed_size(
                (first.uncompressed_size + second.uncompressed_size) as i64,
            )
            .set_dictionary_page_offset(Some(first.offset as i64))
            .set_data_page_offset(second.offset as i64);
        if let Some(statistics) = statistics {
            metadata = metadata.set_statistics(statistics);
        }
        Ok(ColumnCloseResult {
            bytes_written: first.bytes_written + second.bytes_written,
            rows_written: rows as u64,
            metadata: metadata.build()?,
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
