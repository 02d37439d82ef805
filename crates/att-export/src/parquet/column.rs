//! Encoding one column of one row group, which any thread can do.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::{ColumnCloseResult, get_column_writer, get_typed_column_writer};
use parquet::data_type::Int64Type;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use crate::tables::{Column, NULL};

/// A column that has yet to be encoded.
#[derive(Debug)]
pub struct Unencoded {
    pub(super) column: Column,
    pub(super) description: ColumnDescPtr,
    pub(super) properties: Arc<WriterProperties>,
}

/// Its pages, and what the file's footer says of them.
#[derive(Debug)]
pub struct Encoded(pub(super) Result<(Bytes, ColumnCloseResult)>);

impl Unencoded {
    /// Does the work.
    pub fn encode(self) -> Encoded {
        let mut output = TrackedWrite::new(Vec::new());
        let pages = SerializedPageWriter::new(&mut output);
        let written = match self.description.physical_type() {
            Type::INT64 => self.write_numbers(pages),
            _ => self.write_texts(pages),
        };
        Encoded(written.and_then(|written| Ok((output.into_inner()?.into(), written))))
    }

    fn write_numbers(self, pages: impl PageWriter) -> Result<ColumnCloseResult> {
        let has_null = self.column.has_null();
        let mut values = self.column.values;
        let mut present = vec![1; values.len()];
        if has_null {
            present = values.iter().map(|&value| i16::from(value != NULL)).collect();
            values.retain(|&value| value != NULL);
        }
        let writer = get_column_writer(self.description, self.properties, Box::new(pages));
        let mut writer = get_typed_column_writer::<Int64Type>(writer);
        writer.write_batch(&values, Some(&present), None)?;
        writer.close()
    }

    /// The column is a dictionary and indices already. The library takes only a string for each row, which it
    /// would hash to find the index again, so the two pages are put together here.
    fn write_texts(self, mut pages: impl PageWriter) -> Result<ColumnCloseResult> {
        let Column { values, texts } = &self.column;
        let mut dictionary = Vec::new();
        for text in texts {
            dictionary.extend((text.len() as u32).to_le_bytes());
            dictionary.extend(text.bytes());
        }
        let presence = values.chunk_by(|&one, &next| (one == NULL) == (next == NULL));
        let levels = runs(presence.map(|run| (u32::from(run[0] != NULL), run.len())), 1);
        let width = (usize::BITS - texts.len().leading_zeros()).div_ceil(u8::BITS).max(1) as usize;
        let mut data = Vec::from((levels.len() as u32).to_le_bytes());
        data.extend(levels);
        data.push(width as u8 * u8::BITS as u8);
        let alike = values.chunk_by(|one, next| one == next).filter(|run| run[0] != NULL);
        data.extend(runs(alike.map(|run| (run[0] as u32, run.len())), width));

        let dictionary_page = Page::DictionaryPage {
            buf: compress(&dictionary)?,
            num_values: texts.len() as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        let data_page = Page::DataPage {
            buf: compress(&data)?,
            num_values: values.len() as u32,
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
            .set_num_values(values.len() as i64)
            .set_total_compressed_size((first.compressed_size + second.compressed_size) as i64)
            .set_total_uncompressed_size(
                (first.uncompressed_size + second.uncompressed_size) as i64,
            )
            .set_dictionary_page_offset(Some(first.offset as i64))
            .set_data_page_offset(second.offset as i64)
            .build()?;
        Ok(ColumnCloseResult {
            bytes_written: first.bytes_written + second.bytes_written,
            rows_written: values.len() as u64,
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

/// Parquet's run-length encoding of numbers of `width` bytes: twice the length of each run, and its value.
fn runs(numbers_and_lengths: impl Iterator<Item = (u32, usize)>, width: usize) -> Vec<u8> {
    /// A length is written seven bits at a time, with this bit in all bytes but the last.
    const MORE: u8 = 0x80;

    let mut bytes = Vec::new();
    for (number, length) in numbers_and_lengths {
        let mut header = 2 * length;
        while header >= usize::from(MORE) {
            bytes.push(header as u8 | MORE);
            header >>= 7;
        }
        bytes.push(header as u8);
        bytes.extend(number.to_le_bytes().into_iter().take(width));
    }
    bytes
}
