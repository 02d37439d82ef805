//! AMD's RDF container, which is what Radeon Developer Panel writes under the extension `.rgp`.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::code::{ADDRESS_MASK, LoadedCode};
use super::stream::{Stream, generation};
use super::{Capture, Chip};
use crate::CodeObject;
use crate::error::{Error, ErrorKind, Warnings};
use crate::expand::{Method, expand};
use crate::limits::{MAX_CODE_OBJECTS, MAX_EXPANDED_RDF_BYTES, MAX_RGP_STREAMS};
use crate::read::{clamp, u16_at, u32_at, u64_at, until_nul};

pub(super) const MAGICS: [&[u8]; 2] = [b"AMD_RDF ", b"RTA_DATA"];

/// Where the file's header has the offset of the index, and after that its size.
const INDEX_FIELD: usize = 16;

// An entry of the index. Its header and its data each have an offset and a size.
const ENTRY_BYTES: usize = 64;
const ENTRY_NAME: Range<usize> = 0..16;
const ENTRY_COMPRESSION: usize = 16;
const ENTRY_HEADER: usize = 24;
const ENTRY_DATA: usize = 40;
const ENTRY_EXPANDED_SIZE: usize = 56;
const PLAIN: u8 = 0;
const ZSTD: u8 = 1;

// The header of a stream.
const STREAM_ENGINE: usize = 4;
const STREAM_VERSION: usize = 8;
const STREAM_TRACED_CU: usize = 20;

// The description of the GPU.
const REALTIME_HERTZ: usize = 24;
const TOP_CLOCK_HERTZ: usize = 32;
const SHADER_ENGINES: usize = 64;
const MAJOR_MINOR_STEPPING: [usize; 3] = [104, 106, 108];
const GPU_NAME: Range<usize> = 160..416;
/// A mask for each shader array.
const ACTIVE_UNITS: Range<usize> = 444..572;

/// Where the header of a code object has the hash that events call it by.
const CODE_HASH: Range<usize> = 8..24;

// An event that loads or unloads code.
const EVENT_BYTES: usize = 40;
const EVENT_KIND: usize = 4;
const EVENT_ADDRESS: usize = 8;
const EVENT_HASH: Range<usize> = 16..32;
const EVENT_TIME: usize = 32;
const LOAD: u32 = 0;

struct RdfChunk {
    header: Bytes,
    /// Without compression.
    data: Bytes,
    /// Where the data are stored.
    offset: usize,
}

struct RdfFile<'a> {
    bytes: &'a Bytes,
    index: Range<usize>,
    /// How many more bytes chunks may give. Entries can share their data, so the file's size is no bound.
    room: u64,
    warnings: Warnings,
}

