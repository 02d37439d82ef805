//! The code objects in an `.rgp` file, paired with the events that loaded them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bytes::Bytes;

use super::chunk::{CODE_OBJECT_DATABASE, LOADER_EVENTS, RgpChunk};
use crate::CodeObject;
use crate::error::{Error, ErrorKind, Warnings};
use crate::limits::MAX_CODE_OBJECTS;
use crate::read::{clamp, u32_at, u64_at};

// Where fields lie in either chunk. Only the list of events has a stride.
const STRIDE_OFFSET: usize = 24;
const COUNT_OFFSET: usize = 28;
const RECORDS_OFFSET: usize = 32;

// Where they lie in an event, after its type.
const EVENT_ADDRESS: usize = 8;
const EVENT_HASH: [usize; 2] = [16, 24];
const EVENT_BYTES: usize = 40;
const LOAD_EVENT: u32 = 0;
pub(super) const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// A code object of a [`Capture`](super::Capture), and where it was on the GPU.
#[derive(Clone, Debug)]
pub struct LoadedCode {
    pub(super) object: Arc<CodeObject>,
    pub(super) load_address: Option<u64>,
}

impl LoadedCode {
    /// The code object.
    pub fn object(&self) -> &Arc<CodeObject> {
        &self.object
    }

    /// The 48-bit GPU address of ELF virtual address 0. `None` if no load event fits the object.
    pub fn load_address(&self) -> Option<u64> {
        self.load_address
    }
}

struct Load {
    address: u64,
    hash: [u64; 2],
}

struct CodeRecord {
    offset: usize,
    /// A broken object keeps its place, so that the others can still be paired by position.
    object: Option<Arc<CodeObject>>,
}

pub(super) fn read_all(
    bytes: &Bytes,
    chunks: &[RgpChunk],
    warnings: &mut Warnings,
) -> Vec<LoadedCode> {
    let mut records = Vec::new();
    let mut loads = Vec::new();
    for chunk in chunks {
        let outcome = match chunk.kind {
            CODE_OBJECT_DATABASE => read_database(bytes, chunk, &mut records, warnings),
            LOADER_EVENTS => read_events(bytes, chunk, &mut loads),
            _ => Ok(()),
        };
        outcome.unwrap_or_else(|error| warnings.push(error));
    }
    pair(&records, &loads, warnings)
}

fn read_database(
    bytes: &Bytes,
    chunk: &RgpChunk,
    records: &mut Vec<CodeRecord>,
    warnings: &mut Warnings,
) -> Result<(), Error> {
    let data = &bytes[..chunk.range.end];
    let cut = |offset| Error::new(ErrorKind::Truncated("the code object database"), offset);
    let count =
        u32_at(data, chunk.range.start + COUNT_OFFSET).ok_or_else(|| cut(chunk.range.start))?;
    let mut cursor = chunk.range.start + RECORDS_OFFSET;
    for _ in 0..count {
        let len = u32_at(data, cursor).ok_or_else(|| cut(cursor))?;
        if records.len() == MAX_CODE_OBJECTS {
            let limit = ErrorKind::Limit { what: "code objects", limit: MAX_CODE_OBJECTS };
            return Err(Error::new(limit, cursor));
        }
        let range = clamp(cursor as u64 + 4, len.into(), data.len());
        let object = CodeObject::parse(bytes.slice(range.clone()))
            .map_err(|error| warnings.push(error.inside(range.start)));
        records.push(CodeRecord { offset: range.start, object: object.ok().map(Arc::new) });
        if range.len() < len as usize {
            return Err(cut(cursor));
        }
        cursor = range.end;
    }
    Ok(())
}

fn read_events(bytes: &[u8], chunk: &RgpChunk, loads: &mut Vec<Load>) -> Result<(), Error> {
    let data = &bytes[chunk.range.clone()];
    let fault = |kind| Error::new(kind, chunk.range.start);
    let cut = || fault(ErrorKind::Truncated("the list of load events"));
    let stride = u32_at(data, STRIDE_OFFSET).ok_or_else(cut)?;
    let count = u32_at(data, COUNT_OFFSET).ok_or_else(cut)?;
    if (stride as usize) < EVENT_BYTES {
        return Err(fault(ErrorKind::Damaged("the list of load events")));
    }
    let mut events = data[RECORDS_OFFSET..].chunks(stride as usize);
    for _ in 0..count {
        let event = events.next().ok_or_else(cut)?;
        let field = |offset| u64_at(event, offset).ok_or_else(cut);
        let [low, high] = EVENT_HASH.map(field);
        let load = Load { address: field(EVENT_ADDRESS)? & ADDRESS_MASK, hash: [low?, high?] };
        if loads.len() == MAX_CODE_OBJECTS {
            return Err(fault(ErrorKind::Limit { what: "load events", limit: MAX_CODE_OBJECTS }));
        }
        if u32_at(event, 0) == Some(LOAD_EVENT) {
            loads.push(load);
        }
    }
    Ok(())
}

/// What load events call the object: Mesa's hash from its note, or else tinygrad's of its bytes.
fn hashes(object: &CodeObject) -> Vec<[u64; 2]> {
    if let Some(hash) = object.pipeline_hash() {
        return vec![hash];
    }
    // The record's length includes up to three bytes of padding, which the hash does not.
    let bytes = object.bytes();
    let padding = bytes.iter().rev().take(3).take_while(|&&byte| byte == 0).count();
    (0..=padding)
        .filter_map(|padding| u64_at(&md5::compute(&bytes[..bytes.len() - padding]).0, 0))
        .map(|hash| [hash, hash])
        .collect()
}

/// Gives each object the addresses of the load events that have its hash. One whose hash no event
/// has takes the event at its own position, if both lists are equally long.
fn pair(records: &[CodeRecord], loads: &[Load], warnings: &mut Warnings) -> Vec<LoadedCode> {
    let mut addresses: HashMap<[u64; 2], Vec<u64>> = HashMap::new();
    for load in loads {
        addresses.entry(load.hash).or_default().push(load.address);
    }
    let objects = records.iter().enumerate().filter_map(|(position, record)| {
        let object = record.object.as_ref()?;
        let hash = hashes(object).into_iter().find(|hash| addresses.contains_key(hash));
        Some((position, object, hash))
    });
    let objects: Vec<_> = objects.collect();
    let claimed: HashSet<[u64; 2]> = objects.iter().filter_map(|&(_, _, hash)| hash).collect();
    let mut code = Vec::new();
    for (position, object, hash) in objects {
        let loaded = |load_address| LoadedCode { object: Arc::clone(object), load_address };
        if let Some(hash) = hash {
            // A pipeline created twice is stored twice: the first copy serves for both.
            let mut seen = HashSet::new();
            let addresses = addresses.remove(&hash).unwrap_or_default();
            code.extend(addresses.into_iter().filter(|&at| seen.insert(at)).map(Some).map(loaded));
            continue;
        }
        // Both lists are normally in the order of creation.
        let load = loads.get(position).filter(|_| loads.len() == records.len());
        let address = load.filter(|load| !claimed.contains(&load.hash)).map(|load| load.address);
        if address.is_none() {
            let cause = ErrorKind::Missing("the load event of a code object");
            warnings.add(cause, records[position].offset);
        }
        code.push(loaded(address));
    }
    code
}
