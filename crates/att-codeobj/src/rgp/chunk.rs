//! Splitting an `.rgp` file into chunks, and finding them again after damage.

use std::ops::Range;

use crate::error::{Error, ErrorKind, Warnings};
use crate::read::u32_at;

pub(super) const ASIC_INFO: u8 = 0;
pub(super) const SQTT_DESC: u8 = 1;
pub(super) const SQTT_DATA: u8 = 2;
pub(super) const CODE_OBJECT_DATABASE: u8 = 9;
pub(super) const LOADER_EVENTS: u8 = 10;

const FILE_HEADER_BYTES: usize = 56;
const CHUNK_HEADER_BYTES: usize = 16;
const SQTT_DESC_BYTES: usize = 32;
pub(super) const SQTT_DATA_HEADER_BYTES: usize = 24;

/// Where the file's header gives the offset of the first chunk.
const FIRST_CHUNK_FIELD: usize = 16;
/// Where a chunk's header gives its size.
pub(super) const SIZE_FIELD: usize = 8;
/// Where the chunks that have one give a file offset: their own, or that of their stream.
const OFFSET_FIELD: usize = 16;

#[derive(Debug)]
pub(super) struct RgpChunk {
    pub(super) kind: u8,
    pub(super) index: u8,
    /// With the header. Within the file, and apart from every other chunk.
    pub(super) range: Range<usize>,
}

impl RgpChunk {
    fn new(data: &[u8], range: Range<usize>) -> Self {
        Self { kind: data[range.start], index: data[range.start + 1], range }
    }
}

pub(super) fn split(data: &[u8], warnings: &mut Warnings) -> Vec<RgpChunk> {
    let mut chunks = Vec::new();
    if let Err(error) = walk(data, &mut chunks) {
        warnings.push(error);
        // The wrong size may be that of any chunk walked so far.
        chunks.retain(|chunk| chunk.kind == ASIC_INFO);
        chunks.truncate(1);
        chunks.extend(salvage(data));
    }
    chunks
}

fn walk(data: &[u8], chunks: &mut Vec<RgpChunk>) -> Result<(), Error> {
    if data.len() < FILE_HEADER_BYTES {
        return Err(Error::new(ErrorKind::Truncated("the file header"), data.len()));
    }
    let mut start = u32_at(data, FIRST_CHUNK_FIELD).unwrap_or(0) as usize;
    if !(FILE_HEADER_BYTES..=data.len()).contains(&start) {
        return Err(Error::new(
            ErrorKind::Damaged("the offset of the first chunk"),
            FIRST_CHUNK_FIELD,
        ));
    }
    while start < data.len() {
        let size = u32_at(data, start + SIZE_FIELD).map_or(usize::MAX, |size| size as usize);
        if size < CHUNK_HEADER_BYTES {
            // Zeros after the last chunk are padding, and no loss.
            if data[start..].iter().all(|&byte| byte == 0) {
                break;
            }
            return Err(Error::new(ErrorKind::Damaged("the size of a chunk"), start + SIZE_FIELD));
        }
        if size > data.len() - start {
            return Err(Error::new(ErrorKind::Truncated("a chunk"), start));
        }
        chunks.push(RgpChunk::new(data, start..start + size));
        start += size;
    }
    Ok(())
}

/// Finds the chunks that state their own file offset, and the descriptor before each stream.
/// Each is taken to run to the next; their contents say how much of that is theirs.
fn salvage(data: &[u8]) -> Vec<RgpChunk> {
    let mut starts: Vec<usize> = Vec::new();
    for start in (FILE_HEADER_BYTES..data.len()).step_by(4) {
        let stated = match data[start] {
            SQTT_DATA => start + SQTT_DATA_HEADER_BYTES,
            CODE_OBJECT_DATABASE | LOADER_EVENTS => start,
            _ => continue,
        };
        if u32_at(data, start + OFFSET_FIELD).map(|offset| offset as usize) != Some(stated) {
            continue;
        }
        let descriptor = start - SQTT_DESC_BYTES;
        if data[start] == SQTT_DATA
            && data[descriptor] == SQTT_DESC
            && starts.last().is_none_or(|&last| last < descriptor)
        {
            starts.push(descriptor);
        }
        starts.push(start);
    }
    let ends = starts.iter().skip(1).copied().chain([data.len()]);
    starts.iter().zip(ends).map(|(&start, end)| RgpChunk::new(data, start..end)).collect()
}
