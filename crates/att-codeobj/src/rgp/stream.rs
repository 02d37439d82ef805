//! The thread traces in an `.rgp` file.

use bytes::Bytes;

use super::chunk::{RgpChunk, SIZE_FIELD, SQTT_DATA, SQTT_DATA_HEADER_BYTES, SQTT_DESC};
use crate::error::{ErrorKind, Warnings};
use crate::limits::MAX_RGP_STREAMS;
use crate::read::u32_at;

/// Where the chunk of a stream gives the stream's length.
const LENGTH_FIELD: usize = 20;

// Where fields lie in a stream's descriptor.
const ENGINE_FIELD: usize = 16;
const VERSION_FIELD: usize = 20;
const TRACED_CU_FIELD: usize = 28;

/// The trace of one shader engine. Decode each from fresh state.
#[derive(Clone, Debug)]
pub struct Stream {
    pub(super) engine: u32,
    pub(super) traced_cu: Option<u32>,
    pub(super) generation: Option<u8>,
    pub(super) offset: usize,
    pub(super) data: Bytes,
}

impl Stream {
    /// The number of the shader engine. If its descriptor is lost, the stream's own index.
    pub fn engine(&self) -> u32 {
        self.engine
    }

    /// The unit whose instructions were traced: a CU on gfx9, a WGP from gfx10 on.
    pub fn traced_cu(&self) -> Option<u32> {
        self.traced_cu
    }

    /// The GPU's major version: 9 for gfx9, 11 for gfx11 and gfx11.5, and so on. Mesa also traces
    /// gfx8, whose tokens are another format.
    pub fn generation(&self) -> Option<u8> {
        self.generation
    }

    /// What the hardware wrote. Give a decoder the [`header`](Self::header) first, if there is one.
    pub fn data(&self) -> &Bytes {
        &self.data
    }

    /// The header that rocprofv3 would have put before a gfx9 stream, and without which that is not
    /// recognised. From gfx10 on the hardware writes its own, and this is `None`.
    pub fn header(&self) -> Option<[u8; 8]> {
        const VERSION_AND_ALL_SIMDS: u64 = 0x000f_8011;
        let cu = u64::from(self.traced_cu.unwrap_or(0) & 0x1f);
        let header = VERSION_AND_ALL_SIMDS | cu << 20 | u64::from(self.engine & 0x3f) << 26;
        (self.generation == Some(9)).then_some(header.to_le_bytes())
    }

    /// Where [`data`](Self::data) starts in the file.
    pub fn offset(&self) -> u64 {
        self.offset as u64
    }
}

pub(super) fn read_all(
    bytes: &Bytes,
    chunks: &[RgpChunk],
    gfxip_level: Option<u32>,
    warnings: &mut Warnings,
) -> Vec<Stream> {
    let mut streams = Vec::new();
    for (position, chunk) in chunks.iter().enumerate().filter(|(_, chunk)| chunk.kind == SQTT_DATA)
    {
        if streams.len() == MAX_RGP_STREAMS {
            warnings.add(
                ErrorKind::Limit { what: "streams", limit: MAX_RGP_STREAMS },
                chunk.range.start,
            );
            break;
        }
        let contents = &bytes[chunk.range.clone()];
        let Some(stated) = u32_at(contents, LENGTH_FIELD) else {
            warnings.add(ErrorKind::Truncated("the header of a stream"), chunk.range.start);
            continue;
        };
        let offset = chunk.range.start + SQTT_DATA_HEADER_BYTES;
        let room = chunk.range.end - offset;
        // The length is stated twice. One that fills the chunk exactly is the right one.
        let fills_chunk =
            u32_at(contents, SIZE_FIELD).is_some_and(|size| size as usize == contents.len());
        let len = if fills_chunk { room } else { room.min(stated as usize) };
        if len != stated as usize {
            let cause = match fills_chunk {
                true => ErrorKind::Damaged("the length of a stream"),
                false => ErrorKind::Truncated("a stream"),
            };
            warnings.add(cause, offset);
        }
        let (before, after) = chunks.split_at(position);
        let describes = |other: &&RgpChunk| other.kind == SQTT_DESC && other.index == chunk.index;
        let descriptor = before.iter().rev().chain(after).find(describes);
        let descriptor = descriptor.map_or(&[][..], |found| &bytes[found.range.clone()]);
        if descriptor.is_empty() {
            warnings.add(ErrorKind::Missing("the descriptor of a stream"), chunk.range.start);
        }
        streams.push(Stream {
            engine: u32_at(descriptor, ENGINE_FIELD).unwrap_or(chunk.index.into()),
            traced_cu: u32_at(descriptor, TRACED_CU_FIELD),
            generation: generation(gfxip_level, u32_at(descriptor, VERSION_FIELD)),
            offset,
            data: bytes.slice(offset..offset + len),
        });
    }
    streams
}

/// The format numbers GPUs, and versions of the trace, in orders of its own. The first is preferred.
pub(super) fn generation(gfxip_level: Option<u32>, sqtt_version: Option<u32>) -> Option<u8> {
    match (gfxip_level, sqtt_version) {
        (Some(3 | 4), _) => Some(8),
        (Some(5), _) => Some(9),
        (Some(7 | 9), _) => Some(10),
        (Some(12 | 13), _) => Some(11),
        (Some(16), _) => Some(12),
        (_, Some(5)) => Some(8),
        (_, Some(6)) => Some(9),
        (_, Some(7)) => Some(10),
        (_, Some(11)) => Some(11),
        (_, Some(12)) => Some(12),
        _ => None,
    }
}
