//! Columns as a dictionary and a key for each row, whose two pages are put together here.
//!
//! The library can do the same, but it hashes each row to find its key, which takes several times as long as decoding.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{Array, ArrayRef};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;

/// Shorter runs are not worth finding.
const MIN_MEAN_RUN: usize = 64;

/// How many entries a key of 16 bits can tell apart.
const SHORT_KEYS: usize = 1 << u16::BITS;

/// Parquet packs keys in groups of so many.
const PACKED_GROUP: usize = 8;

/// The keys of the rows that are not null.
enum Keys {
    /// The key and the length of each run.
    Runs(Vec<(u32, usize)>),
    OneByOne(Vec<u16>),
}

impl Keys {
    /// Writes their width in bits, and then them. Whole bytes are quick to write, and compress as well as fewer bits.
    fn put(self, data: &mut Vec<u8>, entries: u32) {
        let greatest = entries.saturating_sub(1);
        let key_bytes = (u32::BITS - greatest.leading_zeros()).div_ceil(u8::BITS).max(1) as usize;
        data.push(key_bytes as u8 * u8::BITS as u8);
        match self {
            Self::Runs(runs) => {
                for (key, length) in runs {
                    put_run(data, &key.to_le_bytes()[..key_bytes], length);
                }
            }
            Self::OneByOne(mut keys) => {
                let groups = keys.len().div_ceil(PACKED_GROUP);
                keys.resize(groups * PACKED_GROUP, 0);
                // The lowest bit tells packed groups from a run.
                prost::encoding::encode_varint(2 * groups as u64 + 1, data);
                match key_bytes {
                    1 => data.extend(keys.iter().map(|&key| key as u8)),
                    _ => data.extend(keys.iter().flat_map(|key| key.to_le_bytes())),
                }
            }
        }
    }
}

pub(super) struct KeyedColumn {
    rows: usize,
    dictionary: Vec<u8>,
    entries: u32,
    /// Which rows are null, encoded.
    levels: Vec<u8>,
    keys: Keys,
    statistics: Option<Statistics>,
}

impl KeyedColumn {
    /// Text is a dictionary and keys already.
    pub(super) fn of_texts(arrays: &[ArrayRef]) -> Self {
        let mut dictionary = Vec::new();
        let mut entries = 0;
        // Each stretch of keys, and what has to be added to them.
        let mut stretches = Vec::new();
        for whole in arrays {
            let array = whole.as_dictionary::<UInt32Type>();
            let own = present_ranges(whole).into_iter().map(|range| &array.keys().values()[range]);
            stretches.extend(own.map(|keys| (keys, entries)));
            for text in array.values().as_string::<i32>().iter().map(Option::unwrap_or_default) {
                dictionary.extend((text.len() as u32).to_le_bytes());
                dictionary.extend(text.as_bytes());
                entries += 1;
            }
        }
        let all_runs = stretches.iter().flat_map(|&(keys, first_key)| {
            runs_of(keys).map(move |(key, length)| (first_key + key, length))
        });
        let has_short_runs = all_runs.clone().nth(rows_of(arrays) / MIN_MEAN_RUN).is_some();
        let keys = if has_short_runs && entries as usize <= SHORT_KEYS {
            let mut short = Vec::with_capacity(rows_of(arrays));
            for &(keys, first_key) in &stretches {
                short.extend(keys.iter().map(|key| (first_key + key) as u16));
            }
            Keys::OneByOne(short)
        } else {
            Keys::Runs(all_runs.collect())
        };
        let levels = levels_of(arrays);
        Self { rows: rows_of(arrays), dictionary, entries, levels, keys, statistics: None }
    }

    /// For numbers that come in long runs, such as the wave's.
    pub(super) fn of_number_runs(arrays: &[ArrayRef]) -> Option<Self> {
        let most_runs = rows_of(arrays) / MIN_MEAN_RUN;
        let mut values = Vec::new();
        let mut key_of = BTreeMap::new();
        let mut runs = Vec::new();
        for (number, length) in present_numbers(arrays).flat_map(runs_of) {
            if runs.len() >= most_runs {
                return None;
            }
            let key = *key_of.entry(number).or_insert_with(|| {
                values.push(number);
                values.len() as u32 - 1
            });
            runs.push((key, length));
        }
        Some(Self::of_numbers(arrays, &values, Keys::Runs(runs)))
    }

