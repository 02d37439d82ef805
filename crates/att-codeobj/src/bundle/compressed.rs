//! The wrapper that `clang --offload-compress` puts around an offload bundle.
//!
//! |Version|After the magic, the version (2 bytes) and the method (2)|
//! |---|---|
//! |1|The expanded size (4), a hash (8)|
//! |2|The size with this header (4), the expanded size (4), a hash (8)|
//! |3|The size with this header (8), the expanded size (8), a hash (8)|
//!
//! The hash is the first half of the expanded bytes' MD5.

use crate::error::ErrorKind;
use crate::expand::{Method, expand};
use crate::limits::MAX_EXPANDED_BUNDLE_BYTES;

pub(super) const MAGIC: &[u8] = b"CCOB";
const HASH_BYTES: usize = 8;
const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

const CUT_SHORT: ErrorKind = ErrorKind::Truncated("a compressed bundle");
const DAMAGED: ErrorKind = ErrorKind::Damaged("a compressed bundle");

pub(super) struct Expanded {
    pub(super) bytes: Vec<u8>,
    /// How much of the input the compressed form took.
    pub(super) stored_size: usize,
}

/// Expands the compressed bundle at the start of `input`, to at most `room` bytes.
pub(super) fn read(input: &[u8], room: usize) -> Result<Expanded, ErrorKind> {
    let mut rest = &input[MAGIC.len()..];
    let version = take_number(&mut rest, 2)?;
    let method = take_number(&mut rest, 2)?;
    let (stored_size, expanded_size) = match version {
        1 => (None, take_number(&mut rest, 4)?),
        2 => (Some(take_number(&mut rest, 4)?), take_number(&mut rest, 4)?),
        3 => (Some(take_number(&mut rest, 8)?), take_number(&mut rest, 8)?),
        _ => return Err(ErrorKind::Unsupported("this version of compressed offload bundle")),
    };
    let method = match method {
        ZLIB => Method::Zlib,
        ZSTD => Method::Zstd,
        _ => return Err(ErrorKind::Unsupported("this compression of an offload bundle")),
    };
    let hash = rest.split_off(..HASH_BYTES).ok_or(CUT_SHORT)?;
    if stored_size.is_some_and(|size| size > input.len() as u64) {
        return Err(CUT_SHORT);
    }
    if expanded_size > room as u64 {
        let what = "bytes in compressed bundles, once expanded";
        return Err(ErrorKind::Limit { what, limit: MAX_EXPANDED_BUNDLE_BYTES });
    }
    let bytes = expand(method, &mut rest, expanded_size).ok_or(DAMAGED)?;
    // LLVM's zstd frames carry no checksum, so only this tells that the code is intact.
    if !md5::compute(&bytes).starts_with(hash) {
        return Err(DAMAGED);
    }
    Ok(Expanded { bytes, stored_size: input.len() - rest.len() })
}

/// Takes a little-endian number of `width` bytes off the front of `input`.
fn take_number(input: &mut &[u8], width: usize) -> Result<u64, ErrorKind> {
    let mut bytes = [0; size_of::<u64>()];
    bytes[..width].copy_from_slice(input.split_off(..width).ok_or(CUT_SHORT)?);
    Ok(u64::from_le_bytes(bytes))
}