impl RdfFile<'_> {
    /// The chunks with this name that can be read, in order.
    fn chunks(&mut self, name: &str, what: &'static str, limit: usize) -> Vec<RdfChunk> {
        let mut chunks = Vec::new();
        for start in self.index.clone().step_by(ENTRY_BYTES) {
            let Some(entry) = self.bytes.get(start..start + ENTRY_BYTES) else { break };
            if until_nul(&entry[ENTRY_NAME]) != name.as_bytes() {
                continue;
            }
            if chunks.len() == limit {
                self.warnings.add(ErrorKind::Limit { what, limit }, start);
                break;
            }
            match self.chunk(entry) {
                Ok(chunk) => chunks.push(chunk),
                Err(cause) => self.warnings.add(cause, start),
            }
        }
        chunks
    }

    fn chunk(&mut self, entry: &[u8]) -> Result<RdfChunk, ErrorKind> {
        let outside = || ErrorKind::Damaged("the place of a chunk");
        let header = extent(entry, ENTRY_HEADER, self.bytes.len()).ok_or_else(outside)?;
        let stored = extent(entry, ENTRY_DATA, self.bytes.len()).ok_or_else(outside)?;
        let offset = stored.start;
        let stored = self.bytes.slice(stored);
        let expanded_size = u64_at(entry, ENTRY_EXPANDED_SIZE).unwrap_or(0);
        let is_plain = entry[ENTRY_COMPRESSION] == PLAIN;
        let size = if is_plain { stored.len() as u64 } else { expanded_size };
        let too_large = ErrorKind::Limit {
            what: "bytes in chunks beyond the file's own",
            limit: MAX_EXPANDED_RDF_BYTES,
        };
        self.room = self.room.checked_sub(size).ok_or(too_large)?;
        let data = match entry[ENTRY_COMPRESSION] {
            PLAIN => stored,
            ZSTD => expand(Method::Zstd, &mut &stored[..], size)
                .ok_or(ErrorKind::Damaged("a compressed chunk"))?
                .into(),
            _ => return Err(ErrorKind::Unsupported("the compression of a chunk")),
        };
        Ok(RdfChunk { header: self.bytes.slice(header), data, offset })
    }

    fn streams(&mut self, major: Option<u8>) -> Vec<Stream> {
        let stream = |(position, RdfChunk { header, data, offset })| Stream {
            engine: u32_at(&header, STREAM_ENGINE).unwrap_or(position),
            traced_cu: u32_at(&header, STREAM_TRACED_CU),
            generation: major.or(generation(None, u32_at(&header, STREAM_VERSION))),
            offset,
            data,
        };
        (0..).zip(self.chunks("SqttData", "streams", MAX_RGP_STREAMS)).map(stream).collect()
    }

    /// Where several objects were loaded at one place, the last counts: a trace is taken at the end of that history.
    fn code_objects(&mut self) -> Vec<LoadedCode> {
        let mut objects = HashMap::new();
        for chunk in self.chunks("CodeObject", "code objects", MAX_CODE_OBJECTS) {
            match CodeObject::parse(chunk.data) {
                Ok(object) => {
                    let hash = chunk.header.get(CODE_HASH).unwrap_or_default();
                    objects.insert(hash.to_vec(), Arc::new(object));
                }
                Err(error) => self.warnings.push(error.moved_to(chunk.offset)),
            }
        }
        let lists = self.chunks("COLoadEvent", "lists of load events", MAX_RGP_STREAMS);
        let events = lists.iter().flat_map(|list| list.data.chunks_exact(EVENT_BYTES));
        let mut loads =
            Vec::from_iter(events.filter(|event| u32_at(event, EVENT_KIND) == Some(LOAD)));
        loads.sort_by_key(|event| u64_at(event, EVENT_TIME));

        let mut loaded = BTreeMap::<u64, &Arc<CodeObject>>::new();
        for event in loads.into_iter().rev() {
            let Some(object) = objects.get(&event[EVENT_HASH]) else { continue };
            let start = u64_at(event, EVENT_ADDRESS).unwrap_or(0) & ADDRESS_MASK;
            let end = start.saturating_add(object.load_size().max(1));
            let nearest = loaded.range(..end).next_back();
            if nearest
                .is_none_or(|(&other, later)| other.saturating_add(later.load_size()) <= start)
            {
                loaded.insert(start, object);
            }
        }
        if loaded.is_empty() && !objects.is_empty() {
            self.warnings
                .add(ErrorKind::Missing("the load event of a code object"), self.index.start);
        }
        let placed = |(address, object)| LoadedCode {
            object: Arc::clone(object),
            load_address: Some(address),
        };
        loaded.into_iter().map(placed).collect()
    }
}

/// The offset at `field` and the size after it, if they lie within a file of `length` bytes.
fn extent(fields: &[u8], field: usize, length: usize) -> Option<Range<usize>> {
    let size = u64_at(fields, field + size_of::<u64>())?;
    let range = clamp(u64_at(fields, field)?, size, length);
    (range.len() as u64 == size).then_some(range)
}

fn chip(gpu: &[u8]) -> Chip {
    let name = match MAJOR_MINOR_STEPPING.map(|field| u16_at(gpu, field)) {
        [Some(major @ 1..), Some(minor), Some(stepping)] => {
            Some(format!("gfx{major}{minor:x}{stepping:x}"))
        }
        _ => None,
    };
    Chip {
        name,
        ..Chip::new(
            gpu.get(ACTIVE_UNITS),
            u32_at(gpu, SHADER_ENGINES),
            u64_at(gpu, TOP_CLOCK_HERTZ),
        )
    }
}

pub(super) fn parse(bytes: &Bytes) -> Result<Capture, Error> {
    // Chunks have no framing of their own, so nothing can be found without the index, which is usually last.
    let index = extent(bytes, INDEX_FIELD, bytes.len());
    let index = index.ok_or(Error::new(ErrorKind::Truncated("the RDF container"), bytes.len()))?;
    let room = bytes.len() as u64 + MAX_EXPANDED_RDF_BYTES as u64;
    let mut file = RdfFile { bytes, index, room, warnings: Warnings::default() };
    let gpus = file.chunks("AsicInfo", "GPUs", MAX_RGP_STREAMS);
    let gpu = gpus.first().map_or(&[][..], |chunk| &chunk.data);
    let major = u16_at(gpu, MAJOR_MINOR_STEPPING[0]).and_then(|major| u8::try_from(major).ok());
    Ok(Capture {
        gpu_name: super::name_in(gpu.get(GPU_NAME)),
        chip: chip(gpu),
        realtime_hertz: u64_at(gpu, REALTIME_HERTZ).filter(|&hertz| hertz != 0),
        streams: file.streams(major.filter(|&major| major > 0)),
        code_objects: file.code_objects(),
        warnings: file.warnings,
    })
}