    /// For numbers of which there are few, such as stalls and addresses.
    pub(super) fn of_few_numbers(arrays: &[ArrayRef]) -> Option<Self> {
        let mut values = vec![*present_numbers(arrays).flatten().next()?];
        // The latest key of a number with these low bits. Two numbers that share them just get more entries.
        let mut latest = vec![0_u16; SHORT_KEYS];
        let mut keys = Vec::with_capacity(rows_of(arrays));
        for numbers in present_numbers(arrays) {
            keys.extend(numbers.iter().map(|&number| {
                let key = &mut latest[usize::from(number as u16)];
                if values[usize::from(*key)] != number {
                    *key = values.len() as u16;
                    values.push(number);
                }
                *key
            }));
            if values.len() > SHORT_KEYS {
                return None;
            }
        }
        Some(Self::of_numbers(arrays, &values, Keys::OneByOne(keys)))
    }

    fn of_numbers(arrays: &[ArrayRef], values: &[i64], keys: Keys) -> Self {
        let least = values.iter().copied().min();
        let most = values.iter().copied().max();
        let nulls = arrays.iter().map(|array| array.null_count() as u64).sum();
        Self {
            rows: rows_of(arrays),
            dictionary: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            entries: values.len() as u32,
            levels: levels_of(arrays),
            keys,
            statistics: Some(Statistics::int64(least, most, None, Some(nulls), false)),
        }
    }

    pub(super) fn write(
        self,
        description: ColumnDescPtr,
        mut pages: impl PageWriter,
    ) -> Result<ColumnCloseResult> {
        let Self { rows, dictionary, entries, levels, keys, statistics } = self;
        let mut data = Vec::from((levels.len() as u32).to_le_bytes());
        data.extend(levels);
        keys.put(&mut data, entries);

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
pub(super) fn present_ranges(array: &ArrayRef) -> Vec<Range<usize>> {
    match array.nulls() {
        Some(nulls) => nulls.valid_slices().map(|(start, end)| start..end).collect(),
        None => std::iter::once(0..array.len()).collect(),
    }
}

fn rows_of(arrays: &[ArrayRef]) -> usize {
    arrays.iter().map(|array| array.len()).sum()
}

/// The stretches of numbers that are not null.
pub(super) fn present_numbers(arrays: &[ArrayRef]) -> impl Iterator<Item = &[i64]> {
    arrays.iter().flat_map(|array| {
        let numbers = array.as_primitive::<Int64Type>().values();
        present_ranges(array).into_iter().map(|range| &numbers[range])
    })
}

/// Each value with how often it comes in a row.
fn runs_of<T: Copy + PartialEq>(mut rest: &[T]) -> impl Iterator<Item = (T, usize)> + Clone {
    /// So many are compared with one branch.
    const BLOCK: usize = 32;

    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let is_alike =
            |block: &&[T; BLOCK]| block.iter().fold(true, |all, &one| all & (one == first));
        let in_blocks = BLOCK * rest.as_chunks().0.iter().take_while(is_alike).count();
        let length = in_blocks + rest[in_blocks..].iter().take_while(|&&one| one == first).count();
        rest = &rest[length..];
        Some((first, length))
    })
}

/// Runs of 0 for rows that are null, and of 1 for the others.
fn levels_of(arrays: &[ArrayRef]) -> Vec<u8> {
    let mut levels = Vec::new();
    for array in arrays {
        let mut end = 0;
        for range in present_ranges(array) {
            put_run(&mut levels, &[0], range.start - end);
            put_run(&mut levels, &[1], range.len());
            end = range.end;
        }
        put_run(&mut levels, &[0], array.len() - end);
    }
    levels
}

/// Parquet's run-length encoding: twice the length of the run, and its value.
fn put_run(bytes: &mut Vec<u8>, value: &[u8], length: usize) {
    if length > 0 {
        prost::encoding::encode_varint(2 * length as u64, bytes);
        bytes.extend_from_slice(value);
    }
}
